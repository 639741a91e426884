//! Files from earlier releases, handles in files, and long files that are parsed in chunks.

use std::path::{Path, PathBuf};

use bouncebox::files::{self, to_text};
use bouncebox::model::listed::BALL_KEYS;
use bouncebox::model::params::Param;
use bouncebox::model::params::ParamEffect;
use bouncebox::model::part::Part;
use bouncebox::model::{ListedLink, Magnet, Tap, Wall, Zone};
use bouncebox::scenes::SCENES;
use bouncebox::simulation::Simulation;
use bouncebox::timeline::InputHistory;

use crate::files::reformat;
use crate::scene_generator::SceneGenerator;
use crate::support::*;

/// Returns the path of a format 1 fixture. The fixtures were written by 0.1.0 and 0.2.0. Never regenerate them.
fn get_fixture_path(name: &str, extension: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1").join(name).with_extension(extension)
}

fn read_fixture_rows(name: &str) -> Vec<Vec<f64>> {
    let table = std::fs::read_to_string(get_fixture_path(name, "csv")).unwrap();
    table.lines().skip(1).map(|line| line.split(',').skip(1).map(|cell| cell.parse().unwrap()).collect()).collect()
}

fn save_and_reopen(simulation: &Simulation) -> Simulation {
    open_scene(&to_text(&InputHistory::new(simulation).to_state_document(simulation)))
}

#[test]
fn format_1_states_open_and_save_without_loss() {
    for (name, step) in SCENES.iter().take(5).map(|scene| (scene.name, 90)).chain([("galton", 540)]) {
        let state = run_document(open_file(&get_fixture_path(name, "toml")), 0.0);
        assert!(get_state_rows(&state) == read_fixture_rows(name) && state.step == step, "{name}");
        assert!(state.scene.balls().is_none() || !state.start.is_edited(), "{name} has lost its measurements");
        assert!(
            get_state_rows(&save_and_reopen(&state)) == read_fixture_rows(name)
                && save_and_reopen(&state).compute_readouts() == state.compute_readouts(),
            "{name}"
        );
    }
    let board = run_document(open_file(&get_fixture_path("galton", "toml")), 0.0);
    assert_eq!(
        (get_measurement(&board, "collisions"), get_readout(&board, "mean_landing").theory),
        (1523.0, Some(10.5))
    );
    let edited =
        std::fs::read_to_string(get_fixture_path("bounce", "toml")).unwrap().replacen("mass = 1.0", "mass = 2.0", 1);
    assert!(files::parse(&edited).unwrap().is_edited());
}

#[test]
fn format_1_inputs_still_find_their_balls_after_removals() {
    for (name, seconds) in [("removals-replay", 1.5), ("removals-ahead", 1.2)] {
        let (document, expected) = (open_file(&get_fixture_path(name, "toml")), read_fixture_rows(name));
        for document in [files::parse(&to_text(&document)).unwrap(), document] {
            let end = get_state_rows(&run_document(document, seconds));
            assert_eq!(end.len(), expected.len());
            end.iter()
                .flatten()
                .zip(expected.iter().flatten())
                .for_each(|(&actual, &expected_value)| assert_near(actual, expected_value, 1e-9));
        }
    }
}

#[test]
fn a_ball_id_is_stable_in_format_2_and_shifts_after_removals_in_format_1() {
    let balls = "balls = [{ position = [1, 5] }, { position = [3, 5] }, { position = [5, 5] }, { position = [7, 5] }]";
    let inputs = "inputs = [{ time = 0.1, remove = 0 }, { time = 0.3, remove = 1 }]";
    for (format, remaining) in [("format = 2", [5.0, 7.0]), ("format = 1", [3.0, 7.0]), ("", [3.0, 7.0])] {
        let document = files::parse(&format!("{format}\nscene = 'drop'\n{balls}\n{inputs}")).unwrap();
        // The file is saved between the two removals, and the second must still refer to the same ball.
        let mut simulation = save_and_reopen(&run_document(document, 0.2));
        advance_simulation(&mut simulation, 0.2);
        assert!(get_balls(&simulation).iter().map(|ball| ball.position.x).eq(remaining), "{format}");
    }
}

#[test]
fn every_key_of_a_part_is_written_read_and_fingerprinted() {
    // Each entry is a key, its value and a different value.
    let ball = [
        ["name", "'a'", "'b'"],
        ["position", "[1, 2]", "[2, 2]"],
        ["radius", "0.3", "0.2"],
        ["mass", "4", "5"],
        ["color", "'#102030'", "'#302010'"],
    ];
    let flight = [
        ["fixed", "true", "false"],
        ["gravity", "2", "3"],
        ["drag_coefficient", "1", "2"],
        ["integrator", "'rk4'", "'euler'"],
    ];
    let material = [["friction", "0.2", "0.3"], ["restitution", "0.5", "1"]];
    let motion = [["velocity", "[1, 0]", "[0, 1]"], ["angle", "1", "2"], ["spin", "3", "-3"], ["inertia", "1", "0.5"]];
    let line = [
        ["name", "'a'", "'b'"],
        ["points", "[[1, 1], [2, 2], [3, 1]]", "[[1, 1], [2, 2]]"],
        ["closed", "true", "false"],
        ["smooth", "true", "false"],
        ["belt", "1", "2"],
        ["color", "'#102030'", "'#302010'"],
    ];
    let arc = [
        ["centre", "[1, 1]", "[1, 2]"],
        ["radius", "1", "2"],
        ["arc", "[0, 90]", "[0, 80]"],
        ["spin", "1", "2"],
        ["pivot", "[0, 0]", "[0, 1]"],
        ["travel", "[1, 0]", "[2, 0]"],
        ["period", "1", "2"],
    ];
    let labels = [["name", "'a'", "'b'"], ["color", "'#102030'", "'#000000'"]];
    let geometry = [["position", "[1, 2]", "[2, 2]"], ["radius", "0.25", "0.5"]];
    let link = [
        ["from", "[1, 2]", "[1, 3]"],
        ["to", "0", "1"],
        ["length", "1", "2"],
        ["stiffness", "1", "2"],
        ["damping", "1", "2"],
    ];
    let magnet = [["law", "'spring'", "'gravity'"], ["strength", "1", "2"], ["range", "1", "2"]];
    let tap = [["spread", "1", "2"], ["rate", "1", "2"], ["total", "1", "2"], ["mass", "1", "2"]];
    let zone = [["from", "[1, 2]", "[1, 3]"], ["to", "[4, 4]", "[4, 5]"], ["drain", "true", "false"]];
    let parts = [
        ("bounce", "links", [&labels[..], &link, &[["kind", "'spring'", ""]]].concat()),
        ("bounce", "links", vec![link[0], link[1], link[2], ["kind", "'rod'", "'rope'"]]),
        ("bounce", "magnets", [&labels[..], &geometry, &magnet].concat()),
        ("bounce", "taps", [&labels[..], &geometry, &tap, &material, &motion].concat()),
        ("bounce", "zones", [&labels[..], &zone].concat()),
        ("drop", "balls", [&ball[..], &flight].concat()),
        ("bounce", "balls", [&ball[..], &material, &motion].concat()),
        ("bounce", "walls", [&line[..], &material].concat()),
        ("bounce", "walls", arc.into()),
    ];
    fn collect_params<P: Part>() -> Vec<&'static Param> {
        P::KEYS.iter().map(|key| &key.param).collect()
    }
    for (list, declared) in [
        ("links", collect_params::<ListedLink>()),
        ("magnets", collect_params::<Magnet>()),
        ("taps", collect_params::<Tap>()),
        ("zones", collect_params::<Zone>()),
        ("balls", Vec::from_iter(BALL_KEYS.iter().map(|key| &key.param))),
        ("walls", collect_params::<Wall>()),
    ] {
        let mut untested: Vec<_> = declared.iter().map(|param| param.name).collect();
        for (scene, _, keys) in parts.iter().filter(|part| part.1 == list) {
            let lines: String = keys.iter().map(|[key, value, _]| format!("{key} = {value}\n")).collect();
            let original = files::parse(&format!("scene = '{scene}'\n[[{list}]]\n{lines}")).unwrap();
            let text = to_text(&run_document(original.clone(), 0.0).to_state_document(&Default::default()));
            let read = files::parse(&text).unwrap();
            assert!(read.parts.get::<Wall>() == original.parts.get::<Wall>());
            assert!(list != "balls" || read.parts.balls == original.parts.balls);
            assert!(read.parts.get::<ListedLink>() == original.parts.get::<ListedLink>());
            assert!(read.parts.get::<Magnet>() == original.parts.get::<Magnet>());
            assert!(read.parts.get::<Tap>() == original.parts.get::<Tap>());
            assert!(read.parts.get::<Zone>() == original.parts.get::<Zone>());
            let (header, part) = text.split_once(&format!("[[{list}]]")).unwrap();
            for [key, _, other] in keys.iter().filter(|[.., other]| !other.is_empty()) {
                let line = part.lines().find(|line| line.starts_with(&format!("{key} ="))).unwrap();
                let changed = format!("{header}[[{list}]]{}", part.replacen(line, &format!("{key} = {other}"), 1));
                let effect = declared.iter().find(|param| param.name == *key).unwrap().effect;
                assert_eq!(files::parse(&changed).unwrap().is_edited(), effect != ParamEffect::Cosmetic, "{line}");
                untested.retain(|name| name != key);
            }
        }
        assert_eq!(untested, [""; 0]);
    }
}

/// The same 1,000 balls and 600 inputs, laid out as different programs would write them.
fn make_long_layouts() -> [String; 4] {
    let format_ball =
        |id: usize, separator: &str| format!("position = [{}, 5]{separator}name = '[[{id}]]'", id as f64 / 100.0);
    let format_balls = |format_entry: &dyn Fn(usize) -> String| (0..1000).map(format_entry).collect::<String>();
    let format_inputs = |format_entry: &dyn Fn(usize) -> String| (0..600).map(format_entry).collect::<String>();
    let format_table = |id| format!("[[balls]]\n{}\n", format_ball(id, "\n"));
    let format_input = |id| format!("[[inputs]]\ntime = {id}\n[inputs.set]\ngravity = {id}\n");
    let tables = format!(
        "scene = 'bounce'\n{}[params]\ngravity = 1\n{}",
        format_balls(&format_table),
        format_inputs(&format_input)
    );
    let inline = format!(
        "balls = [\n{}]\nscene = 'bounce'\ninputs = [{}]\nparams.gravity = 1",
        format_balls(&|id| format!("  {{ {} }}, # ]\n", format_ball(id, ", "))),
        format_inputs(&|id| format!("{{ time = {id}, set = {{ gravity = {id} }} }},"))
    );
    let mixed = format_balls(&|id| format_table(id) + &if id < 600 { format_input(id) } else { String::new() });
    let typed = format!("\u{feff}{}", tables.replace("[[balls]]", " [[ Balls ]] # one").replace('\n', "\r\n"));
    [tables, inline, format!("scene = 'bounce'\nparams.gravity = 1\n{mixed}"), typed]
}

#[test]
fn a_long_file_parses_the_same_in_every_layout() {
    for text in make_long_layouts() {
        let document = files::parse(&text).unwrap();
        assert_eq!((document.get_listed_balls().len(), document.inputs.inputs().len()), (1000, 600));
        for (id, listed) in document.get_listed_balls().iter().enumerate() {
            assert_eq!(
                (listed.ball.position.x, listed.name.as_deref()),
                (id as f64 / 100.0, Some(&*format!("[[{id}]]")))
            );
        }
        assert_eq!(to_text(&document), to_text(&files::parse(&make_long_layouts()[0]).unwrap()));
    }
}

#[test]
fn an_error_deep_in_a_long_file_names_its_line() {
    for text in make_long_layouts() {
        let line = text[..text.find("[7.77, 5]").unwrap()].lines().count();
        // A ball outside the box is reported at its first line, and a missing bracket where the parser detects it.
        for (invalid, line_tolerance, cause) in
            [("[7.77, 'x']", 0, "`position`"), ("[7.77, 50]", 1, "ball 777"), ("[7.77, 5", 1, "")]
        {
            let error = files::parse(&text.replace("[7.77, 5]", invalid)).and_then(Simulation::open).err().unwrap();
            let message = format!("{error:#}");
            let names_line =
                (line - line_tolerance..=line + line_tolerance).any(|line| message.contains(&format!("line {line}")));
            assert!(names_line && message.contains(cause), "{message} is not about line {line}");
        }
    }
}

#[test]
fn a_pile_and_its_setup_round_trip_through_a_long_file() {
    let pile = run_document(load_preset("bounce", "classic", &[("count", "3000"), ("restitution", "0.3")]), 2.0);
    let start = pile.to_state_document(&Default::default());
    let later = run_document(start.clone(), 0.5);
    let text = to_text(&InputHistory::new(&later).to_state_document(&later));
    let read = files::parse(&text).unwrap();
    assert!(read.get_block("solver", "contacts").len() > 20_000 && to_text(&read) == text);
    assert!(to_text(&read.setup.unwrap().document) == to_text(&start));
}

#[test]
fn text_that_would_take_too_much_memory_is_rejected() {
    let error = files::parse(&format!("scene = 'bounce'\nstate.numbers = [{}]", "1,".repeat(2_100_000))).unwrap_err();
    assert!(format!("{error:#}").contains("words and signs"));
    for list in ["{},".repeat(2_000_001), format!("{{ rows = '''\n{}''' }}", "1 1\n".repeat(2_000_001))] {
        let error = files::parse(&format!("scene = 'bounce'\nballs = [{list}]")).unwrap_err();
        assert!(format!("{error:#}").contains("limit of 2000000 balls"));
    }
}

#[test]
fn rows_are_equivalent_to_one_table_per_ball() {
    let tables =
        "[[balls]]\nposition = [1, 2]\nmass = 3\nradius = 0.2\n[[balls]]\nposition = [4, 5]\nmass = 6\nradius = 0.2";
    let rows = "[[balls]]\nradius = 0.2\ncolumns = ['position', 'mass']\nrows = '''\n1 2 3\n\n  4\t5 6\n'''";
    let read = |body: &str| files::parse(&format!("scene = 'bounce'\n{body}"));
    assert_eq!(read(rows).unwrap().parts.balls, read(tables).unwrap().parts.balls);
    assert_eq!(read(&rows.replace('\n', "\r\n")).unwrap().parts.balls, read(tables).unwrap().parts.balls);
    let errors =
        [("5", "too short"), ("5 6 7", "more values"), ("5 -6", "`mass`"), ("5 6,5", "`6,5`"), ("50 6", "ball 1")];
    for (row, cause) in errors {
        let message = format!("{:#}", read(&rows.replace("5 6", row)).and_then(Simulation::open).err().unwrap());
        assert!(message.contains("line 8") && message.contains(cause), "{message}");
    }
}

#[test]
fn many_balls_are_saved_in_rows_with_every_key() {
    let mut document = run_document(load_preset("drop", "classic", &[("count", "12000"), ("speed", "2")]), 0.5)
        .to_state_document(&Default::default());
    for (id, listed) in
        std::sync::Arc::make_mut(&mut document.parts.balls.as_mut().unwrap().parts).iter_mut().enumerate()
    {
        listed.name = (id % 1000 < 3).then(|| format!("\"{}\"\n", id / 2).into());
        listed.integrator = (id > 9000).then(|| bouncebox::integrator::Scheme::ALL[id % 5]);
        listed.ball.velocity.x = if id < 2000 { [0.0, -0.0][id % 2] } else { listed.ball.velocity.x };
    }
    let text = to_text(&document);
    assert!(text.matches("[[balls]]").count() < 100);
    assert_eq!(
        format!("{:?}", files::parse(&text).unwrap().get_listed_balls()),
        format!("{:?}", document.get_listed_balls())
    );
}

/// Marks the end of a line, where a comment can be.
const COMMENT: char = '§';

/// Returns a table name in some letter case, spacing and quoting.
fn spell_name(generator: &mut SceneGenerator, name: &str) -> String {
    let (first, rest) = name.split_at(1);
    let spellings = [
        name.into(),
        format!("{}{rest}", first.to_uppercase()),
        format!(" {}\t", name.to_uppercase()),
        format!("'{name}'"),
        format!("\" {}{rest}\"", first.to_uppercase()),
        format!("\"\\u{:04x}{rest}\"", first.as_bytes()[0]),
    ];
    spellings[generator.choose(&[0, 0, 0, 1, 1, 2, 3, 4, 5])].clone()
}

/// Returns a scene file whose lists are interleaved or inline and spelt in many ways, and the same scene written plainly.
fn generate_file(generator: &mut SceneGenerator) -> [String; 2] {
    let lists = ["balls", "walls", "zones", "inputs", "start.balls", "start.inputs"];
    let inline_list = generator.choose(&["", "balls", "walls", "inputs"]);
    let (mut inline_entries, mut tables, mut plain) = (String::new(), String::new(), String::new());
    for index in 1..60 {
        let list = generator.choose(&lists);
        let keys = match list.trim_start_matches("start.") {
            "balls" => format!("position = [{index}, 5]"),
            "walls" => format!("points = [[0, 0], [{index}, 5]]"),
            "zones" => format!("from = [0, 0]\nto = [{index}, 5]"),
            _ => format!("time = 0\nset.gravity = {index}"),
        };
        plain += &format!("[[{list}]]\n{keys}\n");
        if list == inline_list {
            inline_entries += &format!("{{ {} }},{COMMENT}\n", keys.replace('\n', ", "));
            continue;
        }
        let mut spell_path =
            |path: &str| Vec::from_iter(path.split('.').map(|name| spell_name(generator, name))).join(".");
        let keys = keys.replace("set.", &format!("[{}]\n", spell_path(&format!("{list}.set"))));
        tables += &format!("[[{}]]{COMMENT}\n{keys}\n", spell_path(list));
    }
    let inline = match inline_entries.as_str() {
        "" => String::new(),
        entries => format!("{} = [\n{entries}]\n", spell_name(generator, inline_list)),
    };
    [inline + &tables, plain].map(|body| format!("format = 3\nscene = 'workshop'\n{body}"))
}

/// Deletes a character, or inserts a line that can conflict with a list.
fn introduce_mistake(generator: &mut SceneGenerator, text: &str) -> String {
    let (target, replacement) = generator.choose(&[
        ("},", "}"),
        ("]]", "]"),
        ("[[", "["),
        ("\n", ""),
        ("\n[[", "\n[[balls]]\nposition = [1, 1]\n[["),
        ("\n[[", "\n[walls]\n[["),
        ("\n[[", "\n[[\"start.balls\"]]\nposition = [1, 1]\n[["),
        ("\n[[", "\n[start]\nBalls = [{ position = [1, 1] }]\n[["),
        ("\n[[", "\n[inputs.add]\nposition = [1, 1]\n[["),
    ]);
    let offsets = Vec::from_iter(text.match_indices(target).map(|(offset, _)| offset));
    if offsets.is_empty() {
        return text.into();
    }
    let offset = generator.choose(&offsets);
    format!("{}{replacement}{}", &text[..offset], &text[offset + target.len()..])
}

/// Short comments leave a file in one chunk. Long ones put chunk boundaries at random entries.
#[test]
fn a_file_parsed_in_chunks_means_the_same_as_when_parsed_whole() {
    for seed in 0..u64::from(get_seed_count(300)) {
        let mut generator = SceneGenerator::new(seed);
        let [typed, plain] = generate_file(&mut generator);
        assert_eq!(reformat(&typed.replace(COMMENT, "")), Ok(reformat(&plain).unwrap()), "seed {seed}");
        for text in [introduce_mistake(&mut generator, &typed), typed] {
            let short = text.replace(COMMENT, " #");
            assert!(short.len() < 16_000);
            let mut pad_comment = |fragment: &str| {
                fragment.replace(COMMENT, &format!(" #{}", ".".repeat(generator.choose(&[0, 0, 3000, 17_000]))))
            };
            let long: String = text.split_inclusive(COMMENT).map(&mut pad_comment).collect();
            assert_eq!(reformat(&long).ok(), reformat(&short).ok(), "seed {seed}");
        }
    }
}
