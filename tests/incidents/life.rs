//! From the first symptom to the postmortem.

use serde_json::json;

use super::{act, in_incident, log, status};
use crate::support::models::{answer, call};
use crate::support::web::Reply;
use crate::support::{FakeModel, FakeTelegram, FakeWeb, TestLodge, column};

#[test]
fn an_open_incident_tops_the_hub_and_ends_only_with_a_passing_check_or_a_reason() {
    let lodge = in_incident();
    lodge.ok(["task", "add", "pay the rent yesterday p1"]);
    lodge.ok(["task", "pin", "2"]);
    assert_eq!(lodge.json(["hub", "priority"])[0]["id"], 1);
    assert!(lodge.ok(["today"]).lines().nth(1).unwrap().starts_with("Incident #1 checkout answers 500"));
    assert_eq!(lodge.ok(["today"]).matches("checkout answers 500").count(), 1);
    assert!(lodge.ok(["hub", "priority"]).contains("pinned, open for 1 min"));
    assert!(lodge.fails(["task", "done", "1"]).contains("lodge incident end 1"));
    assert!(lodge.fails(["incident", "end", "--verified"]).contains("has no check"));
    assert!(lodge.fails(["incident", "end", "--override", " "]).contains("The reason is empty"));
    let end = ["incident", "end", "1", "--check", "echo $API_TOKEN; test -e well"];
    lodge.env("API_TOKEN", "hunter2hunter2");
    assert!(lodge.fails(end).contains("stays open"));
    assert_eq!(status(&lodge)["timeline"][1]["output"], "[API_TOKEN]");
    lodge.ok(["incident", "act", "1", "--run", "echo a >>log", "--undo", "none"]);
    lodge.write("well", "");
    assert_eq!(lodge.json(end)["status"], "resolved");
    assert_eq!(
        (&lodge.json(["task", "show", "1"])["status"], lodge.json(["list-approvals"])),
        (&json!("done"), json!([]))
    );
}

#[test]
fn a_postmortem_cites_the_timeline_and_makes_each_follow_up_a_finding_once() {
    let lodge = in_incident();
    lodge.ok(["incident", "note", "1", "--kind", "cause", "the pool | was [[too]] small"]);
    act(&lodge, "grow", "true");
    lodge.ok(["incident", "note", "1", "--kind", "follow-up", "alert on pool use"]);
    assert!(lodge.fails(["postmortem", "generate"]).contains("still open"));
    lodge.ok(["incident", "end", "--override", "customers say it works"]);
    let written = lodge.json(["postmortem", "generate"]);
    assert_eq!(
        column(&written["followUps"], "title"),
        json!(["alert on pool use", "Verify that incident 1 is really over"])
    );
    assert_eq!(lodge.json(["postmortem", "generate"]), written);
    let text = lodge.ok(["postmortem", "show"]);
    for line in [
        r"- the pool \| was \[\[too\]\] small (T2)",
        "- grow: in place (T4)",
        "- alert on pool use: finding 2 (T6)",
        "| T7 |",
    ] {
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn a_health_check_opens_one_incident_for_an_outage_and_resolves_it() {
    let (lodge, web) = (TestLodge::new(), FakeWeb::start());
    let url = web.serve("/health", Reply::html("all well"));
    lodge.write(
        "lodge/jobs/shop.toml",
        format!("kind = 'health-check'\nurl = '{url}'\ncontains = 'well'\ncron = '* * * * *'"),
    );
    assert!(lodge.fails(["jobs", "run", "shop"]).contains("The operations axis is closed"));
    assert_eq!(web.visits().len(), 0);
    lodge.ok(["egress", "allow", "operations"]);
    let states = || {
        lodge.ok(["jobs", "run", "shop"]);
        column(&lodge.json(["incident", "list"]), "status")
    };
    web.once("/health", Reply::status(502));
    assert_eq!(states(), json!([]));
    web.serve("/health", Reply::status(503));
    assert_eq!([states(), states()], [json!(["investigating"]), json!(["investigating"])]);
    web.serve("/health", Reply::html("all well"));
    assert_eq!(states(), json!(["resolved"]));
    web.serve("/health", Reply::html("maintenance"));
    assert_eq!(states(), json!(["investigating", "resolved"]));
    lodge.ok(["incident", "abort", "--reason", "planned"]);
    assert_eq!(states(), json!(["aborted", "resolved"]));
}

#[test]
fn the_diagnoser_only_reads_and_cites_only_what_is_there() {
    let (lodge, model) = (in_incident(), FakeModel::start());
    lodge.config(&model.local("home"));
    lodge.write("logs/app.log", "pool exhausted");
    let hypothesis =
        json!({"claim": "The pool is too small.", "entries": [1, 9], "confidence": "low", "test": "count connections"});
    let (read, write) =
        (call("read", json!({"path": "app.log"})), call("write", json!({"path": "app.log", "content": ""})));
    model.role("diagnoser", [read, write, answer(json!({"hypotheses": [hypothesis]}))]);
    let said = lodge.json(["incident", "diagnose", "--folder", "logs"])["timeline"][1]["text"].clone();
    assert_eq!(said, "The pool is too small (low confidence; from T1). To test it: count connections");
    assert!(model.asked("diagnoser")[1].contains("pool exhausted"));
    assert_eq!(lodge.read("logs/app.log"), "pool exhausted");
    // This is what a run would be told.
    assert!(lodge.json(["task", "show", "1"])["evidence"][0].as_str().unwrap().starts_with("T2 hypothesis: The pool"));
}

#[test]
fn an_incident_is_handled_from_telegram() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    lodge.ok(["egress", "allow", "operations"]);
    lodge.write(
        "lodge/vault/playbooks/mend.md",
        "## Step 1: Mend\nexecute: `echo a >>../log`\nrollback: `echo -a >>../log`",
    );
    let _daemon = lodge.with_telegram(&telegram).serve();
    telegram.say("/incident start S1 the disk is full");
    telegram.wait_for_message("Playbooks that may fit: disk-full");
    telegram.say("/playbook run mend");
    telegram.tap(&telegram.wait_for_button("Approve"), "Approve");
    telegram.tap(&telegram.wait_for_button("Roll back…"), "Roll back…");
    telegram.tap(&telegram.wait_for_message("Approval 2: Roll back incident 1"), "Approve");
    telegram.wait_for_message("Change 1 (Mend): rolled back");
    assert_eq!(log(&lodge), "a -a");
    telegram.say("/incident end touch sneaked");
    telegram.wait_for_message("After end comes nothing");
    telegram.say("/incident end 1 override it went away");
    telegram.wait_for_message("S1, resolved");
}

#[test]
fn a_private_incident_stays_out_of_mcp_telegram_and_the_vault() {
    let (lodge, telegram) = (in_incident(), FakeTelegram::start());
    lodge.ok(["incident", "act", "1", "--run", "echo zebra", "--undo", "none"]);
    lodge.ok(["incident", "note", "1", "the zebra records leaked #private"]);
    let app =
        lodge::ops::App::open(lodge::config::Home::at(lodge.home()), lodge::clock::Clock { fixed: None }).unwrap();
    let caller = lodge::ops::tools::Caller::mcp(&app, "editor");
    for (tool, arguments) in
        [("approvals", json!({"id": 1})), ("incidents", json!({"id": 1})), ("incidents", json!({}))]
    {
        let given = lodge::ops::tools::call(&app, &caller, tool, arguments).map(|outcome| outcome.value);
        assert!(!format!("{given:?}").contains("zebra") && !format!("{given:?}").contains("checkout"), "{given:?}");
    }
    let _daemon = lodge.with_telegram(&telegram).serve();
    telegram.wait_for_button("Approve");
    telegram.say("/incident abort zebra");
    telegram.say("/incident postmortem");
    telegram.wait_for_message("Wrote the postmortem");
    assert!(telegram.requests().iter().all(|request| !format!("{request:?}").contains("zebra")));
    assert!(status(&lodge)["postmortem"].as_str().unwrap().contains("/private/"));
}

#[test]
fn secrets_in_commands_and_output_are_used_and_never_shown() {
    let (lodge, secret) = (in_incident(), ["q7Lm", "Zx2R", "w9Tb", "K4nV", "c8Hd"].concat());
    let command = format!("echo 'Authorization: Bearer {secret}' | tee -a log");
    lodge.ok(["incident", "act", "--run", &command, "--undo", &command, "--yes"]);
    lodge.ok(["incident", "note", &command]);
    lodge.ok(["incident", "end", "--check", &command]);
    lodge.ok(["postmortem", "generate"]);
    for shown in [status(&lodge), lodge.json(["postmortem", "show"]), lodge.json(["task", "show", "1"])] {
        assert!(!shown.to_string().contains(&secret[..8]) && shown.to_string().contains("Bearer"), "{shown:#}");
    }
    lodge.ok(["rollback", "--yes"]);
    assert_eq!(log(&lodge).matches(&secret).count(), 3);
}

#[test]
fn an_open_incident_cannot_be_closed_or_hidden_as_a_task() {
    let lodge = in_incident();
    assert!(lodge.fails(["task", "snooze", "1", "--until", "tomorrow"]).contains("is an open incident"));
    let app =
        lodge::ops::App::open(lodge::config::Home::at(lodge.home()), lodge::clock::Clock { fixed: None }).unwrap();
    let caller = lodge::ops::tools::Caller::mcp(&app, "editor");
    let refused = lodge::ops::tools::call(&app, &caller, "task_update", json!({"ids": [1], "status": "done"}));
    assert!(format!("{:?}", refused.map(|outcome| outcome.value)).contains("is an open incident"));
}

#[test]
fn an_open_incident_is_not_closed_with_a_parent() {
    let lodge = super::in_incident();
    lodge.ok(["task", "add", "launch"]);
    lodge.ok(["task", "edit", "1", "--parent", "2"]);
    assert!(lodge.fails(["task", "done", "2"]).contains("#1 is an open incident"));
}

#[test]
fn a_commands_secrets_reach_neither_telegram_nor_mcp() {
    let (lodge, telegram) = (in_incident(), FakeTelegram::start());
    let command = "PGPASSWORD=marzipan sh -c 'echo $PGPASSWORD >>log'; echo $DB_PASSWORD";
    let steps = format!("## Step 1: Mend\nexecute: `{command}`\nrollback: `echo --password marzipan`");
    lodge.write("lodge/vault/playbooks/mend.md", format!("---\nparameters: [DB_PASSWORD]\n---\n{steps}"));
    lodge.ok(["playbook", "run", "mend", "DB_PASSWORD=liquorice"]);
    assert!(lodge.ok(["list-approvals"]).contains("PGPASSWORD=marzipan"));
    let app =
        lodge::ops::App::open(lodge::config::Home::at(lodge.home()), lodge::clock::Clock { fixed: None }).unwrap();
    let given =
        lodge::ops::tools::call(&app, &lodge::ops::tools::Caller::mcp(&app, "editor"), "approvals", json!({"id": 1}));
    let _daemon = lodge.with_telegram(&telegram).serve();
    telegram.tap(&telegram.wait_for_message("Left out: what looks like a secret"), "Approve");
    telegram.wait_for_message("Change 1 (Mend): in place");
    telegram.say("/playbook show mend");
    telegram.wait_for_message("## Step 1");
    let sent = format!("{:?} {:?}", telegram.requests(), given.unwrap().value);
    assert!(!sent.contains("marzipan") && !sent.contains("liquorice"), "{sent}");
    assert_eq!(log(&lodge), "marzipan");
}

#[test]
fn an_incident_that_becomes_private_takes_its_follow_ups_and_postmortems_along() {
    for commands in [&["incident note quiet #private"][..], &["task edit 1 #private", "tick"]] {
        let lodge = in_incident();
        lodge.ok(["incident", "note", "--kind", "follow-up", "502 pages need a test"]);
        lodge.ok(["incident", "end", "--check", "true"]);
        let first = lodge.json(["postmortem", "generate"])["path"].as_str().unwrap().to_owned();
        lodge.ok(["incident", "note", "later"]);
        lodge.ok(["postmortem", "generate"]);
        commands.iter().for_each(|command| drop(lodge.ok(command.split(' '))));
        assert_eq!(std::path::Path::new(&first).parent().unwrap().read_dir().unwrap().count(), 0);
        assert!(status(&lodge)["postmortem"].as_str().unwrap().contains("/private/"));
        assert!(lodge.ok(["postmortem", "show"]).contains("later"));
        let follow_up = lodge.json(["task", "show", "2"]);
        assert_eq!([&follow_up["title"], &follow_up["private"]], [&json!("502 pages need a test"), &json!(true)]);
    }
}
