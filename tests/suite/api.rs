//! The public interface.

use bouncebox::simulation::Simulation;
use bouncebox::{Ball, Link, Magnet, PartKind, Tap, Wall, World, Zone, dvec2};

use crate::support::{advance_simulation, assert_near, load_preset};

fn make_world() -> World {
    World::new(20.0, 10.0).unwrap()
}

/// Returns a world with one part of each kind, whose ball has rolled along the wall for a second.
fn make_machine() -> World {
    let mut world = make_world();
    world.add(Wall::from_points([[1.0, 6.0], [9.0, 4.0]])).unwrap();
    world.add(Magnet { position: dvec2(15.0, 5.0), ..Magnet::default() }).unwrap();
    world.add(Tap { position: dvec2(3.0, 9.0), ..Tap::default() }).unwrap();
    world.add(Zone { from: dvec2(0.0, 0.0), to: dvec2(20.0, 1.0), ..Zone::default() }).unwrap();
    let ball = world.add(Ball::new(dvec2(2.0, 7.0), 0.4)).unwrap();
    world.add(Link::new_spring(ball, dvec2(6.0, 9.0), 2.0).with_damping(0.1)).unwrap();
    world.run_for(1.0).unwrap();
    world
}

#[test]
fn a_built_world_continues_exactly_after_a_clone_and_after_a_save() {
    let (mut world, directory) = (make_machine(), tempfile::tempdir().unwrap());
    let path = directory.path().join("machine.toml");
    world.add(Ball::new(dvec2(12.0, 8.0), 0.3)).unwrap();
    world.save(&path).unwrap();
    let copies = [world.clone(), World::open(path).unwrap(), World::from_toml(&world.to_toml()).unwrap()];
    world.run_for(3.0).unwrap();
    for mut copy in copies {
        assert!(PartKind::ALL.iter().all(|&kind| copy.iter_ids(kind).count() > 0));
        copy.run_for(3.0).unwrap();
        assert_eq!(copy.compute_state_hash(), world.compute_state_hash());
    }
}

#[test]
fn a_preset_runs_as_it_does_in_the_program() {
    for (scene, preset) in [("drop", "tower"), ("bounce", "billiards"), ("swirl", "orbit"), ("workshop", "marbles")] {
        let mut world = World::from_preset(scene, preset).unwrap();
        let mut simulation = Simulation::open(load_preset(scene, preset, &[])).unwrap();
        world.run_for(2.0).unwrap();
        advance_simulation(&mut simulation, 2.0);
        assert_eq!(world.compute_state_hash(), simulation.compute_state_hash(), "{preset}");
    }
}

#[test]
fn ids_stay_valid_when_other_parts_are_removed() {
    let mut world = make_world();
    let ids = world.add_all([2.0, 4.0, 6.0].map(|x| Ball::new(dvec2(x, 0.5), 0.5))).unwrap();
    let rod = world.add(Link::new_rod(ids[0], ids[1])).unwrap();
    assert_eq!(world.trace_outline(rod), [dvec2(2.0, 0.5), dvec2(4.0, 0.5)]);
    world.remove(ids[0]).unwrap();
    let added = world.add(Ball::new(dvec2(8.0, 0.5), 0.5)).unwrap();
    let positions: Vec<_> = world.iter_balls().map(|(id, ball)| (id, ball.position.x)).collect();
    assert_eq!(positions, [(ids[1], 4.0), (ids[2], 6.0), (added, 8.0)]);
    assert_eq!((world.get_ball(ids[0]), world.get_ball(rod), world.trace_outline(rod)), (None, None, Vec::new()));
}

#[test]
fn a_spring_has_its_theoretical_period() {
    let mut world = make_world();
    world.set_parameter("gravity", 0.0).unwrap();
    let ball = world.add(Ball { mass: 2.0, ..Ball::new(dvec2(11.0, 5.0), 0.2) }).unwrap();
    world.add(Link::new_spring(dvec2(5.0, 5.0), ball, 50.0).with_length(5.0)).unwrap();
    world.run_for(5.0).unwrap();
    let (period, expected) = (world.measure("period").unwrap(), std::f64::consts::TAU * f64::sqrt(2.0 / 50.0));
    assert_near(period.theory.unwrap(), expected, 1e-9);
    assert_near(period.value.unwrap(), expected, period.tolerance.unwrap());
}

#[test]
fn the_outline_of_a_moving_wall_moves_with_it() {
    let mut world = make_world();
    let wall = Wall { spin: Some(std::f64::consts::FRAC_PI_2), ..Wall::from_points([[8.0, 5.0], [12.0, 5.0]]) };
    let id = world.add(wall).unwrap();
    assert_near(world.trace_outline(id)[0].distance(dvec2(8.0, 5.0)), 0.0, 1e-9);
    world.run_for(1.0).unwrap();
    assert_near(world.trace_outline(id)[0].distance(dvec2(10.0, 3.0)), 0.0, 1e-9);
}

#[test]
fn a_bad_request_names_its_cause_and_changes_nothing() {
    let mut world = make_machine();
    let before = world.to_toml();
    let [ball, wall] = [PartKind::Ball, PartKind::Wall].map(|kind| world.iter_ids(kind).next().unwrap());
    let valid = Ball::new(dvec2(5.0, 5.0), 0.5);
    let refusals = [
        (world.add(Ball { radius: f64::NAN, ..valid }).map(drop), "`radius`"),
        (world.add(Ball { velocity: dvec2(f64::INFINITY, 0.0), ..valid }).map(drop), "`velocity`"),
        (world.add_all([valid, Ball { mass: 0.0, ..valid }]).map(drop), "`mass`"),
        (world.add(Ball::new(dvec2(25.0, 5.0), 0.5)).map(drop), "outside the box"),
        (world.add(Wall::default()).map(drop), "`points`"),
        (world.add(Wall::from_points([[0.0, f64::NAN], [1.0, 1.0]])).map(drop), "`points`"),
        (world.add(Zone::default()).map(drop), "opposite corners"),
        (world.add(Link::new_rod(ball, ball)).map(drop), "itself"),
        (world.add(Link::new_rod(ball, wall)).map(drop), "wall 0"),
        (world.add(Link::new_rod(ball, dvec2(f64::NAN, 0.0))).map(drop), "`to`"),
        (world.add(Link::new_rope(ball, dvec2(1.0, 1.0)).with_damping(1.0)).map(drop), "`damping`"),
        (world.replace(wall, valid), "a ball cannot replace wall 0"),
        (world.set_parameter("gravty", 1.0), "Did you mean `gravity`?"),
        (world.set_parameter("width", 30.0), "before editing parts"),
        (world.run_for(-1.0), "`seconds`"),
        (world.measure("enrgy").map(drop), "Did you mean `energy`?"),
        (World::from_preset("swirl", "orbit").unwrap().add(valid).map(drop), "no balls"),
        (World::from_preset("drop", "classic").unwrap().add(Wall::from_circle([5.0, 5.0], 1.0)).map(drop), "no walls"),
        (World::from_toml("scene = 3").map(drop), "`scene`"),
    ];
    for (result, cause) in refusals {
        let message = result.expect_err(cause).to_string();
        assert!(message.contains(cause), "`{message}` does not mention {cause}");
    }
    assert_eq!(world.to_toml(), before);
}
