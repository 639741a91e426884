//! Long sequences of edits: they take linear work, and have the same effect as the edits one at a time.

use bouncebox::files::{self, to_text};
use bouncebox::model::input::{Input, InputScript};
use bouncebox::model::keys::Value;
use bouncebox::model::{AnyPart, Ball, Changes, Document, Handle, ListedLink, Magnet, PartKind, Tap, Wall, Zone};
use bouncebox::physics::{WallChanges, Walls};
use bouncebox::simulation::{Simulation, merge_changes};
use bouncebox::timeline::Timeline;
use glam::DVec2;

use crate::scene_generator::SceneGenerator;
use crate::support::*;

/// Returns a part of `kind` near `position`. A link joins that point to `ball`.
fn make_part(kind: PartKind, position: DVec2, ball: Handle) -> AnyPart {
    match kind {
        PartKind::Ball => Ball { position, radius: 0.1, ..Ball::default() }.into(),
        PartKind::Wall => Wall::from_points([position, position + DVec2::X * 0.2]).into(),
        PartKind::Link => {
            ListedLink { from: Some(Value::Pair(position + 0.15)), to: Some(ball.into()), ..ListedLink::default() }
                .into()
        }
        PartKind::Magnet => Magnet { position, radius: 0.1, strength: 5.0, ..Magnet::default() }.into(),
        PartKind::Tap => Tap { position, radius: Some(0.1), mass: Some(1.0), ..Tap::default() }.into(),
        PartKind::Zone => Zone { from: position, to: position + 0.2, ..Zone::default() }.into(),
    }
}

/// Returns the part that is number `index` in a grid.
fn make_grid_part(kind: PartKind, index: u32) -> AnyPart {
    make_part(kind, DVec2::new(f64::from(index % 100), f64::from(index / 100)) * 0.5 + 1.0, Handle(index))
}

/// Returns changes that add `count` parts of each of `kinds`, move each one, and then remove every other one.
fn make_grid_changes(kinds: &[PartKind], count: u32) -> Vec<Changes> {
    let mut sequence = Vec::new();
    for index in 0..count {
        for &kind in kinds {
            sequence.push(Changes::from_addition(make_grid_part(kind, index)));
            sequence.push(Changes::from_replacement(Handle(index), make_grid_part(kind, index)));
        }
        for kind in kinds.iter().rev().filter(|_| index % 2 == 1) {
            sequence.push(Changes::from_removal(kind.id(Handle(index - 1))));
        }
    }
    sequence
}

fn make_document(inputs: impl Iterator<Item = (u64, Changes)>) -> Document {
    let blank = files::parse("scene = 'workshop'\nballs = []\nparams = { width = 60, height = 60 }").unwrap();
    Document { inputs: InputScript::new(inputs.map(|(step, changes)| (step, changes.into())).collect()), ..blank }
}

fn get_part_count(simulation: &Simulation, kind: PartKind) -> usize {
    simulation.scene.balls().unwrap().get_handles(kind).unwrap().handles().len()
}

/// Asserts that eight times as many edits allocate at most twelve times as much. Quadratic work would take 64 times.
#[track_caller]
fn assert_linear(work: impl Fn(u32)) {
    // The first run also fills caches.
    let [_, small, large] = [10, 250, 2000].map(|count| allocation_counter::measure(|| work(count)));
    assert!(
        large.count_total < 12 * small.count_total && large.bytes_total < 12 * small.bytes_total,
        "{small:?}, {large:?}"
    );
}

#[test]
fn the_number_of_passes_over_the_scene_does_not_grow_with_the_edits() {
    let blank = Simulation::open(make_document(std::iter::empty())).unwrap();
    let count_batches =
        |sequence: Vec<Changes>| merge_changes(blank.scene.balls().unwrap(), &Vec::from_iter(&sequence)).len();
    for &kind in PartKind::ALL {
        // One batch adds, one replaces and one removes.
        assert_eq!(count_batches(make_grid_changes(&[kind], 200)), 3, "{kind:?}");
    }
    let mixed = [PartKind::Ball, PartKind::Link, PartKind::Wall, PartKind::Zone];
    assert_eq!(count_batches(make_grid_changes(&mixed, 200)), count_batches(make_grid_changes(&mixed, 2)));
    // Each input adds a ball and links it to the previous one.
    let extend_rope = |index: u32| {
        let link = ListedLink {
            from: Some(Handle(index - 1).into()),
            to: Some(Handle(index).into()),
            ..ListedLink::default()
        };
        Changes { added: vec![make_grid_part(PartKind::Ball, index), link.into()], ..Changes::default() }
    };
    let first = Changes::from_addition(make_grid_part(PartKind::Ball, 0));
    assert_eq!(count_batches([first].into_iter().chain((1..200).map(extend_rope)).collect()), 1);
}

#[test]
fn edits_on_one_step_open_restart_undo_and_save_in_linear_work() {
    for kinds in [&[PartKind::Ball][..], &[PartKind::Wall], &[PartKind::Ball, PartKind::Link]] {
        assert_linear(|count| {
            let text = to_text(&make_document(make_grid_changes(kinds, count).into_iter().map(|changes| (0, changes))));
            let mut timeline = Timeline::new(files::parse(&text).unwrap()).unwrap();
            timeline.apply_undoable(Timeline::restart).unwrap();
            timeline.apply_undoable(|timeline| timeline.restart_with(None, 2)).unwrap();
            assert!(timeline.undo() && timeline.undo());
            let saved = open_scene(&to_text(&timeline.take_snapshot().to_state_document()));
            kinds.iter().for_each(|&kind| assert_eq!(get_part_count(&saved, kind), count as usize / 2));
        });
    }
}

#[test]
fn wall_edits_on_successive_steps_take_linear_work() {
    assert_linear(|count| {
        let document = make_document((0..).zip(make_grid_changes(&[PartKind::Wall], count)));
        let simulation = run_document(document, 2.5 * f64::from(count) / 60.0);
        assert_eq!(get_part_count(&simulation, PartKind::Wall), count as usize / 2);
    });
}

/// Returns a change to `simulation`. About one in ten is invalid, because it names a part that does not exist.
fn generate_changes(generator: &mut SceneGenerator, simulation: &Simulation) -> Changes {
    let balls = simulation.scene.balls().unwrap();
    let mut changes = Changes::default();
    for _ in 0..generator.choose(&[1, 1, 1, 3]) {
        let any_kind = generator.choose(PartKind::ALL);
        let kind = generator.choose(&[PartKind::Ball, PartKind::Link, any_kind]);
        let [handle, ball] = [kind, PartKind::Ball].map(|kind| {
            let handles = balls.get_handles(kind).unwrap();
            let arbitrary = Handle(generator.sample_uniform(0.0, f64::from(handles.get_next_handle(2).0)) as u32);
            let is_arbitrary = handles.handles().is_empty() || generator.sample_uniform(0.0, 1.0) < 0.1;
            if is_arbitrary { arbitrary } else { generator.choose(handles.handles()) }
        });
        let mut part =
            make_part(kind, DVec2::new(generator.sample_uniform(0.5, 7.5), generator.sample_uniform(0.5, 5.5)), ball);
        if let AnyPart::Ball(listed) = &mut part {
            (listed.ball.fixed, listed.ball.mass) =
                (generator.choose(&[false, false, true]), generator.sample_uniform(1.0, 9.0));
        }
        match generator.choose(&[0, 0, 1, 2]) {
            0 => changes.added.push(part),
            1 => changes.replaced.push((handle, part)),
            _ => changes.removed.push(kind.id(handle)),
        }
    }
    changes
}

#[test]
fn batched_edits_have_the_same_effect_as_single_ones() {
    for seed in 0..u64::from(get_seed_count(100)) {
        let mut generator = SceneGenerator::new(seed);
        let mut single = run_document(files::parse(&generator.generate_mixed_scene()).unwrap(), 0.2);
        let mut batched = single.snapshot();
        let (mut inputs, mut first_error) = (Vec::new(), None);
        for _ in 0..30 {
            let input = Input::from(generate_changes(&mut generator, &single));
            let error = single.apply(&input).err();
            // Half of the sequences are wholly valid.
            if error.is_none() || seed % 2 == 1 {
                inputs.push((single.step, input));
                first_error = first_error.or(error);
            }
        }
        let error = batched.apply_due_inputs(&InputScript::new(inputs)).err();
        let [error, expected_error] = [error, first_error].map(|error| Some(error?.root_cause().to_string()));
        assert_eq!(error, expected_error, "seed {seed}");
        let [actual, expected] = [&mut batched, &mut single].map(|simulation| {
            let solver_cache =
                format!("{:?}", simulation.scene.balls().unwrap().as_system().unwrap().world.save_cache());
            advance_simulation(simulation, 0.2);
            (solver_cache, to_text(&Document { state: None, ..simulation.to_state_document(&InputScript::default()) }))
        });
        assert_eq!(actual, expected, "seed {seed}");
    }
}

/// Returns a wall that is still or moves. Walls often meet, because their points are on a grid of `spacing` metres.
fn generate_wall(generator: &mut SceneGenerator, spacing: f64) -> Wall {
    let start = DVec2::from([(); 2].map(|()| (generator.sample_uniform(0.0, 40.0) / spacing).round() * spacing));
    let points = [start, start + DVec2::X * spacing, start + DVec2::new(2.0, 1.0) * spacing];
    match generator.choose(&[0, 0, 1, 2, 3]) {
        0 => Wall::from_points([points[0], points[1]]),
        1 => Wall { smooth: true, ..Wall::from_points(points) },
        2 => Wall { spin: Some(1.0), ..Wall::from_points(points) },
        _ => Wall::from_circle(start, spacing),
    }
}

#[test]
fn an_edited_wall_layout_equals_a_new_one() {
    let describe = |walls: &Walls| {
        let find_near = |segment: &bouncebox::physics::ArcSegment| {
            let mut found = Vec::from_iter(walls.find_near(segment.middle, 1.0, &(0.0..1.0)));
            found.sort_unstable();
            found
        };
        let near = Vec::from_iter(walls.segments().iter().map(find_near));
        let wall_indices =
            Vec::from_iter((0..walls.segments().len() as u32).map(|segment| walls.get_wall_index(segment)));
        format!(
            "{:?} {:?} {near:?} {wall_indices:?} {}",
            walls.segments(),
            walls.chains(),
            walls.nominal_segment_count()
        )
    };
    for seed in 0..u64::from(get_seed_count(20)) {
        let mut generator = SceneGenerator::new(seed);
        let (size, spacing) = (DVec2::splat(40.0), generator.choose(&[0.7, 1.0, 2.0]));
        let mut expected = Vec::from_iter((0..60).map(|_| generate_wall(&mut generator, spacing)));
        let mut walls = Walls::new(size, expected.clone());
        for _ in 0..60 {
            let wall = generate_wall(&mut generator, spacing);
            let index = generator.sample_uniform(0.0, expected.len() as f64) as usize;
            match generator.choose(&[0, 1, 2]) {
                0 => {
                    walls.apply_changes(WallChanges { added: &[&wall], ..WallChanges::default() });
                    expected.push(wall);
                }
                1 => {
                    walls.apply_changes(WallChanges { replaced: &[(index, &wall)], ..WallChanges::default() });
                    expected[index] = wall;
                }
                _ => {
                    walls.apply_changes(WallChanges { removed: &[index], ..WallChanges::default() });
                    expected.remove(index);
                }
            }
            assert!(
                **walls.listed() == expected && describe(&walls) == describe(&Walls::new(size, expected.clone())),
                "seed {seed}"
            );
        }
    }
}
