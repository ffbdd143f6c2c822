//! The health part of `import bober`.

use serde_json::{Value, json};

use super::{lodge, value};
use crate::support::{column, public_data};

#[test]
fn health_data_comes_over_once_and_a_dismissed_finding_stays_closed() {
    let lodge = lodge();
    let db = rusqlite::Connection::open(lodge.write("old/.bober/medical/health.db", "")).unwrap();
    db.execute_batch(
        "CREATE TABLE health_observations (metric, value, unit, t_start, t_end);
         INSERT INTO health_observations VALUES
            ('HKQuantityTypeIdentifierStepCount', 900.0, 'count', '2027-03-01 10:00:00 +0100', '2027-03-01 10:10:00 +0100'),
            ('HKQuantityTypeIdentifierStepCount', 900.5, 'count', '2027-03-01 10:00:00 +0100', '2027-03-01 10:10:00 +0100'),
            ('whoop_recovery_score', 66.0, '%', '2027-03-01T06:00:00.000Z', NULL), ('mood', 1.0, '', '', NULL);
         CREATE TABLE lab_results (biomarker, value, unit, collected_at, ref_low, ref_high);
         INSERT INTO lab_results VALUES ('ldl', 142.0, 'mg/dL', '2027-02-10T08:00:00.000Z', NULL, 129.0);",
    )
    .unwrap();
    lodge.write("old/.bober/medical/supplements.md", "---\nsupplements:\n  - Zinc | 10 mg\n---\n");
    lodge.write("old/.bober/medical/profile.yaml", "sops: {}");
    lodge.write(
        "old/.bober/medical/vault/findings/a.md",
        "---\nid: a\ntitle: ldl: above reference range\nkind: watch\nsurfacedAt: 2027-02-11T08:00:00Z\nstatus: dismissed\n---\n",
    );
    let expected = json!({"observations": 3, "labs": 1, "supplements": 1, "findings": 1});
    assert_eq!(lodge.json(["import", "bober", "old", "--dry-run"])["health"], expected);
    assert!(!lodge.path("lodge/health.db").exists());
    let report = lodge.json(["import", "bober", "old"]);
    assert_eq!((&report["health"], &report["left"]), (&expected, &json!({"health observations": 1})));
    assert!(report["warnings"][0].as_str().unwrap().contains("sops -d"));
    assert!(lodge.ok(["import", "bober", "old"]).contains("findings (0), labs (0), observations (0), supplements (0)"));
    assert_eq!(value(&lodge, "steps on 1 March"), Some(900.0));
    assert_eq!(lodge.json(["medical", "review"])["findings"], json!([]));

    lodge.ok(["medical", "remove-labs", "ldl", "--yes"]);
    let again = lodge.json(["import", "bober", "old", "--repeat", "* * * * *"]);
    assert_eq!(again["health"], json!({"observations": 0, "labs": 0, "supplements": 0, "findings": 0}));
    assert!(lodge.ok(["medical", "forget", "--yes"]).contains("is paused, since it would bring health data back"));
    for minute in ["05", "10"] {
        lodge.at(&format!("2027-03-10T12:{minute}:00+01:00")).ok(["tick"]);
    }
    assert!(lodge.fails(["medical", "ask", "steps on 1 March"]).contains("Nothing is stored for steps."));
}

#[test]
#[ignore = "needs the public data"]
fn the_sample_project_gives_its_expected_health_counts() {
    let (lodge, project) = (lodge(), public_data().join("bober-project"));
    let expected: Value =
        serde_json::from_slice(&std::fs::read(project.with_extension("expected.json")).unwrap()).unwrap();
    let (counts, health) =
        (&expected["counts"], lodge.json(["import", "bober", project.to_str().unwrap()])["health"].take());
    assert_eq!(
        health,
        json!({"observations": counts["observations"], "labs": counts["labResults"], "supplements": counts["supplements"], "findings": 1})
    );
    let histories = column(&lodge.json(["medical", "supplements", "list"]), "history");
    let versions: usize = histories.as_array().unwrap().iter().map(|doses| doses.as_array().unwrap().len()).sum();
    assert_eq!(versions, counts["supplementVersions"]);
    assert_eq!(lodge.json(["medical", "review"])["added"], 0);
}
