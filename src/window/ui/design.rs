//! The panel that turns the workshop's scene into a puzzle level. The tools remain usable while it is open.

use egui::{Button, DragValue, RichText, TextEdit, Ui};

use crate::model::puzzle::{HOLD, PLACEABLE, WALL};
use crate::model::{AnyPart, MAX_BALL_COUNT, PartKind};
use crate::scenes::puzzles::sum_wall_length;
use crate::window::widgets::style::{show_heading, to_color32};
use crate::window::{App, AppCommand, FileAction};

/// The player's default wall budget, as a multiple of the solution's wall length.
const WALL_BUDGET_FACTOR: f64 = 1.8;

pub fn show(app: &mut App, ui: &mut Ui) {
    let (snapshot, selection, theme) =
        (app.session.published().snapshot.clone(), app.view_state().selection.clone(), app.ui_state.theme);
    let (Some(design), Some(balls)) = (&mut app.ui_state.design, snapshot.now.scene.balls()) else { return };
    let show_warning = |ui: &mut Ui, text: &str| _ = ui.label(RichText::new(text).color(to_color32(theme.error)));
    ui.label(RichText::new("Make a puzzle").size(20.0));

    show_heading(ui, "1  Goals", theme);
    let mut goals = std::collections::BTreeMap::new();
    for (id, part) in balls.iter_part_ids(PartKind::Zone).filter_map(|id| Some((id, balls.get_part(id)?))) {
        if matches!(&part, AnyPart::Zone(zone) if !zone.drain) {
            let count = goals.entry(id).or_insert(design.goals.get(&id).copied().unwrap_or(1));
            ui.horizontal(|ui| {
                ui.label("Balls needed:");
                ui.add(DragValue::new(count).range(0..=MAX_BALL_COUNT).speed(0.1))
                    .on_hover_text("With 0, it is no goal.");
                let name = part.name().map_or(format!("zone {}", id.handle), Into::into);
                ui.add(egui::Label::new(format!("in {name}")).truncate());
            });
        }
    }
    design.goals = goals;
    let has_goal = design.goals.values().any(|&balls| balls > 0);
    (!has_goal).then(|| show_warning(ui, "Place a ball (B), and mark where it has to go with the Zone tool (Z)."));
    ui.horizontal(|ui| {
        ui.label("They must stay for");
        ui.add(DragValue::new(&mut design.puzzle.hold).range(HOLD.limits).speed(0.02).suffix(" s"));
    });

    show_heading(ui, "2  Solution", theme);
    let wall_length =
        |selected: &[_]| sum_wall_length(&Vec::from_iter(selected.iter().filter_map(|&id| balls.get_part(id))));
    let selected: Vec<_> = selection.iter().copied().filter(|id| PLACEABLE.contains(&id.kind)).collect();
    if selected != design.solution {
        (design.puzzle.wall, design.solution) = ((WALL_BUDGET_FACTOR * wall_length(&selected)).ceil(), selected);
    }
    let other_part_count = design.solution.iter().filter(|id| id.kind != PartKind::Wall).count();
    if design.solution.is_empty() {
        show_warning(ui, "Select (V) the parts that the player has to find. They are taken out of the level.");
    } else {
        ui.label(format!("The solution takes {:.2} m of wall.", wall_length(&design.solution)));
        (other_part_count > 0)
            .then(|| ui.label(format!("Parts that the player is handed to place: {other_part_count}.")));
    }
    ui.horizontal(|ui| {
        ui.add(DragValue::new(&mut design.puzzle.wall).range(WALL.limits).speed(0.05).suffix(" m"));
        ui.label("of wall for the player");
    });

    show_heading(ui, "3  Words", theme);
    ui.add(TextEdit::singleline(&mut design.lesson.title).hint_text("Title").desired_width(f32::INFINITY));
    for (text, prompt) in [
        (&mut design.lesson.about, "The task"),
        (&mut design.puzzle.hint, "A hint"),
        (&mut design.puzzle.idea, "What it teaches, said when it is solved"),
    ] {
        ui.add(TextEdit::multiline(text).hint_text(prompt).desired_rows(2).desired_width(f32::INFINITY));
    }
    ui.add_space(8.0);
    let is_ready = has_goal && !design.solution.is_empty();
    ui.horizontal(|ui| {
        if ui.add_enabled(is_ready, Button::selectable(true, "Save the puzzle…")).clicked() {
            app.commands.push(AppCommand::PickFile(FileAction::SavePuzzle));
        }
        app.ui_state.design.take_if(|_| ui.button("Cancel").clicked());
    });
}
