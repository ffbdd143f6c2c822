//! Fitting Lodge into the system: the service, completions and the manual page.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::support::TestLodge;

const UNIT: &str = "user/.config/systemd/user/lodge.service";

/// A Lodge whose only `systemctl` writes down what it is asked.
fn with_systemctl(exit: u8) -> TestLodge {
    let lodge = TestLodge::new();
    let script = format!("#!/bin/sh\necho \"$*\" >> '{}'\necho no bus >&2\nexit {exit}", lodge.path("asked").display());
    // Written by a child, as a file that this process had open could still be busy in another test's fork.
    lodge.write("bin/script", script);
    assert!(lodge.program("cp").args(["bin/script", "bin/systemctl"]).status().unwrap().success());
    fs::set_permissions(lodge.path("bin/systemctl"), Permissions::from_mode(0o700)).unwrap();
    lodge.env("PATH", lodge.path("bin"));
    lodge
}

#[test]
#[cfg(target_os = "linux")]
fn the_service_is_installed_without_a_secret_and_removed_again() {
    let lodge = with_systemctl(0);
    let output = lodge.env("TELEGRAM_BOT_TOKEN", "1:hush").env("LODGE_PASSPHRASE", "hush").run(["service", "install"]);
    assert!(output.ok().contains("enable-linger") && output.stderr.contains("will not see the bot token"), "{output}");
    let unit = lodge.read(UNIT);
    assert!(unit.contains(&format!("\"PATH={}\"", lodge.path("bin").display())) && !unit.contains("hush"), "{unit}");
    assert_eq!(lodge.read("asked"), "--user daemon-reload\n--user enable lodge\n--user restart lodge\n");

    assert!(lodge.env("LODGE_HOME", lodge.path("other")).fails(["service", "install"]).contains("another home"));
    assert_eq!(lodge.env("LODGE_HOME", lodge.home()).json(["service", "uninstall"])["removed"], true);
    assert!(lodge.read("asked").contains("--user disable --now lodge") && !lodge.path(UNIT).exists());
    assert_eq!(lodge.json(["service", "uninstall"])["removed"], false);
    lodge.write(UNIT, "mine");
    assert!(lodge.fails(["service", "install"]).contains("not written by Lodge"));
    assert_eq!(lodge.read(UNIT), "mine");
}

#[test]
#[cfg(target_os = "linux")]
fn a_service_that_did_not_start_says_so() {
    let installed = with_systemctl(1).json(["service", "install"]);
    assert!(installed["started"] == false && installed["warnings"][0].as_str().unwrap().contains("no bus"));
}

#[test]
fn odd_paths_stay_text() {
    let lodge = TestLodge::new();
    lodge.env("LODGE_HOME", lodge.path("50% \"a\\b\" <&>\nExecStart=x"));
    let unit = lodge.ok(["service", "print", "--manager", "systemd"]);
    assert!(unit.contains(r#"Environment="LODGE_HOME=$TMP/50%% \"a\\b\" <&>\x0aExecStart=x""#), "{unit}");
    assert!(lodge.ok(["service", "print", "--manager", "launchd"]).contains("\"a\\b\" &lt;&amp;&gt;\n"));
}

#[test]
fn completions_and_the_manual_reach_the_deepest_flags() {
    let lodge = TestLodge::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = lodge.ok(["completions", shell]);
        assert!(script.contains("no-start") && script.contains("blocked-by"), "{shell}");
        assert_eq!(lodge.json(["completions", shell])["script"], script.trim_end().to_owned() + "\n");
    }
    let page = lodge.ok(["man"]);
    assert!(page.contains(".SS \"lodge backup --to <FILE>\"") && page.contains(r"\-\-blocked\-by"), "{page}");
    assert!(lodge.json(["man"])["roff"].as_str().unwrap().contains(".TH lodge 1"));
    assert!(!lodge.home().exists());
}
