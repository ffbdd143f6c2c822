//! Research jobs on the one scheduler.

use serde_json::json;

use super::*;
use crate::support::{column, fields, wait_for};

fn job(lodge: &TestLodge, args: &[&str]) -> Value {
    lodge.json(["research", "job"].iter().chain(args))
}

#[test]
fn a_cadence_begins_at_once_and_only_a_tick_moves_it() {
    let (lodge, web) = online("");
    let url = web.serve("/feed", stories(&["One"]));
    let added = job(&lodge, &["add", "--question", "SQLite releases", "--source", &url]);
    assert_eq!(fields(&added, ["id", "nextAt"]), json!(["sqlite-releases", NOW]));
    assert_eq!(job(&lodge, &["add", "--question", "SQLite releases", "--source", &url]), added);
    let next = || job(&lodge, &["list"])[0]["nextAt"].clone();
    run(lodge.at("2027-03-01T09:30:00+01:00"), "sqlite-releases");
    assert_eq!(next(), NOW);
    assert_eq!(column(&lodge.json(["research", "tick"])["jobs"], "name"), json!(["sqlite-releases"]));
    assert_eq!((next(), &lodge.json(["tick"])["jobs"]), (json!("2027-03-08T09:00:00+01:00"), &json!([])));
    lodge.at("2027-03-29T09:00:00+02:00").ok(["tick"]);
    assert_eq!((web.visits().len(), next()), (3, json!("2027-04-05T09:00:00+02:00")));
    assert!(column(&lodge.json(["jobs", "list"]), "name").as_array().unwrap().contains(&added["id"]));
}

#[test]
fn a_cron_job_waits_for_its_time_though_no_tick_saw_it_before() {
    let (lodge, web) = online("");
    let added =
        job(&lodge, &["add", "--question", "q", "--cron", "0 7 * * *", "--source", &web.serve("/feed", stories(&[]))]);
    assert_eq!(added["nextAt"], "2027-03-02T07:00:00+01:00");
    lodge.at("2027-03-02T07:20:00+01:00").ok(["research", "tick"]);
    assert_eq!(web.visits().len(), 1);
}

#[test]
fn a_file_is_a_job_that_can_be_edited_paused_and_removed() {
    let (lodge, web) = online("");
    let (one, two) = (web.serve("/one", stories(&["One"])), web.serve("/two", stories(&["Two"])));
    let text = format!("# Mine\nkind = 'research'\nquestion = 'q'\ncadence = 'every friday'\nsources = ['{one}']\n");
    lodge.write("lodge/jobs/mine.toml", text);
    assert_eq!(job(&lodge, &["list"])[0]["nextAt"], "2027-03-05T07:00:00+01:00");
    assert_eq!(titles(&run(&lodge, "mine")), ["One"]);
    let opml =
        lodge.write("feeds.opml", format!("<opml><body><outline><outline xmlUrl='{two}'/></outline></body></opml>"));
    let edited =
        job(&lodge, &["edit", "mine", "--opml", opml.to_str().unwrap(), "--cron", "0 6 * * *", "--tier", "hard"]);
    assert_eq!(fields(&edited, ["sources", "schedule", "tier"]), json!([[one, two], "0 6 * * *", "hard"]));
    assert_eq!(titles(&run(&lodge, "mine")), ["Two"]);
    let before = lodge.read("lodge/jobs/mine.toml");
    assert!(lodge.fails(["research", "job", "edit", "mine", "--cron", "0 0 31 2 *"]).contains("never comes"));
    assert!(lodge.fails(["research", "job", "edit", "mine", "--question", " "]).contains("the question is empty"));
    assert!(before.starts_with("# Mine") && before == lodge.read("lodge/jobs/mine.toml"));

    assert_eq!(job(&lodge, &["pause", "mine"])["nextAt"], Value::Null);
    lodge.at("2027-03-03T07:00:00+01:00").ok(["research", "tick"]);
    assert_eq!(web.visits().len(), 3);
    assert_eq!(job(&lodge, &["resume", "mine"])["nextAt"], "2027-03-04T06:00:00+01:00");
    job(&lodge, &["remove", "mine"]);
    assert_eq!((job(&lodge, &["list"]), files(&lodge, "lodge/vault/research").len()), (json!([]), 2));
    assert!(lodge.fails(["research", "job", "remove", "morning-brief"]).contains("There is no research job"));
}

#[test]
fn a_scheduled_run_that_reads_nothing_is_tried_again() {
    let (lodge, web) = online("");
    add(&lodge, "sqlite", &[&web.serve("/feed", stories(&["One"]))]);
    web.once("/feed", Reply::status(502));
    assert_eq!(lodge.json(["tick"])["jobs"][0]["status"], "retrying");
    assert_eq!(lodge.at("2027-03-01T09:01:00+01:00").json(["tick"])["jobs"][0]["note"], "1 new item.");
}

#[test]
fn the_daemon_and_a_watching_tick_run_a_job_that_is_due() {
    for command in [&["serve"][..], &["research", "tick", "--watch", "--interval", "50"]] {
        let (lodge, web) = online("");
        add(lodge.at("2020-01-01T09:00:00Z"), "sqlite", &[&web.serve("/feed", stories(&["One"]))]);
        let _running = lodge.spawn(command);
        wait_for("the note", || files(&lodge, "lodge/vault/research").into_iter().find(|name| name.ends_with(".md")));
    }
}

#[test]
fn agent_bobers_jobs_come_over_once_and_open_no_axis() {
    let lodge = TestLodge::new();
    let theirs = json!({"id": "77d2d8bc52e0f364", "question": "SQLite backup tooling: anything new?", "cadence": "daily",
        "tier": "hard", "domain": "coding", "onlineResearch": true, "nextDueAt": "2027-02-20T17:01:38.909Z"});
    lodge.write("old/.bober/research/jobs/77d2d8bc52e0f364.json", theirs.to_string());
    let later = json!({"id": "e772dbeab8bcb71f", "question": "Finishes?", "nextDueAt": "2027-03-04T08:16:29.221Z"});
    lodge.write("old/.bober/research/jobs/e772dbeab8bcb71f.json", later.to_string());
    lodge.write("old/.bober/research/jobs/bad.json", json!({"id": "../../config", "question": "q"}).to_string());
    lodge.write("old/bober.config.json", json!({"research": {"egress": {"onlineResearch": true}}}).to_string());
    lodge.at(NOW);
    assert_eq!(
        (&lodge.json(["import", "bober", "old", "--dry-run"])["jobs"], job(&lodge, &["list"])),
        (&json!(2), json!([]))
    );
    let report = lodge.json(["import", "bober", "old"]);
    assert_eq!((&report["jobs"], report["warnings"].as_array().unwrap().len()), (&json!(2), 1));
    let jobs = job(&lodge, &["list"]);
    assert_eq!(column(&jobs, "nextAt"), json!(["2027-02-20T18:01:00+01:00", "2027-03-04T09:16:00+01:00"]));
    assert_eq!(fields(&jobs[0], ["id", "domain", "tier", "sources"]), json!([theirs["id"], "coding", "hard", ["hn"]]));
    job(&lodge, &["remove", "e772dbeab8bcb71f"]);
    assert_eq!(lodge.json(["import", "bober", "old"]).get("jobs"), None);
    assert!(lodge.json(["egress", "status"]).as_array().unwrap().iter().all(|axis| axis["open"] == false));
}
