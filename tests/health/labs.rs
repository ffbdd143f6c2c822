//! Importing lab results.

use serde_json::json;

use super::{import_labs, lodge, pdf, value};
use crate::support::{FakeModel, Script, TestLodge, column, fields};

const CLEAN: &str = "date,marker,value,unit,range\n2026-12-15,Glucose,5.4,mmol/L,3.9-5.5\n2026-12-15,CRP,<5,mg/L,<5\n";

fn read(lodge: &TestLodge, content: impl AsRef<[u8]>) -> serde_json::Value {
    lodge.write("labs", content);
    lodge.json(["medical", "import-labs", "labs"])["results"].take()
}

#[test]
fn values_are_shown_first_and_stored_only_with_a_yes() {
    let lodge = lodge();
    lodge.write("labs.csv", CLEAN);
    insta::assert_snapshot!(lodge.ok(["medical", "import-labs", "labs.csv"]), @r"
    Date        Marker   Result  Unit    Reference
    2026-12-15  Glucose  5.4     mmol/L  3.9–5.5
    2026-12-15  CRP      <5      mg/L    <5

    Nothing was stored. If these values are right, run it again with --yes.
    ");
    assert_eq!(lodge.json(["medical", "show"]), json!([]));
    assert_eq!([0, 1].map(|_| lodge.json(["medical", "import-labs", "labs.csv", "--yes"])["added"].take()), [2, 0]);
    assert!(
        lodge.read("lodge/private/health/labs/2026-12-15.md").contains("| Glucose | 5.4 | mmol/L | 3.9–5.5 | normal |")
    );
}

#[test]
fn a_file_gives_the_same_results_however_it_was_saved() {
    let lodge = lodge();
    let expected = read(&lodge, CLEAN);
    for variant in [
        "\u{feff}Befund\r\n\r\nDatum;Analyse;Wert;Einheit;Referenzbereich\r\n15.12.2026;Glucose;5,4;mmol/L;3,9 – 5,5\r\n;;;;\r\n;CRP;< 5;mg/L;< 5\r\n",
        "Date of birth: 1 Feb 1980\nCollected: 15 Dec 2026\nTest Name\tResult\tUnits\tLow\tHigh\nGlucose\t5.4\tmmol/L\t3.9\t5.5\nCRP\t<5\tmg/L\t\t<5",
        "date,marker,value,unit,range\n2026-12-15,Ｇlucose,５.４,mmol/L,３.９-５.５\n2026-12-15,CRP,<5,mg/L,<5\nTotal,,5.4,,\n",
        "Marker,Unit,Reference,12/15/2026\nGlucose,mmol/L,3.9 to 5.5,\"5,4\"\nCRP,mg/L,<5,<5\n",
    ] {
        assert_eq!(read(&lodge, variant), expected, "{variant}");
    }
    let printed =
        pdf(&[&["Collected: 15 Dec 2026"], &["Glucose", "5.4", "mmol/L", "3.9-5.5"], &["CRP", "<5", "<5", "mg/L"]]);
    assert_eq!(read(&lodge, printed), expected);
    assert_eq!(
        column(&read(&lodge, "Date,LDL (mg/dL),Zinc (ug/dL)\n2026-12-15,140,80\n"), "unit"),
        json!(["mg/dL", "ug/dL"])
    );
}

#[test]
fn what_is_ambiguous_stops_with_its_line_and_the_option() {
    let lodge = lodge();
    lodge.write("labs.csv", "date,marker,value\n\n01/02/2026,Ferritin,1.234\n");
    let mut args = vec!["medical", "import-labs", "labs.csv", "--yes"];
    let mut said = lodge.fails(&args);
    args.extend(["--date-order", "dmy"]);
    said += &lodge.fails(&args);
    insta::assert_snapshot!(said, @r#"
    Error: line 3: "01/02/2026" could be 1 Feb 2026 or 2 Jan 2026.
    Hint: Say which comes first: `--date-order dmy` or `--date-order mdy`.
    Error: line 3: "1.234" could be 1.234 or 1234.
    Hint: Say which mark the decimals follow: `--decimal point` or `--decimal comma`.
    "#);
    args.extend(["--decimal", "comma"]);
    assert_eq!(fields(&lodge.json(args)["results"][0], ["date", "value"]), json!(["2026-02-01", 1234.0]));
    lodge.write("labs.csv", "date,marker,value\n2026-02-01,Glucose,5,4\n");
    assert!(lodge.fails(["medical", "import-labs", "labs.csv"]).contains("line 2: The row does not fit"));
}

#[test]
fn units_are_converted_only_where_the_marker_has_a_factor() {
    let lodge = lodge();
    import_labs(
        &lodge,
        "2026-01-15,Glucose,5,mmol/L,\n2026-12-15,Glucose,100,mg/dL,\n2026-01-15,Lp(a),75,nmol/L,\n2026-12-15,Lp(a),30,mg/dL,\n",
    );
    assert_eq!([value(&lodge, "average glucose"), value(&lodge, "average Lp(a)")], [Some(95.04), Some(30.0)]);
}

#[test]
fn only_a_local_model_reads_an_unusual_pdf_and_what_it_invents_is_dropped() {
    let (lodge, model) = (lodge(), FakeModel::start());
    lodge.write(
        "labs.pdf",
        pdf(&[&["Sample taken 15 Dec 2026"], &["We measured ferritin at 18 ng/mL in your sample."]]),
    );
    lodge.config(&format!("[egress]\ncloud-inference = true\n{}", model.cloud("far")));
    assert!(lodge.fails(["medical", "import-labs", "labs.pdf"]).contains("No lab result was found"));
    assert_eq!(model.calls().len(), 0);
    lodge.config(&model.local("home"));
    let result =
        |name: &str, value: &str| json!({"name": name, "value": value, "unit": "ng/mL", "range": "30-400", "date": ""});
    model.script([Script::Json(json!({"results": [result("ferritin", "18"), result("ferritin", "8")]}))]);
    let read = lodge.json(["medical", "import-labs", "labs.pdf"]);
    assert_eq!(column(&read["results"], "value"), json!([18.0]));
    assert_eq!(fields(&read["results"][0], ["date", "refRange"]), json!(["2026-12-15", ""]));
}

#[test]
fn what_only_shares_a_name_with_a_marker_stays_apart_and_a_bound_may_have_its_own_column() {
    let results = read(
        &lodge(),
        "Test,Comparator,Result,Unit,Date,Panel,Specimen\nGlucose,,90,mg/dL,2026-12-01,Chemistry,Serum\n\
         Glucose,,250,mg/dL,,Urinalysis,\nCreatinine,,120,mg/dL,,Kidney,Urine\nBilirubin Direct,<,0.2,mg/dL,,Liver,\n\
         LDL Direct,,99,mg/dL,,Lipids,\n",
    );
    assert_eq!(
        column(&results, "marker"),
        json!(["glucose", "glucose-urine", "creatinine-urine", "bilirubin-direct", "ldl"])
    );
    assert_eq!(fields(&results[3], ["comparator", "value"]), json!(["<", 0.2]));
}

#[test]
fn a_report_s_legends_footnotes_and_other_dates_are_no_results() {
    let results = read(
        &lodge(),
        "Collected: 12/15/2026\nSample received 12/16/2026\nHDL CHOLESTEROL 35 L > OR = 40 mg/dL\nDesirable <200 mg/dL\n\
         LDL-CHOLESTEROL 150 H mg/dL (calc)\nPrevious specimen 06/13/2025\nURINALYSIS\nGlucose 250 mg/dL 0-15\n\
         Metabolic panel\nGlucose 01 101 High mg/dL 65-99\n",
    );
    assert_eq!(column(&results, "marker"), json!(["hdl", "ldl", "glucose-urine", "glucose"]));
    assert_eq!(column(&results, "value"), json!([35.0, 150.0, 250.0, 101.0]));
    assert_eq!(column(&results, "date"), json!(vec!["2026-12-15"; 4]));
}

#[test]
fn the_profile_chooses_among_ranges_for_each_sex() {
    for (sex, titles) in [("male", 1), ("female", 0)] {
        let lodge = lodge();
        lodge.ok(["medical", "profile", "set", "sex", sex]);
        import_labs(&lodge, "2027-03-01,Hemoglobin,12.8,g/dL,Men 13.5-17.5 / Women 12.0-15.5\n");
        assert_eq!(lodge.ok(["medical", "review"]).matches("below its reference range").count(), titles);
    }
}

#[test]
fn ranges_for_each_sex_are_read_in_any_spelling_and_follow_a_later_profile() {
    let ranges = [
        "Men 30-400/Women 13-150",
        "w 13-150/m 30-400",
        "M30-400 F13-150",
        "M=30-400; F=13-150",
        "Adult male 30-400; adult female 13-150",
        "♂>30 ♀>13",
        "Mann: 30-400 Frau: 13-150",
        "30-400 ng/mL (M) 13-150 ng/mL (F)",
        "Male (30-400) Female (13-150)",
    ];
    let lodge = lodge();
    let row = |(at, range)| format!("2027-03-01,Marker {at},20,ng/mL,\"{range}\"\n");
    import_labs(&lodge, &ranges.iter().enumerate().map(row).collect::<String>());
    for (sex, standing) in [("male", "low"), ("female", "normal"), ("none", "unknown")] {
        lodge.ok(["medical", "profile", "set", "sex", sex]);
        let note = lodge.read("lodge/private/health/labs/2027-03-01.md");
        assert_eq!(note.matches(&format!("| {standing} |")).count(), ranges.len(), "{note}");
        let review = lodge.ok(["medical", "review"]);
        assert_eq!(review.starts_with("0 open findings"), sex != "male", "{review}");
    }
}

#[test]
fn a_table_without_results_says_what_it_lacks() {
    let lodge = lodge();
    for (content, cause) in [
        ("date,marker,value,unit,range\n", "No row under the header in line 1 has a result."),
        ("Results\ndate;marker;value\n2026-12-15;Glucose;\n", "No row under the header in line 2 has a result."),
        ("\n", "The file is empty."),
    ] {
        lodge.write("labs.csv", content);
        let said = lodge.fails(["medical", "import-labs", "labs.csv"]);
        assert!(said.contains(cause) && !said.contains("PDF"), "{said}");
    }
}

#[test]
fn a_column_of_remarks_is_no_marker() {
    let table = "Date,Fasting glucose,Remarks,Doctor's notes,Fasting,HIV\n2026-12-15,5.4,checked,again in 3 months,yes,negative";
    assert_eq!(column(&read(&lodge(), table), "marker"), json!(["glucose", "hiv"]));
}

#[test]
fn one_of_two_results_of_a_day_is_removed_by_its_value() {
    let lodge = lodge();
    import_labs(
        &lodge,
        "2027-02-01,LDL,1400,mg/dL,<130\n2027-02-01,LDL,140,mg/dL,<130\n2027-02-01,LDL,<5,mg/dL,<130\n",
    );
    let remove = |value| ["medical", "remove-labs", "ldl", "--value", value, "--yes"];
    assert!(["14", "5"].iter().all(|value| lodge.fails(remove(value)).contains("No lab result matches")));
    assert_eq!(
        ["1400.0", "< 5.0"].map(|value| column(&lodge.json(remove(value))["removed"], "value")),
        [json!([1400.0]), json!([5.0])]
    );
    assert_eq!(value(&lodge, "latest ldl"), Some(140.0));
}

#[test]
fn a_wrong_result_goes_with_its_note_and_finding_and_the_corrected_one_is_judged_afresh() {
    let lodge = lodge();
    import_labs(
        &lodge,
        "2027-01-05,Glucose,90,mg/dL,70-99\n2027-02-01,LDL,1400,mg/dL,<130\n2027-01-05,LDL,99,mg/dL,<130\n",
    );
    lodge.ok(["medical", "review"]);
    assert!(lodge.fails(["medical", "remove-labs", "ldl"]).contains("With --yes, this removes 2 results"));
    assert!(lodge.fails(["medical", "remove-labs", "hdl", "--yes"]).contains("No lab result matches"));
    let removed = lodge.json(["medical", "remove-labs", "LDL", "cholesterol", "--date", "2027-02-01", "--yes"]);
    assert_eq!((column(&removed["removed"], "value"), &removed["dropped"]), (json!([1400.0]), &json!(1)));
    assert_eq!((value(&lodge, "latest ldl"), lodge.json(["task", "list"])), (Some(99.0), json!([])));
    let has_note = |day| lodge.path(format!("lodge/private/health/labs/{day}.md")).exists();
    assert_eq!(["2027-01-05", "2027-02-01"].map(has_note), [true, false]);

    import_labs(&lodge, "2027-02-01,LDL,140,mg/dL,<130\n");
    lodge.ok(["medical", "review"]);
    let open = lodge.json(["task", "list"]);
    assert_eq!(column(&open, "title"), json!(["LDL cholesterol is above its reference range"]));
    assert!(open[0]["evidence"][0].as_str().unwrap().starts_with("140 mg/dL"));
}

#[test]
fn a_finding_that_a_wrong_result_settled_opens_again() {
    let lodge = lodge();
    let open = || column(&lodge.json(["task", "list"]), "id");
    for row in ["2027-01-05,LDL,190,mg/dL,<130\n", "2027-02-01,LDL,19,mg/dL,<130\n"] {
        import_labs(&lodge, row);
        lodge.ok(["medical", "review"]);
    }
    assert_eq!(open(), json!([]));
    let chart = lodge.json(["medical", "show", "ldl"])["chart"].take();
    assert!(lodge.fails(["medical", "remove-labs", "", "--yes"]).contains("No lab result matches"));
    lodge.ok(["medical", "remove-labs", "--date", "2027-02-01", "--yes"]);
    assert_eq!((open(), std::path::Path::new(chart.as_str().unwrap()).exists()), (json!([1]), false));
    lodge.ok(["task", "done", "1"]);
    lodge.ok(["medical", "review"]);
    assert_eq!(open(), json!([]));
}

#[test]
#[ignore = "needs strace"]
fn a_removal_that_cannot_be_saved_raises_nothing() {
    let lodge = lodge();
    import_labs(&lodge, "2027-01-05,LDL,190,mg/dL,<130\n2027-02-01,LDL,90,mg/dL,<130\n");
    let mut strace = lodge.program("strace");
    strace.args(["-f", "-e", "inject=pwrite64:error=ENOSPC", "-P"]).arg(lodge.path("lodge/health.db-wal"));
    let remove = lodge.command(["medical", "remove-labs", "--date", "2027-02-01", "--yes"]);
    let said = strace.arg(remove.get_program()).args(remove.get_args()).output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&said).contains("The disk is full"));
    assert_eq!((value(&lodge, "latest ldl"), lodge.json(["task", "list"])), (Some(90.0), json!([])));
}

#[test]
fn a_dismissed_typo_does_not_silence_the_true_result() {
    let lodge = lodge();
    import_labs(&lodge, "2027-02-01,LDL,1400,mg/dL,<130\n");
    lodge.ok(["medical", "review"]);
    lodge.ok(["task", "drop", "1"]);
    import_labs(&lodge, "2027-02-01,LDL,104,mg/dL,<130\n2027-02-01,\"Glucose, urine\",0,mg/dL,<15\n");
    lodge.ok(["medical", "remove-labs", "ldl", "--yes"]);
    import_labs(&lodge, "2027-02-01,LDL,140,mg/dL,<130\n");
    lodge.ok(["medical", "review"]);
    assert_eq!(column(&lodge.json(["task", "list"]), "id"), json!([2]));
    assert_eq!(value(&lodge, "latest urine glucose"), Some(0.0));
    lodge.ok(["medical", "remove-labs", "urine", "glucose", "--yes"]);
}

#[test]
fn a_result_out_of_range_is_not_hidden_by_another_of_its_day() {
    let lodge = lodge();
    let rows = [
        "2027-02-01 2:00 PM,Potassium,6.4,mmol/L,3.5-5.1",
        "2027-02-01 08:00,Potassium,4.2,mmol/L,3.5-5.1",
        "2027-02-01 14:00,Calcium,2.3,mmol/L,2.1-2.6",
        "2027-02-01 08:00,Calcium,3.1,mmol/L,2.1-2.6",
        "2027-02-01,Lymphocytes,60,%,20-40",
        "2027-02-01,Lymphocytes,3.9,10^9/L,1-3.1",
        "2027-02-01,ALT,↑80,U/L,0-40",
        "2027-02-01,ALT,30,U/L,0-40",
    ];
    import_labs(&lodge, &(rows.join("\n") + "\n"));
    lodge.ok(["medical", "review"]);
    let mut titles: Vec<String> = serde_json::from_value(column(&lodge.json(["task", "list"]), "title")).unwrap();
    titles.sort();
    assert_eq!(
        titles,
        ["ALT", "Lymphocytes %", "Lymphocytes", "Potassium"].map(|name| format!("{name} is above its reference range"))
    );
}

#[test]
fn a_fresh_critical_value_and_a_positive_test_say_so() {
    let lodge = super::lodge();
    super::import_labs(&lodge, "2027-03-01,Potassium,5.3,mmol/L,3.5-5.1\n");
    lodge.ok(["medical", "review"]);
    lodge.ok(["task", "done", "1"]);
    let rows = [
        "2027-03-09,Potassium,28,mg/dL,",
        "2027-03-09,Glucose,1.15,g/L,0.7-1.1",
        "2026-12-20,Sodium,120,mmol/L,135-145",
        "2027-03-09,HBsAg,Positive,,Negative",
    ];
    super::import_labs(&lodge, &rows.join("\n"));
    let shown = lodge.ok(["medical", "review"]);
    assert!(shown.contains("Potassium is at a level that can be an emergency"), "{shown}");
    assert!(shown.matches("can be an emergency").count() == 1 && shown.contains("HBsAg is positive"), "{shown}");
    for row in [
        "Glucose,35,mg/dL,<100",
        "K,6.9,mM,",
        "Sodium (Na),118,mmol/L,",
        "Glucose,>600,mg/dL,70-99",
        "Glucose,0.9,mmol/L,",
        "Sodium,118,,135-145",
    ] {
        let lodge = super::lodge();
        super::import_labs(&lodge, &format!("2027-03-09,{row}"));
        assert!(lodge.ok(["medical", "review"]).contains("can be an emergency"), "{row}");
        lodge.ok(["task", "done", "1"]);
        assert!(lodge.at("2027-04-01T12:00:00+02:00").ok(["medical", "review"]).contains("0 open"), "{row}");
    }
}

#[test]
fn a_value_in_its_own_range_or_of_another_test_is_no_emergency() {
    let rows = ["Glucose,950,mg/L,", "Sodium,110,mmol/24h,120-220", "Glucose,0.95,,0.7-1.1", "Glucose,<15,mg/dL,<15"];
    for row in rows {
        let lodge = super::lodge();
        super::import_labs(&lodge, &format!("2027-03-09,{row}"));
        assert!(!lodge.ok(["medical", "review"]).contains("emergency"), "{row}");
    }
}

#[test]
fn a_spreadsheets_number_for_a_day_and_time_gives_both() {
    let lodge = super::lodge();
    super::import_labs(&lodge, "46447.375,LDL,120,mg/dL,<130\n");
    let stored = lodge.json(["medical", "export"]).to_string();
    assert!(stored.contains("2027-03-01") && stored.contains("09:00:00"), "{stored}");
}

#[test]
fn no_result_of_a_table_is_dropped_or_given_another_day_in_silence() {
    let cases = [
        (
            "Test,Unit,Result (2026-11-03),Result (2026-12-15)|Glucose,mmol/L,5.1,9.4",
            "11-03 glucose 5.1 mmol/L|12-15 glucose 9.4 mmol/L",
        ),
        (
            "marker,2026-11-03,Dec 2026,15.12.2026 (fasting)|Glucose,5.1,5.4,9.9",
            "11-03 glucose 5.1|12-15 glucose 9.9|the column \"Dec 2026\"",
        ),
        (
            "Test,Date,Result,Date,Result|Glucose,2026-11-03,5.1,2026-12-15,9.4",
            "11-03 glucose 5.1|the column \"Date\"|the column \"Result\"",
        ),
        (
            "Collected 2026-11-03|Test,Result|Glucose,5.1||Collected 2026-12-15|Test,Result|Glucose,9.4",
            "11-03 glucose 5.1|12-15 glucose 9.4",
        ),
        ("marker,2026-12-28,Change to 2026-12-28|K,4.8,1.2", "12-28 potassium 4.8|the column \"Change to 2026-12-28\""),
        (
            "Date: 2026-11-03|Test,Result|Reported: 2026-11-05,|LDL,3.1|Date: 2026-12-15|LDL,3.2",
            "11-03 ldl 3.1|12-15 ldl 3.2",
        ),
        (
            "Report date: 2026-11-03|Test,Result|LDL,3.1|Report date: 2026-12-15 08:30|LDL,3.2",
            "11-03 ldl 3.1|12-15 ldl 3.2",
        ),
        ("Collected 2026-11-03|Test,Result|LDL,3.1|Report date: 2026-11-05|HDL,1.2", "11-03 ldl 3.1|11-03 hdl 1.2"),
        (
            "Test,Result|Collected: 2026-11-03,|Report date: 2026-11-05,|LDL,3.1|2026-12-15,|LDL,4.2",
            "11-03 ldl 3.1|12-15 ldl 4.2",
        ),
        ("marker,2026-01-03|Glucose,5.1||marker,2026-11-03|LDL,142", "01-03 glucose 5.1|11-03 ldl 142.0"),
        (
            "Date of test,Test,Result,Unit|2026-12-15,Total,250,mg/dL|,Na,140,mmol/L|,Total,390,",
            "12-15 total 250.0 mg/dL|12-15 sodium 140.0 mmol/L",
        ),
        ("date,Glucose mmol/L,LDL|,,mg/dL|2026-12-15,5.4,130", "12-15 glucose 5.4 mmol/L|12-15 ldl 130.0 mg/dL"),
        ("date,marker,value,unit,range|2026-12-15,INR,1.1,1,0.8-1.2", "12-15 inr 1.1 1"),
    ];
    let lodge = super::lodge();
    let command = |table: &str| {
        lodge.write("labs.csv", table.replace('|', "\n"));
        ["medical", "import-labs", "labs.csv"]
    };
    for (table, expected) in cases {
        let read = lodge.json(command(table));
        let text = |value: &serde_json::Value| value.as_str().unwrap().trim_start_matches("2026-").to_owned();
        let result = |own: &serde_json::Value| {
            [text(&own["date"]), text(&own["marker"]), own["value"].to_string(), text(&own["unit"])]
                .join(" ")
                .trim()
                .to_owned()
        };
        let unread = read["unread"].as_array().unwrap().iter().map(|own| text(&own["text"]));
        let all: Vec<_> = read["results"].as_array().unwrap().iter().map(result).chain(unread).collect();
        assert_eq!(all.join("|"), expected);
    }
    for (row, cause) in [
        ("########,LDL,130,mg/dL", "is not a date"),
        ("2026-12-15,Potassium,6,1,mmol/L", "does not fit"),
        ("2026-12-15,Cholesterol, Total,250,mg/dL", "does not fit"),
    ] {
        let said = lodge.fails(command(&format!("date,marker,value,unit,notes|2026-01-01,HDL,50,mg/dL|{row}")));
        assert!(said.contains(cause), "{said}");
    }
}
