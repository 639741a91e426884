//! Invariants of every scene and every preset.

use std::collections::{BTreeMap, BTreeSet};

use bouncebox::canvas::{Canvas, Theme, View};
use bouncebox::files::presets;
use bouncebox::model::Document;
use bouncebox::scenes::{PUZZLES, SCENES};
use glam::Vec2;

use crate::support::*;

#[test]
fn every_preset_moves_draws_and_is_deterministic() {
    for scene in SCENES {
        let directory =
            std::fs::read_dir(format!("{}/assets/presets/{}", env!("CARGO_MANIFEST_DIR"), scene.name)).unwrap();
        assert_eq!(directory.count(), scene.presets.len(), "a preset of {} is not listed", scene.name);
        for (index, name) in scene.presets.iter().enumerate() {
            let mut document = presets::load(scene, index);
            // A puzzle level may be motionless without its solution.
            document.params.find("solution").into_iter().for_each(|solution| document.params.set(solution, 1.0));
            assert!(!document.lesson.about.is_empty() && document.scene == *scene);
            let simulation = run_document(document.clone(), 0.5);
            let has_moved = simulation.compute_state_hash() != run_document(document.clone(), 0.0).compute_state_hash();
            assert_eq!(has_moved, *name != "blank", "{name}");
            assert_eq!(
                simulation.compute_state_hash(),
                run_document(document, 0.5).compute_state_hash(),
                "{name} does not repeat"
            );
            let mut canvas = Canvas::default();
            canvas.begin_frame(
                View::fit_world(simulation.scene.get_size(&simulation.params), Vec2::new(640.0, 360.0), 1.0),
                Theme::DARK,
                0.5,
            );
            simulation.draw(&mut canvas);
            assert!(
                canvas.shapes.len() > 10 || canvas.specks.pixels.iter().any(|pixel| pixel[3] > 0),
                "{name} draws nothing"
            );
        }
    }
}

#[test]
fn the_first_or_the_blank_preset_is_the_defaults() {
    // A puzzle needs a goal, which is not a parameter.
    for scene in SCENES.iter().filter(|&&scene| scene != PUZZLES) {
        let index = scene.presets.iter().position(|&name| name == "blank").unwrap_or(0);
        assert_eq!(
            run_document(presets::load(scene, index), 1.0).compute_state_hash(),
            run_document(Document::new(scene), 1.0).compute_state_hash()
        );
    }
}

#[test]
fn another_seed_gives_another_run() {
    for (scene, name) in [("bounce", "classic"), ("swirl", "vortex"), ("sphere", "classic")] {
        let compute_hash =
            |seed| run_document(Document { seed, ..load_preset(scene, name, &[]) }, 0.2).compute_state_hash();
        assert_ne!(compute_hash(1), compute_hash(2));
    }
}

#[test]
fn an_hour_long_run_leaks_no_memory_and_loses_no_precision() {
    let cases: [(_, _, &[_]); _] = [
        ("drop", "classic", &[("fall_time", 1e-9)]),
        ("bounce", "collision", &[("energy", 1e-9)]),
        ("swirl", "vortex", &[("mean_size", 0.01)]),
        ("magnet", "orbits", &[("energy", 1e-8), ("period_2", 1e-5)]),
        ("sphere", "classic", &[("gaussian_corner_moment", 0.01)]),
    ];
    // Allocations are counted on one thread only, so that thread must do all the work.
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        for (scene, name, tolerances) in cases {
            let mut simulation = run_document(load_preset(scene, name, &[]), 60.0);
            let theories: Vec<_> =
                tolerances.iter().map(|(name, _)| get_readout(&simulation, name).theory.unwrap()).collect();
            let allocated = allocation_counter::measure(|| advance_simulation(&mut simulation, 3540.0));
            assert!(allocated.bytes_current < 20_000, "{scene} has grown by {} bytes", allocated.bytes_current);
            for ((name, relative_tolerance), theory) in tolerances.iter().zip(theories) {
                assert_matches_theory(&simulation, name, theory, *relative_tolerance);
            }
        }
    });
}

#[test]
fn extreme_forces_leave_every_ball_finite_and_inside() {
    let cases: [(&str, &[(&str, &str)]); 4] = [
        ("bounce", &[("gravity", "1e6"), ("count", "100")]),
        ("bounce", &[("speed", "1e6"), ("count", "100"), ("restitution", "1")]),
        ("magnet", &[("strength", "1e9"), ("law", "gravity"), ("range", "100")]),
        (
            "drop",
            &[
                ("gravity", "1e6"),
                ("air_density", "1e4"),
                ("mass", "1e-6"),
                ("integrator", "rk4"),
                ("restitution", "1"),
            ],
        ),
    ];
    for (scene, settings) in cases {
        let simulation = run_document(load_preset(scene, "classic", settings), 0.5);
        assert_inside(get_balls(&simulation), simulation.params.get_size());
    }
}

#[test]
fn charts_series_and_quantities_have_distinct_ids() {
    for scene in SCENES {
        for (index, name) in scene.presets.iter().enumerate() {
            let simulation = run_document(presets::load(scene, index), 0.0);
            let mut chart_ids = BTreeSet::new();
            for chart in simulation.scene.build_charts(&simulation.params) {
                assert!(chart_ids.insert(chart.id), "{name} has two charts with the id {}", chart.id);
                let series_ids = BTreeSet::from_iter(chart.series.iter().map(|series| &series.id));
                assert_eq!(series_ids.len(), chart.series.len(), "{name}: {}", chart.id);
            }
            // Readouts of one quantity are shown as a group, under the label and unit of the first.
            let mut headings = BTreeMap::new();
            for readout in simulation.compute_readouts() {
                let heading = (readout.label, readout.unit);
                assert_eq!(*headings.entry(readout.quantity).or_insert(heading), heading, "{name}");
            }
        }
    }
}
