//! Times the solver on loads of many shapes: `cargo bench --bench solver [-- NAME...]`.
//!
//! With `--serial`, on Linux, it instead prints the fraction of the work that is not parallel.

mod loads;

use std::time::Instant;

use bouncebox::model::{Ball, ForceLaw, Wall};
use bouncebox::physics::{Attractor, MouseJoint, PhysicsWorld, WorldConfig};
use glam::DVec2;
use loads::*;

const STEP_COUNT: u64 = 600;

type NamedLoad = (&'static str, fn() -> Load);

/// Replaces the balls near `centre` with one of a hundred times their radius.
fn with_large_ball(mut load: Load, centre: DVec2, mass: f64) -> Load {
    load.balls.retain(|ball| ball.position.distance(centre) > 50.5);
    load.balls.push(Ball { position: centre, radius: 50.0, mass, ..Ball::default() });
    load
}

fn with_bullet(mut load: Load) -> Load {
    load.balls.last_mut().expect("loads have balls").velocity = DVec2::new(-300.0, -400.0);
    load
}

/// Adds one ball on the floor, far from the rest.
fn with_grain(mut load: Load, radius: f64) -> Load {
    load.config.size.x += 300.0;
    load.balls.push(Ball { position: DVec2::new(load.config.size.x - 1.0, radius), radius, ..Ball::default() });
    load
}

fn with_config(load: Load, change: impl Fn(WorldConfig) -> WorldConfig) -> Load {
    Load { config: change(load.config), ..load }
}

fn make_tall_pile(count: usize) -> Load {
    with_config(make_pile(count, 50), |config| WorldConfig { size: config.size + DVec2::Y * 100.0, ..config })
}

/// Returns 2,000 grains on a wavy wall of `segment_count` segments of 1 m, of which they cover about 50.
fn make_track(segment_count: u32) -> Load {
    let mut load = with_config(make_sand(2_000), |config| WorldConfig { size: DVec2::new(1e5, 100.0), ..config });
    load.balls.iter_mut().for_each(|ball| ball.position += DVec2::new(1.0, 3.0));
    load.walls.push(Wall::from_points((0..=segment_count).map(f64::from).map(|x| [x, 2.0 + 0.5 * (0.4 * x).sin()])));
    load.walls.push(Wall::from_points([[50.0, 0.0], [50.0, 100.0]]));
    load
}

/// 20,000 filings on a table, and a magnet as ball 0.
fn make_filings() -> Load {
    let magnet = Ball { position: DVec2::new(4.0, 3.0), radius: 0.3, mass: 4e5, fixed: true, ..Ball::default() };
    let ball_position = |index: u32| {
        DVec2::new(f64::from(index % 164) + 0.3 * f64::from(index / 164 % 3), f64::from(index / 164)) * 0.048 + 0.05
    };
    let filings =
        (0..20_120).map(|index| Ball { position: ball_position(index), radius: 0.01, mass: 125.0, ..Ball::default() });
    let balls = [magnet].into_iter().chain(filings.filter(|ball| ball.position.distance(magnet.position) > 0.31));
    Load::new(WorldConfig { restitution: 0.3, damping: 2.0, ..WorldConfig::empty(DVec2::new(8.0, 6.0)) }, balls)
}

/// Chains of rods, 1 m apart, that lean at 45° from a row of pegs.
fn make_hanging_chains(rows: usize, columns: usize) -> Load {
    let ball = |index: usize| {
        let (row, column) = ((index / columns) as f64, (index % columns) as f64);
        let position = DVec2::new(column + 100.0, 150.0) + DVec2::from_angle(-0.25 * std::f64::consts::PI) * row;
        Ball { position, radius: 0.1, fixed: row == 0.0, ..Ball::default() }
    };
    let config =
        WorldConfig { gravity: 9.8, restitution: 0.3, ..WorldConfig::empty(DVec2::new(columns as f64 + 200.0, 160.0)) };
    let count = (rows + 1) * columns;
    Load::new(config, (0..count).map(ball)).with_rods((columns..count).map(|id| [id - columns, id]))
}

/// Runs `steps`. A magnet, if there is one, is dragged around a circle at 1.5 m/s. If the world has emitters, one ball
/// is removed and one added in each step.
fn run_steps(world: &mut PhysicsWorld, steps: std::ops::Range<u64>) {
    for step in steps {
        let target = DVec2::new(2.5, 3.0) + DVec2::from_angle(step as f64 / 60.0) * 1.5;
        world.set_mouse_joint((world.magnet_count() > 0).then_some(MouseJoint { ball: 0, target }));
        if world.has_emitters {
            let ball_position = DVec2::new(1.0 + (step * 7 % 400) as f64, world.config().size.y - 1.0);
            world.remove(&[world.len() / 2]);
            world.push(Ball { position: ball_position, radius: 0.4, ..Ball::default() });
        }
        world.step();
    }
}

/// Returns the user-mode CPU time in clock ticks of `proc_entry`, which is `thread-self` or `self`.
fn read_user_ticks(proc_entry: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{proc_entry}/stat")).expect("this is Linux");
    status.rsplit(") ").next().and_then(|rest| rest.split(' ').nth(11)?.parse().ok()).expect("it has a user time")
}

fn main() {
    let is_serial = std::env::args().any(|argument| argument == "--serial");
    // With `--serial` this thread is outside the pool, so it sleeps during all parallel work.
    let pool = rayon::ThreadPoolBuilder::new();
    if is_serial { pool.num_threads(1) } else { pool.use_current_thread() }.build_global().expect("no pool exists yet");
    let loads: [NamedLoad; _] = [
        ("pile-1k", || make_pile(1_000, 50)),
        ("pile-20k", || make_pile(20_000, 50)),
        ("pile-100k", || make_pile(100_000, 50)),
        ("pile-1m", || make_pile(1_000_000, 50)),
        ("gas-1k", || make_gas(1_000)),
        ("gas-20k", || make_gas(20_000)),
        ("gas-100k", || make_gas(100_000)),
        ("gas-200k", || make_gas(200_000)),
        ("gas-1m", || make_gas(1_000_000)),
        ("sand-1k", || make_sand(1_000)),
        ("sand-20k", || make_sand(20_000)),
        ("sand-100k", || make_sand(100_000)),
        ("drum-1k", || make_drum(1_000)),
        ("drum-20k", || make_drum(20_000)),
        ("hopper-1k", || make_hopper(1_000)),
        ("hopper-20k", || make_hopper(20_000)),
        ("dam-20k", || make_dam(20_000)),
        ("mixed-20k", || make_mixed_pile(20_000)),
        ("boulders-5k", || make_boulders(5_000)),
        ("pegs-5k", || make_pegs(5_000)),
        ("rubber-5k", || make_rubber(5_000)),
        ("ramps-5k", || make_ramps(5_000)),
        ("chains-5k", || make_chains(5_000)),
        ("galaxy-4k", || make_galaxy(4_096)),
        ("cluster-4k", || make_cluster(4_096)),
        ("poured-sand", || make_sand(20_000)),
        ("chain-50", || make_hanging_chains(50, 1)),
        ("pendulums-1k", || make_hanging_chains(1, 1_000)),
        ("net-400", || make_net(400)),
        ("net-10k", || make_net(10_000)),
        ("track-100", || make_track(100)),
        ("track-100k", || make_track(100_000)),
        ("giant-in-gas", || with_large_ball(make_gas(23_000), DVec2::splat(130.0), 1e4)),
        ("giant-in-pile", || with_large_ball(make_tall_pile(24_000), DVec2::new(240.0, 50.0), 7854.0)),
        ("giant-onto-pile", || with_large_ball(make_tall_pile(20_000), DVec2::new(210.0, 103.5), 7854.0)),
        ("bullet-in-gas", || with_bullet(make_gas(20_000))),
        ("bullet-in-pile", || with_bullet(make_pile(20_000, 50))),
        ("lively-pile", || {
            with_config(make_pile(20_000, 50), |config| WorldConfig { restitution: 0.8, slowdown: 0.5, ..config })
        }),
        ("clicked-pile", || make_pile(20_000, 50)),
        ("dragged-filings", make_filings),
        ("deep-pile", || make_pile(20_000, 500)),
        ("ball-by-pile", || with_grain(make_pile(2_000, 20), 0.3)),
        ("grain-by-pile", || with_grain(make_pile(2_000, 20), 0.0005)),
        ("huge-box", || {
            with_config(make_gas(20), |config| WorldConfig { size: DVec2::splat(1e5), gravity: 9.8, ..config })
        }),
    ];
    let requested: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    if !is_serial {
        println!(
            "{:16}{:>10}{:>13}{:>14}{:>11}{:>15}{:>10}",
            "load", "ms/step", "max overlap", "mean overlap", "rms speed", "energy change", "stretch"
        );
    }
    for (name, load) in
        loads.iter().filter(|(name, _)| requested.is_empty() || requested.iter().any(|argument| argument == name))
    {
        let mut world = load().build_world();
        let config = *world.config();
        let mut first_step = 0;
        if name.ends_with("filings") {
            world.set_attractors(vec![Attractor { ball: 0, law: ForceLaw::Inverse, strength: 300.0, range: 2.0 }]);
        }

        world.has_emitters = name.starts_with("poured");
        if name.starts_with("clicked") {
            run_steps(&mut world, 0..STEP_COUNT);
            world.kick(|position| 3.0 * (config.size * 0.5 - position));
            first_step = STEP_COUNT;
        }
        let before = compute_energy(&world.balls().collect::<Vec<_>>(), config.gravity);
        if is_serial {
            let ticks = || ["thread-self", "self"].map(read_user_ticks);
            let before = ticks();
            run_steps(&mut world, first_step..first_step + STEP_COUNT);
            println!("{name:16}{:4.0}%", 100.0 * (ticks()[0] - before[0]) / (ticks()[1] - before[1]));
            continue;
        }
        let started = Instant::now();
        run_steps(&mut world, first_step..first_step + STEP_COUNT);
        let time = started.elapsed().as_secs_f64() * 1e3 / STEP_COUNT as f64;
        let balls: Vec<_> = world.balls().collect();
        let (max_overlap, mean_overlap) = compute_overlaps(&balls);
        let change = if before > 0.0 {
            format!("{:.1e}", compute_energy(&balls, config.gravity) / before - 1.0)
        } else {
            "-".into()
        };
        println!(
            "{name:16}{time:10.4}{:12.2}%{:13.2}%{:11.4}{change:>15}{:9.2}%",
            max_overlap * 100.0,
            mean_overlap * 100.0,
            compute_rms_speed(&balls),
            compute_max_strain(world.links(), &balls) * 100.0
        );
    }
}
