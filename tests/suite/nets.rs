//! Nets of rods and ropes, most of them too large for the direct solver.

use bouncebox::model::LinkKind::{Rod, Rope};
use bouncebox::model::{Ball, LinkEnd, LinkKind};
use bouncebox::physics::PhysicsWorld;
use glam::DVec2;

use crate::links::{compute_max_strain, make_bob, make_large_box_config};
use crate::support::*;

/// Returns a square mesh of `side` × `side` balls, hung from those of its top row for which `is_anchor` is true.
fn make_mesh(kind: LinkKind, side: usize, is_anchor: impl Fn(usize) -> bool) -> WorldRunner {
    let get_offset = |id: usize| DVec2::new((id % side) as f64, -((id / side) as f64)) * 0.3;
    let balls = (0..side * side).map(|id| Ball { fixed: id < side && is_anchor(id), ..make_bob(get_offset(id)) });
    let horizontal_pairs = (0..side * side).filter(|id| id % side > 0).map(|id| (id - 1, id));
    let pairs = horizontal_pairs.chain((side..side * side).map(|id| (id - side, id)));
    WorldRunner::new(make_large_box_config(GRAVITY, 0.4), balls)
        .with_links(pairs.map(|(from, to)| make_link(kind, LinkEnd::Ball(from as u32), to, 0.3)))
}

#[test]
fn nets_small_and_large_hang_without_gaining_energy() {
    for (kind, side, max_strain) in [(Rod, 8, 1e-3), (Rope, 8, 1e-3), (Rod, 40, 0.1)] {
        let mut runner = make_mesh(kind, side, |id| id % (side - 1) == 0 || side > 8 && id % 4 == 0);
        let start = compute_total_energy(&runner.world);
        runner.run_and_observe(4.0, |world| {
            let max_length = world.links().iter().map(|link| get_link_length(world, link)).fold(0.0, f64::max);
            assert!(
                max_length < 0.3 * (1.0 + max_strain) && compute_total_energy(world) <= start * (1.0 + 1e-6),
                "{max_length} m and {} J of {start} at step {} for {kind:?} {side}",
                compute_total_energy(world),
                world.clock
            );
        });
    }
}

/// Rebuilds a mesh under `gravity`, with `change` applied to each ball and `extra_balls` added.
fn rebuild_mesh(
    runner: WorldRunner,
    gravity: f64,
    change: impl Fn(Ball) -> Ball,
    extra_balls: impl IntoIterator<Item = Ball>,
) -> WorldRunner {
    let links = runner.world.links().to_vec();
    WorldRunner::new(make_large_box_config(gravity, 0.4), runner.world.balls().map(change).chain(extra_balls))
        .with_links(links)
}

#[test]
fn the_pegs_of_a_large_net_bear_its_weight() {
    // With 2,304 balls, it lies in two partitions.
    const SIDE: usize = 48;
    // Ropes rattle, and may stretch as far as a suddenly loaded spring with the stiffness of six iterations:
    // 2·T·(2/m)·h²/L.
    for (kind, max_strain) in [(Rod, 0.002), (Rope, 0.047)] {
        let (mut runner, mut mean_tension) = (make_mesh(kind, SIDE, |_| true), 0.0);
        let top_links = SIDE * (SIDE - 1)..SIDE * SIDE;
        runner.run_for(2.0);
        runner.run_and_observe(4.0, |world| {
            mean_tension += top_links.clone().map(|link| world.get_tension(link)).sum::<f64>() / 240.0
        });
        let weight = (SIDE * (SIDE - 1)) as f64 * GRAVITY;
        assert_near(mean_tension, weight, 0.002 * weight);
        assert_near(compute_max_strain(&runner.world), 0.0, max_strain);
    }
}

#[test]
fn a_large_net_that_spins_freely_keeps_its_momentum_and_its_spin() {
    let centre = make_bob([4.35, -4.35]).position;
    let set_rotation = |ball: Ball| Ball {
        velocity: (ball.position - centre).perp() + DVec2::X,
        mass: 1.0 + (ball.position.x * 7.0).sin().abs(),
        ..ball
    };
    let mut runner = rebuild_mesh(make_mesh(Rod, 30, |_| false), 0.0, set_rotation, []);
    // The angular momentum about the centre of mass.
    let compute_angular_momentum = |balls: &[Ball]| {
        let drift = compute_momentum(balls) / balls.iter().map(|ball| ball.mass).sum::<f64>();
        balls.iter().map(|ball| ball.mass * ball.position.perp_dot(ball.velocity - drift)).sum::<f64>()
    };
    let (before, energy) = (runner.run_for(0.0), compute_total_energy(&runner.world));
    let after = runner.run_for(3.0);
    assert_near(
        compute_momentum(&after).distance(compute_momentum(&before)),
        0.0,
        1e-4 * compute_momentum(&before).length(),
    );
    assert_near(
        compute_angular_momentum(&after),
        compute_angular_momentum(&before),
        1e-3 * compute_angular_momentum(&before).abs(),
    );
    assert_near(compute_total_energy(&runner.world) + runner.world.totals.heat, energy, 2e-3 * energy);
}

#[test]
fn the_ledger_of_a_large_net_balances_while_balls_are_thrown_at_it() {
    for kind in [Rod, Rope] {
        let thrown = (0..4).map(|index| Ball {
            velocity: DVec2::X * 8.0,
            radius: 0.4,
            mass: 30.0,
            ..make_bob([-1.0, -2.0 - 1.5 * f64::from(index)])
        });
        let net = make_mesh(kind, 30, |id| id % 4 == 0 || id == 29);
        let mut runner = rebuild_mesh(net, GRAVITY, |ball| Ball { radius: 0.1, ..ball }, thrown);
        // Compliant rods absorb impacts without counting heat, so the balance may fall short by the thrown balls'
        // kinetic energy.
        let (start, impact_energy) =
            (compute_total_energy(&runner.world), if kind == Rod { 4.0 * 0.5 * 30.0 * 64.0 } else { 0.0 });
        runner.run_and_observe(4.0, |world| {
            assert_near(
                compute_total_energy(world) + world.totals.heat,
                start - 0.5 * impact_energy,
                0.5 * impact_energy + 1e-3 * start,
            );
        });
        let PhysicsWorld { totals, .. } = &runner.world;
        assert!(totals.collisions > 0 && totals.heat > 0.0, "{kind:?} {totals:?}");
    }
}

#[test]
fn a_large_net_is_projected_to_its_lengths_without_gaining_velocity() {
    let centre = make_bob([4.35, -4.35]).position;
    let perturb = |ball: Ball| Ball {
        position: ball.position + (ball.position - centre).map(|coordinate| (coordinate * 9.0).sin()) * 0.01,
        ..ball
    };
    let mut runner = rebuild_mesh(make_mesh(Rod, 30, |_| false), 0.0, perturb, []);
    assert!(compute_max_strain(&runner.world) > 0.05);

    runner.run_for(4.0);
    assert_near(compute_max_strain(&runner.world), 0.0, 1e-3);
    assert_near(compute_total_energy(&runner.world), 0.0, 1e-12);
}

#[test]
fn an_overloaded_large_net_gains_no_energy() {
    let assign_mass = |ball: Ball| Ball { mass: if ball.position.y < 11.4 { 1e6 } else { 0.01 }, ..ball };
    let mut runner = rebuild_mesh(make_mesh(Rod, 30, |id| id % 29 == 0), GRAVITY, assign_mass, []);
    let start = compute_total_energy(&runner.world);
    runner.run_and_observe(1.0, |world| assert!(compute_total_energy(world) <= start * (1.0 + 1e-6)));
    assert_inside(runner.world.balls(), runner.world.config().size);
}

#[test]
fn a_large_net_is_the_same_on_any_number_of_threads() {
    let run_on_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads start");
        pool.install(|| make_mesh(Rope, 70, |id| id % 23 == 0).run_for(0.5))
    };
    assert_eq!(run_on_threads(1), run_on_threads(3));
}

#[test]
fn a_light_net_of_any_size_hangs_still_under_a_heavy_load() {
    for side in [13, 14, 30] {
        let (spacing, count) = (5.0 / (side - 1) as f64, side * side);
        let make_knot = |id: usize| Ball {
            fixed: id < side,
            mass: if id == count - side / 2 { 10.0 } else { 0.01 },
            ..make_bob(DVec2::new((id % side) as f64, -((id / side) as f64)) * spacing)
        };
        let horizontal_pairs = (0..count).filter(|id| id % side > 0).map(|id| (id - 1, id));
        let pairs = horizontal_pairs.chain((side..count).map(|id| (id - side, id)));
        let rods = pairs.map(|(from, to)| make_link(Rod, LinkEnd::Ball(from as u32), to, spacing));
        WorldRunner::new(make_large_box_config(GRAVITY, 0.4), (0..count).map(make_knot))
            .with_links(rods)
            .run_and_observe(3.0, |world| {
                assert_near(compute_max_strain(world), 0.0, 0.01);
                for (id, knot) in world.balls().enumerate() {
                    assert_near(knot.position.distance(make_knot(id).position), 0.0, 0.01);
                }
            });
    }
}
