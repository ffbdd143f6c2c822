//! Taskwarrior's exports.

use serde_json::{Value, json};

use super::{all, fields, import, lodge, table};
use crate::support::TestLodge;

#[test]
fn an_old_export_keeps_its_links_and_unknown_fields() {
    let lodge = lodge();
    lodge.write(
        "tasks.json",
        r#"{"uuid":"a","description":"Paint on friday","status":"waiting","wait":"20270309T230000Z","depends":"b,c","client":"Acme"},
{"uuid":"b","description":"Sand","status":"pending","start":"20270227T100000Z","priority":"H","project":"Home.Hall","due":"20270305T160000Z"},
{"uuid":"c","description":"Buy paint","status":"completed","priority":"L","tags":"shop,car","depends":["gone"]},
{"uuid":"d","description":"Hen","status":"pending","depends":["e"]},
{"uuid":"e","description":"Egg","status":"pending","depends":["d"]}"#,
    );
    insta::assert_snapshot!(lodge.ok(["import", "taskwarrior", "tasks.json"]), @r#"
    5 added, 0 updated, 0 unchanged.
    Kept as evidence: client (1).
    Warning: line 3: It is blocked by gone, which is not there. That was kept as evidence.
    Warning: line 5: #4 already waits for #5, so this would be a cycle. Its links were kept as evidence.
    "#);
    insta::assert_snapshot!(table(&lodge, "title status domain tags urgency dueBy startAt blockedBy evidence"), @r#"
    ["Paint on friday","open","inbox",[],3,null,"2027-03-10",[2,3],["client: Acme"]]
    ["Sand","in-progress","Home.Hall",[],5,"2027-03-05T17:00:00+01:00",null,null,["started: 2027-02-27T10:00:00+00:00"]]
    ["Buy paint","done","inbox",["shop","car"],2,null,null,null,["blocked by gone"]]
    ["Hen","open","inbox",[],3,null,null,[5],[]]
    ["Egg","open","inbox",[],3,null,null,null,["linked to d"]]
    "#);
    assert_eq!(lodge.json(["import", "taskwarrior", "tasks.json"])["unchanged"], 5);
}

#[test]
fn a_template_and_its_instances_are_one_series() {
    let lodge = lodge();
    let task = |uuid: &str, status: &str, due: &str| {
        let parent = (uuid != "series").then_some("series");
        json!({"uuid": uuid, "description": "Water", "status": status, "recur": "weekly", "due": due, "parent": parent})
    };
    let export = |third: &str| {
        json!([
            task("series", "recurring", "20270211T230000Z"),
            task("1", "completed", "20270211T230000Z"),
            task("2", third, "20270218T230000Z"),
            task("3", third, "20270225T230000Z"),
            task("4", "pending", "20270304T230000Z"),
        ])
        .to_string()
    };
    assert_eq!(import(&lodge, "taskwarrior", "tasks.json", &export("pending")), json!([2, 0, 0]));
    insta::assert_snapshot!(table(&lodge, "key status dueBy repeat"), @r#"
    ["1","done","2027-02-12",null]
    ["series","open","2027-02-26","every Friday"]
    "#);
    assert_eq!(import(&lodge, "taskwarrior", "tasks.json", &export("completed")), json!([2, 1, 1]));
    assert_eq!(lodge.json(["task", "show", "series"])["dueBy"], "2027-03-05");
}

#[test]
#[ignore = "needs Taskwarrior"]
fn the_real_program_s_export_imports_field_for_field() {
    let lodge = TestLodge::new();
    lodge.write("user/.taskrc", "data.location=~/tasks\nconfirmation=no\nuda.size.type=numeric\n");
    let task = |words: &str| {
        let output = lodge.program("task").args(words.split(' ')).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    task("add Café résumé project:Work.Hiring priority:H +desk +long due:2035-06-05T17:30 scheduled:2035-06-01 size:3");
    task("add Send it depends:1 priority:M wait:2035-01-01 due:2035-06-06");
    task("add Pay rent recur:monthly due:2035-01-31 until:2036-01-01");
    task("add Finished");
    task("add Given up");
    task("1 annotate ask for dates");
    task("1 start");
    task("description:Finished done");
    task("description.startswith:Given delete");
    let export = task("export");
    assert_eq!(lodge.run_with_input(["import", "taskwarrior", "-", "--json"], &export).json()["added"], 5);

    let (tasks, all): (Vec<Value>, _) = (serde_json::from_slice(&export).unwrap(), all(&lodge));
    let instant = |time: &Value| time.as_str().map(|time| chrono::DateTime::parse_from_rfc3339(time).unwrap().to_utc());
    let compact = |time: &Value| json!(instant(time).map(|time| time.format("%Y%m%dT%H%M%SZ").to_string()));
    let named = |title: &str| all.iter().find(|finding| finding["title"] == title).unwrap();
    for task in tasks.iter().filter(|task| task["recur"].is_null()) {
        let finding = named(task["description"].as_str().unwrap());
        assert_eq!(
            json!([finding["key"], compact(&finding["surfacedAt"]), compact(&finding["closedAt"])]),
            fields(task, "uuid entry end")
        );
        assert_eq!(compact(&finding["notes"][0]["at"]), task["annotations"][0]["entry"]);
    }
    let shown = |title| fields(named(title), "status domain urgency tags dueBy startAt blockedBy");
    let first = named("Café résumé");
    assert_eq!(
        shown("Café résumé"),
        json!(["in-progress", "Work.Hiring", 5, ["desk", "long"], "2035-06-05T17:30:00+02:00", "2035-06-01", null])
    );
    assert_eq!((&first["notes"][0]["text"], &first["evidence"][1]), (&json!("ask for dates"), &json!("size: 3")));
    assert_eq!(shown("Send it"), json!(["open", "inbox", 4, [], "2035-06-06", "2035-01-01", [first["id"]]]));
    assert_eq!(
        fields(named("Pay rent"), "dueBy repeat"),
        json!(["2035-01-31", "every month on the 31st until 2036-01-01"])
    );
    assert_eq!([&named("Finished")["status"], &named("Given up")["status"]], ["done", "dropped"]);
}

#[test]
fn an_occurrence_that_was_finished_on_both_sides_stays_one() {
    let lodge = lodge();
    let bring = |series: &str, first: &str| {
        let task = json!({"description": "Rent", "recur": "monthly", "due": "20270301T230000Z"});
        let [mut template, mut child] = [task.clone(), task];
        (template["uuid"], template["status"]) = (json!("s"), json!(series));
        (child["uuid"], child["status"], child["parent"]) = (json!("c"), json!(first), json!("s"));
        import(&lodge, "taskwarrior", "tasks.json", &json!([template, child]).to_string());
        table(&lodge, "status dueBy")
    };
    bring("recurring", "pending");
    lodge.ok(["task", "done", "1"]);
    assert_eq!(bring("recurring", "completed").trim(), "[\"done\",\"2027-03-02\"]\n[\"open\",\"2027-04-02\"]");
    assert_eq!(bring("deleted", "completed").trim(), "[\"done\",\"2027-03-02\"]\n[\"dropped\",\"2027-04-02\"]");
}

#[test]
fn a_task_that_its_source_makes_private_is_so_in_the_owners_domain_too() {
    let lodge = lodge();
    let is_private_in = |project: &str| {
        let task = json!({"uuid": "a", "description": "Call", "project": project});
        import(&lodge, "taskwarrior", "tasks.json", &task.to_string());
        fields(&lodge.json(["task", "show", "1"]), "domain private")
    };
    is_private_in("home");
    lodge.ok(["task", "edit", "1", "+work"]);
    assert_eq!(is_private_in("health"), json!(["work", true]));
}

#[test]
fn footnotes_around_an_export_are_passed_over() {
    let lodge = lodge();
    let task = r#"[{"description":"Oil the gate","status":"pending","uuid":"a1b2c3d4-0000-4000-8000-000000000001"}]"#;
    let text = format!("Configuration override rc.json.array:on\n{task}\nThere are 2 local changes.  Sync required.\n");
    import(&lodge, "taskwarrior", "tasks.json", &text);
    assert_eq!(table(&lodge, "title"), "[\"Oil the gate\"]\n");
    lodge.write("own.csv", lodge.ok(["export", "--format", "csv"]));
    assert!(lodge.fails(["import", "lodge", "own.csv"]).contains("Use the JSON that `lodge export` writes"));
}
