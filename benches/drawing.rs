//! Times frames beside macroquad's own shapes, and then the whole app on every preset:
//! `xvfb-run -a -s "-screen 0 1280x720x24" cargo bench --bench drawing`.
//! With `-- hour` it instead times 100,000 balls before and after a simulated hour.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;
use bouncebox::canvas::{Canvas, Theme, View};
use bouncebox::files::{self, presets};
use bouncebox::progress::Progress;
use bouncebox::scenes::SCENES;
use bouncebox::session::{Session, SessionPaths, SimulationCommand};
use bouncebox::simulation::Simulation;
use bouncebox::window::{App, AppCommand, Frame, Renderer};
use glam::Vec2;
use macroquad::miniquad::RenderingBackend;
use macroquad::prelude::{WHITE, draw_circle, draw_rectangle, next_frame};

const WINDOW_SIZE: Vec2 = Vec2::new(1280.0, 720.0);

fn with_context<T>(callback: impl FnOnce(&mut dyn RenderingBackend) -> T) -> T {
    // SAFETY: macroquad checks the thread, and no other borrow of its context outlives this one.
    callback(unsafe { macroquad::window::get_internal_gl() }.quad_context)
}

/// Runs `count` frames, and returns the median milliseconds spent in `draw` and in the whole frame.
async fn time_frames(count: usize, mut draw: impl FnMut()) -> [f64; 2] {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..count {
        let started = Instant::now();
        draw();
        times[0].push(started.elapsed().as_secs_f64() * 1e3);
        next_frame().await;
        times[1].push(started.elapsed().as_secs_f64() * 1e3);
    }
    times.map(|mut times| *times.select_nth_unstable_by(count / 2, f64::total_cmp).1)
}

fn make_input(time: f64) -> egui::RawInput {
    egui::RawInput {
        screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, WINDOW_SIZE.to_array().into())),
        time: Some(time),
        ..Default::default()
    }
}

async fn compare_with_baseline(name: &str, params: &str, warm_up_steps: u64, renderer: &mut Renderer) -> Result<()> {
    let mut simulation = Simulation::open(files::parse(params)?)?;
    (0..warm_up_steps).try_for_each(|_| simulation.take_step(Progress::IGNORED))?;
    let view = View::fit_world(simulation.scene.get_size(&simulation.params), WINDOW_SIZE, 1.0);
    let (mut canvas, context) = (Canvas::default(), egui::Context::default());
    let mut frame = Frame::new(&context, context.run_ui(make_input(0.0), |_| ()));
    let circles = simulation.scene.balls().map(|balls| {
        let circle = |ball: bouncebox::model::Ball| {
            (view.to_pixels(ball.position), (ball.radius * view.pixels_per_metre) as f32)
        };
        (0..balls.count()).map(|id| circle(balls.get_ball(id))).collect::<Vec<_>>()
    });
    let measured = time_frames(31, || {
        if circles.is_none() {
            simulation.take_step(Progress::IGNORED).expect("nothing cancels it");
        }
        canvas.begin_frame(view, Theme::DARK, 0.5);
        simulation.draw(&mut canvas);
        with_context(|context| renderer.draw(context, &canvas, &mut frame));
    });
    let measured = measured.await;
    // The baseline's positions are precomputed, and its batches are flushed within the timed section, as ours are.
    let baseline = time_frames(3, || {
        match &circles {
            Some(circles) => {
                circles.iter().for_each(|&(position, radius)| draw_circle(position.x, position.y, radius, WHITE))
            }
            None => (0..1_000_000u64).for_each(|index| {
                draw_rectangle((index * 7919 % 1279) as f32, (index * 104_729 % 719) as f32, 1.0, 1.0, WHITE)
            }),
        }
        macroquad::camera::set_default_camera();
    });
    let baseline = baseline.await;
    for (phase, label) in ["submit", "frame"].into_iter().enumerate() {
        println!(
            "{name:30}{label:7}{:8.1} ms, baseline {:8.1} ms: {:.1}×",
            measured[phase],
            baseline[phase],
            baseline[phase] / measured[phase]
        );
    }
    Ok(())
}

/// Plays `count` frames, and returns their times as [`time_frames`] does.
async fn time_playback(app: &mut App, renderer: &mut Renderer, time: &mut f64, count: usize) -> [f64; 2] {
    time_frames(count, || {
        *time += 1.0 / 60.0;
        let mut frame = app.run_frame(make_input(*time));
        with_context(|context| app.draw_frame(context, renderer, &mut frame));
    })
    .await
}

async fn time_every_preset() -> Result<()> {
    for scene in SCENES {
        for (index, name) in scene.presets.iter().enumerate() {
            let mut app = App::new(Session::new(presets::load(scene, index), SessionPaths::default())?);
            let mut renderer = with_context(Renderer::new)?;
            let (started, mut reached) = (Instant::now(), (0.0, 0.0));
            if app.is_paused() {
                app.run_command(AppCommand::TogglePause);
            }
            let each_frame = time_frames(240, || {
                let (now, simulated) = (started.elapsed().as_secs_f64(), app.session.published().simulation().time());
                // A puzzle attempt may end early.
                reached = if simulated > reached.0 { (simulated, now) } else { reached };
                let mut frame = app.run_frame(make_input(now));
                with_context(|context| app.draw_frame(context, &mut renderer, &mut frame));
            });
            let [_, frame] = each_frame.await;
            with_context(|context| renderer.release(context));
            println!(
                "{:9}{name:16}{frame:7.1} ms a frame, {:4.0}% of real time over {:.1} s",
                scene.name,
                100.0 * reached.0 / reached.1,
                reached.1
            );
        }
    }
    Ok(())
}

/// Times the work per frame other than physics and drawing, in a gas that has run for each of `seconds`. The gas is
/// slow, which keeps its steps cheap enough to simulate an hour.
async fn time_overhead(seconds: &[f64]) -> Result<()> {
    let gas = "scene = 'bounce'\nparams = { count = 100000, width = 560, height = 560, radius = 0.5, speed = 0.05, \
               gravity = 0, restitution = 1, slowdown = 0 }";
    let (mut app, mut time) = (App::new(Session::new(files::parse(gas)?, SessionPaths::default())?), 0.0);
    let mut renderer = with_context(Renderer::new)?;
    for &seconds in seconds {
        while app.session.published().simulation().time() < seconds {
            app.session.send(SimulationCommand::Play { seconds: 0.1, speed: 8.0 });
            app.session.refresh(Duration::MAX);
        }
        let [_, frame] = time_playback(&mut app, &mut renderer, &mut time, 120).await;
        let now = app.session.published().simulation();
        let [readouts, _] = time_frames(11, || drop(black_box(now.compute_readouts()))).await;
        let [snapshot, _] = time_frames(11, || drop(black_box(now.snapshot()))).await;
        let panel = app.panel_seconds() * 1e3;
        println!(
            "100,000 balls after {seconds} s: {frame:.1} ms a frame, {panel:.2} ms of panel; on the simulation's \
             thread, readouts take {readouts:.2} ms and the published copy {snapshot:.2} ms"
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    rayon::ThreadPoolBuilder::new().use_current_thread().build_global()?;
    let (window_width, window_height) = (WINDOW_SIZE.x as i32, WINDOW_SIZE.y as i32);
    let conf = macroquad::window::Conf { window_width, window_height, ..Default::default() };
    macroquad::Window::from_config(conf, async { run_benchmarks().await.expect("every load runs") });
    Ok(())
}

async fn run_benchmarks() -> Result<()> {
    if std::env::args().any(|argument| argument == "hour") {
        return time_overhead(&[10.0, 3600.0]).await;
    }
    let mut renderer = with_context(Renderer::new)?;
    compare_with_baseline(
        "100,000 balls",
        "scene = 'bounce'\nparams = { count = 100000, centre_of_mass = false }",
        1,
        &mut renderer,
    )
    .await?;
    compare_with_baseline(
        "galaxy, 1,000,000 specks",
        include_str!("../assets/presets/swirl/galaxy.toml"),
        1,
        &mut renderer,
    )
    .await?;
    compare_with_baseline(
        "sphere, 5 × 200,000 points",
        "scene = 'sphere'\nparams = { count = 200000 }",
        240,
        &mut renderer,
    )
    .await?;
    compare_with_baseline(
        "sphere, 5 × 1,000,000 points",
        "scene = 'sphere'\nparams = { count = 1000000 }",
        240,
        &mut renderer,
    )
    .await?;
    time_overhead(&[10.0]).await?;
    time_every_preset().await
}
