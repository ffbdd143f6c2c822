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

#[test]
fn a_task_that_comes_back_after_both_sides_closed_it_is_a_new_one() {
    for (meanwhile, again) in [("x milk", "milk"), ("", "milk"), ("milk", "milk due:2027-04-12")] {
        let lodge = lodge();
        let list = |line: &str| import(&lodge, "todotxt", "todo.txt", &format!("{line}\nbread"));
        list("milk");
        lodge.ok(["task", "done", "1"]);
        assert_eq!(list("milk"), json!([0, 0, 2]));
        assert_eq!([list(meanwhile)[0].clone(), list(meanwhile)[0].clone()], [0, 0]);
        assert_eq!([list(again), list(again)], [json!([1, 0, 1]), json!([0, 0, 2])], "{meanwhile}");
        assert_eq!(table(&lodge, "status"), "[\"done\"]\n[\"open\"]\n[\"open\"]\n");
    }
}

#[test]
fn a_repeat_that_is_ticked_on_both_sides_keeps_one_open_occurrence() {
    let lodge = lodge();
    let ticked_until = |month: u32| {
        let line = |own| format!("{}rent rec:+1m due:2027-0{own}-01\n", if own < month { "x " } else { "" });
        import(&lodge, "todotxt", "todo.txt", &(3..=month).map(line).collect::<String>())
    };
    ticked_until(3);
    lodge.ok(["task", "done", "1"]);
    lodge.ok(["task", "done", "2"]);
    let before = table(&lodge, "status dueBy");
    assert_eq!([ticked_until(4), ticked_until(5)], [json!([0, 0, 2]), json!([0, 0, 3])]);
    assert_eq!(table(&lodge, "status dueBy"), before);

    assert_eq!([ticked_until(6), ticked_until(6)], [json!([1, 1, 2]), json!([0, 0, 4])]);
    insta::assert_snapshot!(table(&lodge, "status dueBy"), @r#"
    ["done","2027-03-01"]
    ["done","2027-04-01"]
    ["done","2027-05-01"]
    ["open","2027-06-01"]
    "#);
}

#[test]
fn what_the_owner_added_keeps_out_no_news_from_the_source() {
    let lodge = lodge();
    import(&lodge, "todotxt", "todo.txt", "a\nb\nc\nd @old");
    for args in ["snooze 1 --until tomorrow", "start 2", "done 3", "reopen 3", "edit 4 --tag own --untag old"] {
        lodge.ok(std::iter::once("task").chain(args.split(' ')));
    }
    import(&lodge, "todotxt", "todo.txt", "x a\nx b\nx c\nd @old @new");
    insta::assert_snapshot!(table(&lodge, "status tags"), @r#"
    ["done",[]]
    ["done",[]]
    ["open",[]]
    ["open",["own","new"]]
    "#);
}

#[test]
fn what_was_moved_started_or_reopened_in_lodge_is_still_its_lines_task() {
    let weekly = "W rec:+1w due:2027-03-02";
    let ticked = "x W due:2027-03-02\nx W due:2027-03-09\nW rec:+1w due:2027-03-16";
    for (steps, expected) in [
        (&["Pay", "edit 1 friday", "done 1", "Pay @phone"][..], "done"),
        (&["Pay due:2027-03-02", "edit 1 friday", "done 1", "x Pay due:2027-03-02"], "done"),
        (&["Pay", "done 1", "x Pay", "reopen 1", "done 1", "Pay"], "done"),
        (&["Pay", "done 1", "", "Pay"], "done"),
        (&[weekly, "done 1", "start 2", ticked], "done done open"),
        (&[weekly, "done 1", "edit 2 --due 2027-03-11", ticked], "done done open"),
    ] {
        let lodge = lodge();
        for step in steps {
            match step.split(' ').next() {
                Some("edit" | "done" | "start" | "reopen") => {
                    drop(lodge.ok(["task"].into_iter().chain(step.split(' '))))
                }
                _ => drop(import(&lodge, "todotxt", "todo.txt", step)),
            }
        }
        let again = import(&lodge, "todotxt", "todo.txt", steps.last().unwrap());
        let states: Vec<_> = all(&lodge).iter().map(|task| task["status"].as_str().unwrap().to_owned()).collect();
        assert_eq!((states.join(" "), &again[0], &again[1]), (expected.into(), &json!(0), &json!(0)), "{steps:?}");
    }
}

#[test]
fn a_comma_is_no_part_of_a_project_and_rich_text_is_refused() {
    let lodge = lodge();
    import(&lodge, "todotxt", "todo.txt", "Dentist +home, today\n");
    assert_eq!(table(&lodge, "title domain"), "[\"Dentist today\",\"home\"]\n");
    let said = lodge.run_with_input(["import", "todotxt", "-"], "15.03.2099 Dentist").ok();
    assert!(said.contains("15.03.2099 was read as the day it was written down"), "{said}");
    lodge.write("rich.txt", "{\\rtf1\\ansi\n(A) Call}");
    assert!(lodge.fails(["import", "todotxt", "rich.txt"]).contains("This is rich text"));
}
