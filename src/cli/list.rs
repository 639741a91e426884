//! `bouncebox list`

use std::io::stdout;

use anyhow::Result;

use super::print_columns;
use super::setup::UsageError;
use crate::files::presets;
use crate::model::params::ParamEffect;
use crate::scenes::{self, SCENES};

pub fn print_list(scene: Option<&str>) -> Result<()> {
    let Some(scene) = scene.map(scenes::find_scene).transpose().map_err(UsageError::from_cause)? else {
        let rows = SCENES.iter().map(|scene| format!("{}\t{}\t{}", scene.name, scene.title, scene.presets.join(", ")));
        let footer = ["".into(), "`bouncebox list SCENE` describes a scene's presets and parameters.".into()];
        return print_columns(stdout(), ["scene\ttitle\tpresets".into()].into_iter().chain(rows).chain(footer));
    };
    let presets = scene
        .presets
        .iter()
        .enumerate()
        .map(|(index, name)| format!("{name}\t{}", presets::load(scene, index).lesson.about));
    print_columns(
        stdout(),
        [format!("{}: {}\n\npreset\twhat to watch", scene.name, scene.title)].into_iter().chain(presets),
    )?;
    let params = scene.params.iter().map(|param| {
        let effect = if param.effect == ParamEffect::Restart { "restarts" } else { "live" };
        format!(
            "{}\t{}\t{}\t{effect}\t{}",
            param.name,
            param.format_value(param.default),
            param.format_range(),
            param.help
        )
    });
    print_columns(stdout(), ["\nparameter\tdefault\trange\tchange\tmeaning".into()].into_iter().chain(params))
}
