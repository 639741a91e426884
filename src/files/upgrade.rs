//! Converts a document read from format 1 to the semantics of format 2.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::model::input::{Edit, Input, InputScript};
use crate::model::{Changes, Document, Handle, ListedBall, PartKind};

pub fn upgrade_from_format_1(document: &mut Document) {
    document.inputs = convert_ids_to_handles(&document.inputs);
    if document.get_saved_fingerprint().is_some_and(|saved| saved == compute_format_1_fingerprint(document)) {
        document.save_fingerprint();
    }
}

/// Rewrites inputs to refer to balls by handle. Format 1 uses a ball's index, which decreases when an earlier ball is
/// removed.
fn convert_ids_to_handles(script: &InputScript) -> InputScript {
    // For each removal so far, the number of remaining balls before it. A ball comes after the removed one if its index
    // is at least that number.
    let mut gaps: Vec<u32> = Vec::new();
    let mut inputs = script.inputs().to_vec();
    for (_, input) in &mut inputs {
        if input.is_renumbering() {
            gaps.clear();
        } else if let Input::Edit(edit) = input {
            let mut to_handle = |Handle(id), removes: bool| {
                let removed_before = gaps.partition_point(|&gap| gap <= id);
                if removes {
                    gaps[removed_before..].iter_mut().for_each(|gap| *gap -= 1);
                    gaps.insert(removed_before, id);
                }
                Handle(id.saturating_add(removed_before as u32))
            };
            match edit {
                Edit::Change(changes) => {
                    let Changes { removed, replaced, .. } = Arc::make_mut(changes);
                    removed
                        .iter_mut()
                        .filter(|part| part.kind == PartKind::Ball)
                        .for_each(|part| part.handle = to_handle(part.handle, true));
                    replaced
                        .iter_mut()
                        .filter(|(_, part)| part.kind() == PartKind::Ball)
                        .for_each(|(part, _)| *part = to_handle(*part, false));
                }
                Edit::Carry(ball, _) => *ball = to_handle(*ball, false),
                Edit::Clear | Edit::Throw(_) | Edit::Pour(_) | Edit::Push(..) => {}
            }
        }
    }
    InputScript::new(inputs)
}

fn compute_format_1_fingerprint(document: &Document) -> u64 {
    let mix = |sum, ListedBall { ball, gravity, drag_coefficient, .. }: &ListedBall| {
        let numbers = [
            ball.position.to_array(),
            ball.velocity.to_array(),
            [ball.radius, ball.mass],
            [gravity, drag_coefficient].map(|value| value.unwrap_or(-1.0)),
            [f64::from(ball.fixed), 0.0],
        ];
        let bytes = numbers.map(|pair| pair.map(|value| (value + 0.0).to_le_bytes()));
        xxh3_64_with_seed(bytes.as_flattened().as_flattened(), sum)
    };
    document.get_listed_balls().iter().fold(document.compute_params_fingerprint(), mix)
}
