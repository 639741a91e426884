//! Times what sound, visual effects and the gallery cost in the real window:
//! `xvfb-run -a -s "-screen 0 1280x720x24" cargo bench --bench feel`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;
use bouncebox::files::presets;
use bouncebox::integrator::STEP;
use bouncebox::progress::Progress;
use bouncebox::scenes::events::SceneEvents;
use bouncebox::scenes::{SCENES, WORKSHOP};
use bouncebox::session::{Session, SessionPaths};
use bouncebox::simulation::Simulation;
use bouncebox::sound::{Mixer, SAMPLE_RATE};
use bouncebox::window::desktop::{self, NextFrame, WindowProgram};
use bouncebox::window::{App, AppCommand, Renderer};
use macroquad::miniquad::RenderingBackend;

const STEP_COUNT: u32 = 300;
/// Batches of this many frames alternate with and without effects, so that both see the same system noise.
const FRAMES_PER_BATCH: usize = 40;
const BATCH_COUNT: usize = 40;

/// Returns the events of each step, and the mean time per step to collect them and mix their sound.
fn time_audio(mut simulation: Simulation) -> Result<(Vec<SceneEvents>, Duration)> {
    let (mut mixer, mut samples) = (Mixer::default(), vec![[0.0; 2]; (f64::from(SAMPLE_RATE) * STEP) as usize]);
    let (mut events_by_step, mut duration) = (Vec::new(), Duration::ZERO);
    for _ in 0..STEP_COUNT {
        simulation.take_step(Progress::IGNORED)?;
        let (started, events) = (Instant::now(), events_by_step.push_mut(SceneEvents::default()));
        simulation.scene.collect_events(&simulation.params, events);
        mixer.add_events(events, simulation.scene.get_size(&simulation.params).x);
        mixer.fill_buffer(black_box(&mut samples));
        duration += started.elapsed();
    }
    Ok((events_by_step, duration / STEP_COUNT))
}

struct EffectsBenchmark {
    app: App,
    renderer: Option<Renderer>,
    events: Vec<SceneEvents>,
    frame_starts: Vec<Instant>,
}

impl WindowProgram for EffectsBenchmark {
    fn draw_frame(
        &mut self,
        gl: &mut dyn RenderingBackend,
        input: egui::RawInput,
    ) -> Result<(NextFrame, egui::PlatformOutput)> {
        let frame = self.frame_starts.len();
        self.frame_starts.push(Instant::now());
        match frame.checked_sub(FRAMES_PER_BATCH * BATCH_COUNT) {
            None if frame / FRAMES_PER_BATCH % 2 == 1 => self.app.play_events(&self.events[frame % self.events.len()]),
            Some(0) => self.app.run_command(AppCommand::ToggleGallery),
            Some(FRAMES_PER_BATCH) => return self.request_close().map(|_| (NextFrame::Quit, Default::default())),
            _ => {}
        }
        let (mut output, renderer) = (self.app.run_frame(input), Renderer::get_or_create(&mut self.renderer, gl)?);
        self.app.draw_frame(gl, renderer, &mut output);
        Ok((NextFrame::Now, output.platform))
    }

    fn request_close(&mut self) -> Result<bool> {
        let frame_times: Vec<_> =
            self.frame_starts.windows(2).map(|pair| (pair[1] - pair[0]).as_secs_f64() * 1e3).collect();
        let (playing, gallery) = frame_times.split_at(FRAMES_PER_BATCH * BATCH_COUNT);
        let [without, with] = [0, 1].map(|first| {
            // The first frames of a batch still show the previous batch's effects.
            let batches = playing.chunks(FRAMES_PER_BATCH).skip(first).step_by(2);
            let mut frame_times: Vec<_> = batches.flat_map(|batch| &batch[FRAMES_PER_BATCH * 3 / 4..]).collect();
            frame_times.sort_by(|a, b| a.total_cmp(b));
            frame_times[frame_times.len() / 2]
        });
        println!("a frame of marbles takes {without:.2} ms, and {with:.2} ms with sound and effects");
        println!(
            "the gallery's first frame takes {:.1} ms, and its last {:.1} ms",
            gallery[0],
            gallery[FRAMES_PER_BATCH - 1]
        );
        self.app.run_command(AppCommand::QuitWithoutSaving);
        Ok(true)
    }
}

fn main() -> Result<()> {
    for scene in SCENES {
        let cost = |index| Ok((time_audio(Simulation::open(presets::load(scene, index))?)?.1, scene.presets[index]));
        let costs: Vec<_> = (0..scene.presets.len()).map(cost).collect::<Result<_>>()?;
        let (duration, preset) = costs.into_iter().max().unwrap_or_default();
        println!("{:10}sound takes up to {:.3} ms a step, in {preset}", scene.name, duration.as_secs_f64() * 1e3);
    }
    let events = time_audio(Simulation::open(presets::load(WORKSHOP, 0))?)?.0;
    let mut app = App::new(Session::new(presets::load(WORKSHOP, 0), SessionPaths::default())?);
    app.run_command(AppCommand::TogglePause);
    desktop::run_window(
        glam::UVec2::new(1280, 720),
        EffectsBenchmark { app, renderer: None, events, frame_starts: Vec::new() },
    )
}
