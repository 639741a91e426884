//! A theory is withdrawn by every kind of part and every law that it does not name, and by nothing else.

use bouncebox::canvas::{Canvas, Theme, View};
use bouncebox::model::PartKind;
use bouncebox::readouts::{Reason, TheoryStatus};
use bouncebox::scenes::balls::assumptions::{Assumptions, Law};
use bouncebox::scenes::balls::{BallSystem, PairImpact};
use bouncebox::simulation::Simulation;
use glam::{DVec2, Vec2};

use crate::scene_generator::SceneGenerator;
use crate::support::*;

fn get_system(simulation: &Simulation) -> &BallSystem {
    simulation.scene.balls().unwrap().as_system().unwrap()
}

/// Returns the text of a small part of `kind`, on the box's axis of symmetry just below its ceiling.
fn format_sample_part(kind: PartKind, box_size: DVec2) -> String {
    let centre = DVec2::new(0.5 * box_size.x, box_size.y - 0.05);
    let [low, high] = [-0.02, 0.02].map(|offset| centre + DVec2::Y * offset);
    match kind {
        // Every scene here has balls already.
        PartKind::Ball => String::new(),
        PartKind::Wall => format!("[[walls]]\npoints = [{low}, {high}]"),
        PartKind::Link => format!(
            "[[balls]]\nname = 'low'\nposition = {low}\nradius = 0.01\n[[balls]]\nname = 'high'\nposition = {high}\n\
             radius = 0.01\n[[links]]\nkind = 'rod'\nfrom = 'low'\nto = 'high'"
        ),
        PartKind::Magnet => format!("[[magnets]]\nposition = {centre}\nradius = 0.02\nrange = 0.1"),
        PartKind::Tap => format!("[[taps]]\nposition = {centre}\nradius = 0.01"),
        PartKind::Zone => format!("[[zones]]\nfrom = {}\nto = {}", low - DVec2::X * 0.02, high + DVec2::X * 0.02),
    }
}

/// A scene in which no law is in force. More parameters can be appended.
const BOUNCE: &str = "scene = 'bounce'\n[params]\ncount = 1\nrestitution = 1\ngravity = 0\nslowdown = 0\n";

#[test]
fn a_kind_of_part_is_rejected_unless_it_is_named() {
    for &kind in PartKind::ALL {
        let simulation = open_scene(&format!("{BOUNCE}{}", format_sample_part(kind, DVec2::new(20.0, 10.0))));
        let check =
            |parts: Vec<_>| Assumptions { parts: parts.leak(), laws: &[], reasons: &[] }.check(get_system(&simulation));
        assert_eq!(check(vec![PartKind::Ball, kind]), Ok(()), "{kind:?}");
        let others = PartKind::ALL.iter().copied().filter(|&other| other != kind).collect();
        let reason = check(others).expect_err(kind.name());
        // A zone has no specific reason, and so gets the one that a new kind would.
        if kind == PartKind::Zone {
            assert_eq!(reason.to_string(), "it does not account for any zone");
        }
    }
}

#[test]
fn a_law_is_rejected_unless_it_is_named() {
    let magnet = "scene = 'magnet'\n[params]\nrestitution = 1\n";
    let wall = "[[walls]]\npoints = [[1, 1], [2, 1]]\n";
    let cases: &[(&[Law], String)] = &[
        (&[Law::Gravity], BOUNCE.replace("gravity = 0", "gravity = 1")),
        (&[Law::Gravitation], format!("{BOUNCE}gravitation = 1")),
        (&[Law::Inelasticity], BOUNCE.replace("restitution = 1", "restitution = 0.5")),
        (&[Law::MixedRestitution], format!("{BOUNCE}{wall}restitution = 0.5")),
        (&[Law::Friction], format!("{BOUNCE}friction = 0.5")),
        (&[Law::Friction, Law::RollingResistance], format!("{BOUNCE}friction = 0.5\nrolling = 0.1")),
        (&[Law::Slowdown], BOUNCE.replace("slowdown = 0", "slowdown = 1")),
        (&[Law::Cloth], format!("{BOUNCE}cloth = 1")),
        (&[Law::Damping], format!("{magnet}damping = 1")),
        (&[Law::PassThrough], format!("{magnet}damping = 0\ncollisions = false")),
        (&[Law::WallMotion], format!("{BOUNCE}{wall}spin = 1")),
        (&[Law::Belt], format!("{BOUNCE}{wall}belt = 1")),
        (&[Law::Drain], format!("{BOUNCE}[[zones]]\nfrom = [0, 0]\nto = [1, 1]\ndrain = true")),
        (&[Law::MouseJoint], format!("{magnet}damping = 0")),
    ];
    for (laws, text) in cases {
        let mut simulation = open_scene(text);
        if laws.contains(&Law::MouseJoint) {
            simulation.apply(&make_pointer_input(4.0, 5.0, true)).unwrap();
        }
        let check = |laws| Assumptions { parts: PartKind::ALL, laws, reasons: &[] }.check(get_system(&simulation));
        assert_eq!(check(laws), Ok(()), "{laws:?}");
        assert!(check(&laws[..laws.len() - 1]).is_err(), "{laws:?}");
    }
}

/// The lists are of the kinds that leave a theory unchanged, so a new kind is expected to withdraw every theory.
#[test]
fn each_theory_survives_only_the_kinds_of_part_that_it_allows() {
    use PartKind::{Ball, Link, Magnet, Tap, Wall, Zone};
    let cases: &[(&str, &str, &[PartKind])] = &[
        ("bounce/collision", "energy", &[Ball, Wall, Magnet, Zone]),
        ("bounce/collision", "energy_balance", &[Ball, Wall, Link, Magnet, Tap, Zone]),
        ("bounce/collision", "momentum_x", &[Ball, Link, Zone]),
        ("bounce/collision", "momentum_y", &[Ball, Link, Zone]),
        ("bounce/cannon", "launch_speed", &[Ball, Zone]),
        ("bounce/cradle", "exit_speed", &[Ball, Zone]),
        ("bounce/gas", "pressure", &[Ball, Zone]),
        // The piston has to be the only wall.
        ("bounce/piston", "gas_energy", &[Ball, Zone]),
        ("bounce/galton", "mean_landing", &[Ball, Wall, Tap]),
        // The built-in magnet has to be the only one.
        ("magnet/orbits", "period", &[Ball, Wall, Tap, Zone]),
        ("magnet/orbits", "energy", &[Ball, Wall, Magnet, Zone]),
        ("workshop/superball", "energy_balance", &[Ball, Wall, Link, Magnet, Tap, Zone]),
        ("workshop/superball", "third_bounce_vx", &[Ball, Wall, Zone]),
        ("workshop/race", "descent_time", &[Ball, Wall, Link, Tap, Zone]),
        ("workshop/bowling", "rolling_velocity", &[Ball, Wall, Link, Tap, Zone]),
        ("workshop/hourglass", "flow", &[Ball, Wall, Zone]),
        ("workshop/pendulum", "period", &[Ball, Wall, Link, Tap, Zone]),
        ("workshop/spring", "displacement", &[Ball, Wall, Link, Tap, Zone]),
        ("workshop/eight", "period", &[Ball, Wall, Tap, Zone]),
    ];
    for &(preset, name, expected) in cases {
        let path = format!("{}/assets/presets/{preset}.toml", env!("CARGO_MANIFEST_DIR"));
        assert_eq!(find_allowed_kinds(&std::fs::read_to_string(path).unwrap(), name), expected, "{preset}: {name}");
    }
    assert_eq!(find_allowed_kinds(&format_binary_orbit(0.0), "period_1"), [Ball, Wall, Tap, Zone]);
}

fn format_binary_orbit(gravity: f64) -> String {
    format!(
        "scene = 'workshop'\n[params]\ngravity = {gravity}\ngravitation = 1\n[[balls]]\nposition = [10, 5]\nmass = 100\n\
         [[balls]]\nposition = [13, 5]\nvelocity = [0, 5]\nmass = 1"
    )
}

/// Returns the kinds of part that can be added to the scene `text` without affecting the theory of the readout `name`.
fn find_allowed_kinds(text: &str, name: &str) -> Vec<PartKind> {
    // Theories that first need samples are withdrawn at the start, so the reasons are compared.
    let get_outcome = |simulation: &Simulation| {
        let readout = simulation.compute_readouts().into_iter().find(|readout| readout.name == name)?;
        Some(if let TheoryStatus::Withdrawn(reason) = readout.theory_status { Err(reason) } else { Ok(()) })
    };
    let original = open_scene(text);
    let outcome = get_outcome(&original);
    assert!(
        matches!(outcome, Some(Ok(()) | Err(Reason::GasNotMixed | Reason::TooFewLandings))),
        "{name} is {outcome:?}"
    );
    let is_allowed = |&kind: &PartKind| {
        let part = format_sample_part(kind, original.params.get_size());
        get_outcome(&open_scene(&format!("{text}\n{part}"))) == outcome
    };
    PartKind::ALL.iter().copied().filter(is_allowed).collect()
}

/// Steps until two balls collide, and returns that impact.
fn run_until_impact(text: &str) -> PairImpact {
    let mut simulation = open_scene(text);
    loop {
        advance_simulation(&mut simulation, 1.0 / 60.0);
        if let Some(impact) = &get_system(&simulation).last_impact {
            return PairImpact::clone(impact);
        }
        assert!(simulation.time() < 5.0, "no balls have collided:\n{text}");
    }
}

#[test]
fn the_two_body_result_is_withdrawn_if_a_support_takes_part() {
    // In each, a ball lands squarely on an equal one, which cannot recoil.
    let balls = "[[balls]]\nposition = [4, 3]\nradius = 0.25\n[[balls]]\nposition = [4, 5]\nvelocity = [0, -4]\nradius = 0.25\n";
    let magnet = "scene = 'magnet'\n[params]\nrestitution = 0.5\nmagnet_x = 4\nmagnet_y = 2.45\nmagnet_radius = 0.3\n";
    let workshop = "scene = 'workshop'\n[params]\nrestitution = 0.5\n";
    let scenes = [
        format!("{magnet}{balls}"),
        format!("{workshop}{balls}[[walls]]\npoints = [[3, 2.75], [5, 2.75]]"),
        format!("{workshop}{balls}[[balls]]\nposition = [4, 2.5]\nradius = 0.25\nfixed = true"),
        format!("{workshop}{}", balls.replace("[4, 3]", "[4, 0.25]")),
    ];
    for text in scenes {
        let impact = run_until_impact(&text);
        assert_near(impact.after[0], 0.0, 1e-6);
        assert_near(impact.after[1], -0.5 * impact.before[1], 1e-6);
        assert_eq!(impact.textbook, Err(Reason::SupportedImpact), "{text}");
    }
}

#[test]
fn the_two_body_result_holds_for_balls_that_collide_along_the_floor() {
    for mass in [1.0, 3.0, 1e8] {
        let impact = run_until_impact(&format!(
            "scene = 'bounce'\n[params]\nrestitution = 1\nslowdown = 0\nradius = 0.5\n[[balls]]\nposition = [4, 0.5]\n\
             velocity = [2, 0]\nmass = {mass}\n[[balls]]\nposition = [7, 0.5]\nmass = 1"
        ));
        let expected = DVec2::new(mass - 1.0, 2.0 * mass) * 2.0 / (mass + 1.0);
        for velocities in [impact.after, impact.textbook.unwrap()] {
            assert_near(DVec2::from(velocities).distance(expected), 0.0, 1e-9);
        }
    }
}

#[test]
fn the_two_body_result_is_right_whenever_it_is_shown() {
    let (mut shown_count, mut supported_count) = (0, 0);
    for seed in 0..get_seed_count(100) {
        let mut generator = SceneGenerator::new(seed.into());
        let (scene, restitution) =
            (generator.choose(&["magnet", "workshop", "bounce"]), generator.sample_uniform(0.0, 1.0));
        let text = format!(
            "scene = '{scene}'\nseed = {seed}\n[params]\nwidth = 8\nheight = 6\ncount = 7\nradius = 0.4\nradius_spread = 0.5\n\
             speed = 6\nrestitution = {restitution}"
        );
        let mut simulation = open_scene(&text);
        let mut last_time = None;
        while simulation.time() < 4.0 {
            advance_simulation(&mut simulation, 1.0 / 60.0);
            let Some(impact) = &get_system(&simulation).last_impact else { continue };
            if last_time.replace(impact.time) == Some(impact.time) {
                continue;
            }
            supported_count += usize::from(impact.textbook == Err(Reason::SupportedImpact));
            if let Ok(textbook) = impact.textbook {
                let error = DVec2::from(textbook).distance(impact.after.into());
                assert!(error <= 1e-5 * DVec2::from(impact.before).length(), "{impact:?}\n{text}");
                shown_count += 1;
            }
        }
    }
    assert!(shown_count >= 100 && supported_count >= 100, "{shown_count} were shown and {supported_count} supported");
}

#[test]
fn a_kepler_ellipse_is_drawn_only_while_its_theory_is_allowed() {
    for (gravity, is_expected) in [(0.0, true), (1.0, false)] {
        let simulation = open_scene(&format_binary_orbit(gravity));
        let [with_theory, without_theory] = [true, false].map(|shows_theory| {
            let mut canvas = Canvas::default();
            canvas.begin_frame(
                View::fit_world(simulation.params.get_size(), Vec2::splat(600.0), 1.0),
                Theme::DARK,
                1.0,
            );
            canvas.shows_theory = shows_theory;
            simulation.draw(&mut canvas);
            canvas.shapes.len()
        });
        assert_eq!(with_theory > without_theory, is_expected, "at a gravity of {gravity}");
    }
}
