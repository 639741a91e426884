//! The real window under Xvfb, driven by xdotool.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use bouncebox::simulation::Simulation;
use bouncebox::timeline::InputHistory;
use glam::DVec2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::commands::{build_command, capture_json};
use crate::support::*;

/// Kills its child process when dropped.
struct ProcessGuard(Child);

impl Drop for ProcessGuard {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

impl ProcessGuard {
    fn send_signal(&self, name: &str) {
        let command_line = format!("kill -{name} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &command_line]).status().unwrap().success());
    }
}

/// The name of the compositor's socket. sway does not let it be chosen.
const WAYLAND_SOCKET: &str = "wayland-1";

struct VirtualDesktop {
    app: Option<ProcessGuard>,
    server: Option<ProcessGuard>,
    display: String,
    directory: tempfile::TempDir,
}

#[track_caller]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(30), "{description} never happened");
        sleep(Duration::from_millis(50));
    }
}

impl VirtualDesktop {
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "1400x800x24", "-fbdir"])
            .arg(directory.path());
        let mut server =
            ProcessGuard(xvfb.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb is installed"));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { app: None, server: Some(server), display: format!(":{number}"), directory }
    }

    fn build_app_command(&self, arguments: &str) -> Command {
        let mut command = build_command(self.directory.path(), arguments);
        command.env("DISPLAY", &self.display);
        command
    }

    fn run_tool(&self, command_line: &str) {
        let status = Command::new("timeout")
            .arg("30")
            .args(command_line.split_whitespace())
            .env("DISPLAY", &self.display)
            .stdout(Stdio::null())
            .status()
            .unwrap();
        assert!(status.success(), "{command_line}");
    }

    fn start_app(mut self, arguments: &str) -> Self {
        self.app = Some(ProcessGuard(
            self.build_app_command(&format!("{arguments} --save state.toml --save-replay replay.toml"))
                .spawn()
                .unwrap(),
        ));
        self.run_tool(
            "xdotool search --sync --onlyvisible --name ^bouncebox$ windowmove 0 0 windowfocus --sync mousemove 700 15",
        );
        wait_until("the first frame", || self.get_active_tab() < 7);
        self
    }

    /// Returns how many pixels in the rectangle satisfy `predicate`, which takes red, green and blue.
    fn count_pixels(&self, [left, top, right, bottom]: [usize; 4], predicate: impl Fn([u8; 3]) -> bool) -> usize {
        let screen = std::fs::read(self.directory.path().join("Xvfb_screen0")).unwrap();
        let pixels = screen[screen.len() - 1400 * 800 * 4..].as_chunks::<4>().0;
        (top..bottom)
            .flat_map(|row| &pixels[row * 1400..][left..right])
            .filter(|&&[blue, green, red, _]| predicate([red, green, blue]))
            .count()
    }

    /// Returns the index of the highlighted tab, or 7 if there is none.
    fn get_active_tab(&self) -> usize {
        let is_highlighted =
            |&x: &usize| self.count_pixels([x, 8, x + 10, 10], |[red, green, _]| green > 80 && red < 50) == 20;
        [120, 195, 275, 350, 435, 530, 620].iter().position(is_highlighted).unwrap_or(7)
    }

    fn wait_for_exit(&mut self) -> std::process::ExitStatus {
        let app = &mut self.app.as_mut().unwrap().0;
        wait_until("the app's exit", || app.try_wait().unwrap().is_some());
        app.wait().unwrap()
    }

    fn send_signal(&self, name: &str) {
        self.app.as_ref().unwrap().send_signal(name);
    }

    /// Starts the `pair` preset, pauses it and adds a third ball.
    fn with_edited_scene() -> Self {
        let desktop = Self::new().start_app("bounce --preset pair --threads 1");
        desktop.run_tool("xdotool key space mousemove 300 250 click 3");
        wait_until("the ball", || desktop.count_pixels([290, 240, 310, 260], is_saturated) > 200);
        desktop
    }

    fn count_saved_balls(&self, file: impl AsRef<std::path::Path>) -> usize {
        open_file(&self.directory.path().join(file)).get_listed_balls().len()
    }

    fn start_window_manager(&self) -> ProcessGuard {
        let mut openbox = Command::new("openbox");
        let manager = ProcessGuard(openbox.env("DISPLAY", &self.display).stderr(Stdio::null()).spawn().unwrap());
        let mut query = Command::new("wmctrl");
        wait_until("openbox", || query.arg("-m").env("DISPLAY", &self.display).output().unwrap().status.success());
        manager
    }

    /// Builds a command for a program that runs on this desktop's X server.
    fn build_tool_command(&self, command_line: &str) -> Command {
        let mut words = command_line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(self.directory.path()).stderr(Stdio::null());
        command.env("DISPLAY", &self.display).env("XDG_RUNTIME_DIR", self.directory.path());
        command.env_remove("WAYLAND_DISPLAY");
        command
    }

    fn start_compositor(&self, mut command: Command) -> ProcessGuard {
        let compositor = ProcessGuard(command.spawn().unwrap());
        wait_until("the compositor", || self.directory.path().join(WAYLAND_SOCKET).exists());
        self.run_tool("xdotool sleep 1 mousemove 700 15");
        compositor
    }

    fn start_weston(&self) -> ProcessGuard {
        self.start_compositor(self.build_tool_command(&format!(
            "weston --backend=x11-backend.so --use-pixman --shell=kiosk-shell.so --socket={WAYLAND_SOCKET} \
             --width=1280 --height=720 --no-config"
        )))
    }

    fn start_wayland_app(&mut self, arguments: &str) {
        let arguments = format!("{arguments} --save state.toml --save-replay replay.toml");
        let mut app = build_command(self.directory.path(), &arguments);
        app.env("WAYLAND_DISPLAY", WAYLAND_SOCKET).env("XDG_RUNTIME_DIR", self.directory.path());
        self.app = Some(ProcessGuard(app.spawn().unwrap()));
        wait_until("a picture", || self.count_pixels(VIEWPORT_BOUNDS, is_saturated) > 500);
    }

    /// Opens the dialog that saves a replay, runs the xdotool commands `typing` in its emptied field for the file name,
    /// and waits for the file `expected_name`.
    fn assert_typed_name(&self, typing: &str, expected_name: &str) {
        self.run_tool(&format!("xdotool key ctrl+shift+s sleep 3 key ctrl+a BackSpace {typing} key Return"));
        wait_until(expected_name, || self.directory.path().join(expected_name).exists());
    }

    /// Checks pasting from `owner`, whose clipboard holds "größe", before and after it hangs.
    fn assert_pastes_from(&mut self, owner: &ProcessGuard) {
        // Pointer motion during a paste is what deadlocks miniquad's own clipboard on Wayland.
        let motion = "mousemove 700 15 sleep 0.005 mousemove 701 15 sleep 0.005 ".repeat(600);
        let _pointer = ProcessGuard(self.build_tool_command(&format!("xdotool {motion}")).spawn().unwrap());
        self.assert_typed_name("a ctrl+v sleep 2 key b", "agrößeb.toml");
        owner.send_signal("STOP");
        self.assert_typed_name("c ctrl+v sleep 1 key d", "cd.toml");
        self.run_tool("xdotool sleep 1 key ctrl+v 2");
        wait_until("the next key", || self.get_active_tab() == 1);
        self.assert_typed_name("e ctrl+a ctrl+c End sleep 1 key ctrl+v sleep 2", "ee.toml");
        self.quit();
    }

    /// Asserts that the replay's first input kicked every ball towards the centre of the box.
    fn assert_kicked_to_the_middle(&self, tolerance: f64) {
        let replay = open_file(&self.directory.path().join("replay.toml"));
        let seconds = bouncebox::integrator::steps_to_seconds(replay.inputs.inputs()[0].0);
        for ball in get_balls(&run_document(replay, seconds)) {
            assert_near((ball.position + ball.velocity / 3.0).distance(DVec2::new(10.0, 5.0)), 0.0, tolerance);
        }
    }

    /// Drags with the primary button through `positions`, in pixels.
    fn drag_through(&self, positions: &[[u32; 2]]) {
        let moves: Vec<_> = positions.iter().map(|[x, y]| format!("mousemove {x} {y} sleep 0.1")).collect();
        self.run_tool(&format!(
            "xdotool {} mousedown 1 sleep 0.1 {} mouseup 1 sleep 0.2",
            moves[0],
            moves[1..].join(" ")
        ));
    }

    /// Quits, checks that running the saved replay reproduces the saved state, and returns that state.
    fn quit(&mut self) -> Simulation {
        self.run_tool("xdotool key ctrl+q");
        assert!(self.wait_for_exit().success());
        let state = Simulation::open(open_file(&self.directory.path().join("state.toml"))).unwrap();
        assert_eq!(capture_json(self.directory.path(), "run replay.toml")["state_hash"], state.compute_state_hash());
        state
    }
}

const VIEWPORT_BOUNDS: [usize; 4] = [56, 75, 945, 660];

fn is_saturated(color: [u8; 3]) -> bool {
    color.iter().max().unwrap() - color.iter().min().unwrap() > 70
}

#[test]
#[ignore = "needs Xvfb, xdotool and Mesa"]
fn number_keys_show_six_moving_scenes() {
    let mut desktop = VirtualDesktop::new().start_app("");
    assert_eq!(desktop.get_active_tab(), 5);
    desktop.run_tool("xdotool key 1");
    wait_until("a turquoise ball", || {
        desktop.count_pixels(VIEWPORT_BOUNDS, |[red, green, blue]| red < 60 && green > 180 && blue > 140) > 500
    });
    for (tab, key) in [(1, "2"), (2, "KP_Next"), (3, "4"), (0, "1"), (5, "6"), (4, "KP_5")] {
        desktop.run_tool(&format!("xdotool key {key}"));
        wait_until("the tab", || desktop.get_active_tab() == tab);
        wait_until("a picture", || desktop.count_pixels(VIEWPORT_BOUNDS, is_saturated) > 500);
        let before = desktop.count_pixels(VIEWPORT_BOUNDS, is_saturated);
        wait_until("movement", || desktop.count_pixels(VIEWPORT_BOUNDS, is_saturated) != before);
    }
    assert_eq!(desktop.quit().start.scene.name, "sphere");
}

#[test]
#[ignore = "needs Xvfb, xdotool and Mesa"]
fn a_progressively_rendered_image_is_shown_complete_and_follows_the_camera() {
    let desktop = VirtualDesktop::new();
    let format_peg =
        |position, color| format!("[[balls]]\nposition = {position}\nradius = 2\nfixed = true\ncolor = '{color}'\n");
    let pegs = [
        format_peg("[16, 2.5]", "#00ff00"),
        format_peg("[4, 7.5]", "#0000ff").repeat(1000),
        format_peg("[4, 7.5]", "#ff0000"),
    ];
    std::fs::write(desktop.directory.path().join("pegs.toml"), format!("scene = 'bounce'\n{}", pegs.concat())).unwrap();
    let desktop = desktop.start_app("pegs.toml");
    let is_mostly = |channel: usize, [x, y]: [usize; 2]| {
        let is_dominant = |color: [u8; 3]| (0..3).all(|other| other == channel || color[channel] > color[other]);
        desktop.count_pixels([x - 20, y - 20, x + 20, y + 20], is_dominant) > 1500
    };
    desktop.run_tool("xdotool key space");
    wait_until("the first and last pegs", || is_mostly(1, [753, 473]) && is_mostly(0, [251, 264]));
    desktop.run_tool("xdotool mousemove 400 350 mousedown 2 sleep 0.2 mousemove 600 350 sleep 0.2 mouseup 2");
    wait_until("the pan", || is_mostly(0, [451, 264]) && !is_mostly(0, [251, 264]));
}

#[test]
#[ignore = "needs Xvfb, xdotool, Mesa and setxkbmap"]
fn the_top_row_works_on_azerty() {
    let desktop = VirtualDesktop::new();
    desktop.run_tool("setxkbmap fr");
    let desktop = desktop.start_app("sphere");
    for tab in 0..5 {
        desktop.run_tool(&format!("xdotool key {}", 10 + tab));
        wait_until("the tab", || desktop.get_active_tab() == tab);
    }
}

#[test]
#[ignore = "needs Xvfb, xdotool and Mesa"]
fn a_click_shorter_than_a_frame_kicks_towards_where_it_was() {
    let mut desktop = VirtualDesktop::new().start_app("bounce");
    // The centre of the viewport is the centre of the box.
    desktop.run_tool("xdotool mousemove 502 369 click --delay 0 1 mousemove 60 90 sleep 0.5");
    desktop.quit();
    desktop.assert_kicked_to_the_middle(0.05);
}

#[test]
#[ignore = "needs Xvfb, xdotool and Mesa"]
fn a_drag_pulls_the_iron_and_a_release_outside_ends_it() {
    // Strength and damping are high enough that the balls follow at any frame timing, and are not flung away.
    let mut desktop = VirtualDesktop::new().start_app("magnet --set range=10 --set strength=20000 --set damping=10");
    desktop.run_tool("xdotool mousemove 250 200 mousedown 1");
    for step in 0..20 {
        desktop.run_tool(&format!("xdotool mousemove {} {} sleep 0.05", 250 - 2 * step, 200 + 14 * step));
    }
    wait_until("the magnet's move", || {
        desktop.count_pixels([192, 446, 232, 486], |[red, _, blue]| red > 150 && blue < 90) > 500
    });
    desktop.run_tool("xdotool sleep 1 mousemove 205 790 sleep 0.5 mouseup 1 mousemove 800 100 sleep 1");
    let state = desktop.quit();
    let magnet = DVec2::from(["magnet_x", "magnet_y"].map(|name| state.params.get(state.params.find(name).unwrap())));
    assert!(magnet.x < 2.0 && magnet.y < 2.0, "the magnet is at {magnet}");
    assert!(get_balls(&state).iter().filter(|ball| ball.position.distance(magnet) < 2.5).count() >= 3);
}

#[test]
#[ignore = "needs Xvfb, xdotool and Mesa"]
fn the_dialog_saves_under_an_unused_name() {
    let mut desktop = VirtualDesktop::new().start_app("drop");
    std::fs::write(desktop.directory.path().join("drop.toml"), "precious").unwrap();
    desktop.run_tool("xdotool key ctrl+s sleep 1.5 key Return");
    wait_until("the file", || desktop.directory.path().join("drop-2.toml").exists());
    desktop.quit();
    assert_eq!(std::fs::read_to_string(desktop.directory.path().join("drop.toml")).unwrap(), "precious");
}

#[test]
#[ignore = "needs Xvfb, xdotool and Mesa"]
fn random_input_does_not_break_the_window() {
    let (mut desktop, mut rng) = (VirtualDesktop::new().start_app(""), Xoshiro256PlusPlus::seed_from_u64(1));
    let keys = [
        "1",
        "2",
        "3",
        "4",
        "5",
        "space",
        "r",
        "f",
        "comma",
        "period",
        "bracketleft",
        "ctrl+z",
        "t",
        "p",
        "h",
        "Escape",
        "6",
        "v",
        "b",
        "d",
        "l",
        "e",
    ];
    for _ in 0..300 {
        let action = match rng.random_range(0..20) {
            0..7 => format!("key {}", keys.choose(&mut rng).unwrap()),
            7..12 => format!("click --delay 0 {}", rng.random_range(1..=5)),
            12..19 => {
                (*["mousedown 1", "mouseup 1", "keydown shift click 1 keyup shift"].choose(&mut rng).unwrap()).into()
            }
            _ => format!(
                "getwindowfocus windowsize {}",
                ["1 1", "90 700", "1280 720", "1280 720"].choose(&mut rng).unwrap()
            ),
        };
        desktop.run_tool(&format!(
            "xdotool mousemove {} {} {action}",
            rng.random_range(0..940),
            rng.random_range(45..660)
        ));
    }
    let state = desktop.quit();
    assert!(get_state_rows(&state).iter().flatten().all(|value| value.is_finite()));
}

#[test]
#[ignore = "needs Xvfb and Mesa"]
fn render_writes_images_and_animations() {
    let desktop = VirtualDesktop::new();
    for file in ["a.png", "a.gif"] {
        assert!(
            desktop
                .build_app_command(&format!("render drop --seconds 2 --size 2000x1200 --out {file}"))
                .status()
                .unwrap()
                .success()
        );
    }
    let open = |name| BufReader::new(std::fs::File::open(desktop.directory.path().join(name)).unwrap());
    let mut reader = png::Decoder::new(open("a.png")).read_info().unwrap();
    let mut pixels = vec![0; 2000 * 1200 * 3];
    reader.next_frame(&mut pixels).unwrap();
    let ball = &pixels[(1100 * 2000 + 1000) * 3..][..3];
    assert!(ball[0] < 60 && ball[1] > 180, "the ball is not on the floor: {ball:?}");
    let animation = gif::Decoder::new(open("a.gif")).unwrap();
    assert_eq!(animation.repeat(), gif::Repeat::Infinite);
    assert_eq!(animation.into_iter().map(|frame| frame.unwrap().delay).sum::<u16>(), 200);
}

#[test]
#[ignore = "needs Xvfb, xdotool, Mesa and weston"]
fn the_window_works_on_wayland() {
    let mut desktop = VirtualDesktop::new();
    let _weston = desktop.start_weston();
    desktop.start_wayland_app("");
    desktop.run_tool("xdotool key 2 sleep 0.5 mousemove 502 369 sleep 0.3 click 1 sleep 0.5");
    assert_eq!(desktop.quit().start.scene.name, "bounce");
    desktop.assert_kicked_to_the_middle(1.0);
}

#[test]
#[ignore = "needs Xvfb, xdotool and Mesa"]
fn a_killed_window_has_autosaved_and_the_next_offers_that() {
    let mut desktop = VirtualDesktop::with_edited_scene();
    let recovery = bouncebox::session::RecoveryDirectory::new(Some(desktop.directory.path().join("bouncebox")));
    let list_entries = || desktop.directory.path().join("bouncebox").read_dir().into_iter().flatten().flatten();
    wait_until("the autosave", || {
        list_entries().any(|entry| entry.path().extension().is_some_and(|extension| extension == "toml"))
    });
    assert!(recovery.list_autosaves().is_empty(), "a running window's autosave must not be listed");
    desktop.send_signal("KILL");
    desktop.wait_for_exit();
    assert_eq!(desktop.count_saved_balls(&recovery.list_autosaves()[0].path), 3);
    let mut desktop = desktop.start_app("");
    desktop.run_tool("xdotool sleep 1 mousemove 336 123 sleep 0.3 click 1");
    wait_until("the recovered scene", || desktop.get_active_tab() == 1);
    assert_eq!(get_balls(&desktop.quit()).len(), 3);
}

#[test]
#[ignore = "needs Xvfb, xdotool and Mesa"]
fn a_signal_or_a_lost_display_saves_first() {
    for signal in [Some("TERM"), Some("HUP"), None] {
        let mut desktop = VirtualDesktop::with_edited_scene();
        signal.map_or_else(|| drop(desktop.server.take()), |_| ());
        signal.inspect(|name| desktop.send_signal(name));
        assert_eq!(desktop.wait_for_exit().success(), signal.is_some());
        assert_eq!(desktop.count_saved_balls("state.toml"), 3, "{signal:?}");
    }
}

#[test]
#[ignore = "needs Xvfb, xdotool, Mesa, openbox and wmctrl"]
fn the_close_button_waits_until_the_work_is_saved() {
    let mut desktop = VirtualDesktop::with_edited_scene();
    let _manager = desktop.start_window_manager();
    let blocking_directory = desktop.directory.path().join("state.toml");
    std::fs::create_dir(&blocking_directory).unwrap();
    desktop.run_tool("xdotool sleep 2");
    let is_dimmed = || desktop.count_pixels([950, 0, 1280, 300], |[_, green, _]| green > 200) == 0;
    wait_until("the bright panel", || !is_dimmed());
    desktop.run_tool("wmctrl -F -c bouncebox");
    let is_warning = |[red, green, blue]: [u8; 3]| red > 200 && (130..190).contains(&green) && blue < 90;
    // A ball may have the warning's colour too, so also require that the dialog has dimmed the window.
    wait_until("the error dialog", || is_dimmed() && desktop.count_pixels([400, 300, 900, 450], is_warning) > 50);
    std::fs::remove_dir(blocking_directory).unwrap();
    desktop.run_tool("wmctrl -F -c bouncebox");
    assert!(desktop.wait_for_exit().success());
    assert_eq!(desktop.count_saved_balls("state.toml"), 3);
}

#[test]
#[ignore = "needs Xvfb, xdotool and Mesa"]
fn a_paused_window_is_repainted_when_uncovered() {
    let desktop = VirtualDesktop::with_edited_scene();
    desktop.run_tool("xdotool mousemove 1390 790 sleep 2 getwindowfocus windowmove 1300 0 sleep 0.5 windowmove 0 0");
    wait_until("the ball", || desktop.count_pixels([290, 240, 310, 260], is_saturated) > 200);
}

#[test]
#[ignore = "needs Xvfb, xdotool and Mesa"]
fn a_key_that_arrives_as_a_paused_window_goes_idle_is_handled() {
    let desktop = VirtualDesktop::new().start_app("workshop --preset blank");
    desktop.run_tool("xdotool key space");
    for iteration in 1..=24 {
        desktop.run_tool(&format!(
            "xdotool sleep 0.2 mousemove {} 300 sleep 0.{:03} key t",
            400 + iteration,
            4 * iteration
        ));
        wait_until("the other theme", || {
            desktop.count_pixels([700, 90, 701, 91], |[red, ..]| red > 128) == iteration % 2
        });
    }
}

#[test]
#[ignore = "needs Xvfb, xdotool and Mesa"]
fn the_apostrophe_does_nothing_on_a_us_layout() {
    let mut desktop = VirtualDesktop::new().start_app("drop");
    desktop.run_tool("xdotool key apostrophe sleep 0.3");
    assert_eq!(desktop.quit().start.scene.name, "drop");
}

#[test]
#[ignore = "needs Xvfb, xdotool, Mesa, openbox and wmctrl"]
fn closing_the_window_of_render_is_a_failure_and_leaves_no_file() {
    let mut desktop = VirtualDesktop::new();
    let _manager = desktop.start_window_manager();
    desktop.app =
        Some(ProcessGuard(desktop.build_app_command("render bounce --seconds 1e6 --out long.gif").spawn().unwrap()));
    desktop.run_tool("xdotool search --sync --onlyvisible --name ^bouncebox$ sleep 1");
    desktop.run_tool("wmctrl -F -c bouncebox");
    assert_eq!(desktop.wait_for_exit().code(), Some(1));
    assert!(desktop.directory.path().read_dir().unwrap().all(|entry| entry.unwrap().file_name() == "Xvfb_screen0"));
}

#[test]
#[ignore = "needs Xvfb, Mesa and the Noto fonts"]
fn names_in_other_scripts_are_drawn_as_themselves() {
    let desktop = VirtualDesktop::new();
    let render_image = |name: &str| {
        let scene = format!("scene = 'bounce'\nballs = [{{ position = [10, 5], name = '{name}' }}]");
        std::fs::write(desktop.directory.path().join("named.toml"), scene).unwrap();
        desktop.build_app_command("render named.toml --seconds 0 --out -").output().unwrap().stdout
    };
    // With no font for their script, both names would be drawn as the same placeholder boxes.
    for [first, second] in
        [["钢球", "木块"], ["공기", "나무"], ["كرة", "حجر"], ["אבן", "כדר"], ["बल", "जल"], ["ลม", "นก"]]
    {
        assert!(render_image(first) != render_image(second), "{first} and {second} look alike");
    }
}

#[test]
#[ignore = "needs Xvfb, xdotool and Mesa"]
fn parts_added_during_play_replay_and_survive_a_restart() {
    let mut desktop = VirtualDesktop::new().start_app("workshop --preset blank");
    desktop.run_tool("xdotool key d");
    desktop.drag_through(&[[150, 250], [250, 420], [400, 500], [600, 480]]);
    desktop.run_tool("xdotool key b");
    desktop.drag_through(&[[200, 200]; 12]);
    wait_until("the marbles", || desktop.count_pixels([84, 300, 920, 578], is_saturated) > 1200);
    desktop.run_tool("xdotool key w keydown shift");
    desktop.drag_through(&[[700, 300], [880, 395]]);
    desktop.run_tool("xdotool keyup shift key l");
    desktop.drag_through(&[[700, 180], [760, 260]]);
    let state = desktop.quit();
    assert!(get_balls(&state).len() > 4);
    let setup = Simulation::open(InputHistory::new(&state).build_setup_document()).unwrap();
    let world = &setup.scene.balls().unwrap().as_system().unwrap().world;
    let [drawn, ramp] = &world.walls().listed()[..] else { panic!("expected two walls") };
    let ends = ramp.points.as_ref().unwrap();
    assert_near((ends[1] - ends[0]).to_angle().to_degrees(), -30.0, 1e-9);
    assert_eq!((drawn.smooth, world.len(), world.links().len()), (true, 1, 1));
}

#[test]
#[ignore = "needs Xvfb, xdotool and Mesa"]
fn an_image_with_readouts_is_exported_and_gets_its_extension() {
    let desktop = VirtualDesktop::new().start_app("bounce --preset collision");
    desktop.run_tool(
        "xdotool sleep 2 key space mousemove 1024 21 sleep 0.3 click 1 sleep 0.5 mousemove 1100 307 sleep 0.3 click 1",
    );
    desktop.run_tool("xdotool sleep 1.5 key ctrl+a s h e e t Return");
    let path = desktop.directory.path().join("sheet.png");
    wait_until("the picture", || path.exists());
    let (mut reader, mut pixels) = (
        png::Decoder::new(BufReader::new(std::fs::File::open(path).unwrap())).read_info().unwrap(),
        vec![0; 1280 * 720 * 3],
    );
    reader.next_frame(&mut pixels).unwrap();
    let count = |columns: std::ops::Range<usize>, predicate: fn([u8; 3]) -> bool| {
        pixels
            .as_chunks::<3>()
            .0
            .chunks(1280)
            .flat_map(|row| &row[columns.clone()])
            .filter(|&&pixel| predicate(pixel))
            .count()
    };
    assert!(count(0..840, is_saturated) > 2000, "the image must show the balls");
    assert!(
        count(860..1280, |pixel| pixel.iter().all(|&channel| channel > 180)) > 1500,
        "the image must show the readouts"
    );
}

#[test]
#[ignore = "needs Xvfb, xdotool, Mesa, openbox and wmctrl"]
fn full_screen_toggles_and_the_window_size_persists() {
    let mut desktop = VirtualDesktop::new().start_app("drop");
    let _manager = desktop.start_window_manager();
    let fills_screen =
        |desktop: &VirtualDesktop| desktop.count_pixels([1380, 780, 1390, 790], |color| color != [0; 3]) == 100;
    desktop.run_tool(
        "xdotool sleep 1 search --name ^bouncebox$ windowactivate --sync windowsize 1000 640 windowmove 0 0 sleep 1",
    );
    for (key, is_full) in [("F11", true), ("F11", false), ("F5", true), ("Escape", false)] {
        desktop.run_tool(&format!("xdotool key {key}"));
        wait_until(key, || fills_screen(&desktop) == is_full);
        desktop.run_tool("xdotool sleep 0.5");
    }
    desktop.quit();
    let preferences = std::fs::read_to_string(desktop.directory.path().join("bouncebox/preferences.toml")).unwrap();
    assert!(preferences.contains("[1000, 640]") && preferences.contains("text_size = 1.0"), "{preferences}");
}

#[test]
#[ignore = "needs Xvfb, xdotool, Mesa and xclip"]
fn pasting_on_x11_works_and_survives_a_hung_clipboard_owner() {
    let mut desktop = VirtualDesktop::new();
    std::fs::write(desktop.directory.path().join("copied"), "größe").unwrap();
    let owner = ProcessGuard(desktop.build_tool_command("xclip -quiet -selection clipboard copied").spawn().unwrap());
    desktop = desktop.start_app("drop");
    desktop.assert_pastes_from(&owner);
}

#[test]
#[ignore = "needs Xvfb, xdotool, Mesa, weston and wl-clipboard"]
fn pasting_on_wayland_works_and_survives_a_hung_clipboard_owner() {
    let mut desktop = VirtualDesktop::new();
    let _weston = desktop.start_weston();
    let mut wl_copy = desktop.build_tool_command("wl-copy --foreground größe");
    let owner = ProcessGuard(wl_copy.env("WAYLAND_DISPLAY", WAYLAND_SOCKET).spawn().unwrap());
    desktop.start_wayland_app("drop");
    desktop.assert_pastes_from(&owner);
}

#[test]
#[ignore = "needs Xvfb, xdotool, Mesa and setxkbmap"]
fn dead_keys_and_the_compose_key_work_in_text_fields_on_x11() {
    let desktop = VirtualDesktop::new();
    desktop.run_tool("setxkbmap de -option compose:menu");
    let desktop = desktop.start_app("drop");
    // These are key codes: 21 is ´ or, with Shift, `; 49 is ^; 135 is Compose; 26, 38, 32 and 39 are E, A, O and S.
    desktop.assert_typed_name("21 26 shift+21 38 49 shift+32 135 39 39 26", "éàÔße.toml");
    // Outside a text field, the key after a dead key is still a shortcut.
    desktop.run_tool("xdotool sleep 1 key 49 2");
    wait_until("the second tab", || desktop.get_active_tab() == 1);
}

#[test]
#[ignore = "needs Xvfb, xdotool, Mesa and xrandr"]
fn a_window_that_is_too_large_opens_within_the_monitor_that_has_the_pointer() {
    let mut desktop = VirtualDesktop::new();
    desktop.run_tool("xrandr --setmonitor left 600/160x800/210+0+0 screen");
    desktop.run_tool("xrandr --setmonitor right 800/210x800/210+600+0 none");
    desktop.run_tool("xdotool mousemove 900 300");
    desktop.app = Some(ProcessGuard(desktop.build_app_command("drop").spawn().unwrap()));
    let count_lit_pixels = |left, right| desktop.count_pixels([left, 0, right, 800], |color| color != [0; 3]);
    wait_until("a window on the right monitor alone", || {
        count_lit_pixels(600, 1390) > 600 * 600 && count_lit_pixels(0, 610) + count_lit_pixels(1390, 1400) == 0
    });
}

#[test]
#[ignore = "needs Xvfb, xdotool, Mesa and sway"]
fn on_wayland_the_scale_of_another_monitor_does_not_disturb_the_window() {
    const NOBODY: u32 = 65534;
    let mut desktop = VirtualDesktop::new();
    let directory = desktop.directory.path().to_owned();
    let config = "xwayland disable
        default_border none
        output X11-1 position 0 0 resolution 1280x720
        output HEADLESS-1 position 1280 0
        workspace 1 output X11-1
        focus output X11-1";
    std::fs::write(directory.join("sway.conf"), config).unwrap();
    let mut sway = desktop.build_tool_command("sway --config sway.conf");
    sway.envs([("WLR_BACKENDS", "x11,headless"), ("WLR_RENDERER", "pixman"), ("SWAYSOCK", "sway.socket")]);
    // sway has to run as an unprivileged user.
    if directory.metadata().unwrap().uid() == 0 {
        std::fs::set_permissions(&directory, std::fs::Permissions::from_mode(0o777)).unwrap();
        sway.uid(NOBODY).gid(NOBODY);
    }
    let _sway = desktop.start_compositor(sway);
    desktop.start_wayland_app("drop");
    let mut rescale = desktop.build_tool_command("swaymsg --quiet --socket sway.socket output HEADLESS-1 scale 2");
    assert!(rescale.status().unwrap().success());
    desktop.run_tool("xdotool sleep 1 mousemove 200 20 sleep 0.5 click 1 mousemove 700 15");
    wait_until("the second tab", || desktop.get_active_tab() == 1);
}

#[test]
#[cfg(feature = "sound")]
#[ignore = "needs Xvfb, Mesa and PulseAudio"]
fn sound_comes_back_after_the_sound_server_is_killed() {
    let mut desktop = VirtualDesktop::new();
    let socket = desktop.directory.path().join("pulse.socket");
    let address = format!("unix:{}", socket.display());
    let mut app = desktop.build_app_command("bounce --preset gas");
    desktop.app = Some(ProcessGuard(app.env("PULSE_SERVER", &address).spawn().unwrap()));
    for description in ["playing on the first server", "playing on the second server"] {
        let mut server = desktop.build_tool_command("pulseaudio -n --use-pid-file=no -L module-null-sink -L");
        server.arg(format!("module-native-protocol-unix socket={} auth-anonymous=1", socket.display()));
        let _server = ProcessGuard(server.env("XDG_CONFIG_HOME", desktop.directory.path()).spawn().unwrap());
        let mut list_streams = desktop.build_tool_command(&format!("pactl --server={address} list short sink-inputs"));
        wait_until(description, || !list_streams.output().unwrap().stdout.is_empty());
    }
}
