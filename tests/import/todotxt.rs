//! todo.txt files.

use serde_json::json;

use super::{all, fields, import, lodge, table};

#[test]
fn every_part_of_a_line_finds_its_field() {
    let lodge = lodge();
    lodge.write(
        "todo.txt",
        "(A) 2027-01-05 Call Mom tomorrow +Family +Calls @phone due:2027-03-05 t:2027-03-03\r\n\
         \r\n\
         x 2027-02-02 2027-02-01 Pay rent pri:B rec:+1m\r\n\
         Pay rent due:2027-03-31 rec:+1m\r\n\
         Descale the kettle rec:10d\r\n\
         X ray at 10:30, see https://example.org/a size:big due:03/04/2027\r\n\
         Move house id:1\r\n\
         Pack p:1\r\n",
    );
    insta::assert_snapshot!(lodge.ok(["import", "todotxt", "todo.txt"]), @r#"
    7 added, 0 updated, 0 unchanged.
    Kept as evidence: id (1), rec (1), size (1).
    Warning: line 6: due "03/04/2027" is not a date with one reading, such as 2027-03-01, so it was kept as evidence.
    "#);
    insta::assert_snapshot!(table(&lodge, "title status domain tags urgency dueBy startAt repeat parent evidence"), @r#"
    ["Call Mom tomorrow","open","Family",["Calls","phone"],5,"2027-03-05","2027-03-03",null,null,[]]
    ["Pay rent","done","inbox",[],4,null,null,null,null,["rec: +1m"]]
    ["Pay rent","open","inbox",[],3,"2027-03-31",null,"every month on the 31st",null,[]]
    ["Descale the kettle","open","inbox",[],3,"2027-03-01",null,"every! 10 days",null,["rec: 10d"]]
    ["X ray at 10:30, see https://example.org/a","open","inbox",[],3,null,null,null,null,["size: big","due: 03/04/2027"]]
    ["Move house","open","inbox",[],3,null,null,null,null,["id: 1"]]
    ["Pack","open","inbox",[],3,null,null,null,6,[]]
    "#);
    let dates = fields(&all(&lodge)[1], "surfacedAt closedAt");
    assert_eq!(dates, json!(["2027-02-01T00:00:00+01:00", "2027-02-02T00:00:00+01:00"]));
    lodge.at("2027-03-03T09:00:00Z");
    assert_eq!(lodge.json(["import", "todotxt", "todo.txt"])["unchanged"], 7);
}

#[test]
fn a_renamed_reordered_or_ticked_file_adds_nothing() {
    let lodge = lodge();
    let first = "(A) 2027-01-05 Call Mom\nbuy milk\nbuy milk\nwater due:2027-03-02\nwater due:2027-03-09\n";
    assert_eq!(import(&lodge, "todotxt", "todo.txt", first), json!([5, 0, 0]));
    let reordered: String = first.lines().rev().map(|line| format!("{line}\n")).collect();
    assert_eq!(import(&lodge, "todotxt", "copy.txt", &reordered), json!([0, 0, 5]));
    let ticked =
        "x water due:2027-03-09\nx buy milk\nbuy milk\nx 2027-03-01 2027-01-05 Call Mom\nwater due:2027-03-02\n";
    assert_eq!(import(&lodge, "todotxt", "todo.txt", ticked), json!([0, 3, 2]));
    assert_eq!(import(&lodge, "todotxt", "todo.txt", ticked), json!([0, 0, 5]));
    assert_eq!(table(&lodge, "status").replace(['[', ']', '"'], ""), "done\nopen\ndone\nopen\ndone\n");
}

#[test]
fn another_list_leaves_a_task_of_the_same_title_alone() {
    let lodge = lodge();
    import(&lodge, "todotxt", "todo.txt", "buy milk\ncall the vet\n");
    assert_eq!(import(&lodge, "todotxt", "done.txt", "x 2026-01-01 buy milk\nx 2026-01-02 rake\n"), json!([2, 0, 2]));
    assert_eq!(all(&lodge)[0]["status"], "open");
}

#[test]
fn lists_in_different_folders_stay_apart_and_an_archive_belongs_to_the_list_beside_it() {
    let lodge = crate::tasks::monday();
    let import = |path: &str, text: &str| lodge.ok(["import", "todotxt", lodge.write(path, text).to_str().unwrap()]);
    let open = || crate::support::column(&lodge.json(["task", "list"]), "title");
    import("home/todo.txt", "buy milk\nfix roof\nread");
    import("work/todo.txt", "x buy milk\nsend invoice\nfile");
    assert_eq!(open(), json!(["buy milk", "fix roof", "read", "send invoice", "file"]));
    lodge.write("home/todo.txt", "buy milk\nread");
    import("home/done.txt", "x 2027-03-03 fix roof");
    assert_eq!(open(), json!(["buy milk", "read", "send invoice", "file"]));
}
