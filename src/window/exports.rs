//! Exports the current scene as a table, an image or an animation.

use std::path::Path;

use anyhow::{Context, Result};
use glam::UVec2;

use super::graph::{GraphSettings, write_graph_table};
use super::offscreen::RenderClient;
use super::recording::{Recording, RecordingFormat, RenderOptions};
use crate::files::OutputFile;
use crate::files::tables::{TraceWriter, write_state};
use crate::progress::Progress;
use crate::session::PublishedView;
use crate::simulation::Simulation;

/// The export options in the File menu.
pub struct ExportSettings {
    pub size: UVec2,
    pub animation_seconds: f64,
}

impl Default for ExportSettings {
    fn default() -> Self {
        Self { size: UVec2::new(1280, 720), animation_seconds: 4.0 }
    }
}

pub enum Export {
    State,
    /// The readouts at every step, for which the scene is simulated again from the start.
    Trace,
    /// The data of the primary graph.
    Graph(GraphSettings),
    Picture(RenderOptions, RenderClient),
    /// An animation of this many steps that ends at the current step, or starts at the first if the run is shorter.
    Animation(RenderOptions, RenderClient, u64),
}

impl Export {
    pub fn write(self, view: &PublishedView, path: &Path, progress: Progress) -> Result<()> {
        let (now, script, output) =
            (view.simulation(), view.snapshot.input_history.script.clone(), OutputFile::create(path)?);
        let rewind_to = |step| -> Result<Simulation> {
            let mut simulation = view.snapshots.restore(step, &now.start);
            simulation.apply_due_inputs(&script)?;
            Ok(simulation)
        };
        let (simulation, steps, format, options, render_client) = match self {
            Self::State => return write_state(now, output, progress),
            Self::Trace => {
                let mut simulation = rewind_to(now.start.step)?;
                let (mut trace, steps) = (TraceWriter::new(&simulation, output)?, now.step - now.start.step);
                for step in 0..steps {
                    progress.get_subtask(step, steps).check()?;
                    simulation.advance(&script, progress.get_subtask(step, steps))?;
                    trace.record(&simulation)?;
                }
                return trace.finish();
            }
            Self::Graph(graph_settings) => {
                let graph_id = graph_settings.get_primary_graph(view).context("this scene has no graph")?;
                return write_graph_table(&graph_id, view, &graph_settings, output, progress);
            }
            Self::Picture(options, render_client) => {
                (now.snapshot(), now.step..=now.step, RecordingFormat::Png, options, render_client)
            }
            Self::Animation(options, render_client, length) => {
                let first = now.step.saturating_sub(length).max(now.start.step);
                (rewind_to(first)?, first..=first + length, RecordingFormat::Gif, options, render_client)
            }
        };
        Recording { simulation, script, steps, format, options, output }.render_to_file(&render_client, progress)
    }
}
