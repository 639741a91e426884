//! Tests of the binary's commands, without a display.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::assert_near;

pub fn build_command(directory: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bouncebox"));
    command
        .args(arguments.split_whitespace())
        .current_dir(directory)
        .env("XDG_DATA_HOME", directory)
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY");
    command
}

#[track_caller]
fn capture_stdout(directory: &Path, arguments: &str) -> String {
    let output = build_command(directory, arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn capture_json(directory: &Path, arguments: &str) -> Value {
    serde_json::from_str(&capture_stdout(directory, &format!("{arguments} --json"))).unwrap()
}

#[test]
fn run_reports_and_writes_its_files() {
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    let report = capture_json(
        directory,
        "run DROP --preset Classic --set gravity=5 --seconds 2.501 --state s.csv --trace t.csv --save été.toml --save-replay r.toml",
    );
    assert_eq!((&report["scene"], &report["steps"], &report["time"]), (&"drop".into(), &150.into(), &2.5.into()));
    assert_near(report["readouts"]["fall_time"]["value"].as_f64().unwrap(), 2.0, 1e-9);
    assert!(report["readouts"]["energy"].get("theory").is_none());
    assert_eq!(
        std::fs::read_to_string(directory.join("s.csv")).unwrap(),
        "id,x,y,vx,vy,radius,mass\n0,10.0,0.5,0.0,0.0,0.5,1.0\n"
    );
    let trace = std::fs::read_to_string(directory.join("t.csv")).unwrap();
    assert!(trace.starts_with("time,fall_time,") && trace.contains("height_theory") && trace.lines().count() == 152);
    assert!(trace.lines().nth(1).unwrap().starts_with("0.0,"));
    for arguments in ["run été.toml --seconds 0", "run r.toml"] {
        assert_eq!(capture_json(directory, arguments)["state_hash"], report["state_hash"]);
    }
    assert!(capture_stdout(directory, "run swirl --seconds 0 --state -").starts_with("id,x,y,size,angle,age\n0,"));
}

#[test]
fn threads_do_not_change_the_hash() {
    let compute_hash = |threads| {
        capture_json(Path::new("."), &format!("run magnet --preset filings --seconds 1 --threads {threads}"))["state_hash"]
            .clone()
    };
    assert_eq!([compute_hash(1), compute_hash(2)], [compute_hash(8), compute_hash(1)]);
}

#[test]
fn sample_streams_points_and_tests_their_uniformity() {
    let working_directory = Path::new(".");
    assert_eq!(capture_json(working_directory, "sample --method gaussian --count 10000")["uniform"], true);
    assert_eq!(capture_json(working_directory, "sample --method naive-radius --count 10000")["uniform"], false);
    let table = capture_stdout(working_directory, "sample --method rejection --count 1000 --out -");
    assert!(table.starts_with("x,y,z\n") && table.lines().count() == 1001);
}

#[test]
fn a_closed_pipe_ends_a_long_job_quietly() {
    let mut child = build_command(Path::new("."), "sample --method rejection --count 1e11 --out -")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn a_closed_pipe_does_not_prevent_the_other_outputs() {
    let directory = tempfile::tempdir().unwrap();
    let mut command = build_command(directory.path(), "run drop --seconds 100 --trace - --save end.toml");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(capture_json(directory.path(), "run end.toml --seconds 0")["time"], 100.0);
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_no_half_written_file() {
    let directory = tempfile::tempdir().unwrap();
    let child = build_command(directory.path(), "run bounce --seconds 1e8 --trace t.csv")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    while directory.path().read_dir().unwrap().count() == 0 {
        std::thread::yield_now();
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(1));
    assert_eq!(directory.path().read_dir().unwrap().count(), 0);
}

#[test]
fn errors_name_the_cause_and_set_the_status() {
    let cases = [
        ("run bonce --seconds 1", 2, "drop, bounce, swirl, magnet, sphere"),
        ("run bounce --preset cradel --seconds 1", 2, "Did you mean `cradle`"),
        ("run tower --seconds 1", 2, "drop --preset tower"),
        ("run drop --gravity 3", 2, "--set gravity=VALUE"),
        ("rnu drop", 2, "run, render, sample or list"),
        ("run bounce --set gravty=1 --seconds 1", 2, "Did you mean `gravity`"),
        ("run bounce --set restitution=2 --seconds 1", 2, "`restitution` must be a number from 0 to 1"),
        ("run magnet --set law=cubic --seconds 1", 2, "inverse, inverse-square, gravity, spring"),
        ("run bounce --seconds -1", 2, "--seconds"),
        ("run bounce", 2, "--seconds"),
        ("run bounce --seconds 1 --state - --json", 2, "standard output"),
        ("sample --method cube --count 5", 2, "rejection"),
        ("render drop --seconds 1 --out a.jpg", 2, ".png or .gif"),
        ("run missing.toml --seconds 1", 1, "cannot open missing.toml"),
        ("run bounce --seconds 1 --save no/such/folder.toml", 1, "cannot write no/such/folder.toml"),
        #[cfg(target_os = "linux")]
        ("", 1, "bouncebox run"),
    ];
    for (arguments, status, expected) in cases {
        let output = build_command(Path::new("."), arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(status) && message.contains(expected) && !message.contains("panicked"),
            "{arguments}: {message}"
        );
    }
}

#[test]
fn list_names_scenes_presets_and_parameters() {
    assert!(capture_stdout(Path::new("."), "list").contains("avalanche"));
    assert!(capture_stdout(Path::new("."), "list magnet").contains("magnet_radius"));
}

#[cfg(unix)]
#[test]
fn a_descriptor_is_appended_to_and_not_replaced() {
    let directory = tempfile::tempdir().unwrap();
    let program = env!("CARGO_BIN_EXE_bouncebox");
    for redirection in ["/dev/stdout >> log", "/dev/fd/3 3>> log"] {
        let script = format!("echo earlier > log; '{program}' run drop --seconds 0 --state {redirection}");
        assert!(Command::new("sh").args(["-c", &script]).current_dir(&directory).output().unwrap().status.success());
        assert!(std::fs::read_to_string(directory.path().join("log")).unwrap().starts_with("earlier\nid,x,y"));
    }
}

#[cfg(unix)]
#[test]
fn a_job_under_nohup_survives_sighup() {
    let directory = tempfile::tempdir().unwrap();
    let mut nohup = Command::new("nohup");
    nohup.arg(env!("CARGO_BIN_EXE_bouncebox")).args(["run", "drop", "--seconds", "300", "--trace", "-"]);
    let mut child = nohup.current_dir(&directory).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    // The pipe fills, so the job is still running when the signal comes.
    let mut output = child.stdout.take().unwrap();
    output.read_exact(&mut [0; 100]).unwrap();
    Command::new("sh").args(["-c", &format!("kill -HUP {}", child.id())]).status().unwrap();
    std::io::copy(&mut output, &mut std::io::sink()).unwrap();
    assert!(child.wait().unwrap().success());
}
