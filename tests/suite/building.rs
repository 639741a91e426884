//! Edits to parts of every kind, and which of them survive a restart.

use bouncebox::files::{self, to_text};
use bouncebox::model::input::{Edit, Input};
use bouncebox::model::keys::Value;
use bouncebox::model::{AnyPart, Ball, Changes, Handle, ListedLink, Magnet, PartKind, Similarity, Tap, Wall, Zone};
use bouncebox::session::EditRequest;
use bouncebox::simulation::Simulation;
use bouncebox::timeline::Timeline;
use glam::DVec2;

use crate::scene_generator::SceneGenerator;
use crate::support::*;

fn advance_steps(timeline: &mut Timeline, step_count: u32) {
    (0..step_count).for_each(|_| timeline.advance(NO_PROGRESS).unwrap());
}

fn apply_request(timeline: &mut Timeline, request: EditRequest) -> anyhow::Result<()> {
    timeline.branch()?;
    let changes = request.into_changes(timeline.now().scene.balls().unwrap(), timeline.now().params.get_size());
    let get_balance_error = |timeline: &Timeline| get_readout(timeline.now(), "energy_balance").get_difference();
    let before = get_balance_error(timeline);
    if !changes.is_empty() {
        timeline.apply_input(changes.into())?;
    }
    // Energy that an edit adds is counted as work, so the balance error does not change.
    before.zip(get_balance_error(timeline)).into_iter().for_each(|(before, after)| assert_near(after, before, 1e-6));
    Ok(())
}

fn set_param(timeline: &mut Timeline, name: &str, value: f64) {
    timeline.apply_input(Input::Set(timeline.now().params.find(name).unwrap(), value)).unwrap();
}

fn get_parts(simulation: &Simulation, kind: PartKind) -> Vec<AnyPart> {
    simulation
        .scene
        .balls()
        .unwrap()
        .get_handles(kind)
        .unwrap()
        .handles()
        .iter()
        .map(|&handle| simulation.get_part(kind.id(handle)).unwrap())
        .collect()
}

fn make_rod(from: Value, to: Handle) -> ListedLink {
    ListedLink { from: Some(from), to: Some(to.into()), ..ListedLink::default() }
}

fn save_and_reopen(timeline: &Timeline) -> Timeline {
    Timeline::new(files::parse(&to_text(&timeline.take_snapshot().to_state_document())).unwrap()).unwrap()
}

#[test]
fn a_restart_returns_a_ball_to_its_initial_position_and_keeps_its_edits() {
    for reopens in [false, true] {
        let mut timeline = Timeline::new(load_preset("workshop", "blank", &[])).unwrap();
        timeline
            .apply_input(make_add_input(Tap {
                position: DVec2::new(2.0, 9.0),
                rate: 10.0,
                velocity: DVec2::X * 8.0,
                ..Tap::default()
            }))
            .unwrap();
        advance_steps(&mut timeline, 40);
        timeline.apply_input(make_add_input(Ball { mass: 7.0, ..make_ball(15.0, 8.0) })).unwrap();
        advance_steps(&mut timeline, 20);
        timeline.apply_input(make_remove_input(Handle(0))).unwrap();
        timeline = if reopens { save_and_reopen(&timeline) } else { timeline };
        let balls = timeline.now().scene.balls().unwrap();
        let id = (0..balls.count()).find(|&id| balls.get_ball(id).mass == 7.0).unwrap();
        let (added_ball, fall_velocity) =
            (PartKind::Ball.id(balls.ball_handles().get_handle(id)), balls.get_ball(id).velocity);
        apply_request(&mut timeline, EditRequest::Set(vec![added_ball], "mass", Some(Value::Number(2.0)))).unwrap();
        apply_request(
            &mut timeline,
            EditRequest::Set(vec![added_ball], "velocity", Some(Value::Pair(DVec2::new(-3.0, fall_velocity.y)))),
        )
        .unwrap();
        let handle = timeline.restart().unwrap().get_handle(added_ball).unwrap();
        assert_eq!(get_balls(timeline.now()), [Ball { mass: 2.0, ..make_moving_ball(15.0, 8.0, -3.0, 0.0) }]);
        assert_eq!(timeline.now().find_ball(Some(handle)).unwrap().1, 0);
    }
}

#[test]
fn an_emitted_ball_joins_the_setup_when_it_is_pinned_or_linked() {
    let mut timeline = Timeline::new(load_preset("workshop", "blank", &[])).unwrap();
    timeline
        .apply_input(make_add_input(Tap {
            position: DVec2::new(2.0, 9.0),
            rate: 10.0,
            velocity: DVec2::X * 8.0,
            ..Tap::default()
        }))
        .unwrap();
    advance_steps(&mut timeline, 30);
    let emitted = get_balls(timeline.now());
    timeline.apply_input(make_add_input(make_rod(Value::Pair(DVec2::new(10.0, 9.0)), Handle(3)))).unwrap();
    apply_request(
        &mut timeline,
        EditRequest::Set(vec![PartKind::Ball.id(Handle(1))], "fixed", Some(Value::Number(1.0))),
    )
    .unwrap();
    timeline.restart().unwrap();
    assert_eq!(
        Vec::from_iter(get_balls(timeline.now()).iter().map(|ball| ball.position)),
        [emitted[3].position, emitted[1].position]
    );
    assert_eq!(get_parts(timeline.now(), PartKind::Link)[0].get_referenced_balls().collect::<Vec<_>>(), [Handle(0)]);
}

#[test]
fn no_setting_erases_a_part() {
    let mut timeline = Timeline::new(load_preset("bounce", "classic", &[])).unwrap();
    advance_steps(&mut timeline, 10);
    let added_ball = Ball { mass: 7.0, ..make_ball(15.0, 8.0) };
    let added: [AnyPart; 7] = [
        added_ball.into(),
        Wall::from_points([[1.0, 3.0], [8.0, 1.0]]).into(),
        make_rod(Handle(12).into(), Handle(4)).into(),
        Magnet { position: DVec2::new(18.0, 2.0), strength: 5.0, ..Magnet::default() }.into(),
        Tap { position: DVec2::new(2.0, 9.0), ..Tap::default() }.into(),
        Zone { from: DVec2::ZERO, to: DVec2::ONE, ..Zone::default() }.into(),
        Ball { fixed: true, ..make_ball(10.0, 9.0) }.into(),
    ];
    apply_request(&mut timeline, EditRequest::Add { parts: added.into(), copied: vec![Handle(12)] }).unwrap();
    for (name, value, generated) in [("count", 40.0, 40), ("count", 0.0, 0), ("width", 30.0, 0), ("count", 3.0, 3)] {
        advance_steps(&mut timeline, 5);
        set_param(&mut timeline, name, value);
        let counts = Vec::from_iter(PartKind::ALL.iter().map(|&kind| get_parts(timeline.now(), kind).len()));
        // Linking a generated ball has turned it into a listed one, which no setting removes.
        assert_eq!(counts, [generated + 3, 1, 1, 1, 1, 1], "{name} = {value}");
        let linked = Vec::from_iter(get_parts(timeline.now(), PartKind::Link)[0].get_referenced_balls());
        assert_eq!(get_balls(timeline.now())[timeline.now().find_ball(Some(linked[0])).unwrap().1], added_ball);
    }

    let mut timeline = Timeline::new(load_preset("drop", "classic", &[])).unwrap();
    timeline.apply_input(make_add_input(added_ball)).unwrap();
    set_param(&mut timeline, "object", 1.0);
    assert_eq!(Vec::from_iter(get_balls(timeline.now()).iter().map(|ball| ball.mass)), [17.6, 7.0]);
}

#[test]
fn removing_all_balls_sets_the_count_to_zero() {
    let mut timeline = Timeline::new(load_preset("bounce", "classic", &[])).unwrap();
    advance_steps(&mut timeline, 5);
    timeline.apply_input(Input::Edit(Edit::Clear)).unwrap();
    assert_eq!(get_param(timeline.now(), "count"), 0.0);
    timeline.restart().unwrap();
    set_param(&mut timeline, "width", 25.0);
    assert!(get_balls(timeline.now()).is_empty());
    set_param(&mut timeline, "count", 12.0);
    assert_eq!(get_balls(timeline.now()).len(), 12);
}

#[test]
fn adding_and_removing_a_magnet_does_not_disturb_linked_balls() {
    let (mut control, mut edited) = (
        run_document(load_preset("workshop", "chaos", &[]), 0.5),
        run_document(load_preset("workshop", "chaos", &[]), 0.5),
    );
    edited
        .apply(&make_add_input(Magnet { position: DVec2::ONE * 0.2, radius: 0.1, range: 0.0, ..Magnet::default() }))
        .unwrap();
    [&mut control, &mut edited].into_iter().for_each(|simulation| advance_simulation(simulation, 0.25));
    edited.apply(&Changes::from_removal(PartKind::Magnet.id(Handle(0))).into()).unwrap();
    [&mut control, &mut edited].into_iter().for_each(|simulation| advance_simulation(simulation, 0.25));
    get_balls(&control)
        .iter()
        .zip(get_balls(&edited))
        .for_each(|(a, b)| assert_near(a.position.distance(b.position), 0.0, 1e-4));
}

#[test]
fn an_edit_that_a_file_cannot_represent_is_rejected_atomically() {
    let mut simulation = run_document(load_preset("workshop", "blank", &[]), 0.0);
    let zone = Zone { name: Some("cup".into()), from: DVec2::ZERO, to: DVec2::ONE, ..Zone::default() };
    let cases: [(AnyPart, &str); 5] = [
        (zone.clone().into(), "called `cup` already"),
        (make_rod(Handle(0).into(), Handle(5)).into(), "no ball 5"),
        (make_rod(Handle(0).into(), Handle(0)).into(), "to itself"),
        (Wall::from_circle([0.0, 0.0], 1e7).into(), "`radius` must be"),
        (Tap { position: DVec2::new(50.0, 1.0), ..Tap::default() }.into(), "outside the box"),
    ];
    for (part, cause) in cases {
        let changes =
            Changes { added: vec![make_ball(5.0, 5.0).into(), zone.clone().into(), part], ..Changes::default() };
        let error = format!("{:#}", simulation.apply(&changes.into()).unwrap_err());
        assert!(error.contains(cause), "{error}");
        assert!(get_balls(&simulation).is_empty());
    }
}

/// Any sequence of edits replays exactly, and a restart keeps the walls, magnets, taps and zones.
#[test]
fn random_building_replays_and_survives_a_restart() {
    for seed in 0..u64::from(get_seed_count(40)) {
        let mut generator = SceneGenerator::new(seed);
        let mut timeline = Timeline::new(files::parse(&generator.generate_mixed_scene()).unwrap()).unwrap();
        for round in 0..25 {
            advance_steps(&mut timeline, generator.choose(&[0, 0, 1, 7]));
            let (kind, balls) = (generator.choose(PartKind::ALL), timeline.now().scene.balls().unwrap());
            let mut choose_part = |kind: PartKind| {
                Some(balls.get_handles(kind)?.handles())
                    .filter(|all| !all.is_empty())
                    .map(|all| kind.id(generator.choose(all)))
            };
            let (part, end) = (choose_part(kind), choose_part(PartKind::Ball));
            let [point, other_point] =
                [(); 2].map(|()| DVec2::new(generator.sample_uniform(0.5, 7.5), generator.sample_uniform(0.5, 5.5)));
            let new_part: Option<AnyPart> = match kind {
                PartKind::Ball => Some(Ball { radius: 0.2, ..make_ball(point.x, point.y) }.into()),
                PartKind::Wall => Some(Wall::from_points([point, other_point]).into()),
                PartKind::Link => end.map(|end| make_rod(Value::Pair(point), end.handle).into()),
                PartKind::Magnet => Some(Magnet { position: point, strength: 5.0, ..Magnet::default() }.into()),
                PartKind::Tap => Some(
                    Tap { position: point, rate: 20.0, radius: Some(0.1), mass: Some(1.0), ..Tap::default() }.into(),
                ),
                PartKind::Zone => Some(
                    Zone { from: point, to: other_point, drain: generator.choose(&[true, false]), ..Zone::default() }
                        .into(),
                ),
            };
            let transform = Similarity { pivot: point, degrees: 20.0, scale: 0.9, translation: DVec2::X * 0.1 };
            match (generator.choose(&[0, 0, 0, 1, 1, 2, 3, 4, 5, 6]), part, new_part) {
                (0, _, Some(new_part)) => apply_request(&mut timeline, EditRequest::add(new_part)).unwrap(),
                (1, Some(part), _) => apply_request(&mut timeline, EditRequest::Move(vec![part], transform)).unwrap(),
                (2, Some(part), _) => apply_request(&mut timeline, EditRequest::Remove(vec![part])).unwrap(),
                (3, Some(part), _) if kind == PartKind::Wall => {
                    timeline.apply_input(Input::Edit(Edit::Push([part.handle].into(), other_point - point))).unwrap()
                }
                (4, ..) if round % 3 == 0 => timeline = save_and_reopen(&timeline),
                (5, ..) if round % 3 == 0 => drop(timeline.restart().unwrap()),
                (6, ..) => {
                    let kinds = [PartKind::Wall, PartKind::Magnet, PartKind::Tap, PartKind::Zone];
                    let built = kinds.map(|kind| get_parts(timeline.now(), kind));
                    timeline.seek(timeline.now().step.saturating_sub(generator.choose(&[1, 9, 999])));
                    while timeline.is_seeking() {
                        advance_steps(&mut timeline, 1);
                    }
                    timeline.branch().unwrap();
                    assert_eq!(kinds.map(|kind| get_parts(timeline.now(), kind)), built, "seed {seed}");
                }
                _ => {}
            }
        }
        let simulation = timeline.now().snapshot();
        let replay = files::parse(&to_text(&timeline.take_snapshot().to_replay_document())).unwrap();
        let seconds = bouncebox::integrator::steps_to_seconds(replay.duration.unwrap());
        assert_eq!(
            run_document(replay.clone(), seconds).compute_state_hash(),
            simulation.compute_state_hash(),
            "seed {seed}"
        );
        let mut copies = [save_and_reopen(&timeline), Timeline::new(replay).unwrap()];
        timeline.restart().unwrap();
        copies[0].restart().unwrap();
        copies[1].restart().unwrap();
        for kind in [PartKind::Wall, PartKind::Magnet, PartKind::Tap, PartKind::Zone] {
            assert_eq!(get_parts(timeline.now(), kind), get_parts(&simulation, kind), "seed {seed}");
        }
        assert!(
            get_parts(timeline.now(), PartKind::Link).len() >= get_parts(&simulation, PartKind::Link).len(),
            "seed {seed}"
        );
        copies.iter().for_each(|copy| {
            assert_eq!(copy.now().compute_state_hash(), timeline.now().compute_state_hash(), "seed {seed}")
        });
        let before = PartKind::ALL.iter().map(|&kind| get_parts(timeline.now(), kind).len()).collect::<Vec<_>>();
        set_param(&mut timeline, "width", 9.0);
        assert_eq!(
            PartKind::ALL.iter().map(|&kind| get_parts(timeline.now(), kind).len()).collect::<Vec<_>>(),
            before,
            "seed {seed}"
        );
    }
}

#[test]
fn a_galton_board_has_its_pegs_at_a_count_of_zero() {
    let board = run_document(load_preset("bounce", "galton", &[("count", "0")]), 0.0);
    // Seven rows of 21, and six of 20.
    assert_eq!(get_balls(&board).iter().filter(|ball| ball.fixed).count(), 7 * 21 + 6 * 20);
}
