//! The databases that each store format's release wrote, one folder a format. They never change.

use crate::support::TestLodge;

fn home_of(format: usize) -> TestLodge {
    let lodge = TestLodge::new();
    for file in std::fs::read_dir(format!("{}/tests/formats/{format}", env!("CARGO_MANIFEST_DIR"))).unwrap().flatten() {
        lodge.write(lodge.home().join(file.file_name()), std::fs::read(file.path()).unwrap());
    }
    lodge.at("2027-03-01T08:00:00+01:00");
    lodge
}

#[test]
fn every_format_has_its_databases() {
    for format in 1..=lodge::store::schema::FORMAT {
        assert!(home_of(format).ok(["task", "list"]).contains("water the plants"));
    }
}

#[test]
fn format_1_opens_whole() {
    let lodge = home_of(1);
    for (command, shown) in [
        ("task list", "water the plants — today 09:00 · every Monday at 09:00 · #home · ~10m"),
        ("task list", "blood test — due Fri 5 Mar · p1 · +health"),
        ("task show 4", "done (cli)"),
        ("runs show 1", "1 file, +1 -1, on lodge/run-1-fix-the-greeting"),
        ("runs log 1", "Committed"),
        ("audit show 1", "fix the greeting"),
        ("list-approvals", "Approval 2: Merge run 1"),
        ("calendar apply 3", "calendar.ics"),
        ("project list", "app"),
        ("facts list", "tea"),
        ("memory list", "Prices are integers in cents."),
        ("incident status", "observation: began with the deploy"),
        ("medical show ldl", "140 mg/dL on 1 Feb 2027 (reference <130)"),
        ("medical supplements list", "zinc"),
        ("search stamps", "#4"),
        ("task add another", "Added #6"),
    ] {
        let output = lodge.ok(command.split(' '));
        assert!(output.contains(shown), "{command}: {output}");
    }
}
