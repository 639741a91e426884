//! Times the real window's input latency under heavy loads: `xvfb-run -a -s "-screen 0 1280x720x24" cargo bench --bench
//! response`.
//!
//! An input is handled by the next frame, so the figure is the time from one frame to the next, while the scene plays,
//! the camera moves and an edit is autosaved. Each load runs in a separate process.

use std::process::Command as Process;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bouncebox::files;
use bouncebox::model::input::Input;
use bouncebox::session::{Session, SessionPaths, SimulationCommand};
use bouncebox::simulation::Simulation;
use bouncebox::window::desktop::{self, NextFrame, WindowProgram};
use bouncebox::window::{App, AppCommand, Renderer};
use macroquad::miniquad::RenderingBackend;

/// `listed` is `bounce` as it would come from a file that lists every ball.
const LOADS: &[(&str, &str)] = &[
    ("bounce", "count = 12"),
    ("bounce", "count = 100000"),
    ("bounce", "count = 10000, gravity = 1e6"),
    ("bounce", "count = 2000000"),
    ("listed", "count = 2000000"),
    ("magnet", "count = 100000"),
    ("drop", "count = 2000000"),
    ("swirl", "count = 20000"),
    ("swirl", "size = 1"),
    ("swirl", "count = 10000000"),
    ("sphere", "count = 5000000, fill_time = 1"),
];
const PLAY_DURATION: Duration = Duration::from_secs(8);

struct ResponseBenchmark {
    app: App,
    renderer: Option<Renderer>,
    frame_starts: Vec<Instant>,
    edit_time: Option<Instant>,
    autosave_latency: Option<Duration>,
}

impl WindowProgram for ResponseBenchmark {
    fn draw_frame(
        &mut self,
        gl: &mut dyn RenderingBackend,
        input: egui::RawInput,
    ) -> Result<(NextFrame, egui::PlatformOutput)> {
        self.frame_starts.push(Instant::now());
        let (elapsed, published) = (self.frame_starts[0].elapsed(), self.app.session.published().clone());
        self.app.run_command(AppCommand::Pan(glam::DVec2::from_angle(elapsed.as_secs_f64() * 3.0) * 0.02));
        if self.edit_time.is_none() && elapsed > PLAY_DURATION / 4 {
            let scene_params = published.simulation().start.scene.params.iter();
            let cosmetic_param =
                scene_params.into_iter().find(|param| ["arrows", "palette", "view"].contains(&param.name));
            self.app.run_command(
                SimulationCommand::ApplyInput(Input::Set(cosmetic_param.expect("each scene has one"), 1.0)).into(),
            );
            self.edit_time = Some(Instant::now());
        }
        let autosave_manager = &self.app.session.shared.autosave;
        if self.autosave_latency.is_none()
            && !autosave_manager.is_saved(published.snapshot.input_history.version)
            && !autosave_manager.is_busy()
        {
            self.autosave_latency = self.edit_time.map(|edited| edited.elapsed());
        }
        if elapsed > PLAY_DURATION && self.autosave_latency.is_some() {
            return self.request_close().map(|_| (NextFrame::Quit, Default::default()));
        }
        let (mut frame, renderer) = (self.app.run_frame(input), Renderer::get_or_create(&mut self.renderer, gl)?);
        self.app.draw_frame(gl, renderer, &mut frame);
        Ok((NextFrame::Now, frame.platform))
    }

    fn request_close(&mut self) -> Result<bool> {
        let started = Instant::now();
        self.app.sync_timeout = Duration::from_secs(60);
        self.app.run_command(AppCommand::Quit);
        let quit = started.elapsed().as_secs_f64() * 1e3;
        // The first frames compile shaders.
        let mut frame_times: Vec<_> =
            self.frame_starts[3..].windows(2).map(|pair| (pair[1] - pair[0]).as_secs_f64() * 1e3).collect();
        frame_times.sort_by(f64::total_cmp);
        let [median, percentile_99, max] =
            [0.5, 0.99, 1.0].map(|quantile| frame_times[((frame_times.len() - 1) as f64 * quantile) as usize]);
        let autosave = self.autosave_latency.unwrap_or_default().as_secs_f64();
        println!(
            "frames {median:3.0} ms, 99% {percentile_99:3.0}, worst {max:3.0}; autosave {autosave:3.1} s; quit {quit:3.0} ms"
        );
        Ok(true)
    }
}

fn main() -> Result<()> {
    if let [_, scene, params] = &std::env::args().collect::<Vec<_>>()[..] {
        let directory = tempfile::tempdir()?;
        let mut document =
            files::parse(&format!("scene = '{}'\nparams = {{ {params} }}", scene.replace("listed", "bounce")))?;
        if scene == "listed" {
            document = Simulation::open(document)?.to_state_document(&Default::default());
        }
        let app = App::new(Session::new(
            document,
            SessionPaths { data_directory: Some(directory.path().into()), ..SessionPaths::default() },
        )?);
        print!("{scene:7}{params:32}");
        let benchmark = ResponseBenchmark {
            app,
            renderer: None,
            frame_starts: Vec::new(),
            edit_time: None,
            autosave_latency: None,
        };
        return desktop::run_window(glam::UVec2::new(1280, 720), benchmark);
    }
    for (scene, params) in LOADS {
        ensure!(
            Process::new(std::env::current_exe()?).args([scene, params]).status()?.success(),
            "the benchmark subprocess failed"
        );
    }
    Ok(())
}
