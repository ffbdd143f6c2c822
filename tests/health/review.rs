//! The review, and the page for a doctor.

use serde_json::{Value, json};

use super::{daily, import, import_labs, lodge};
use crate::support::{TestLodge, column, fields};

fn counts(lodge: &TestLodge) -> Value {
    fields(&lodge.json(["medical", "review"]), ["added", "updated", "resolved"])
}

/// A level with a wobble, which moves by `shift` after 90 days.
fn shifting(level: f64, shift: f64, days: u32) -> impl Iterator<Item = f64> {
    (0..days).map(move |day| level + f64::from(day * 7 % 5) - 2.0 + if day < 90 { 0.0 } else { shift })
}

#[test]
fn each_kind_of_finding_carries_its_numbers() {
    let lodge = lodge();
    import_labs(
        &lodge,
        "2026-03-02,LDL,110,mg/dL,<130\n2026-03-02,Triglycerides,1.1,mmol/L,<1.7\n2026-11-02,LDL Cholesterol,165,mg/dL,<130\n\
         2026-11-02,Triglycerides,140,mg/dL,<150\n2026-11-02,CRP,<5,mg/L,0-3\n",
    );
    let pressure = daily("BloodPressureSystolic", "mmHg", shifting(148.0, 0.0, 125));
    import(
        &lodge,
        &[
            daily("RestingHeartRate", "count/min", shifting(58.0, 6.0, 125)),
            daily("HeartRateVariabilitySDNN", "ms", shifting(50.0, -9.0, 125)),
            pressure,
        ]
        .concat(),
    );
    insta::assert_snapshot!(lodge.ok(["medical", "review"]), @r"
    #1 LDL cholesterol is above its reference range
      165 mg/dL on 2 Nov 2026 (reference <130)
      26.9 % above the limit
      Earlier: 110 mg/dL on 2 Mar 2026 (reference <130)

    #2 Blood fats moved together: LDL cholesterol, Triglycerides
      LDL cholesterol: from 110 mg/dL on 2 Mar 2026 to 165 mg/dL on 2 Nov 2026 (+50 %)
      Triglycerides: from 97.4 mg/dL on 2 Mar 2026 to 140 mg/dL on 2 Nov 2026 (+44 %)

    #4 Systolic blood pressure is above the usual range
      148 mmHg, the median of 7 days up to 5 Mar 2027
      Most adults at rest are between 90 and 135 mmHg

    #7 Recovery measures moved together: Resting heart rate, Heart rate variability (SDNN)
      Resting heart rate: 64 bpm on average since 30 Jan 2027 (35 days), against 58 bpm before (90 days)
      Heart rate variability (SDNN): 41 ms on average since 30 Jan 2027 (35 days), against 50 ms before (90 days)

    #3 A repeat test is overdue: LDL cholesterol
      LDL cholesterol: 165 mg/dL on 2 Nov 2026 (reference <130)
      A result out of range is commonly repeated within 3 months; ask your doctor

    #5 Resting heart rate has stayed above your baseline
      Resting heart rate: 64 bpm on average since 30 Jan 2027 (35 days), against 58 bpm before (90 days)
      The change is +6 bpm; single days vary by about 1.43 bpm

    #6 Heart rate variability (SDNN) has stayed below your baseline
      Heart rate variability (SDNN): 41 ms on average since 30 Jan 2027 (35 days), against 50 ms before (90 days)
      The change is -9 ms; single days vary by about 1.43 ms

    7 open findings: 7 new, 0 updated; 0 settled. Dismiss one with lodge task drop ID.
    This informs and does not diagnose. A doctor can say what it means for you.
    ");
    assert_eq!(counts(&lodge), json!([0, 0, 0]));
    assert!(column(&lodge.json(["hub", "list"]), "private").as_array().unwrap().iter().all(|private| private == true));
}

#[test]
fn a_dismissed_finding_stays_closed_until_a_new_episode() {
    let lodge = lodge();
    import_labs(&lodge, "2027-02-01,LDL,150,mg/dL,<130\n2027-02-01,Ferritin,12,ng/mL,30-400\n");
    import(&lodge, &daily("RestingHeartRate", "count/min", shifting(58.0, 6.0, 110)));
    assert_eq!(counts(&lodge)[0], 3);
    lodge.ok(["task", "drop", "2", "3"]);
    import_labs(
        &lodge,
        "2026-12-20,LDL,140,mg/dL,<130\n2027-03-01,LDL,155,mg/dL,<130\n2027-03-01,Ferritin,60,ng/mL,30-400\n",
    );
    import(&lodge, &daily("RestingHeartRate", "count/min", shifting(58.0, 6.0, 129)));
    assert_eq!(counts(&lodge), json!([0, 0, 1]));
    assert_eq!(column(&lodge.json(["task", "list", "--all"]), "status"), json!(["done", "dropped", "dropped"]));
    import_labs(&lodge, "2027-03-08,Ferritin,14,ng/mL,30-400\n");
    assert_eq!(counts(&lodge)[0], 1);
}

#[test]
fn the_page_has_charts_and_keeps_text_as_text() {
    let lodge = lodge();
    import_labs(&lodge, "2026-03-02,<b>X</b>,1,u,2-3\n2027-03-02,<b>X</b>,4,u,2-3\n");
    import(&lodge, &daily("BodyMass", "kg", shifting(70.0, 0.0, 30)));
    lodge.ok(["medical", "profile", "set", "allergies", "<script>latex"]);
    let page = lodge.ok(["medical", "report"]);
    assert_eq!(page.matches("<svg").count(), 2);
    assert!(
        page.contains("&lt;script&gt;latex")
            && page.contains("&lt;b&gt;X&lt;/b&gt; is above")
            && !page.contains("<b>X")
    );
}
