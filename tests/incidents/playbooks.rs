//! Reading and following playbooks.

use serde_json::json;

use super::{approve, in_incident, log, status};
use crate::support::{TestLodge, column};

const FILE: &str = "lodge/vault/Playbooks/Queue.md";
const PLAYBOOK: &str = r#"---
name: stuck-queue
classification: emergency
applicableSymptoms:
  - queue is stuck
  - jobs piling up
parameters: [QUEUE]
---
## Step 1: Look
blastRadius: safe

execute:
  - `echo look >>log`

## Step 2: Pause
blastRadius: risky

precondition-check:
  - `test ! -e busy`

execute:
  - `echo "pause-$QUEUE" >>log`

postcondition-check:
  - `test ! -e broken`

rollback:  # optional
  - `echo "resume-$QUEUE" >>log`

## Step 3: Drain
blastRadius: risky

precondition-check:
  - Support has been told; touch told

execute:
```sh
echo drain >>log
```

rollback: none
"#;

#[test]
fn an_approval_means_the_commands_that_it_showed_whatever_the_playbook_says_later() {
    let lodge = in_incident();
    lodge.write(FILE, PLAYBOOK);
    assert!(lodge.fails(["playbook", "run", "stuck-queue"]).contains("Add QUEUE=…"));
    lodge.ok(["playbook", "run", "stuck-queue", "QUEUE=$(touch${IFS}told)"]);
    lodge.write(FILE, PLAYBOOK.replace("echo", "echo edited"));
    let first = approve(&lodge);
    assert!(first.contains("$ echo look >>log") && !first.contains("echo drain"), "{first}");
    assert_eq!(log(&lodge), "look pause-$(touch${IFS}told)");
    let second = approve(&lodge);
    assert!(
        second.contains("only if by hand: Support has been told") && second.contains("cannot be undone"),
        "{second}"
    );
    lodge.ok(["rollback", "--yes"]);
    assert_eq!(log(&lodge), "look pause-$(touch${IFS}told) drain resume-$(touch${IFS}told)");
    assert!(!lodge.path("told").exists());
}

#[test]
fn a_failed_condition_stops_the_playbook() {
    for (obstacle, logged, changes) in [("busy", "look", json!([])), ("broken", "look pause-q", json!(["in place"]))] {
        let lodge = in_incident();
        lodge.write(FILE, PLAYBOOK.replace('\n', "\r\n"));
        lodge.write(obstacle, "");
        assert!(
            lodge
                .fails(["playbook", "run", "queue", "queue=q", "--yes"])
                .contains(&format!("test ! -e {obstacle} — exit status 1"))
        );
        assert_eq!((log(&lodge).as_str(), column(&status(&lodge)["changes"], "state")), (logged, changes));
        assert_eq!(lodge.json(["list-approvals"]), json!([]));
    }
}

#[test]
fn playbooks_are_found_by_symptom_and_faulty_ones_are_named() {
    let lodge = TestLodge::new();
    lodge.write(FILE, PLAYBOOK);
    lodge.write("lodge/vault/Playbooks/rash.md", "## Step 1: Wipe\nexecute: `true`");
    lodge.write("lodge/vault/Playbooks/empty.md", "Some day.");
    lodge.write("lodge/vault/Playbooks/slip.md", PLAYBOOK.replace("Step 2", "Stpe 2"));
    let listed = lodge.run(["--json", "playbook", "list"]);
    assert_eq!(
        column(&listed.json(), "name"),
        json!(["bad-release", "disk-full", "rash", "service-down", "site-down", "stuck-queue"])
    );
    assert!(listed.stderr.contains("empty.md: It has no steps."));
    assert!(listed.stderr.contains("slip.md: line 16: This belongs to no step."), "{listed}");
    for (symptom, name) in [
        ("Jobs pile up in the mail queue", "stuck-queue"),
        ("ENOSPC: no space left on device", "disk-full"),
        ("errors since the deploy", "bad-release"),
    ] {
        assert_eq!(lodge.json(["playbook", "search", symptom])[0]["name"], name);
    }
    assert_eq!(lodge.json(["playbook", "search", "the cat is not in"]), json!([]));
    assert!(lodge.fails(["playbook", "run", "rash", "--dry-run"]).contains("is risky and has no inverse"));
    assert_eq!(
        lodge.json(["playbook", "run", "service-down", "UNIT=a", "--dry-run"])["commands"].as_array().unwrap().len(),
        6
    );
    assert_eq!(lodge.json(["incident", "list"]), json!([]));
}

#[test]
fn the_built_in_release_playbook_switches_a_link_and_back() {
    let lodge = in_incident();
    let previous = lodge.write("releases/1/version", "1").parent().unwrap().display().to_string();
    lodge.write("releases/2/version", "2");
    std::os::unix::fs::symlink("releases/2", lodge.path("current")).unwrap();
    lodge.ok([
        "playbook",
        "run",
        "bad-release",
        "LINK=current",
        &format!("PREVIOUS={previous}"),
        "CHECK=test -e current/version",
        "--yes",
    ]);
    assert_eq!(lodge.read("current/version"), "1");
    lodge.ok(["rollback", "--yes"]);
    assert_eq!(lodge.read("current/version"), "2");
    assert!(!lodge.path("current.before-incident").exists());
}

#[test]
fn a_playbook_runs_no_command_other_than_as_it_is_written() {
    let lodge = in_incident();
    let commands = "execute:\n- If full:\n  - `a`\n- Rollback: only if worse\n- `b`\nrollback:\n- `c`";
    lodge.write(FILE, format!("## Step 1: Mend\n{commands}\n## Step 2: Look\nCompare with last week."));
    let dry = lodge.json(["playbook", "run", "queue", "--dry-run"]);
    assert_eq!(dry["commands"], json!(["b"]));
    let preview = dry["preview"].as_str().unwrap();
    assert!(preview.contains("inverse: $ c\n") && preview.contains("by hand: Compare with last week."), "{preview}");
    lodge.write(FILE, "## Step 1: Clear\nexecute:\n- `cd cache`\n- `rm log`\nrollback: none");
    assert!(lodge.fails(["playbook", "run", "queue", "--yes"]).contains("line 3: `cd cache` would not reach"));
}

#[test]
fn a_playbook_with_old_line_ends_keeps_its_properties() {
    let lodge = crate::support::TestLodge::new();
    lodge.write("lodge/vault/playbooks/old.md", "---\rtags: [private]\r---\r## Step 1: a\rexecute:\r- `echo a`\r");
    assert_eq!(lodge.json(["playbook", "show", "old"])["private"], true);
}

#[test]
fn a_playbooks_lists_may_be_typed_with_commas() {
    let lodge = TestLodge::new();
    for symptoms in ["queue is stuck, jobs pile up", "queue is stuck;jobs pile up", "[queue is stuck, jobs pile up"] {
        let properties = format!("applicableSymptoms: {symptoms}\nparameters: A,HOSTS=a,b, C=1\ndomain: health");
        lodge.write("lodge/vault/playbooks/q.md", format!("---\n{properties}\n---\n## Step 1: Look"));
        let read = lodge.json(["playbook", "show", "q"]);
        assert_eq!(read["applicableSymptoms"], json!(["queue is stuck", "jobs pile up"]), "{symptoms}");
        assert_eq!(read["parameters"], json!({"A": null, "HOSTS": "a,b", "C": "1"}));
        assert_eq!(read["private"], true);
    }
}
