//! Times bouncebox, Box2D and Rapier on the same starting states, side by side.

mod box2d;
mod gravitation;
#[path = "../../loads/mod.rs"]
mod loads;
mod rapier;

use std::time::Instant;

use bouncebox::model::{Ball, ResolvedLink};
use bouncebox::physics::{Chain, MAX_GRAVITATING_COUNT, Walls, WorldConfig};
use clap::Parser;
use glam::DVec2;
use loads::Load;

const SUB_STEPS: usize = 4;

type Named = (&'static str, fn(usize) -> Load);
const LOADS: [Named; 14] = [
    ("pile", |count| loads::make_pile(count, 50)),
    ("gas", loads::make_gas),
    ("dam", loads::make_dam),
    ("mixed", loads::make_mixed_pile),
    ("sand", loads::make_sand),
    ("settled", loads::make_sand),
    ("drum", loads::make_drum),
    ("hopper", loads::make_hopper),
    ("net", |count| loads::make_net(count / 2)),
    ("boulders", loads::make_boulders),
    ("pegs", loads::make_pegs),
    ("rubber", loads::make_rubber),
    ("ramps", loads::make_ramps),
    ("chains", loads::make_chains),
];

/// How each engine is run.
#[derive(Clone, Copy)]
struct Trial {
    threads: usize,
    steps: u64,
    /// Whether the engines may put bodies to sleep.
    sleeps: bool,
}

impl Trial {
    fn of(load: &str, threads: usize) -> Self {
        let sleeps = load == "settled";
        Self { threads, steps: if sleeps { 3600 } else { 600 }, sleeps }
    }

    /// Milliseconds a step.
    fn time(self, step: impl FnMut(u64)) -> f64 {
        let started = Instant::now();
        (0..self.steps).for_each(step);
        started.elapsed().as_secs_f64() * 1e3 / self.steps as f64
    }

    fn on_threads<T: Send>(self, work: impl FnOnce() -> T + Send) -> T {
        rayon::ThreadPoolBuilder::new().num_threads(self.threads).build().expect("threads start").install(work)
    }
}

#[derive(Parser)]
struct Arguments {
    /// Numbers of balls
    #[arg(default_values_t = [1_000, 20_000])]
    counts: Vec<usize>,
    /// Which loads
    #[arg(long, value_delimiter = ',', value_parser = LOADS.map(|(name, _)| name), default_values = LOADS.map(|(name, _)| name))]
    loads: Vec<String>,
    /// Try only this many threads, which saves time on large loads
    #[arg(long)]
    threads: Option<usize>,
    /// Time gravitation among 4,096 balls instead
    #[arg(long)]
    gravitation: bool,
}

/// Returns the milliseconds that a step took, and the final balls.
type Engine = fn(&Load, Trial) -> (f64, Vec<Ball>);

/// The centre and half-size of four thick slabs round the box.
fn slabs(WorldConfig { size, .. }: WorldConfig) -> [(DVec2, DVec2); 4] {
    [DVec2::X, DVec2::NEG_X, DVec2::Y, DVec2::NEG_Y].map(|side| {
        (size * 0.5 + side * (size * 0.5 + 5.0), side.abs() * 5.0 + side.perp().abs() * (size * 0.5 + 10.0))
    })
}

fn ends(link: &ResolvedLink) -> [usize; 2] {
    link.ends.map(|end| end.as_ball().expect("these links join balls"))
}

/// A wall as the peers take it: it turns about `pivot`, and is made of chords, measured from there.
struct Outline {
    pivot: DVec2,
    spin: f64,
    chords: Vec<[DVec2; 2]>,
}

/// The chords of an arc are up to 2 m long.
fn outlines(load: &Load) -> Vec<Outline> {
    let walls = Walls::new(load.config.size, load.walls.clone());
    let outline = |chain: &Chain| {
        let (pivot, spin) = chain.movement.map_or((DVec2::ZERO, 0.0), |movement| (movement.pivot, movement.spin));
        let chords = walls.segments()[chain.segments.clone()].iter().flat_map(|segment| {
            let count = if segment.curvature == 0.0 { 1.0 } else { (segment.length / 2.0).ceil() };
            let point = move |index: u32| {
                segment.get_point_and_tangent(segment.length * (f64::from(index) / count - 0.5)).0 - pivot
            };
            (0..count as u32).map(move |index| [point(index), point(index + 1)])
        });
        Outline { pivot, spin, chords: chords.collect() }
    };
    walls.chains().iter().map(outline).collect()
}

fn bouncebox(load: &Load, trial: Trial) -> (f64, Vec<Ball>) {
    let mut world = Load { config: WorldConfig { sleep: trial.sleeps, ..load.config }, ..load.clone() }.build_world();
    (trial.on_threads(|| trial.time(|_| world.step())), world.balls().collect())
}

fn compare(name: &str, load: &Load, only: Option<usize>) {
    let (cores, title) =
        (std::thread::available_parallelism().map_or(1, usize::from), format!("{name} {}", load.balls.len()));
    let engines: [(&str, Engine); 3] = [("Box2D", box2d::run), ("Rapier", rapier::run), ("bouncebox", bouncebox)];
    let (mut best_peer, mut ours) = (f64::INFINITY, 0.0);
    for (engine, run) in engines {
        let is_tried =
            |&threads: &usize| only.map_or(threads.is_power_of_two() || threads == cores, |only| only == threads);
        for threads in (1..=cores).filter(is_tried) {
            // Short runs are noisy, so each engine keeps its best of several.
            let runs = (0..(10_000 / load.balls.len()).clamp(1, 3)).map(|_| run(load, Trial::of(name, threads)));
            let (time, balls) = runs.min_by(|a, b| a.0.total_cmp(&b.0)).expect("at least one run");
            let (max_overlap, mean) = loads::compute_overlaps(&balls);
            let energy = |balls| loads::compute_energy(balls, load.config.gravity);
            println!(
                "{title:16}{engine:10}{threads:8}{time:10.3}{:12.2}%{:13.2}%{:15.1e}{:11.4}{:9.2}%",
                max_overlap * 100.0,
                mean * 100.0,
                energy(&balls) / energy(&load.balls) - 1.0,
                loads::compute_rms_speed(&balls),
                loads::compute_max_strain(&load.links, &balls) * 100.0,
            );
            // Ours counts at its default, which is every core.
            if engine == "bouncebox" { ours = time } else { best_peer = best_peer.min(time) }
        }
    }
    println!("{title:16}bouncebox is {:.1} times as fast as the fastest peer\n", best_peer / ours);
}

fn main() {
    println!(
        "load            engine     threads   ms/step  max overlap  mean overlap  energy change  rms speed   stretch"
    );
    let Arguments { counts, loads, threads, gravitation } = Arguments::parse();
    if gravitation {
        return gravitation::LOADS
            .iter()
            .for_each(|(name, load)| gravitation::compare(name, &load(MAX_GRAVITATING_COUNT)));
    }
    for count in counts {
        for (name, load) in LOADS.iter().filter(|(name, _)| loads.iter().any(|selected| selected == name)) {
            compare(name, &load(count), threads);
        }
    }
}
