//! The profile and the supplements.

use serde_json::json;

use super::lodge;
use crate::support::{FakeTelegram, column, fields};

#[test]
fn the_profile_is_encrypted_and_opens_after_a_restore() {
    let (old, new) = (lodge(), lodge());
    old.ok(["medical", "profile", "set", "medications", "Ramipril 2,5 mg, warfarin"]);
    old.ok(["medical", "profile", "set", "supplements", "Zinc"]);
    assert!(old.fails(["medical", "profile", "set", "age", "old"]).contains("whole number"));
    let sealed = std::fs::read(old.path("lodge/secrets/health-profile.age")).unwrap();
    assert!(sealed.starts_with(b"age-encryption.org/") && super::privacy::holding(&old.home(), "warfarin").is_empty());
    old.env("LODGE_PASSPHRASE", "a long phrase").ok(["backup", "--to", "home.age"]);
    new.env("LODGE_PASSPHRASE", "a long phrase").ok(["restore", old.path("home.age").to_str().unwrap()]);
    assert_eq!(
        fields(&new.json(["medical", "profile", "show"]), ["medications", "supplements"]),
        json!([["Ramipril 2,5 mg", "warfarin"], ["Zinc"]])
    );
}

#[test]
fn a_supplement_keeps_its_doses_and_reminds_without_its_name() {
    let (lodge, telegram) = (lodge(), FakeTelegram::start());
    lodge.with_telegram(&telegram).ok([
        "medical",
        "supplements",
        "add",
        "Vitamin D3",
        "--dose",
        "1000 IU",
        "--remind",
        "20:00",
    ]);
    lodge.at("2027-03-10T20:00:30+01:00").ok(["tick"]);
    assert!(!telegram.wait_for_message("Supplement reminder").text.contains("D3"));
    lodge.ok(["task", "done", "1"]);
    lodge.at("2027-03-11T12:00:00+01:00").ok(["medical", "supplements", "add", "vitamin d3", "--dose", "2000 IU"]);
    assert_eq!(column(&lodge.json(["task", "list"]), "title"), json!(["Take Vitamin D3, 2000 IU"]));
    insta::assert_snapshot!(lodge.ok(["medical", "supplements", "list", "--all"]), @r"
    Supplement  Dose     Taken                       Reminder
    Vitamin D3  1000 IU  10 Mar 2027 to 11 Mar 2027
    Vitamin D3  2000 IU  since 11 Mar 2027           #2 every day at 20:00
    ");
    lodge.ok(["medical", "supplements", "stop", "Vitamin-D3"]);
    assert_eq!([lodge.json(["medical", "supplements", "list"]), lodge.json(["task", "list"])], [json!([]), json!([])]);
    assert_eq!(
        column(&lodge.json(["medical", "export"])["supplements"][0]["history"], "dose"),
        json!(["1000 IU", "2000 IU"])
    );
}

#[test]
fn a_field_that_is_replaced_is_shown_once_more() {
    let lodge = lodge();
    assert!(!lodge.ok(["medical", "profile", "set", "allergies", "penicillin"]).contains("Replaced"));
    assert!(lodge.ok(["medical", "profile", "set", "allergies", "nuts"]).contains("Replaced in allergies: penicillin"));
}

#[test]
fn a_supplement_is_checked_against_the_profile_and_undo_does_not_restart_one() {
    let lodge = super::lodge();
    lodge.ok(["medical", "profile", "set", "medications", "warfarin"]);
    assert!(lodge.run(["medical", "supplements", "add", "ginkgo", "--remind", "20:00"]).stderr.contains("bleeding"));
    lodge.ok(["task", "done", "1"]);
    lodge.ok(["medical", "supplements", "stop", "ginkgo"]);
    assert!(lodge.ok(["undo"]).contains("too late"));
    assert_eq!(lodge.json(["task", "list"]), serde_json::json!([]));
}
