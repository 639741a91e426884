//! Scene files: round trips, alternative spellings, and invalid files.

use std::io::Write;

use bouncebox::files::{self, OutputFile, find_unused_name, presets, to_text};
use bouncebox::model::Document;
use bouncebox::model::input::InputScript;
use bouncebox::scenes::SCENES;
use bouncebox::simulation::Simulation;
use bouncebox::timeline::InputHistory;
use proptest::prelude::*;

use crate::loads::compute_rms_speed;
use crate::support::*;

fn serialize_state(simulation: &Simulation) -> String {
    to_text(&InputHistory::new(simulation).to_state_document(simulation))
}

proptest! {
    #![proptest_config(make_proptest_config(60))]

    #[test]
    fn a_saved_state_loads_and_resumes_exactly(scene in 0..SCENES.len(), seed in 0..i64::MAX as u64, steps in 0..200u32, x in 0.0..8.0, y in 0.0..6.0) {
        let inputs = InputScript::new(vec![(5, make_pointer_input(x, y, true)), (25, make_pointer_input(y, 1.0, true)), (26, make_pointer_input(y, 1.0, false))]);
        let document = Document { seed, inputs, ..presets::load(SCENES[scene], 0) };
        let mut original = run_document(document, f64::from(steps + 27) / 60.0);
        let text = serialize_state(&original);
        let mut loaded = open_scene(&text);
        prop_assert_eq!(&serialize_state(&loaded), &text);
        for _ in 0..2 {
            prop_assert_eq!((loaded.step, get_state_rows(&loaded)), (original.step, get_state_rows(&original)));
            [&mut original, &mut loaded].into_iter().for_each(|simulation| advance_simulation(simulation, 1.0));
        }
    }

    #[test]
    fn any_name_and_description_round_trip(name in "\\PC*|[\"'\\\\\n\t#=\\[\\]]*") {
        let mut document = load_preset("bounce", "collision", &[]);
        (document.lesson.title, document.lesson.about) = (name.clone(), name.clone());
        std::sync::Arc::make_mut(&mut document.parts.balls.as_mut().unwrap().parts)[0].name = Some(name.as_str().into());
        let parsed = files::parse(&to_text(&document)).unwrap();
        prop_assert_eq!((parsed.lesson, parsed.parts.balls), (document.lesson, document.parts.balls));
    }
}

#[test]
fn every_saved_preset_round_trips_to_the_same_text() {
    for (scene, index) in SCENES.iter().flat_map(|scene| (0..scene.presets.len()).map(move |index| (scene, index))) {
        let text = serialize_state(&run_document(presets::load(scene, index), 0.4));
        assert!(serialize_state(&open_scene(&text)) == text, "{} differs", scene.presets[index]);
    }
}

#[test]
fn a_settled_pile_stays_settled_after_reopening() {
    let pile = run_document(load_preset("bounce", "classic", &[("count", "400"), ("restitution", "0.3")]), 20.2);
    let mut loaded = open_scene(&serialize_state(&pile));
    for _ in 0..60 {
        advance_simulation(&mut loaded, 1.0 / 60.0);
        assert!(compute_rms_speed(&get_balls(&loaded)) < 1e-3);
    }
}

#[test]
fn editing_a_saved_state_restarts_its_theory() {
    let text = serialize_state(&run_document(load_preset("bounce", "collision", &[]), 1.0))
        .replace("mass = 2.0", "mass = 5.0");
    let mut edited = open_scene(&text);
    let energy = get_measurement(&edited, "energy");
    advance_simulation(&mut edited, 3.0);
    assert_matches_theory(&edited, "energy", energy, 1e-9);
}

#[test]
fn equivalent_spellings_of_a_file_give_the_same_state() {
    let canonical = "format = 1\nscene = \"drop\"\n[params]\ngravity = 2.0\nstride = 3\nintegrator = \"rk4\"\n[[balls]]\nposition = [2.0, 5.0]\nmass = 3.0\n";
    let variants = [
        canonical.replace('\n', "\r\n"),
        format!("\u{feff}{canonical}"),
        canonical.replace('\n', "  # été\n\n"),
        canonical.replace(".0", "").replace("stride = 3", "stride = 3.0"),
        canonical.replace("2.0", "'2.0'").replace("format = 1", "format = '1'"),
        canonical.replace("drop", "Drop").replace("rk4", "RK4").replace("gravity", "Gravity"),
        "balls = [{ mass = 3, position = [2, 5] }]\nparams = { integrator = 'rk4', stride = 3, gravity = 2 }\nscene = 'drop'".into(),
    ];
    let compute_hash = |text: &str| run_document(files::parse(text).unwrap(), 1.0).compute_state_hash();
    variants.iter().for_each(|variant| assert_eq!(compute_hash(variant), compute_hash(canonical), "{variant}"));
}

#[test]
fn an_error_names_its_line_and_cause() {
    let cases = [
        ("[params]\ngravty = 1", &["line 3", "`gravty`", "Did you mean `gravity`"][..]),
        ("[[balls]]\npostion = [1, 1]", &["line 3", "Did you mean `position`"]),
        ("[parms]", &["line 2", "Did you mean `params`"]),
        ("[params]\nrestitution = 1.5", &["line 3", "`restitution`", "0 to 1"]),
        ("[params]\ngravity = nan", &["line 3", "`gravity`", "NaN"]),
        ("[params]\ngravity = '9,8'", &["line 3", "must be a number"]),
        ("[[balls]]\nposition = [1, 1]\nradius = -1", &["line 4", "`radius`", "-1"]),
        ("[[balls]]\nposition = [1, nan]", &["line 3", "`position`"]),
        ("\n[[balls]]\nposition = [1, 11]", &["line 3", "outside the box"]),
        ("[[balls]]\nposition = [5, 5]\nradius = 6", &["line 2", "too large"]),
        ("[[balls]]\nposition = [1, 1]\ngravity = 1", &["line 4", "only in the drop scene"]),
        ("[params]\ncount = 500\nradius = 0.5", &["`count` is 500", "only 200"]),
        ("[params]\ncount = 3e6", &["line 3", "0 to 2000000"]),
        ("format = 4\nfuture = 1", &["line 2", "newer"]),
        ("[[inputs]]\npointer = [1, 1]", &["line 2", "no `time`"]),
        ("[[inputs]]\ntime = 0\nremove = 99", &["at 0 s", "no ball 99"]),
        ("[params\n", &["line 2"]),
    ];
    for (body, fragments) in cases {
        let error = files::parse(&format!("scene = 'bounce'\n{body}")).and_then(Simulation::open).err().expect(body);
        fragments
            .iter()
            .for_each(|fragment| assert!(format!("{error:#}").contains(fragment), "`{error:#}` lacks `{fragment}`"));
    }
}

#[test]
fn an_oversized_file_is_rejected_before_it_is_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(files::MAX_FILE_BYTES + 1).unwrap();
    assert!(format!("{:#}", files::open(file.path(), NO_PROGRESS).unwrap_err()).contains("larger than the limit"));
}

#[test]
fn an_unfinished_write_leaves_the_old_file_and_nothing_else() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("work.toml");
    std::fs::write(&path, "old").unwrap();
    OutputFile::create(&path).unwrap().write_all(&[b'x'; 1 << 20]).unwrap();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(directory.path().read_dir().unwrap().count(), 1);
    assert_eq!(find_unused_name(directory.path(), "work", "toml"), "work-2.toml");
}

#[test]
fn simultaneous_settings_apply_in_any_order() {
    let [first, second] = ["count = 5000, radius = 0.02", "radius = 0.02, count = 5000"].map(|settings| {
        let text =
            format!("scene = 'bounce'\nparams.radius = 0.5\ninputs = [{{ time = 0.1, set = {{ {settings} }} }}]");
        run_document(files::parse(&text).unwrap(), 0.2)
    });
    assert_eq!(get_balls(&first).len(), 5000);
    assert_eq!(first.compute_state_hash(), second.compute_state_hash());
}

#[test]
fn listed_balls_without_a_radius_follow_the_parameter_into_a_replay() {
    let simulation = run_document(load_preset("bounce", "pair", &[("radius", "0.3")]), 1.0);
    assert!(get_balls(&simulation).iter().all(|ball| ball.radius == 0.3));
    let replay = files::parse(&files::to_text(&simulation.to_replay_document(&simulation.start.inputs))).unwrap();
    assert_eq!(run_document(replay, 1.0).compute_state_hash(), simulation.compute_state_hash());
}

#[test]
fn a_saved_galton_board_takes_more_balls_but_no_more_pegs() {
    let count_pegs = |simulation: &Simulation| get_balls(simulation).iter().filter(|ball| ball.fixed).count();
    let board = run_document(load_preset("bounce", "galton", &[("count", "20")]), 0.1);
    let mut saved = board.to_state_document(&Default::default());
    saved.params.set(saved.params.find("count").unwrap(), 20.0);
    assert_eq!(count_pegs(&run_document(saved, 0.1)), count_pegs(&board));
}

#[test]
fn editing_a_saved_state_resets_the_collision_count() {
    let played = run_document(load_preset("bounce", "cradle", &[]), 3.0);
    let text = files::to_text(&played.to_state_document(&Default::default()));
    assert!(get_measurement(&open_scene(&text), "collisions") > 0.0);
    assert_eq!(get_measurement(&open_scene(&text.replacen("mass = 1.0", "mass = 2.0", 1)), "collisions"), 0.0);
}

#[cfg(unix)]
#[test]
fn writing_through_a_dangling_symlink_keeps_the_symlink() {
    let directory = tempfile::tempdir().unwrap();
    let [link, target] = ["link.toml", "target.toml"].map(|name| directory.path().join(name));
    std::os::unix::fs::symlink("target.toml", &link).unwrap();
    files::write(&load_preset("drop", "tower", &[]), OutputFile::create(&link).unwrap(), NO_PROGRESS).unwrap();
    assert!(link.is_symlink() && open_file(&target).get_listed_balls().len() == 4);
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&target.metadata().unwrap()) & 0o111, 0);
}

const CLEAN_FILE: &str = r#"scene = "workshop"
title = "Two # balls"
[params]
gravity = 2.5
[[balls]]
name = "a b"
position = [2, 5]
[[balls]]
columns = ["position", "mass"]
rows = """
4 5 2.5
"""
"#;

/// Returns the parsed `text` in the form that the program writes, or the error message.
pub fn reformat(text: &str) -> Result<String, String> {
    files::parse(text).map(|document| to_text(&document)).map_err(|error| format!("{error:#}"))
}

#[test]
fn a_pasted_file_means_the_same_as_a_clean_one() {
    let variants = [
        CLEAN_FILE.replace(" = ", "\u{a0}=\u{a0}"),
        CLEAN_FILE.replace(" = ", "\u{3000}=\u{202f}").replace(", ", ",\u{a0}").replace("4 5 ", "4\u{a0}5\u{2009}"),
        CLEAN_FILE.replace('\n', "\n\u{a0}\u{a0}").replace("[[balls]]", "[[\u{a0}Balls\u{a0}]]"),
        CLEAN_FILE.replace("gravity", "\u{200b}gra\u{ad}vity").replace("[params]", "\u{feff}[params]"),
        CLEAN_FILE.replace('\n', "\r"),
        format!("```toml\n{CLEAN_FILE}```"),
        format!("\u{feff}``` toml title=\"x\r\n{CLEAN_FILE}\u{a0} ```\r\n"),
        format!("\n~~~\n{CLEAN_FILE}~~~\n"),
    ];
    let expected = reformat(CLEAN_FILE).unwrap();
    for variant in variants {
        assert_eq!(reformat(&variant).as_ref(), Ok(&expected), "{variant}");
    }
}

#[test]
fn strings_keep_the_characters_that_are_removed_elsewhere() {
    let document =
        files::parse("```\nscene\u{a0}= 'drop'\nabout =\u{a0}'''a\u{a0}b\u{200d}\n```\n[Params]'''\n```").unwrap();
    assert_eq!(document.lesson.about, "a\u{a0}b\u{200d}\n```\n[Params]");
}

#[test]
fn utf16_is_decoded_and_other_encodings_are_named() {
    let (file, text) = (tempfile::NamedTempFile::new().unwrap(), CLEAN_FILE.replace("Two", "Café"));
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        std::fs::write(&file, Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes))).unwrap();
        assert_eq!(Ok(to_text(&open_file(file.path()))), reformat(&text));
    }
    let latin1 = Vec::from_iter(text.chars().map(|character| character as u8));
    std::fs::write(&file, latin1).unwrap();
    let message = format!("{:#}", files::open(file.path(), NO_PROGRESS).unwrap_err());
    assert!(message.contains("line 2: byte 0xe9 is not UTF-8"), "{message}");
}

#[test]
fn an_error_that_is_hard_to_see_names_its_cause() {
    let cases = [
        ("\"workshop\"", "“workshop”", 1, "typographic quotation mark"),
        ("\"a b\"", "\"a b”", 6, "typographic quotation mark"),
        ("workshop", "ｗorkshop", 1, "full-width character, so replace it with `w`"),
        ("workshop", "workshop\u{200b}", 1, "invisible character U+200B"),
        ("gravity =", "gravity ＝", 4, "replace it with `=`"),
        ("= 2.5", "= −2.5", 4, "minus sign"),
        ("= 2.5", "= '−2.5'", 4, "minus sign"),
        ("= 2.5", "= 2,5 # a – b", 4, "without a comma"),
        ("= 2.5", "= '2,5'", 4, "without a comma"),
        ("= 2.5", "= 2.5 m/s²", 4, "without the unit `m/s²`"),
        ("gravity = 2.5", "`gravity = 2.5`", 4, "Markdown"),
        ("[2, 5]", "[2, '–5']", 7, "minus sign"),
        ("5 2.5", "5 2,5", 11, "without a comma"),
        ("4 5", "−4 5", 11, "minus sign"),
        ("columns", "Rows = '''\n'''\ncolumns", 12, "`rows` is given twice"),
    ];
    for (clean, typed, line, cause) in cases {
        let text = CLEAN_FILE.replacen(clean, typed, 1);
        // A fence moves the mistake down a line.
        for (text, line) in [(format!("```\n{text}```"), line + 1), (text, line)] {
            let message = reformat(&text).unwrap_err();
            assert!(message.contains(&format!("line {line}")) && message.contains(cause), "{message}");
        }
    }
    let message = reformat(&CLEAN_FILE.replace("\"a b\"", "\"a – b\" c # “")).unwrap_err();
    assert!(!message.contains("typographic"), "{message}");
}

#[test]
fn a_single_value_costs_no_more_to_read_than_a_list_of_one() {
    let [single, list] = ["0", "[0]"].map(|handles| {
        let text = format!(
            "format = 3\nscene = 'drop'\n{}",
            format!("[[inputs]]\ntime = 0\nremove = {handles}\n").repeat(200)
        );
        allocation_counter::measure(|| drop(files::parse(&text).unwrap())).count_total
    });
    assert!(single <= list, "{single} allocations against {list}");
}
