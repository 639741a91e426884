//! Times the real window's frames while the tools and graphs are in use:
//! `xvfb-run -a -s "-screen 0 1280x720x24" cargo bench --bench building`.
//!
//! The activities alternate, so that each sees the same system noise. Each load runs in a separate process.

use std::process::Command as Process;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bouncebox::files::{self, presets};
use bouncebox::integrator::seconds_to_steps;
use bouncebox::model::keys::Value;
use bouncebox::model::{Ball, Changes, Document, Handle, ListedLink, Wall};
use bouncebox::session::{Session, SessionPaths, SimulationCommand};
use bouncebox::simulation::Simulation;
use bouncebox::timeline::BallQuantity;
use bouncebox::window::desktop::{self, NextFrame, WindowProgram};
use bouncebox::window::{App, AppCommand, GraphId, Renderer, TOOLS};
use egui::{Event, PointerButton, vec2};
use macroquad::miniquad::RenderingBackend;

const LOADS: [&str; 4] = ["marbles", "marbles after an hour", "20,000 balls", "10,000 pieces of wall"];
/// The name of each activity and of its tool.
const ACTIVITIES: [[&str; 2]; 6] = [
    ["idle", "Play"],
    ["drawing", "Draw"],
    ["boxing", "Select"],
    ["dragging", "Select"],
    ["pouring", "Ball"],
    ["graphing", "Play"],
];
const ROUND_COUNT: usize = 4;
const FRAMES_PER_ACTIVITY: usize = 40;

fn make_document(name: &str) -> Result<Document> {
    let workshop = |params: &str| files::parse(&format!("scene = 'workshop'\nparams = {{ {params} }}"));
    let mut document = match name {
        "20,000 balls" => {
            workshop("count = 20000, width = 400, height = 200, radius = 0.5, region_top = 0.3, region_bottom = 0")?
        }
        "10,000 pieces of wall" => workshop("count = 100, radius = 0.05")?,
        _ => presets::load(bouncebox::scenes::find_scene("workshop")?, 0),
    };
    if name.ends_with("wall") {
        let stroke = |index: u32| {
            let corner = glam::DVec2::new(f64::from(index % 10) * 2.0 + 0.2, f64::from(index / 10) * 0.4 + 0.5);
            let points = (0..=25)
                .map(|point| corner + glam::DVec2::new(0.06 * f64::from(point), 0.08 * (0.4 * f64::from(point)).sin()));
            Wall { smooth: true, ..Wall::from_points(points) }
        };
        document.parts.walls = Some((0..200).map(stroke).collect());
    }
    document.duration = Some(seconds_to_steps(if name.ends_with("hour") { 3600.0 } else { 8.0 }));
    Ok(document)
}

/// Adds a pendulum in a corner, as a ball to graph that exists throughout and touches nothing. Returns its handle.
fn add_pendulum(document: &mut Document) -> Result<Handle> {
    let (corner, balls) = (document.params.get_size(), Simulation::open(document.clone())?.initial_ball_count);
    let ball = Ball { position: corner * 0.99, radius: 0.005 * corner.y, ..Ball::default() };
    let rod = ListedLink {
        from: Some(Value::Pair(corner * glam::DVec2::new(0.985, 1.0))),
        to: Some(Handle(balls as u32).into()),
        ..Default::default()
    };
    document.inputs.push(0, Changes { added: vec![ball.into(), rod.into()], ..Changes::default() }.into());
    Ok(Handle(balls as u32))
}

struct ToolBenchmark {
    app: App,
    renderer: Option<Renderer>,
    frame_index: usize,
    last_frame_time: Instant,
    /// For each activity: its frame times, and the latencies from a button release until the scene had the edit.
    times: [[Vec<Duration>; 2]; ACTIVITIES.len()],
}

impl ToolBenchmark {
    /// Runs a frame that waits for every queued command, and returns how long that took.
    fn flush_commands(&mut self, gl: &mut dyn RenderingBackend, input: &egui::RawInput) -> Result<Duration> {
        let started = Instant::now();
        self.app.sync_timeout = Duration::from_secs(600);
        let (mut frame, duration) = (self.app.run_frame(input.clone()), started.elapsed());
        self.app.sync_timeout = Duration::ZERO;
        let renderer = Renderer::get_or_create(&mut self.renderer, gl)?;
        self.app.draw_frame(gl, renderer, &mut frame);
        Ok(duration)
    }
}

impl WindowProgram for ToolBenchmark {
    fn draw_frame(
        &mut self,
        gl: &mut dyn RenderingBackend,
        mut input: egui::RawInput,
    ) -> Result<(NextFrame, egui::PlatformOutput)> {
        let (activity_run, frame) = (self.frame_index / FRAMES_PER_ACTIVITY, self.frame_index % FRAMES_PER_ACTIVITY);
        let (activity, [name, tool]) = (activity_run % ACTIVITIES.len(), ACTIVITIES[activity_run % ACTIVITIES.len()]);
        if activity_run == ROUND_COUNT * ACTIVITIES.len() {
            return self.request_close().map(|_| (NextFrame::Quit, Default::default()));
        }
        if frame == 0 {
            self.app.run_command(AppCommand::Dismiss);
            self.app.run_command(AppCommand::SelectTool(
                TOOLS.iter().position(|entry| entry.name == tool).expect("the tool is in TOOLS"),
            ));
            self.app.run_command(AppCommand::EnlargeGraph((name == "graphing").then_some(GraphId::Balls)));
        }
        let (viewport, fraction) = (self.app.viewport_area(), frame as f32 / FRAMES_PER_ACTIVITY as f32);
        let position = match name {
            "boxing" | "dragging" => viewport.center() + vec2(-150.0, 20.0) + vec2(120.0, 170.0) * fraction,
            _ => viewport.center() + vec2(400.0 * fraction - 200.0, 20.0 * (9.0 * fraction).sin() - 170.0),
        };
        if name == "dragging" && frame == 1 {
            let view = self.app.canvas().view;
            let corners = [[-160.0, 10.0], [-30.0, 190.0]]
                .map(|offset| view.to_world(view.size / 2.0 + glam::Vec2::from(offset)));
            let parts = bouncebox::scenes::balls::find_parts_within(
                self.app.session.published().simulation().scene.balls().expect("it has balls"),
                corners,
            );
            self.app.view_state_mut().select_parts(parts)?;
        }
        let button = |pressed| Event::PointerButton {
            pos: position,
            button: PointerButton::Primary,
            pressed,
            modifiers: Default::default(),
        };
        input.events = vec![Event::PointerMoved(position)];
        input.events.extend(
            [(2, true), (FRAMES_PER_ACTIVITY - 1, false)]
                .into_iter()
                .filter(|&(event_frame, _)| event_frame == frame && tool != "Play")
                .map(|(_, pressed)| button(pressed)),
        );
        if frame == FRAMES_PER_ACTIVITY - 1 && tool != "Play" {
            let duration = self.flush_commands(gl, &input)?;
            self.times[activity][1].push(duration);
            // Undo the edit, so that each activity starts from the same scene.
            (name != "boxing").then(|| self.app.run_command(SimulationCommand::Undo.into()));
            input.events.clear();
            self.flush_commands(gl, &input)?;
        }
        let (mut output, renderer) = (self.app.run_frame(input), Renderer::get_or_create(&mut self.renderer, gl)?);
        self.app.draw_frame(gl, renderer, &mut output);
        let duration = std::mem::replace(&mut self.last_frame_time, Instant::now()).elapsed();
        self.times[activity][0].extend((4..FRAMES_PER_ACTIVITY - 1).contains(&frame).then_some(duration));
        self.frame_index += 1;
        Ok((NextFrame::Now, output.platform))
    }

    fn request_close(&mut self) -> Result<bool> {
        for ([name, _], times) in ACTIVITIES.iter().zip(&mut self.times) {
            let [frame, release] = times.each_mut().map(|times| {
                times.sort();
                times.get(times.len() / 2).map_or("-".into(), |median| format!("{:.1}", median.as_secs_f64() * 1e3))
            });
            println!("  {name:10}frame {frame:>5} ms   release {release:>5} ms");
        }
        self.app.run_command(AppCommand::QuitWithoutSaving);
        Ok(true)
    }
}

fn main() -> Result<()> {
    if let Some(name) = std::env::args().find(|argument| LOADS.contains(&argument.as_str())) {
        let (directory, mut document) = (tempfile::tempdir()?, make_document(&name)?);
        let (end, ball) = (document.duration.unwrap_or_default(), add_pendulum(&mut document)?);
        let mut app = App::new(Session::new(
            document,
            SessionPaths { data_directory: Some(directory.path().into()), ..SessionPaths::default() },
        )?);
        app.session.send(SimulationCommand::WatchBalls(vec![ball]));
        app.session.send(SimulationCommand::Seek(end));
        app.session.refresh(Duration::from_secs(3600));
        app.view_state_mut().graph_settings.lines = vec![(ball, BallQuantity::X), (ball, BallQuantity::Vx)];
        let benchmark = ToolBenchmark {
            app,
            renderer: None,
            frame_index: 0,
            last_frame_time: Instant::now(),
            times: Default::default(),
        };
        println!("{name}");
        return desktop::run_window(glam::UVec2::new(1280, 720), benchmark);
    }
    for name in LOADS {
        ensure!(
            Process::new(std::env::current_exe()?).arg(name).status()?.success(),
            "the benchmark subprocess failed"
        );
    }
    Ok(())
}
