//! Scores the grammar on sentences labelled by the authors of Microsoft Recognizers-Text.

use super::*;

#[test]
#[ignore = "needs dates.jsonl in the folder that LODGE_TEST_DATA names"]
fn reads_the_public_sentences() {
    let folder = std::env::var("LODGE_TEST_DATA").expect("LODGE_TEST_DATA is set");
    let rows = std::fs::read_to_string(format!("{folder}/dates.jsonl")).unwrap();
    let (mut right, mut wrong, mut total) = (0, 0, 0);
    for line in rows.lines() {
        let row: serde_json::Value = serde_json::from_str(line).unwrap();
        let field = |name: &str| row[name].as_str().unwrap_or_default();
        let expected = format!("{} {}", field("date"), field("time"));
        let due = find(field("text"), &at(&field("now")[..16])).due.map(show);
        total += 1;
        if due.as_deref() == Some(expected.trim().trim_start_matches("2027-")) {
            right += 1;
        } else {
            wrong += usize::from(due.is_some());
            println!("{line} gave {due:?}");
        }
    }
    println!("{right} right and {wrong} wrong of {total}");
    assert!(total > 0 && right * 100 >= total * 90 && wrong * 100 <= total * 3);
}
