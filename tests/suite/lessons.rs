//! Lesson text, hidden theory, presentation mode and saved preferences.

use bouncebox::files::{self, to_text};
use bouncebox::model::input::Input;
use bouncebox::session::{Session, SessionPaths, SimulationCommand};
use bouncebox::window::{App, AppCommand, FileAction};
use egui::{Event, Key};

use crate::app_harness::*;
use crate::support::*;

fn is_theory_shown(harness: &mut AppHarness) -> bool {
    harness.send_events([]);
    harness.app.canvas().labels.iter().any(|label| label.text.contains("theory"))
}

#[test]
fn a_question_is_saved_to_open_paused_with_theory_hidden_and_is_presented() {
    let mut harness = AppHarness::from_preset("workshop", "race");
    let path = harness.directory.path().join("lesson.toml");
    harness.run_file_action(FileAction::Save, &path);
    harness.step_forward(30);
    harness.click_widget("Text");
    harness.send_events([]);
    "Which wins?".chars().for_each(|character| {
        harness.send_events(
            make_key_events(Key::W, egui::Modifiers::NONE).into_iter().chain([Event::Text(character.into())]),
        )
    });
    for widget in ["Open paused", "Hide the theory until it is revealed", "Restart and save…"] {
        harness.click_widget(widget);
    }
    harness.send_events([]);

    let document = open_file(&path);
    assert_eq!((document.lesson.title.as_str(), document.step), ("Which wins?", 0));
    assert!(App::new(Session::new(document, SessionPaths::default()).unwrap()).is_paused());
    let mut presenter = AppHarness::from_preset("drop", "classic");
    presenter.press_key(Key::Space);
    presenter.run_file_action(FileAction::Open, &path);
    assert!(!is_theory_shown(&mut presenter) && presenter.app.is_paused() && presenter.get_simulation().step == 0);
    presenter.press_key(Key::F5);
    assert!(presenter.find_widgets("Which wins?").len() == 1 && presenter.find_widgets("More settings").is_empty());
    assert!(presenter.app.context().zoom_factor() > 1.5);
    presenter.press_key(Key::Enter);
    assert!(is_theory_shown(&mut presenter));
    presenter.press_key(Key::Escape);
    assert!(!presenter.find_widgets("More settings").is_empty() && presenter.app.context().zoom_factor() == 1.0);
}

#[test]
fn a_changed_preset_loses_its_text_but_not_one_that_the_user_wrote() {
    let mut harness = AppHarness::from_preset("drop", "planets");
    let get_description = |harness: &AppHarness| {
        files::parse(&to_text(&harness.get_snapshot().to_state_document())).unwrap().lesson.about
    };
    let preset_description = get_description(&harness);
    let set_param = |harness: &mut AppHarness, name, value| {
        harness.send_command(SimulationCommand::ApplyInput(Input::Set(
            harness.get_simulation().params.find(name).unwrap(),
            value,
        )))
    };
    set_param(&mut harness, "arrows", 1.0);
    assert!(!preset_description.is_empty() && get_description(&harness) == preset_description);
    set_param(&mut harness, "air_density", 1.0);
    assert_eq!(get_description(&harness), "");
    set_param(&mut harness, "air_density", 0.0);
    assert_eq!(get_description(&harness), preset_description);
    harness.send_command(SimulationCommand::ApplyInput(make_add_input(make_ball(2.0, 2.0))));
    harness.send_command(SimulationCommand::Restart);
    assert_eq!(get_description(&harness), "");
    harness.send_command(SimulationCommand::SetLesson(bouncebox::model::Lesson {
        about: "Mine".into(),
        ..Default::default()
    }));
    set_param(&mut harness, "width", 30.0);
    assert_eq!(get_description(&harness), "Mine");
}

#[test]
fn saving_again_after_a_restart_writes_the_same_file() {
    let mut harness = AppHarness::from_preset("bounce", "pair");
    let path = harness.directory.path().join("mine.toml");
    harness.run_file_action(FileAction::Save, &path);
    harness.press_key(Key::R);
    harness.send_command(SimulationCommand::ApplyInput(make_add_input(make_ball(2.0, 2.0))));
    harness.press_shortcut(Key::S);
    harness.send_events([]);
    assert_eq!(open_file(&path).get_listed_balls().len(), 3);
}

#[test]
fn the_theme_text_size_and_recent_files_persist_and_corrupt_preferences_are_ignored() {
    let directory = create_temp_directory();
    let launch = || AppHarness::launch(load_preset("bounce", "pair", &[]), SessionPaths::default(), &directory);
    let mut harness = launch();
    harness.run_file_action(FileAction::Save, &directory.path().join("mine.toml"));
    harness.press_key(Key::T);
    harness.size = egui::vec2(1000.0, 650.0);
    harness.send_events([]);
    harness.run_command(AppCommand::Quit);
    let file = directory.path().join("data/preferences.toml");
    let text = std::fs::read_to_string(&file).unwrap();
    assert!(text.contains("window_size = [1000, 650]"), "{text}");

    let mut harness = launch();
    assert!(!harness.app.canvas().theme.dark);
    harness.click_widget("File");
    harness.click_widget("Open recent ⏵");
    assert_eq!(harness.find_widgets("mine.toml").len(), 1);
    harness.press_key(Key::Escape);
    harness.press_shortcut(Key::Plus);
    harness.send_events([]);
    assert_near(launch().app.context().zoom_factor().into(), 1.1, 1e-6);

    std::fs::write(&file, "light_theme = [").unwrap();
    assert!(launch().app.canvas().theme.dark);
}
