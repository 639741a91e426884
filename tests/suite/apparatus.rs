//! Small scene files with known results, shared by several test modules.

use std::fmt::Write;

use glam::DVec2;

/// Returns a frictionless workshop of 20 m × 10 m. `parts` may begin with further parameters.
pub fn make_workshop(gravity: f64, restitution: f64, parts: &str) -> String {
    format!(
        "scene = 'workshop'\n[params]\nwidth = 20\nheight = 10\nfriction = 0\nrolling = 0\ngravity = {gravity}\n\
         restitution = {restitution}\n{parts}\n"
    )
}

/// A ball of 1 kg that circles inside a ring, with 12.5 J of kinetic energy.
pub fn make_ring() -> String {
    let ball = "[[balls]]\nposition = [10, 4.85]\nvelocity = [5, 0]\nradius = 0.25\nmass = 1";
    make_workshop(9.8, 0.0, &format!("{ball}\n[[walls]]\ncentre = [10, 5]\nradius = 0.4"))
}

/// A ball with 5,000 J, on a spring that is long enough for it to hit a wall in every swing.
pub fn make_spring_at_wall() -> String {
    let ball = "[[balls]]\nposition = [5, 5]\nvelocity = [100, 0]\nradius = 0.2\nmass = 1";
    let spring = "[[links]]\nkind = 'spring'\nfrom = [2, 5]\nto = 0\nstiffness = 1e4";
    make_workshop(0.0, 1.0, &format!("{ball}\n{spring}\n[[walls]]\npoints = [[5.7, 3], [5.7, 7]]"))
}

/// Two balls of 1 kg, at heights of 3 m and 3.4 m, that tumble on the floor. `link` holds the TOML keys of their link.
pub fn make_dumbbell(link: &str) -> String {
    let balls = "[[balls]]\nradius = 0.2\nmass = 1\ncolumns = ['position']\nrows = '''\n9.5 3\n10.4 3.4\n'''";
    make_workshop(9.8, 1.0, &format!("{balls}\n[[links]]\nfrom = 0\nto = 1\n{link}"))
}

pub const STIFF_SPRING: &str = "kind = 'spring'\nstiffness = 1e6";

/// A ball of 1 kg, 8 m up, that swings on one rope until a second comes taut.
pub fn make_two_ropes() -> String {
    let format_rope =
        |x: f64| format!("[[links]]\nkind = 'rope'\nfrom = [{x}, 9]\nto = 0\nlength = {}\n", 10f64.sqrt());
    make_workshop(
        9.8,
        1.0,
        &format!("[[balls]]\nposition = [12, 8]\nradius = 0.1\nmass = 1\n{}{}", format_rope(9.0), format_rope(11.0)),
    )
}

/// Ball 1 falls 2 m on a rope from ball 0, which a tonne holds still, and rebounds at e = 0.5.
pub fn make_rope_under_load() -> String {
    let mut parts = String::new();
    for (height, mass) in [(8, 1), (7, 1), (1, 1000)] {
        writeln!(parts, "[[balls]]\nposition = [10, {height}]\nradius = 0.1\nmass = {mass}").unwrap();
    }
    parts += "[[links]]\nkind = 'rod'\nfrom = [10, 9]\nto = 0\n[[links]]\nkind = 'rod'\nfrom = 0\nto = 2\n";
    make_workshop(9.8, 0.5, &(parts + "[[links]]\nkind = 'rope'\nfrom = 0\nto = 1\nlength = 3"))
}

/// Eight balls of 1 m that touch, on ropes of 5 m. The first is raised by `degrees`.
pub fn make_cradle(degrees: f64) -> String {
    let mut parts = String::new();
    for id in 0..8 {
        let (anchor, angle) = (DVec2::new(6.0 + f64::from(id), 6.8), if id == 0 { degrees } else { 0.0 });
        let (sine, cosine) = angle.to_radians().sin_cos();
        writeln!(parts, "[[balls]]\nposition = {}\nradius = 0.5\nmass = 1", anchor - DVec2::new(sine, cosine) * 5.0)
            .unwrap();
        writeln!(parts, "[[links]]\nkind = 'rope'\nfrom = {anchor}\nto = {id}\nlength = 5").unwrap();
    }
    make_workshop(9.8, 1.0, &parts)
}

/// A triangle of rods on the floor, 1 m wide and 0.95 m high, with a tonne at its top.
pub fn make_truss() -> String {
    let mut parts = String::new();
    for (position, mass) in [("[9.5, 0.1]", 1), ("[10.5, 0.1]", 1), ("[10, 1.05]", 1000)] {
        writeln!(parts, "[[balls]]\nposition = {position}\nradius = 0.1\nmass = {mass}").unwrap();
    }
    for (from, to, name) in [(0, 1, "tie"), (0, 2, "left"), (1, 2, "right")] {
        writeln!(parts, "[[links]]\nkind = 'rod'\nfrom = {from}\nto = {to}\nname = '{name}'").unwrap();
    }
    make_workshop(9.8, 0.0, &parts)
}

/// A ball that starts a third of its radius inside a wall, and moves into it at 2 m/s.
pub fn make_ball_in_wall() -> String {
    let ball = "[[balls]]\nposition = [9.8, 5]\nvelocity = [2, 0]\nradius = 0.3\nmass = 1";
    make_workshop(0.0, 1.0, &format!("{ball}\n[[walls]]\npoints = [[10, 2], [10, 8]]"))
}

/// A ball of 1 kg that hangs 5 m up. After a second its rod is shortened by 2 m.
pub fn make_shortened_rod() -> String {
    let parts =
        "[[balls]]\nposition = [10, 5]\nradius = 0.1\nmass = 1\n[[links]]\nkind = 'rod'\nfrom = [10, 8]\nto = 0";
    let edit = "[[inputs]]\ntime = 1\nedit_link = 0\nlink = { kind = 'rod', from = [10, 8], to = 0, length = 1 }";
    make_workshop(9.8, 0.0, &format!("{parts}\n{edit}"))
}

pub fn make_all() -> Vec<String> {
    let scenes = [make_ring, make_spring_at_wall, make_two_ropes, make_rope_under_load, make_truss, make_ball_in_wall];
    let others = [make_dumbbell(STIFF_SPRING), make_dumbbell("kind = 'rod'"), make_cradle(42.0)];
    scenes.map(|make_scene| make_scene()).into_iter().chain(others).collect()
}
