//! Checks on random scenes that every theory shown is within its stated bound, and that a withdrawn one gives a reason.

use std::collections::BTreeMap;

use bouncebox::readouts::{Readout, TheoryStatus};
use glam::DVec2;

use crate::scene_generator::SceneGenerator;
use crate::support::*;

/// Runs scenes from `generate_scene` with occasional clicks, and checks every readout throughout.
///
/// Each entry of `expected` is a readout that must have been checked at least 30 times, and the maximum for the median
/// of its bound relative to its theory.
fn audit_theory(
    case_count: u32,
    seconds: f64,
    expected: &[(&str, f64)],
    generate_scene: impl Fn(&mut SceneGenerator) -> String,
) {
    let mut relative_bounds = BTreeMap::<String, Vec<f64>>::new();
    for seed in 0..u64::from(get_seed_count(100) * case_count / 100) {
        let mut generator = SceneGenerator::new(seed);
        let text = format!("seed = {seed}\n{}", generate_scene(&mut generator));
        let mut simulation = open_scene(&text);
        while simulation.time() < seconds {
            for Readout { name, value, theory, theory_status: status, .. } in simulation.compute_readouts() {
                assert_eq!(theory.is_some(), matches!(status, TheoryStatus::Within(_) | TheoryStatus::Differs(_)));
                if let (Some(value), Some(theory), TheoryStatus::Within(bound)) = (value, theory, status) {
                    let time = simulation.time();
                    assert!(
                        (value - theory).abs() <= bound,
                        "at {time} s {name} is {value}, not {theory} ± {bound}:\n{text}"
                    );
                    relative_bounds.entry(name).or_default().extend((theory != 0.0).then(|| bound / theory.abs()));
                }
            }
            if generator.sample_uniform(0.0, 1.0) < 0.01 {
                let position = simulation.scene.get_size(&simulation.params) * generator.sample_uniform(0.0, 1.0);
                [true, false]
                    .into_iter()
                    .for_each(|held| simulation.apply(&make_pointer_input(position.x, position.y, held)).unwrap());
            }
            advance_simulation(&mut simulation, seconds * generator.sample_uniform(0.005, 0.04));
        }
    }
    for (name, max_relative_bound) in expected {
        let bounds = relative_bounds.get_mut(*name).unwrap_or_else(|| panic!("{name} never had a theory"));
        bounds.sort_by(f64::total_cmp);
        assert!(bounds.len() >= 30, "{name} was checked only {} times", bounds.len());
        assert!(
            bounds[bounds.len() / 2] <= *max_relative_bound,
            "{name} has a median relative bound of {}",
            bounds[bounds.len() / 2]
        );
    }
}

#[test]
fn theory_holds_for_falls() {
    audit_theory(
        400,
        5.0,
        &[("fall_time", 2e-4), ("impact_speed", 2e-4), ("height", 1e-3), ("speed", 1e-3)],
        |generator| {
            let (gravity, air, growth) = (
                generator.choose(&[0.0, 1.62, 9.8, 9.8, 300.0]),
                generator.sample_special_or_uniform(0.0, 0.0, 30.0),
                generator.sample_special_or_uniform(0.0, -2.0, 12.0),
            );
            let (restitution, stride, repeat) = (
                generator.sample_special_or_uniform(0.0, 0.0, 1.0),
                generator.choose(&[1, 1, 7, 60]),
                generator.choose(&[0.0, 0.3]),
            );
            format!(
                "scene = 'drop'\n[params]\ngravity = {gravity}\nair_density = {air}\ngrowth = {growth}\n\
             restitution = {restitution}\nstride = {stride}\nrepeat = {repeat}\n{}",
                generator.generate_balls(3, [20.0, 12.0], 15.0)
            )
        },
    );
}

#[test]
fn theory_holds_for_a_few_balls() {
    audit_theory(300, 8.0, &[("energy", 1e-3), ("momentum_x", 1e-2), ("momentum_y", 1e-2)], |generator| {
        let (gravity, restitution, slowdown) = (
            generator.sample_special_or_uniform(0.0, 0.0, 20.0),
            generator.sample_special_or_uniform(1.0, 0.0, 1.0),
            generator.choose(&[0.0, 0.0, 0.0, 0.5]),
        );
        let (width, speed) = (generator.choose(&[4.0, 20.0]), generator.sample_log_uniform(0.01, 30.0));
        format!(
            "scene = 'bounce'\n[params]\ngravity = {gravity}\nrestitution = {restitution}\nslowdown = {slowdown}\nwidth = {width}\n{}",
            generator.generate_balls(10, [width, 10.0], speed)
        )
    });
}

#[test]
fn theory_holds_for_cradles_cannons_and_pi() {
    audit_theory(300, 20.0, &[("exit_speed", 2e-4), ("launch_speed", 2e-4), ("collisions", 0.0)], |generator| {
        let format_ball = |x: f64, y: f64, vx: f64, mass: f64| {
            format!("[[balls]]\nposition = [{x}, {y}]\nvelocity = [{vx}, 0]\nmass = {mass}\n")
        };
        let (x, speed, gap) = (
            generator.sample_uniform(1.0, 12.0),
            generator.sample_log_uniform(0.5, 100.0),
            generator.sample_special_or_uniform(0.0, -0.1, 0.5),
        );
        let (y, gravity) = generator.choose(&[(0.5, 9.8), (5.0, 0.0)]);
        let (gravity, restitution, balls) = match generator.choose(&["cradle", "cannon", "pi"]) {
            "cradle" => {
                let row = (0..generator.choose(&[2, 3, 4]))
                    .map(|index| format_ball(x + f64::from(index) * (1.0 + gap), y, 0.0, 1.0));
                (gravity, 1.0, row.collect::<String>() + &format_ball(19.0, y, -speed, 1.0))
            }
            "cannon" => {
                let low = 0.5 + generator.sample_log_uniform(1e-4, 7.0);
                (
                    9.8,
                    generator.sample_special_or_uniform(1.0, 0.0, 1.0),
                    format_ball(x, low, 0.0, generator.sample_log_uniform(0.1, 1000.0))
                        + &format_ball(x, low + 1.0 + gap, 0.0, 1.0),
                )
            }
            _ => (
                gravity,
                1.0,
                format_ball(x, y, 0.0, 1.0)
                    + &format_ball(
                        x + generator.sample_uniform(1.0, 7.0),
                        y,
                        -speed,
                        generator.sample_log_uniform(0.1, 1e6),
                    ),
            ),
        };
        format!(
            "scene = 'bounce'\n[params]\ngravity = {gravity}\nrestitution = {restitution}\nslowdown = 0\nhold_count = true\n{balls}"
        )
    });
}

#[test]
fn theory_holds_for_gases() {
    audit_theory(30, 20.0, &[("pressure", 0.15), ("mean_speed", 0.06), ("energy", 1e-9)], |generator| {
        let (count, height, right) = (
            generator.sample_log_uniform(100.0, 1500.0).round(),
            generator.sample_log_uniform(3.0, 20.0),
            generator.sample_special_or_uniform(1.0, 0.3, 1.0),
        );
        let radius =
            (generator.sample_log_uniform(0.03, 0.6) * 20.0 * right * height / (count * std::f64::consts::PI)).sqrt();
        format!(
            "scene = 'bounce'\n[params]\ngravity = 0\nrestitution = 1\nslowdown = 0\ncount = {count}\nheight = {height}\n\
             region_right = {right}\nradius = {radius}\nspeed = {}",
            generator.sample_log_uniform(3.0, 20.0)
        )
    });
}

#[test]
fn theory_holds_for_galton_boards() {
    audit_theory(6, 12.0, &[("mean_landing", 0.3)], |generator| {
        let (rows, restitution, left) =
            (generator.choose(&[2, 7, 13]), generator.sample_uniform(0.2, 0.8), generator.sample_uniform(0.0, 0.3));
        format!(
            "scene = 'bounce'\n[params]\nwidth = 21\nheight = 21\ncount = 150\nradius = 0.085\nspeed = 0\nregion_bottom = 0.86\n\
             peg_rows = {rows}\nrestitution = {restitution}\nregion_left = {left}\nregion_right = {}",
            1.0 - left
        )
    });
}

#[test]
fn theory_holds_for_magnets() {
    audit_theory(150, 8.0, &[("energy", 1e-2)], |generator| {
        let (law, strength) = (
            generator.choose(&["inverse", "inverse-square", "gravity", "spring"]),
            generator.sample_log_uniform(1.0, 3000.0) * generator.choose(&[1.0, 1.0, -1.0]),
        );
        let (range, restitution, damping) = (
            generator.sample_log_uniform(0.5, 10.0),
            generator.sample_special_or_uniform(1.0, 0.0, 1.0),
            generator.choose(&[0.0, 0.0, 0.0, 0.3]),
        );
        format!(
            "scene = 'magnet'\n[params]\nlaw = '{law}'\nstrength = {strength}\nrange = {range}\nrestitution = {restitution}\n\
             damping = {damping}\ncollisions = {}\n{}",
            generator.choose(&[true, false]),
            generator.generate_balls(6, [8.0, 6.0], 5.0)
        )
    });
}

#[test]
fn theory_holds_for_orbits() {
    audit_theory(60, 5.0, &[("period", 1.1e-3)], |generator| {
        let strength = generator.sample_log_uniform(10.0, 1e4);
        let mut format_ball = |_| {
            let distance = generator.sample_uniform(0.3, 2.9);
            let speed = (strength / distance).sqrt() * generator.sample_uniform(0.2, 1.2);
            format!("[[balls]]\nposition = [{}, 3]\nvelocity = [0, {speed}]\nradius = 0.02\n", 4.0 + distance)
        };
        format!(
            "scene = 'magnet'\n[params]\nlaw = 'gravity'\nstrength = {strength}\nrange = 3\ndamping = 0\nmagnet_x = 4\nmagnet_y = 3\n\
             magnet_radius = 0.05\n{}",
            (0..2).map(&mut format_ball).collect::<String>()
        )
    });
}

/// Returns the TOML for random contact parameters, which often take their special values.
fn generate_material_params(generator: &mut SceneGenerator) -> String {
    let (friction, rolling, inertia) = (
        generator.sample_special_or_uniform(0.0, 0.0, 1.5),
        generator.sample_special_or_uniform(0.0, 0.0, 0.1),
        generator.sample_uniform(0.2, 1.0),
    );
    let (restitution, spin_restitution) =
        (generator.sample_special_or_uniform(1.0, 0.0, 1.0), generator.sample_special_or_uniform(1.0, 0.0, 1.0));
    format!(
        "friction = {friction}\nrolling = {rolling}\ninertia = {inertia}\nrestitution = {restitution}\nspin_restitution = {spin_restitution}\n"
    )
}

#[test]
fn theory_holds_for_tracks() {
    audit_theory(
        200,
        5.0,
        &[("descent_time", 4e-3), ("top_speed", 4e-3), ("leaving_height", 0.02), ("energy_balance", 1.1e-3)],
        |generator| {
            let (slope, curve_radius, radius) = (
                generator.sample_uniform(0.15, 1.2),
                generator.sample_log_uniform(0.6, 3.0),
                generator.sample_log_uniform(0.03, 0.4),
            );
            let (centre, down) = (DVec2::new(30.0, 4.0), DVec2::from_angle(-slope));
            let (foot, start) =
                (centre - down.perp() * curve_radius, generator.sample_uniform(1.0, 6.0) * curve_radius);
            let ramp = format!("[[walls]]\npoints = [{}, {foot}]\n", foot - down * 19.0);
            let curve = match generator.choose(&["loop", "loop", "hump", "none"]) {
                "loop" => format!(
                    "[[walls]]\ncentre = {centre}\nradius = {curve_radius}\narc = [{}, 120]\n",
                    270.0 - slope.to_degrees()
                ),
                "hump" => format!(
                    "[[walls]]\ncentre = {}\nradius = {curve_radius}\narc = [0, {}]\n",
                    foot - down.perp() * curve_radius,
                    90.0 - slope.to_degrees()
                ),
                _ => String::new(),
            };
            let position = foot - down * start + down.perp() * radius;
            let others = if generator.sample_uniform(0.0, 1.0) < 0.2 {
                generator.generate_balls(4, [40.0, 10.0], 5.0)
            } else {
                String::new()
            };
            format!(
                "scene = 'workshop'\n[params]\nwidth = 40\nheight = 25\n{}{ramp}{curve}[[balls]]\nposition = {position}\nradius = {radius}\n{others}",
                generate_material_params(generator)
            )
        },
    );
}

#[test]
fn theory_holds_for_bowling_and_superballs() {
    audit_theory(400, 4.0, &[("rolling_velocity", 2e-3), ("third_bounce_vx", 1e-7)], |generator| {
        let (height, vertical_speed) = generator.choose(&[(0.25, 0.0), (2.0, -12.0)]);
        let (speed, spin, table) = (
            generator.sample_uniform(-6.0, 6.0),
            generator.sample_special_or_uniform(0.0, -30.0, 30.0),
            generator.sample_special_or_uniform(3.0, 2.0, 4.0),
        );
        format!(
            "scene = 'workshop'\n[params]\n{}[[walls]]\npoints = [[4, 3], [16, {table}]]\n\
             [[balls]]\nposition = [10, {height}]\nvelocity = [{speed}, {vertical_speed}]\nspin = {spin}",
            generate_material_params(generator)
        )
    });
}

#[test]
fn theory_holds_for_ledgers_with_walls() {
    audit_theory(60, 6.0, &[("energy_balance", 0.05)], |generator| {
        let scene = generator.choose(&["workshop", "bounce", "magnet"]);
        let movement = generator.choose(&["", "spin = 1.5", "travel = [1, 0.5]\nperiod = 2", "belt = -3"]);
        let shape = generator.choose(&[
            "points = [[2, 3], [4, 2.2], [6, 3.2]]\nsmooth = true",
            "centre = [4, 3]\nradius = 1\narc = [160, 20]",
        ]);
        let (count, speed, radius) = (
            generator.sample_log_uniform(1.0, 100.0).round(),
            generator.sample_log_uniform(0.5, 20.0),
            generator.sample_log_uniform(0.05, 0.15),
        );
        format!(
            "scene = '{scene}'\n[params]\nwidth = 8\nheight = 6\ncount = {count}\nradius = {radius}\nspeed = {speed}\n{}[[walls]]\n{shape}\n{movement}",
            generate_material_params(generator)
        )
    });
}

#[test]
fn theory_holds_for_ledgers_with_every_kind_of_part() {
    audit_theory(60, 4.0, &[("energy_balance", 0.5)], SceneGenerator::generate_mixed_scene);
}

#[test]
fn theory_holds_for_pendulums() {
    audit_theory(100, 12.0, &[("period", 2e-3)], |generator| {
        let (length, angle, speed) = (
            generator.sample_log_uniform(0.05, 4.5),
            generator.sample_uniform(-3.1, 3.1),
            generator.sample_special_or_uniform(0.0, -3.0, 3.0),
        );
        let (direction, kind, gravity) =
            (DVec2::from_angle(angle), generator.choose(&["rod", "rope"]), generator.sample_log_uniform(3.0, 100.0));
        let others = if generator.sample_uniform(0.0, 1.0) < 0.2 {
            generator.generate_balls(4, [20.0, 10.0], 5.0)
        } else {
            String::new()
        };
        format!(
            "scene = 'workshop'\n[params]\ngravity = {gravity}\n[[balls]]\nposition = {}\nvelocity = {}\n{others}[[links]]\nkind = '{kind}'\nfrom = [10, 5]\nto = 0",
            DVec2::new(10.0, 5.0) + direction * length,
            direction.perp() * speed
        )
    });
}

#[test]
fn theory_holds_for_collinear_springs() {
    audit_theory(100, 8.0, &[("period", 5e-3), ("displacement", 2e-2)], |generator| {
        let (axis, gravity, y) = generator.choose(&[
            (DVec2::NEG_Y, 9.8, 9.5),
            (DVec2::X, 0.0, 5.0),
            (DVec2::X, 9.8, 0.25),
            (DVec2::new(0.8, -0.6), 0.0, 9.0),
        ]);
        let (anchor, count) = (DVec2::new(2.0, y), generator.choose(&[1, 1, 2, 3]));
        let mut format_ball_and_spring = |id: u32| {
            let (position, velocity) = (
                anchor + axis * (2.0 * f64::from(id + 1) + generator.sample_uniform(-0.5, 0.5)),
                axis * generator.sample_special_or_uniform(0.0, -2.0, 2.0),
            );
            let (mass, stiffness, damping) = (
                generator.sample_log_uniform(0.2, 5.0),
                generator.sample_log_uniform(10.0, 1e4),
                generator.choose(&[0.0, 0.0, 0.3, 3.0, 300.0]),
            );
            let from = id.checked_sub(1).map_or(anchor.to_string(), |id| id.to_string());
            format!(
                "[[balls]]\nposition = {position}\nvelocity = {velocity}\nmass = {mass}\n\
                 [[links]]\nkind = 'spring'\nfrom = {from}\nto = {id}\nlength = 2\nstiffness = {stiffness}\ndamping = {damping}\n"
            )
        };
        format!(
            "scene = 'workshop'\n[params]\nfriction = 0\ngravity = {gravity}\n{}",
            (0..count).map(&mut format_ball_and_spring).collect::<String>()
        )
    });
}

#[test]
fn theory_holds_for_two_bodies() {
    audit_theory(60, 8.0, &[("period_1", 1.1e-3), ("energy", 1e-2)], |generator| {
        let (mass, distance, gravitation) = (
            generator.sample_log_uniform(0.01, 1.0),
            generator.sample_log_uniform(0.3, 3.0),
            generator.sample_log_uniform(10.0, 300.0),
        );
        let speed = (gravitation * (1.0 + mass) / distance).sqrt() * generator.sample_uniform(0.2, 1.2) / (1.0 + mass);
        format!(
            "scene = 'bounce'\n[params]\ngravity = 0\nslowdown = 0\nrestitution = 1\ngravitation = {gravitation}\nradius = 0.02\n\
             [[balls]]\nposition = [10, 5]\nvelocity = [0, {}]\n[[balls]]\nposition = [{}, 5]\nvelocity = [0, {speed}]\nmass = {mass}",
            -speed * mass,
            10.0 + distance
        )
    });
}

#[test]
fn theory_holds_for_pistons() {
    audit_theory(10, 30.0, &[("gas_energy", 0.2)], |generator| {
        let (count, travel, period) = (
            generator.sample_log_uniform(100.0, 600.0).round(),
            generator.sample_uniform(-14.0, -3.0),
            generator.sample_log_uniform(10.0, 60.0),
        );
        format!(
            "scene = 'bounce'\n[params]\ngravity = 0\nrestitution = 1\nslowdown = 0\ncount = {count}\nradius = {}\nspeed = {}\n\
             region_right = 0.9\n[[walls]]\npoints = [[18, 0], [18, 10]]\ntravel = [{travel}, 0]\nperiod = {period}",
            generator.sample_log_uniform(0.04, 0.12),
            generator.sample_log_uniform(15.0, 50.0)
        )
    });
}

#[test]
fn theory_holds_for_swirls() {
    audit_theory(100, 3.0, &[("mean_size", 0.1)], |generator| {
        let knots = ["knot_early", "knot_middle", "knot_late", "size_floor"]
            .map(|name| format!("{name} = {}\n", generator.sample_uniform(0.0, 1.0)));
        format!(
            "scene = 'swirl'\n[params]\ncount = {}\nlifetime = {}\n{}",
            generator.sample_log_uniform(1.0, 1e6).round(),
            generator.sample_log_uniform(0.05, 30.0),
            knots.concat()
        )
    });
}

#[test]
fn theory_holds_for_spheres() {
    audit_theory(20, 3.0, &[("gaussian_corner_moment", 0.2), ("rejection_tries", 0.2)], |_| "scene = 'sphere'".into());
}
