//! Importing Apple Health exports, and the answers that are computed from them.

use std::io::{Cursor, Write};

use serde_json::{Value, json};

use super::{daily, export, import, lodge, record, value};
use crate::support::{fields, public_data, wait_for};

fn sleep(source: &str, stage: &str, start: &str, end: &str) -> String {
    format!(
        "<Record type=\"HKCategoryTypeIdentifierSleepAnalysis\" sourceName=\"{source}\" startDate=\"2027-{start}:00 +0100\" \
         endDate=\"2027-{end}:00 +0100\" value=\"HKCategoryValueSleepAnalysis{stage}\"/>\n"
    )
}

fn zip(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in entries {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn two_devices_on_one_walk_count_once_and_a_second_import_adds_nothing() {
    let (lodge, walk) = (lodge(), ("2027-03-01 10:00", "2027-03-01 10:10"));
    let records = [
        record("StepCount", "My iPhone", walk, 900.0, "count"),
        record("StepCount", "My Apple\u{a0}Watch", walk, 950.0, "count").repeat(3),
        record("StepCount", "My iPhone", ("2027-03-01 15:00", "2027-03-01 15:05"), 300.0, "count"),
    ]
    .concat();
    assert_eq!(
        fields(&import(&lodge, &records), ["records", "added"]),
        json!([{"HKQuantityTypeIdentifierStepCount": 5}, 3])
    );
    // The same instants, exported in another zone.
    let abroad =
        records.replace(" 10:", " 04:").replace(" 15:", " 09:").replace("+0100", "-0500").replace('\u{a0}', " ");
    assert_eq!(import(&lodge, &abroad)["added"], 0);
    assert_eq!(value(&lodge, "how many steps on 1 March"), Some(1250.0));
    import(&lodge, &record("StepCount", "My iPhone", ("2027-03-01 10:05", "2027-03-01 10:15"), 400.0, "count"));
    assert_eq!(value(&lodge, "steps on 2027-03-01"), Some(1450.0));
}

#[test]
fn a_zip_with_every_quirk_of_a_real_export_is_read() {
    let (lodge, at) = (lodge(), ("2027-03-01 08:00", "2027-03-01 08:00"));
    let pressure = record("BloodPressureSystolic", "Cuff", at, 121.0, "mmHg")
        + &record("BloodPressureDiastolic", "Cuff", at, 79.0, "mmHg");
    let times = "startDate=\"2027-03-01 17:00:00 +0100\" endDate=\"2027-03-01 17:40:00 +0100\"";
    let records = [
        record("BodyMass", "Sca\u{b}le &amp; co", at, 154.0, "lb"),
        record("BodyMass", "Scale", ("2027-03-02 08:00", "2027-03-02 08:00"), 70.0, "furlong"),
        record("OxygenSaturation", "Watch", at, 0.97, "%"),
        record("WalkingSpeed", "Watch", at, 3.0, "mi/hr"),
        record("HeartRate", "Watch", ("2027-02-30 08:00", "2027-02-30 08:00"), 60.0, "count/min"),
        format!("{pressure}<Correlation type=\"HKCorrelationTypeIdentifierBloodPressure\">{pressure}</Correlation>"),
        format!("<Record type=\"HKCategoryTypeIdentifierMindfulSession\" sourceName=\"A\" {times}/><ActivitySummary/>"),
        format!(
            "<Workout workoutActivityType=\"HKWorkoutActivityTypeRunning\" duration=\"30\" durationUnit=\"min\" sourceName=\"Watch\" {times}>\
             <WorkoutStatistics type=\"HKQuantityTypeIdentifierDistanceWalkingRunning\" {times} {times} sum=\"2\" unit=\"mi\"/></Workout>"
        ),
    ];
    let broken = "<!DOCTYPE HealthData [\n<!ATTLIST Me a CDATA #REQUIRED\n<!ELEMENT Record EMPTY>>\n]>\n<HealthData";
    let xml = export(&records.concat()).replace("<HealthData", broken);
    lodge.write(
        "导出.zip",
        zip(&[("apple_health_export/export_cda.xml", "<ClinicalDocument><"), ("apple_health_export/导出.xml", &xml)]),
    );
    insta::assert_snapshot!(lodge.ok(["health", "import", "导出.zip"]) + &lodge.ok(["health", "show"]), @r"
    Type                    In the file  Skipped
    MindfulSession          1            1
    BloodPressureDiastolic  1
    BloodPressureSystolic   1
    BodyMass                2            1
    HeartRate               1            1
    OxygenSaturation        1
    WalkingSpeed            1
    ActivitySummary         1            1

    Read 8 records and 1 workout; 6 new.
    Next: lodge medical show or lodge medical review
    Metric         Latest      Date
    systolic       121 mmHg    1 Mar 2027
    diastolic      79 mmHg     1 Mar 2027
    weight         69.9 kg     1 Mar 2027
    oxygen         97 %        1 Mar 2027
    workouts       30 min      1 Mar 2027
    walking-speed  4.83 km/hr  1 Mar 2027
    ");
    let workout = &lodge.json(["medical", "export"])["workouts"][0];
    assert_eq!(fields(workout, ["activity", "minutes", "km"]), json!(["running", 30.0, 3.218688]));
    assert!(lodge.ok(["medical", "ask", "how far did I run in miles"]).contains("total 2 mi"));
    assert!(lodge.ok(["medical", "ask", "my farthest run in yards"]).replace(',', "").contains("highest 3520 yd"));
    assert!(lodge.ok(["medical", "ask", "total running distance"]).contains("total 3.2"));
}

#[test]
fn a_night_is_the_union_of_its_sleep_on_the_day_of_waking() {
    let lodge = lodge();
    let records = [
        sleep("iPhone", "InBed", "02-01 22:00", "02-02 08:00"),
        sleep("Watch", "AsleepCore", "02-01 23:00", "02-01 23:50"),
        sleep("Watch", "AsleepDeep", "02-01 23:50", "02-02 03:00"),
        sleep("Watch", "Awake", "02-02 03:00", "02-02 03:30"),
        sleep("Watch", "AsleepREM", "02-02 03:30", "02-02 06:00"),
        sleep("Watch", "AsleepUnspecified", "02-02 04:00", "02-02 06:00"),
        sleep("Pillow", "Asleep", "02-02 05:00", "02-02 06:30"),
        sleep("Watch", "AsleepCore", "02-27 23:00", "02-28 07:00"),
        sleep("Watch", "AsleepCore", "02-28 23:00", "03-01 03:00"),
    ];
    assert_eq!(import(&lodge, &records.concat())["added"], 9);
    let answer = lodge.json(["medical", "ask", "average sleep last month"]);
    assert_eq!(answer["answer"], "Sleep, 1 Feb 2027 to 28 Feb 2027: average 7.5 h a day, from 2 days with data.");
    assert!(std::fs::read(answer["chart"].as_str().unwrap()).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_question_is_computed_or_refused() {
    let lodge = lodge();
    import(
        &lodge,
        &(daily("BodyMass", "kg", (0..61).map(|day| 70.0 + f64::from(day) / 10.0))
            + &daily("HeartRate", "count/min", [70.0])),
    );
    for (question, expected) in [
        ("What was my highest weight in November?", Some(72.9)),
        ("lowest weight since 1 December", Some(73.0)),
        ("average weight on weekends in November 2026", Some(71.51)),
        ("how much do I weigh now", Some(76.0)),
        ("weight last week", None),
        ("most recent weight", Some(76.0)),
        ("latest weight in pounds", Some(167.55)),
        ("lowest weight per day in December", Some(73.0)),
    ] {
        assert_eq!(value(&lodge, question), expected, "{question}");
    }
    for question in [
        "weight in November vs December",
        "weight last summer",
        "weight and pulse",
        "resting heart rate",
        "my aura",
        "weight excluding weekends",
        "second highest weight",
        "weight at the start of December",
        "pulse at night",
        "pulse while running",
        "weight or pulse",
        "weight last mnoth",
        "weight in miles",
        "average highest pulse",
        "how many days was my weight under seventy",
    ] {
        lodge.fails(["medical", "ask", question]);
    }
}

#[test]
fn a_cut_off_export_says_so_and_a_repeat_completes_it() {
    let whole = export(&daily("RestingHeartRate", "count/min", [61.25; 10]));
    let fourth = whole.match_indices("<Record").nth(3).unwrap().0;
    for length in [fourth, fourth + 1, fourth + 60] {
        let lodge = lodge();
        lodge.write("export.xml", &whole[..length]);
        let complaint = lodge.fails(["medical", "import", "export.xml"]);
        assert!(
            complaint.starts_with("Error: The export is cut off. The 3 records before that are stored (3 new)."),
            "{complaint}"
        );
        assert!(lodge.run(["medical", "show"]).stderr.contains("has not finished"));
        lodge.write("export.xml", &whole);
        assert_eq!(fields(&lodge.json(["medical", "import", "export.xml"]), ["added", "resumed"]), json!([7, true]));
        assert_eq!(lodge.run(["medical", "show"]).stderr, "");
    }
    let (lodge, packed) = (lodge(), zip(&[("export.xml", &whole)]));
    lodge.write("export.zip", &packed[..packed.len() / 2]);
    assert!(lodge.fails(["medical", "import", "export.zip"]).contains("cut off"));
    lodge.write("feed.xml", "<rss/>");
    assert!(lodge.fails(["medical", "import", "feed.xml"]).contains("not an Apple Health export"));
}

#[test]
fn captures_go_on_during_an_import_and_an_interruption_is_reported() {
    let lodge = lodge();
    lodge.write("export.xml", export(&daily("HeartRate", "count/min", [60.0; 100]).repeat(4_000)));
    let mut import = lodge.spawn(["medical", "import", "export.xml"]);
    wait_for("the import", || lodge.run(["medical", "show"]).stderr.contains("has not finished").then_some(()));
    lodge.ok(["task", "add", "buy milk"]);
    assert_eq!(import.stop_with(rustix::process::Signal::INT).code(), Some(1));
    import.wait_for_log("The import was interrupted.");
}

#[test]
#[ignore = "needs the public data"]
fn the_public_exports_give_their_expected_counts() {
    let folder = public_data().join("health");
    let expected: Value = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    for (name, counts) in expected.as_object().unwrap() {
        let (lodge, file) = (lodge(), folder.join(name).display().to_string());
        assert_eq!(&lodge.json(["medical", "import", &file])["records"], counts, "{name}");
        assert_eq!(lodge.json(["medical", "import", &file])["added"], 0, "{name}");
    }
}

#[test]
fn a_phone_is_a_phone_whatever_its_owner_is_called() {
    let (lodge, walk) = (lodge(), ("2027-03-01 10:00", "2027-03-01 10:10"));
    import(
        &lodge,
        &(record("StepCount", "Ahuhr iPhone", walk, 900.0, "count")
            + &record("StepCount", "Watch", walk, 950.0, "count")),
    );
    assert_eq!(value(&lodge, "how many steps did I walk on 1 March"), Some(950.0));
}

#[test]
fn an_export_that_was_saved_as_utf_16_gives_the_same() {
    let lodge = lodge();
    let steps = record("StepCount", "Zoë’s iPhone", ("2027-03-01 10:00", "2027-03-01 10:10"), 900.0, "count");
    import(&lodge, &steps);
    let wide = |start: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("{start}{}", export(&steps)).encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    for (path, bytes) in [("in/export.xml", u16::to_le_bytes as fn(u16) -> [u8; 2]), ("in", u16::to_be_bytes)] {
        lodge.write("in/export.xml", wide("\u{feff}", bytes));
        let counts = fields(&lodge.json(["medical", "import", path]), ["records", "added"]);
        assert_eq!(counts, json!([{"HKQuantityTypeIdentifierStepCount": 1}, 0]));
    }
    lodge.write("bare.xml", wide("", u16::to_le_bytes));
    assert!(lodge.fails(["medical", "import", "bare.xml"]).contains("Save it as UTF-8"));
}

#[test]
fn a_later_export_revises_samples_and_equal_helpings_each_count() {
    let (lodge, noon) = (lodge(), ("2027-03-01 12:00", "2027-03-01 12:00"));
    let made = |day: u32, steps: f64, until: &str| {
        format!("<ExportDate value=\"2027-03-0{day} 09:00:00 +0100\"/>")
            + &record("StepCount", "Garmin", ("2027-03-01 01:00", until), steps, "count")
            + &record("DietaryWater", "Diary", noon, 250.0, "mL").repeat(2)
    };
    let (early, late) = (made(2, 4000.0, "2027-03-01 12:00"), made(3, 10_000.0, "2027-03-01 23:00"));
    for (records, added, steps) in [(&early, 3, 4000.0), (&late, 1, 10_000.0), (&early, 0, 10_000.0)] {
        assert_eq!(import(&lodge, records)["added"], added);
        let values = ["steps on 1 March", "water on 1 March"].map(|question| value(&lodge, question));
        assert_eq!(values, [Some(steps), Some(500.0)]);
    }
}

#[test]
fn a_wrong_sample_or_workout_is_removed_alone() {
    let lodge = lodge();
    let weight = |at, value| record("BodyMass", "Health", (at, at), value, "kg");
    let workout = "<Workout workoutActivityType=\"HKWorkoutActivityTypeRunning\" duration=\"40\" durationUnit=\"min\" \
        sourceName=\"Watch\" startDate=\"2027-03-01 17:00:00 +0100\" endDate=\"2027-03-01 17:40:00 +0100\"/>";
    let weights = [("2027-03-01 00:30", 810.0), ("2027-03-01 08:00", 81.0), ("2027-03-02 00:30", 810.0)];
    import(&lodge, &(weights.map(|(at, value)| weight(at, value)).concat() + workout));
    let remove = |rest: &[&'static str]| [&["medical", "remove-samples", "--date", "2027-03-01"], rest].concat();
    assert!(lodge.fails(remove(&["weight"])).contains("With --yes, this removes 2 samples"));
    assert!(lodge.fails(remove(&["weight", "--value", "80", "--yes"])).contains("No sample that begins on 2027-03-01"));
    assert!(lodge.fails(remove(&["steps", "--yes"])).contains("There are no samples of steps"));
    assert_eq!(value(&lodge, "weight on 2027-03-01"), Some(445.5));

    lodge.ok(remove(&["Weight", "--value", "810", "--yes"]));
    assert_eq!(["01", "02"].map(|day| value(&lodge, &format!("weight on 2027-03-{day}"))), [Some(81.0), Some(810.0)]);
    assert_eq!(lodge.json(remove(&["workouts", "--yes"]))["removed"][0]["value"], 40.0);
    assert!(!lodge.ok(["medical", "show"]).contains("Workout"));

    let at = ("2027-03-01 08:00", "2027-03-01 08:00");
    let halves = [("BloodPressureSystolic", 220.0), ("BloodPressureDiastolic", 130.0)];
    import(&lodge, &halves.map(|(kind, value)| record(kind, "Cuff", at, value, "mmHg")).concat());
    assert!(lodge.fails(remove(&["systolic", "--value", "130", "--yes"])).contains("No sample"));
    assert!(lodge.ok(remove(&["blood pressure", "--value", "220", "--yes"])).contains("Removed 2 samples"));
    assert!(lodge.fails(["medical", "remove-samples", "weight", "--date", "+262142-12-31"]).contains("No sample"));
}
