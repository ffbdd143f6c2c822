//! Todoist projects.

use serde_json::json;

use super::{all, import, lodge, table};

const PROJECT: &str = "\
TYPE,CONTENT,DESCRIPTION,PRIORITY,INDENT,AUTHOR,RESPONSIBLE,DATE,DATE_LANG,TIMEZONE,DURATION,DURATION_UNIT,DEADLINE,DEADLINE_LANG
meta,view_style=list,,,,,,,,,,,,
section,Garden,,,,,,,,,,,,
task,Plant bulbs by friday @outside,\"Tulips, by the wall\",1,1,,,tomorrow at 09:00,en,America/New_York,45,minute,,
note,Buy them first,,,,,,2027-02-10T10:30:00.000000Z,,,,,,
task,Buy compost,,4,2,,,,,,1,day,,
task,Find gloves,,3,3,,,,,,,None,,
task,Dig,,2,2,,,Mar 5,en,,,,2027-03-12,en
,,,,,,,,,,,,,
section,House,,,,,,,,,,,,
task,Water the plants,,4,1,,,every! 3 days,en,,,,,
task,Pay the rent,,4,1,,,cada mar,es,,,,,
task,Sort (socks, shirts),,2,1,,,,,,,,,
";

#[test]
fn every_column_finds_its_field() {
    let lodge = lodge();
    lodge.write("Home [6abc].csv", PROJECT);
    insta::assert_snapshot!(lodge.ok(["import", "todoist", "Home [6abc].csv"]), @r#"
    7 added, 0 updated, 0 unchanged.
    Warning: line 12: DATE "cada mar" is not in English, so it was kept as evidence.
    Warning: line 13: Its text had a separator outside quotes, and was put together again.
    "#);
    insta::assert_snapshot!(table(&lodge, "title domain tags urgency parent dueBy startAt repeat estDurationMin evidence"), @r#"
    ["Plant bulbs by friday","Home",["outside"],5,null,"2027-03-02T15:00:00+01:00",null,null,45,["section: Garden","date in Todoist: tomorrow at 09:00"]]
    ["Buy compost","Home",[],2,1,null,null,null,1440,["section: Garden"]]
    ["Find gloves","Home",[],3,2,null,null,null,null,["section: Garden"]]
    ["Dig","Home",[],4,1,"2027-03-12","2027-03-05",null,null,["section: Garden","date in Todoist: Mar 5, deadline 2027-03-12"]]
    ["Water the plants","Home",[],2,null,"2027-03-01",null,"every! 3 days",null,["section: House","date in Todoist: every! 3 days"]]
    ["Pay the rent","Home",[],2,null,null,null,null,null,["section: House","DATE: cada mar"]]
    ["Sort (socks, shirts)","Home",[],4,null,null,null,null,null,["section: House"]]
    "#);
    let notes = json!([
        {"at": "2027-03-01T09:00:00+01:00", "text": "Tulips, by the wall"},
        {"at": "2027-02-10T11:30:00+01:00", "text": "Buy them first"},
    ]);
    assert_eq!(all(&lodge)[0]["notes"], notes);

    lodge.at("2027-03-20T09:00:00Z");
    assert_eq!(import(&lodge, "todoist", "Home (1).csv", PROJECT), json!([0, 0, 7]));
    assert_eq!(lodge.json(["import", "todoist", "Home (1).csv", "--domain", "cabin"])["added"], 7);
}

#[test]
fn a_file_saved_by_a_spreadsheet_gives_the_same() {
    let clean = "TYPE,CONTENT,PRIORITY,DATE\ntask,\"Paint, twice\",2,2027-03-05\n";
    let saved = [
        "\u{feff}sep=;\r\nMy tasks;;;\r\nType;Content;Priority;Date\r\n;;;\r\nTask;Paint, twice;2,0;05.03.2027\r\n",
        "DATE\tTYPE\tCONTENT\tPRIORITY\r2027/03/05\ttask\tPaint, twice\tp2",
        "TYPE,CONTENT,PRIORITY,DATE\nｔａｓｋ.,\"Paint, twice\",２,46451\n",
        "TYPE, CONTENT, PRIORITY, DATE\ntask, \"Paint, twice\", 2, 2027-03-05\n",
    ];
    for text in [clean].into_iter().chain(saved) {
        let lodge = lodge();
        import(&lodge, "todoist", "Home.csv", text);
        assert_eq!(table(&lodge, "title urgency dueBy"), "[\"Paint, twice\",4,\"2027-03-05\"]\n", "{text}");
    }
    let lodge = lodge();
    import(&lodge, "todoist", "Home.csv", "TYPE;CONTENT;DATE\ntask;Paint;46451,625\n");
    assert_eq!(table(&lodge, "dueBy"), "[\"2027-03-05T15:00:00+01:00\"]\n");
}

#[test]
fn a_broken_row_names_its_line_and_nothing_is_stored() {
    let lodge = lodge();
    let header = "TYPE,CONTENT,DESCRIPTION,PRIORITY,INDENT\r\ntask,Sound,,1,1\r\n\r\n";
    for (row, fault) in [
        ("task,\"Open,,1,1\r\ntask,Swallowed,,1,1\r\n", "line 4: A quote is never closed"),
        ("task,One,two,three,1,1\r\n", "line 4: This row has 6 cells, but the header has 5."),
        ("todo,Mistyped,,1,1\r\n", "line 4: TYPE must be task, section or note, not \"todo\"."),
        ("task,,,1,1\r\n", "line 4: CONTENT is empty"),
    ] {
        let error = lodge.run_with_input(["import", "todoist", "-"], format!("{header}{row}")).fails();
        assert!(error.contains(fault), "{error}");
    }
    assert!(all(&lodge).is_empty());
}

#[test]
fn the_projects_of_a_backup_keep_their_tasks_apart() {
    let lodge = lodge();
    lodge.write("backup/Inbox [1].csv", "TYPE,CONTENT\ntask,Review\n");
    lodge.write("backup/Work [2].csv", "TYPE,CONTENT\ntask,Review\n");
    assert_eq!(lodge.json(["import", "todoist", "backup"])["added"], 2);
    assert_eq!(lodge.json(["import", "todoist", "backup"])["unchanged"], 2);
    assert_eq!(table(&lodge, "domain"), "[\"inbox\"]\n[\"Work\"]\n");
}

#[test]
fn the_file_s_own_spelling_decides_numbers_dates_and_lines() {
    let lodge = lodge();
    let text = "TYPE;CONTENT;INDENT;DATE;DURATION\rtask;A;1;04/03/2027;1.500\rtask;B;2;04/15/2027;1,5\rtask;C;1;;\r";
    import(&lodge, "todoist", "Home.csv", text);
    let rows = "[null,\"2027-04-03\",1500]\n[1,\"2027-04-15\",2]\n[null,null,null]\n";
    assert_eq!(table(&lodge, "parent dueBy estDurationMin"), rows);
    let unsure = lodge.run_with_input(["import", "todoist", "-"], "TYPE,CONTENT,DATE\ntask,D,04/03/2027").ok();
    assert!(
        unsure.contains("line 2: DATE \"04/03/2027\" was read as 2027-03-04, by the setting date_order."),
        "{unsure}"
    );
}

#[test]
fn dates_with_dashes_show_their_order_too() {
    let lodge = lodge();
    import(
        &lodge,
        "todoist",
        "Home.csv",
        "TYPE,CONTENT,DATE\ntask,A,03-04-2027\ntask,file 25-03-2026.pdf,04-25-2027\n",
    );
    assert_eq!(table(&lodge, "dueBy"), "[\"2027-03-04\"]\n[\"2027-04-25\"]\n");
}

#[test]
fn todoist_s_own_phrases_keep_their_meaning() {
    let lodge = lodge();
    let text = "TYPE,CONTENT,DATE\ntask,A,ev day\ntask,B,after 3 days\ntask,C,20 Feb\ntask,D,20 Feb 2028\n";
    let report = lodge.run_with_input(["import", "todoist", "-", "--json"], text).json();
    assert_eq!(report["warnings"], json!(["line 4: DATE \"20 Feb\" names no year, and was read as 2028-02-20."]));
    assert_eq!(table(&lodge, "repeat"), "[\"every day\"]\n[\"every! 3 days\"]\n[null]\n[null]\n");
}

#[test]
fn a_spreadsheets_morning_stays_in_the_morning() {
    let lodge = lodge();
    let rows = ["3/15/2027 5:30", "15.03.2027 5:30", "3/15/2027 5:30 PM"].map(|date| format!("task,run,{date}\n"));
    import(&lodge, "todoist", "Home.csv", &format!("TYPE,CONTENT,DATE\n{}", rows.concat()));
    let times = all(&lodge).iter().map(|task| task["dueBy"].as_str().unwrap()[11..16].to_owned()).collect::<Vec<_>>();
    assert_eq!(times, ["05:30", "05:30", "17:30"]);
}

#[test]
fn a_repeats_checklist_and_notes_survive_another_import() {
    let lodge = lodge();
    let file = |about: &str| {
        format!("TYPE,CONTENT,INDENT,DATE,DESCRIPTION\ntask,review,1,every friday,{about}\ntask,inbox,2,,\n")
    };
    import(&lodge, "todoist", "Home.csv", &file(""));
    lodge.ok(["task", "done", "1"]);
    lodge.ok(["task", "note", "3", "mine"]);
    let before = table(&lodge, "status parent");
    assert_eq!(import(&lodge, "todoist", "Home.csv", &file("")), json!([0, 0, 2]));
    assert_eq!(
        [0; 2].map(|_| import(&lodge, "todoist", "Home.csv", &file("theirs"))),
        [json!([0, 1, 1]), json!([0, 0, 2])]
    );
    let shown = lodge.ok(["task", "show", "3"]);
    assert!(table(&lodge, "status parent") == before && shown.contains("mine") && shown.contains("theirs"), "{shown}");
}
