//! Invariants of random scenes that mix parts of every kind.

use bouncebox::files;
use bouncebox::model::input::{Edit, Input};
use bouncebox::readouts::TheoryStatus;
use bouncebox::simulation::Simulation;
use bouncebox::timeline::Timeline;
use glam::DVec2;

use crate::scene_generator::SceneGenerator;
use crate::support::*;

fn generate_scenes(default_count: u32) -> impl Iterator<Item = (SceneGenerator, String)> {
    (1000..1000 + u64::from(get_seed_count(100) * default_count / 100)).map(|seed| {
        let mut generator = SceneGenerator::new(seed);
        let text = format!("seed = {seed}\n{}", generator.generate_mixed_scene());
        (generator, text)
    })
}

#[test]
fn mixed_scenes_stay_finite_and_inside_and_gain_no_energy() {
    let (mut checked_count, mut count) = (0, 0);
    for (_, text) in generate_scenes(100) {
        let mut simulation = open_scene(&text);
        let (start, mut scale) = (get_measurement(&simulation, "energy"), 0f64);
        for _ in 0..40 {
            advance_simulation(&mut simulation, 0.1);
            assert_inside(get_balls(&simulation), simulation.params.get_size());
            let [energy, work, kinetic, potential] =
                ["energy", "work", "kinetic_energy", "potential_energy"].map(|name| get_measurement(&simulation, name));
            scale = scale.max(kinetic + potential.abs()).max(work.abs());
            assert!(
                energy - work <= start + 0.02 * scale,
                "at {} s, {start} J and {work} J of work are {energy} J:\n{text}",
                simulation.time()
            );
        }
        // In a jam, or a pile with rods, the theory is withdrawn and has no bound.
        let balance = get_readout(&simulation, "energy_balance");
        if let (Some(error), TheoryStatus::Within(_)) = (balance.get_difference(), balance.theory_status) {
            assert!(error.abs() <= 0.02 * scale.max(1.0), "the balance is {error} J out of {scale} J:\n{text}");
            checked_count += 1;
        }
        count += 1;
    }
    assert!(2 * checked_count >= count, "only {checked_count} of {count} scenes kept their bound");
}

#[test]
fn mixed_scenes_do_not_depend_on_the_thread_count() {
    let pools = [1, 3].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    // Replace gravitation with enough balls for two partitions.
    for (index, (_, text)) in generate_scenes(12).enumerate() {
        let large_scene = text.replace("gravitation = ", "count = 2200\nradius = 0.02\ndensity = 100\n# ");
        let (text, seconds) = if index % 4 == 0 { (large_scene, 0.3) } else { (text, 2.0) };
        let [first, second] = pools
            .each_ref()
            .map(|pool| pool.install(|| run_document(files::parse(&text).unwrap(), seconds).compute_state_hash()));
        assert_eq!(first, second, "{text}");
    }
}

fn format_report(simulation: &Simulation) -> String {
    let readouts = simulation.compute_readouts().into_iter().filter(|readout| !readout.name.contains("energy"));
    let numbers = readouts.map(|readout| format!("{} {:.6?} {:.6?}\n", readout.name, readout.value, readout.theory));
    simulation.compute_state_hash() + &numbers.collect::<String>()
}

#[test]
fn mixed_scenes_resume_exactly_from_a_file() {
    for (_, text) in generate_scenes(40) {
        let mut original = open_scene(&text);
        advance_simulation(&mut original, 1.5);
        let mut reopened = open_scene(&files::to_text(&original.to_state_document(&Default::default())));
        [&mut original, &mut reopened].into_iter().for_each(|simulation| advance_simulation(simulation, 1.0));
        assert_eq!(format_report(&original), format_report(&reopened), "{text}");
    }
}

#[test]
fn mixed_scenes_rewind_and_replay_exactly_under_random_input() {
    for (mut generator, text) in generate_scenes(25) {
        let (mut timeline, mut hashes) = (Timeline::new(files::parse(&text).unwrap()).unwrap(), Vec::new());
        for _ in 0..150 {
            let (balls, position) = (
                timeline.now().scene.balls().unwrap(),
                DVec2::new(generator.sample_uniform(0.0, 8.0), generator.sample_uniform(0.0, 6.0)),
            );
            let ball = (balls.count() > 0)
                .then(|| balls.ball_handles().get_handle(generator.sample_uniform(0.0, balls.count() as f64) as usize));
            let input = match generator.sample_uniform(0.0, 100.0) as u32 {
                0 => Some(make_pointer_input(1.0, 4.5, true)),
                1..4 => Some(make_pointer_input(position.x, position.y, generator.choose(&[true, false]))),
                4 => ball.map(make_remove_input),
                5 => ball.map(|ball| Input::Edit(Edit::Carry(ball, position))),
                6..9 => Some(Input::Edit(Edit::Throw(position))),
                _ => None,
            };
            input.into_iter().for_each(|input| timeline.apply_input(input).unwrap());
            hashes.push(timeline.now().compute_state_hash());
            timeline.advance(NO_PROGRESS).unwrap();
            assert_inside(get_balls(timeline.now()), timeline.now().params.get_size());
        }
        let replay = files::parse(&files::to_text(&timeline.take_snapshot().to_replay_document())).unwrap();
        assert_eq!(run_document(replay, 2.5).compute_state_hash(), timeline.now().compute_state_hash(), "{text}");
        for step in [149, 100, 61, 7] {
            timeline.seek(step);
            while timeline.is_seeking() {
                timeline.advance(NO_PROGRESS).unwrap();
            }
            assert_eq!(timeline.now().compute_state_hash(), hashes[step as usize], "{text}");
        }
    }
}
