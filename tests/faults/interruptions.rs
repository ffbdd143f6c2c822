//! Each writing command, killed or refused room at each point where it makes something last.

use std::os::unix::process::ExitStatusExt;

use super::NOW;
use crate::support::TestLodge;

/// Whether being cut short may leave a part done, which a repeat completes.
#[derive(Clone, Copy, PartialEq)]
enum Grain {
    Whole,
    Parts,
}

const FINDINGS: &str = "task list --all --json";

/// A command, and another that shows what it changes.
const COMMANDS: &[(&str, &str, Grain)] = &[
    ("task add dentist tomorrow 15:00", FINDINGS, Grain::Whole),
    ("task done 1 2", FINDINGS, Grain::Whole),
    ("task edit 1 p1", FINDINGS, Grain::Whole),
    ("task snooze 1 --until friday", FINDINGS, Grain::Whole),
    ("task drop 1", FINDINGS, Grain::Whole),
    ("undo", FINDINGS, Grain::Whole),
    ("idea boat", "idea --json", Grain::Whole),
    ("task ingest findings.json", FINDINGS, Grain::Parts),
    ("import todotxt todo.txt", FINDINGS, Grain::Parts),
    ("vault reindex --vault notes", FINDINGS, Grain::Parts),
    ("facts add --subject me --predicate likes --value tea", "facts list --json", Grain::Whole),
    ("filter save mine p1", "config get filters", Grain::Whole),
    ("config set timezone UTC", "config get timezone", Grain::Whole),
    ("egress allow gmail", "egress status", Grain::Whole),
    ("jobs pause morning-brief", "jobs list --json", Grain::Whole),
    ("research job add --question why --cadence daily", "research job list", Grain::Parts),
    ("reject 1", "list-approvals --json", Grain::Whole),
    ("medical import-labs labs.csv --yes", "medical show --json", Grain::Parts),
    ("medical profile set age 40", "medical profile show", Grain::Whole),
    ("medical supplements add zinc", "medical supplements list", Grain::Whole),
    ("medical forget --yes", FINDINGS, Grain::Parts),
    ("restore snapshot.db", FINDINGS, Grain::Whole),
];

fn prepared() -> TestLodge {
    let lodge = TestLodge::new();
    lodge.at(NOW).ok(["task", "add", "pay rent"]);
    lodge.ok(["jobs", "run", "snapshot"]);
    std::fs::copy(lodge.path("lodge/snapshots/lodge-2027-03-01.db"), lodge.path("snapshot.db")).unwrap();
    lodge.ok(["task", "add", "water plants every day"]);
    lodge.ok(["task", "add", "blood test +health"]);
    lodge.ok(["calendar", "plan"]);
    let finding = |name: &str| {
        let fields = r#""domain": "home", "kind": "action", "urgency": 2, "severity": 1, "evidence": [], "tags": []"#;
        format!(r#"{{"id": "{name}", "title": "{name}", "status": "open", {fields}}}"#)
    };
    lodge.write("findings.json", ["one", "two"].map(finding).join("\n"));
    lodge.write("todo.txt", "(A) call +home\nwrite due:2027-03-05\n");
    lodge.write("notes/list.md", "- [ ] post it 📅 2027-03-02\n");
    lodge.write("labs.csv", "date,marker,value,unit,range\n2027-02-01,LDL,140,mg/dL,<130\n");
    assert!(lodge.program("cp").args(["-a", "lodge", "saved"]).status().unwrap().success());
    lodge
}

/// Has strace do `fault` at the first, second and each further call of `syscall`, until the command gets through.
fn interrupt_everywhere(syscall: &str, fault: &str, step: usize) {
    let lodge = prepared();
    let reset =
        || assert!(lodge.program("sh").args(["-c", "rm -r lodge && cp -a saved lodge"]).status().unwrap().success());
    let mut interruptions = 0;
    for (command, view, grain) in COMMANDS {
        let look = || lodge.run(view.split(' ')).to_string();
        reset();
        let before = look();
        lodge.ok(command.split(' '));
        let after = look();
        assert_ne!(before, after, "{command}");
        for call in (1..).step_by(step) {
            reset();
            let inject = format!("inject={syscall}:{}", fault.replace('#', &call.to_string()));
            let mut strace = lodge.program("strace");
            strace.args([
                "-f",
                "-o",
                "trace",
                "-e",
                &format!("trace={syscall}"),
                "-e",
                &inject,
                env!("CARGO_BIN_EXE_lodge"),
            ]);
            let status = strace.args(["--now", NOW]).args(command.split(' ')).output().unwrap().status;
            if status.signal().is_none() && !lodge.read("trace").contains("INJECTED") {
                assert!(status.success(), "{command}: {}", lodge.read("trace"));
                break;
            }
            interruptions += 1;
            let (found, place) = (look(), format!("{command}, at {syscall} {call}"));
            assert!(found == after || !status.success(), "{place} reported success: {found}");
            if found != after {
                assert!(found == before || *grain == Grain::Parts, "{place} is half done: {found}");
                lodge.ok(command.split(' '));
                assert_eq!(look(), after, "{place}");
            }
        }
    }
    assert!(interruptions > 5, "{syscall} was interrupted only {interruptions} times");
}

#[test]
#[ignore = "needs strace"]
fn killed_at_each_sync() {
    interrupt_everywhere("fsync", "signal=KILL:when=#", 1);
}

#[test]
#[ignore = "needs strace"]
fn killed_in_the_middle_of_writing() {
    interrupt_everywhere("pwrite64", "signal=KILL:when=#", 17);
}

#[test]
#[ignore = "needs strace"]
fn out_of_room_in_the_middle_of_writing() {
    interrupt_everywhere("pwrite64", "error=ENOSPC:when=#+", 19);
}
