//! The set-up step, which lets checks work without the network.

use serde_json::json;

use crate::support::workshop::{FIX, Workshop};
use crate::support::{TestLodge, column};

/// It installs a program in the home and two folders in the tree, and leaves litter and a token.
const SETUP: &str = "mkdir -p ~/.local/bin node_modules/dep vendor && touch vendor/lib && cp wanted.txt node_modules/dep/ && touch litter ~/.npmrc \
    && echo 'grep -x $(cat node_modules/dep/wanted.txt) greeting.*' > ~/.local/bin/judge && chmod +x ~/.local/bin/judge";

fn shop(agent: &str, setup: &str) -> Workshop {
    let shop = Workshop::new(agent);
    shop.commit("wanted.txt", "hello\n");
    shop.ok(["project", "add", "repo", "--name", "app", "--check", "judge && test -e vendor/lib", "--setup", setup]);
    shop
}

fn passages(lodge: &TestLodge) -> usize {
    lodge.json(["egress", "log"]).as_array().unwrap().len()
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_run_installs_once_and_its_agent_cannot_change_what_the_checks_get() {
    let tamper = "echo helo > node_modules/dep/wanted.txt; echo true > ~/.local/bin/judge; \
        ls /sandbox/installed/.npmrc litter >> $TRAY/leaks; echo more >> notes.txt";
    let shop = shop(&format!("if [ -e $TRAY/leaks ]; then {FIX}; else {tamper}; fi"), SETUP);
    shop.ok(["egress", "allow", "run-network"]);
    assert!(shop.ok(["do", "1", "--dry-run"]).contains("Set-up: mkdir -p"));
    shop.pass();
    assert_eq!((shop.prompts().len(), shop.read("tray/leaks"), passages(&shop)), (2, String::new(), 1));
    shop.ok(["approve", "2"]);
    assert_eq!(shop.git(&["ls-files"]), "greeting.txt\nnotes.txt\nwanted.txt");

    shop.ok(["project", "setup"]);
    assert_eq!(passages(&shop), 1);
    shop.commit("wanted.txt", "hi\n");
    assert!(shop.fails(["project", "setup"]).contains("1 of 1 check failed on main"));
    assert_eq!(passages(&shop), 2);
}

#[test]
#[ignore = "needs bubblewrap"]
fn with_the_axis_closed_nothing_is_installed_and_an_earlier_set_up_serves() {
    let shop = shop(FIX, SETUP);
    assert!(shop.fails(["project", "setup"]).contains("lodge egress allow run-network"));
    assert_eq!(shop.run_to_rest()["status"], "failed");
    assert!(shop.ok(["runs", "show", "1"]).contains("Its dependencies are not installed"));
    assert!(shop.ok(["runs", "log", "1"]).contains("The set-up needs the network, so nothing is installed"));

    shop.ok(["egress", "allow", "run-network"]);
    shop.fails(["project", "setup"]);
    shop.ok(["egress", "deny", "run-network"]);
    shop.commit("package.json", "{}");
    shop.ok(["do", "1", "--yes"]);
    assert_eq!(shop.json(["runs", "wait", "2"])["status"], "passed");
    assert_eq!(passages(&shop), 1);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_change_that_adds_a_dependency_fails_with_that_cause_and_the_way_on() {
    for (file, is_named) in [("requirements.txt", true), ("requirements.md", false)] {
        let shop = Workshop::new(&format!("echo left-pad >> {file}"));
        let reason = shop.run_to_rest()["reason"].to_string();
        let said = [&reason, &shop.prompts()[1]].map(|text| text.contains("no network to fetch a new dependency"));
        assert_eq!((said, reason.contains("commit that to main yourself")), ([is_named; 2], is_named), "{reason}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_failed_set_up_fails_the_run_before_its_agent_starts() {
    let shop = shop(FIX, "echo no such package; exit 3");
    shop.ok(["egress", "allow", "run-network"]);
    assert_eq!(shop.run_to_rest()["status"], "failed");
    assert!(!shop.path("tray/prompts").exists());
    let log = shop.ok(["runs", "log", "1"]);
    assert!(log.contains("no such package") && log.contains("The set-up failed with exit status 3"), "{log}");
    assert!(shop.fails(["project", "setup"]).contains("no such package"));
}

/// Its checks run without the network, on what the set-up got from the real registry.
fn preset_passes(preset: &str) {
    let lodge = TestLodge::new();
    let home = std::env::home_dir().unwrap();
    lodge.env("RUSTUP_HOME", home.join(".rustup")).env("PYENV_ROOT", home.join(".pyenv"));
    for name in ["RUSTUP_HOME", "PYENV_ROOT", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "PIP_CERT"] {
        std::env::var_os(name).into_iter().for_each(|value| _ = lodge.env(name, value));
    }
    lodge.ok(["egress", "allow", "run-network"]);
    lodge.ok(["new", "A tide table", "--preset", preset]);
    let tried = lodge.json(["project", "setup"]);
    assert_eq!(column(&tried["checks"], "passed"), json!([true]));
    assert_eq!(passages(&lodge), 1);
}

#[test]
#[ignore = "needs bubblewrap and the registry"]
fn the_rust_preset_passes_offline() {
    preset_passes("rust-cli");
}

#[test]
#[ignore = "needs bubblewrap, npm and the registry"]
fn the_node_preset_passes_offline() {
    preset_passes("api-node");
}

#[test]
#[ignore = "needs bubblewrap, Python and the registry"]
fn the_python_preset_passes_offline() {
    preset_passes("python-api");
}
