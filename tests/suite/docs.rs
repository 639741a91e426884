//! Checks that the documentation agrees with the program.

use std::fmt::Write;
use std::path::Path;

use bouncebox::files::{self, presets};
use bouncebox::model::params::ParamEffect;
use bouncebox::scenes::SCENES;

use crate::support::run_document;

fn get_page_path(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(name)
}

#[test]
fn the_reference_page_is_up_to_date() {
    let mut text = String::from(
        "# Presets and parameters\n\nThis page is made from the declarations in the code, and `bouncebox list SCENE` prints the same.\n\
         To refresh it, run `UPDATE_DOCS=1 cargo test reference_page`.\n",
    );
    for scene in SCENES {
        writeln!(text, "\n## {}\n\n| Preset | What to watch |\n|---|---|", scene.name).unwrap();
        (0..scene.presets.len()).for_each(|index| {
            writeln!(text, "| `{}` | {} |", scene.presets[index], presets::load(scene, index).lesson.about).unwrap()
        });
        text += "\n| Parameter | Default | Range | Change | Meaning |\n|---|---|---|---|---|\n";
        for param in scene.params {
            let effect = if param.effect == ParamEffect::Restart { "restarts" } else { "live" };
            writeln!(
                text,
                "| `{}` | {} | {} | {effect} | {} |",
                param.name,
                param.format_value(param.default),
                param.format_range(),
                param.help
            )
            .unwrap();
        }
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(get_page_path("reference.md"), &text).unwrap();
    }
    assert!(
        std::fs::read_to_string(get_page_path("reference.md")).unwrap().lines().eq(text.lines()),
        "run `UPDATE_DOCS=1 cargo test reference_page`"
    );
}

#[test]
fn the_example_files_run() {
    let text = std::fs::read_to_string(get_page_path("files.md")).unwrap();
    let examples = text.split("```toml").skip(1).filter_map(|rest| rest.split("```").next());
    let counts =
        examples.map(|example| run_document(files::parse(example).unwrap(), 10.0).scene.balls().unwrap().count());
    assert_eq!(counts.collect::<Vec<_>>(), [2, 2, 1, 1, 1]);
}
