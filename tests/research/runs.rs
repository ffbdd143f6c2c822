//! What a run leaves: the order of its items, its note and its finding.

use serde_json::json;

use super::*;
use crate::support::{FakeModel, Script, column, fields, wait_for};

#[test]
fn items_come_by_relevance_in_a_note_with_no_fetch_beyond_the_source() {
    let (lodge, web) = online("");
    let dated = |title, day| format!("{}<pubDate>{day} Feb 2027 12:00:00 GMT</pubDate>", story(title));
    let url = web.serve(
        "/feed",
        Reply::rss([
            dated("What is new in gardens", 20),
            dated("Bread", 28),
            story("A weekend") + "<description>I tried &lt;b&gt;backups&lt;/b&gt; at last.</description>",
            dated("SQLite backup released", 10),
            dated("SQLite turns 27", 11),
        ]),
    );
    let ran = run(&lodge, &add(&lodge, "What is new in SQLite backups?", &[&url]));
    assert_eq!(web.take_paths(), ["/feed"]);
    insta::assert_snapshot!(note(&lodge, &ran).replace(&url[7..], "FEED"), @r#"
    ---
    title: "Research — What is new in SQLite backups?"
    jobId: "sqlite-backups"
    question: "What is new in SQLite backups?"
    models: []
    generatedAt: 2027-03-01T09:00:00+01:00
    domain: "research"
    type: research
    status: open
    sources: ["FEED"]
    items: 5
    untrusted: true
    ---

    # What is new in SQLite backups?

    5 new items.

    ## New items

    - [SQLite backup released](https://news.example/sqlite-backup-released) — FEED, 2027-02-10
    - [SQLite turns 27](https://news.example/sqlite-turns-27) — FEED, 2027-02-11
    - [A weekend](https://news.example/a-weekend) — FEED
      “I tried backups at last.”
    - [Bread](https://news.example/bread) — FEED, 2027-02-28
    - [What is new in gardens](https://news.example/what-is-new-in-gardens) — FEED, 2027-02-20
    "#);
}

#[test]
fn a_note_stays_valid_and_inert_whatever_the_question_and_the_feed_hold() {
    let (lodge, web) = online("");
    let trap = "![x](https://a.example/x.png) ![[Diary]] <img src=x>\n- [ ] pay\n---\n#tag";
    let item = json!({"id": "1", "title": trap, "content_text": format!("More {trap}"), "url": "https://a.example/?q=)![[Diary]]"});
    let feed = json!({"version": "https://jsonfeed.org/version/1.1", "title": "T", "items": [item, {"id": "2", "title": "x"}]});
    let question = "a: \"b\" \\ #c\n---\n{{d}} 'e' \u{85}\u{7f}\u{2028} ../../f";
    let ran = run(&lodge, &add(&lodge, question, &[&web.serve("/feed", Reply::json(feed))]));
    assert_eq!(files(&lodge, "lodge/vault/research"), ["2027-03-01-b-c-d-e.md"]);
    let text = note(&lodge, &ran);
    let (front, body) = text.strip_prefix("---\n").unwrap().split_once("\n---\n").unwrap();
    assert_eq!(yaml_serde::from_str::<Value>(front).unwrap()["question"], question);
    let unescaped = ["\\[", "\\]", "\\<", "\\#"].iter().fold(body.to_owned(), |body, escape| body.replace(escape, ""));
    for markup in ["![", "[[", "<", "[ ]", "[x]", "#tag", "\n---"] {
        assert!(!unescaped.contains(markup), "{markup} in {body}");
    }
}

#[test]
fn a_note_never_replaces_a_file_or_an_edit_and_quiet_runs_leave_one() {
    let (lodge, web) = online("");
    let job = add(&lodge, "sqlite", &[&web.serve("/feed", stories(&["One"]))]);
    lodge.write("lodge/vault/research/2027-03-01-sqlite.md", "Mine");
    let first = run(&lodge, &job);
    assert!(note(&lodge, &run(&lodge, &job)).contains("Nothing new."));
    let quiet = run(lodge.at("2027-03-02T09:00:00+01:00"), &job);
    let expected = ["2027-03-01-sqlite-2.md", "2027-03-01-sqlite.md", "2027-03-02-sqlite.md"];
    assert_eq!(files(&lodge, "lodge/vault/research"), expected);
    lodge.write(quiet["note"].as_str().unwrap(), "Edited");
    run(&lodge, &job);
    assert_eq!([lodge.read("lodge/vault/research/2027-03-01-sqlite.md"), note(&lodge, &quiet)], ["Mine", "Edited"]);
    assert!(note(&lodge, &first).contains("[One]"));
}

#[test]
fn a_missing_vault_loses_no_item() {
    let (lodge, web) = online("");
    lodge.ok(["config", "set", "vault", "~/Notes"]);
    let job = add(&lodge, "sqlite", &[&web.serve("/feed", stories(&["One"]))]);
    assert!(lodge.fails(["research", "run", &job]).contains("The vault $TMP/user/Notes is not there"));
    lodge.write("user/Notes/mine.md", "");
    web.serve("/feed", stories(&[]));
    assert_eq!(titles(&run(&lodge, &job)), ["One"]);
}

#[test]
fn a_job_has_one_finding_which_only_news_raises_again() {
    let (lodge, web) = online("");
    let job = add(&lodge, "sqlite", &[&web.serve("/feed", stories(&["One"]))]);
    run(&lodge, &job);
    web.serve("/feed", stories(&["One", "Two"]));
    run(&lodge, &job);
    let finding = &lodge.json(["task", "list"])[0];
    assert_eq!(fields(finding, ["id", "kind", "domain", "untrusted"]), json!([1, "watch", "research", true]));
    assert_eq!(finding["evidence"][1], "Two https://news.example/two");
    lodge.ok(["task", "done", "1"]);
    run(&lodge, &job);
    web.once("/feed", Reply::status(500));
    lodge.fails(["research", "run", &job]);
    assert_eq!(lodge.json(["task", "list"]), json!([]));
    for new in ["Three", "Four"] {
        web.serve("/feed", stories(&[new]));
        run(&lodge, &job);
    }
    assert_eq!(column(&lodge.json(["task", "list", "--all"]), "status"), json!(["done", "open"]));
}

#[test]
fn a_run_that_is_killed_loses_nothing_and_announces_nothing_twice() {
    let model = FakeModel::start();
    let (lodge, web) = online(&format!("articles = 0\n{}", model.local("home")));
    let job = add(&lodge, "sqlite", &[&web.serve("/feed", stories(&["One"]).header("etag", "\"1\""))]);
    model.script([Script::Hang]);
    let mut running = lodge.spawn(["research", "run", &job]);
    wait_for("the model's call", || model.calls().pop());
    assert!(lodge.fails(["research", "run", &job]).contains("is running"));
    running.kill9();
    assert_eq!(titles(&run(&lodge, &job)), ["One"]);
    assert_eq!(files(&lodge, "lodge/vault/research").len(), 1);
    assert_eq!(titles(&run(&lodge, &job)), [""; 0]);
}

#[test]
fn jobs_with_one_question_keep_their_findings_apart() {
    let (lodge, web) = online("");
    let jobs =
        ["One", "Two"].map(|title| add(&lodge, "sqlite", &[&web.serve(&format!("/{title}"), stories(&[title]))]));
    assert_eq!(jobs.map(|job| run(&lodge, &job)["finding"].clone()), [json!(1), json!(2)]);
}
