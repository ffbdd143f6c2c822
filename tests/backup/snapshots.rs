//! The daily snapshot.

use std::fs;

use super::{damage, lodge_with, titles};
use crate::support::TestLodge;

fn snapshots(lodge: &TestLodge) -> Vec<String> {
    let entries = lodge.home().join("snapshots").read_dir().unwrap();
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn with_three_days() -> TestLodge {
    let lodge = lodge_with(&[]);
    lodge.write("lodge/jobs/snapshot.toml", "keep = 2");
    for day in 1..=3 {
        lodge.at(&format!("2027-03-0{day}T03:00:00+01:00")).ok(["task", "add", &format!("item {day}")]);
        lodge.ok(["tick"]);
    }
    assert_eq!(snapshots(&lodge), ["lodge-2027-03-02.db", "lodge-2027-03-03.db"]);
    lodge
}

#[test]
fn a_snapshot_brings_back_the_store_alone() {
    let lodge = with_three_days();
    lodge.without_env("LODGE_PASSPHRASE").config("day_start = '08:00'");
    let replaced = lodge.json(["restore", "lodge/snapshots/lodge-2027-03-02.db"])["replaced"].clone();
    assert_eq!(titles(&lodge), ["item 1", "item 2"]);
    assert_eq!(lodge.read("lodge/config.toml"), "day_start = '08:00'");
    lodge.ok(["jobs", "run", "snapshot"]);
    lodge.ok(["restore", &format!("{}/lodge.db", replaced.as_str().unwrap())]);
    assert_eq!(titles(&lodge).len(), 3);
}

#[test]
fn a_damaged_or_emptied_store_pushes_no_snapshot_out() {
    for spoil in [damage, |path: &std::path::Path| fs::write(path, "").unwrap()] {
        let lodge = with_three_days();
        let store = lodge.home().join("lodge.db");
        spoil(&store);
        damage(&lodge.home().join("snapshots/lodge-2027-03-03.db"));
        let spoiled = fs::read(&store).unwrap();
        let report = lodge.at("2027-03-04T03:00:00+01:00").run(["doctor"]);
        report.fails();
        assert!(report.to_string().contains("`lodge restore $TMP/lodge/snapshots/lodge-2027-03-02.db`"), "{report}");
        assert_eq!(fs::read(&store).unwrap(), spoiled);

        lodge.fails(["jobs", "run", "snapshot"]);
        assert_eq!(snapshots(&lodge), ["lodge-2027-03-02.db", "lodge-2027-03-03.db"]);
        lodge.ok(["restore", "lodge/snapshots/lodge-2027-03-02.db"]);
        lodge.ok(["doctor"]);
        assert_eq!(lodge.json(["task", "add", "next"])["id"], 4);
    }
}

#[test]
fn a_store_that_was_emptied_and_has_filled_again_pushes_no_snapshot_out() {
    let lodge = with_three_days();
    fs::remove_file(lodge.home().join("lodge.db")).unwrap();
    assert!(lodge.fails(["today"]).contains("emptied or replaced"));
    let [kept, aside] = ["lodge/snapshots", "aside"].map(|name| lodge.path(name));
    fs::rename(&kept, &aside).unwrap();
    (0..4).for_each(|number| drop(lodge.ok(["task", "add", &format!("new {number}")])));
    fs::rename(&aside, &kept).unwrap();
    assert!(lodge.fails(["jobs", "run", "snapshot"]).contains("emptied or replaced"));
    lodge.ok(["restore", "lodge/snapshots/lodge-2027-03-03.db"]);
    lodge.ok(["jobs", "run", "snapshot"]);
    assert_eq!(titles(&lodge).len(), 3);
}
