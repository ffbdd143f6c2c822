//! Repeats, from their words to their occurrences.

use super::*;
use crate::dates::{Repeat, parse_repeat};

fn repeat(text: &str) -> (Repeat, When) {
    parse_repeat(text, None, &wednesday()).unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn reads_repeats_in_sentences() {
    check(
        "every day => 02-03 | every day
        daily => 02-03 | every day
        ev day => 02-03 | every day
        daily at 11 => 02-03 11:00 fixed | every day at 11:00
        every weekday at 9 => 02-04 09:00 fixed | every weekday at 09:00
        every workday => 02-03 | every weekday
        every mon-fri => 02-03 | every weekday
        on weekdays => 02-03 | every weekday
        every day except weekends => 02-03 | every weekday
        every weekend => 02-06 | every Saturday
        every mon, wed and fri => 02-03 | every Monday, Wednesday and Friday
        mondays => 02-08 | every Monday
        on tuesdays and thursdays at 6pm => 02-04 18:00 fixed | every Tuesday and Thursday at 18:00
        every monday by 5pm => 02-08 17:00 | every Monday at 17:00
        at 5pm every friday => 02-05 17:00 fixed | every Friday at 17:00
        once a week => 02-03 | every Wednesday
        every other week => 02-03 | every 2 weeks on Wednesday
        every other friday => 02-05 | every 2 weeks on Friday
        every 2 weeks on tuesday => 02-09 | every 2 weeks on Tuesday
        every last friday => 02-26 | every month on the last Friday
        every first monday => 03-01 | every month on the 1st Monday
        every 2nd tuesday of the month => 02-09 | every month on the 2nd Tuesday
        every first and third monday => 02-15 | every month on the 1st Monday and 3rd Monday
        every month => 02-03 | every month on the 3rd
        every 15th => 02-15 | every month on the 15th
        on the 1st and 15th of every month => 02-15 | every month on the 1st and 15th
        every month on the 31st => 02-28 | every month on the 31st
        every last day => 02-28 | every month on the last day
        every last workday => 02-26 | every month on the last workday
        every quarter => 02-03 | every 3 months on the 3rd
        every year => 02-03 | every year on the 3rd of February
        every jan 27 => 2028-01-27 | every year on the 27th of January
        every morning => 02-04 09:00 | every day at 09:00
        every evening at 7 => 02-03 19:00 fixed | every day at 19:00
        every friday night => 02-05 20:00 | every Friday at 20:00
        every day at 9am and 5pm => 02-03 17:00 fixed | every day at 09:00 and 17:00
        every 4 hours => 02-03 14:00 fixed | every 4 hours
        every 3 workdays => 02-03 | every 3 workdays
        every 3rd day => 02-03 | every 3 days
        every day until June => 02-03 | every day until 2027-05-31
        every day through June => 02-03 | every day until 2027-06-30
        every day from monday ending March 3 => 02-08 | every day until 2027-03-03
        every day for 3 weeks => 02-03 | every day until 2027-02-23
        every friday 5 times => 02-05 | every Friday until 2027-03-05
        every month starting Jan 31 => 2028-01-31 | every month on the 31st
        March 31 every month => 03-31 | every month on the 31st
        every monday starting March 3 => 03-08 | every Monday
        every! 10 days due June 1 => 06-01 | every! 10 days
        on the 31st every month => 02-28 | every month on the 31st
        every monday and every friday => 02-05 | every Monday and Friday
        every day next week => 02-08 | every day until 2027-02-14
        every friday in March => 03-05 | every Friday until 2027-03-31
        every year in March => 03-01 | every year on the 1st of March
        every! month => 02-03 | every! month",
        |phrase| summary(&format!("water plants {phrase}"), &wednesday()).replace("water plants | ", ""),
    );
    check(
        "every day walk for 30 minutes => walk for 30 minutes | 02-03 | every day
        blink 5 times every day => blink 5 times | 02-03 | every day
        every morning take pills at 8 until friday => take pills | 02-04 08:00 fixed | every day at 08:00 until 2027-02-05
        pills every morning and night => pills | 02-03 20:00 fixed | every day at 09:00 and 20:00
        pills at 8am and 8pm daily => pills | 02-03 20:00 fixed | every day at 08:00 and 20:00
        pills every morning and night at 8
        standup mon-fri 9:15 => standup | 02-04 09:15 fixed | every weekday at 09:15
        call the bank tomorrow, open mon-fri 9am => call the bank , open mon-fri | 02-04 09:00 fixed
        gym monday to friday at 7am => gym | 02-04 07:00 fixed | every weekday at 07:00
        call the office tomorrow (mon-fri 8am-4pm) => call the office (mon-fri 8am-4pm) | 02-04
        call the bank, opening hours mon-fri 9am-5pm
        call the plumber (available mon-fri 8am-4pm)
        call the tax office mon-fri 8am-4pm
        call the bank at 3pm (mon-fri 9am-5pm) => call the bank (mon-fri 9am-5pm) | 02-03 15:00 fixed
        call the bank at 3pm, mon-fri 9am => call the bank , mon-fri 9am | 02-03 15:00 fixed
        pick up kids mon-fri 3-3:30pm => pick up kids | 02-03 15:00 fixed | every weekday at 15:00
        pills every day at 09:00 until 10 March => pills | 02-04 09:00 fixed | every day at 09:00 until 2027-03-10
        yoga mondays at 6pm till 5 April 2027 => yoga | 02-08 18:00 fixed | every Monday at 18:00 until 2027-04-05
        yoga mondays at 6pm until 5/4/2027 => yoga | 02-08 18:00 fixed | every Monday at 18:00 until 2027-05-04
        deep work mon-fri 9am-5pm => deep work | 02-04 09:00 fixed | every weekday at 09:00
        gym mon-fri 7am next week => gym | 02-08 07:00 fixed | every weekday at 07:00 until 2027-02-14
        vitamins every day at 8am, remind me at 9am => vitamins , remind me at 9am | 02-04 08:00 fixed | every day at 08:00
        pills every day at 9am and 9pm, remind me at 8am => pills , remind me at 8am | 02-03 21:00 fixed | every day at 09:00 and 21:00
        conference call mon-fri 9:15 => conference call | 02-04 09:15 fixed | every weekday at 09:15
        conference monday to friday 9am => conference | 02-08
        pills every day at 11am, remind me at 9pm => pills | 02-03 11:00 fixed | every day at 11:00 | remind 840 before
        pay rent 3 days before the end of every month
        pay rent 2 days before the 1st of every month
        pill 1 hour before breakfast every day => pill 1 hour before breakfast | 02-03 | every day
        remind me every monday to plan => plan | 02-08 | every Monday | remind",
        |text| summary(text, &wednesday()),
    );
}

#[test]
fn lists_occurrences() {
    check(
        "every month starting 2027-01-31 => 01-31, 02-28, 03-31, 04-30
        every feb 29 => 02-28, 2028-02-29, 2029-02-28, 2030-02-28
        every 2 weeks on mon and fri => 02-05, 02-15, 02-19, 03-01
        every 3 workdays => 02-03, 02-08, 02-11, 02-16
        every 5th monday => 03-29, 05-31, 08-30, 11-29
        every day at 2:30am starting March 27 => 03-27 02:30, 03-28 03:00, 03-29 02:30, 03-30 02:30
        every 12 hours starting March 27 8am => 03-27 08:00, 03-27 20:00, 03-28 09:00, 03-28 21:00
        every 2 hours until 3pm => 02-03 12:00, 02-03 14:00
        every day at 8 until friday => 02-04 08:00, 02-05 08:00
        2 weeks 3 times => 02-03, 02-17, 03-03",
        |text| {
            let (repeat, first) = repeat(text);
            let all = std::iter::successors(Some(first), |when| repeat.next_after(when.begins(ZONE), ZONE));
            all.take(4).map(show).collect::<Vec<_>>().join(", ")
        },
    );
}

#[test]
fn counts_from_completion() {
    check(
        "every! 10 days => 06-19
        every! month at 9 => 07-09 09:00
        every! 4 hours => 06-09 19:00
        every! wednesday => 06-16
        every! 3 workdays => 06-14",
        |text| show(repeat(text).0.next_after(wall("2027-06-09 15:00"), ZONE).unwrap()),
    );
    assert_eq!(repeat("every! day").0.latest_by(wall("2027-06-09 15:00"), ZONE), None);
}

#[test]
fn finds_the_latest_occurrence_far_from_the_first() {
    check(
        "every day => 2127-06-09
        every day at 4pm => 2127-06-08 16:00
        every minute => 2127-06-09 15:00
        every last day => 2127-05-31
        every day until June => 05-31",
        |text| show(repeat(text).0.latest_by(wall("2127-06-09 15:00"), ZONE).unwrap()),
    );
    assert_eq!(repeat("every friday").0.latest_by(wednesday().moment.now, ZONE), None);
}

#[test]
fn anchors_on_an_existing_due_date() {
    let from = When::At(wall("2026-12-31 08:00"));
    let (repeat, first) = parse_repeat("monthly", Some(from), &wednesday()).unwrap();
    assert_eq!((repeat.to_string().as_str(), first), ("every month on the 31st at 08:00", from));
}

#[test]
fn refuses_what_is_not_one_repeat() {
    for text in ["", "sometimes", "every day or so", "every 0 days", "every! day 5 times", "daily until 2020-01-01"] {
        assert!(parse_repeat(text, None, &wednesday()).is_err(), "{text}");
    }
}

#[test]
fn writes_icalendar_rules() {
    check(
        "every weekday => FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR
        every 2 days until June => FREQ=DAILY;INTERVAL=2;UNTIL=20270531
        every day at 9 until June => FREQ=DAILY;UNTIL=20270531T215959Z
        every last friday => FREQ=MONTHLY;BYDAY=-1FR
        every 31st => FREQ=MONTHLY;BYMONTHDAY=-1
        every 30th => FREQ=MONTHLY;BYMONTHDAY=28,29,30;BYSETPOS=-1
        every jan 30 => FREQ=YEARLY;BYMONTH=1;BYMONTHDAY=30
        every day at 9am and 5pm => FREQ=DAILY;BYHOUR=9,17
        every 3 workdays => none
        every! day => none",
        |text| repeat(text).0.rrule(ZONE).unwrap_or("none".into()),
    );
}

#[test]
fn its_stored_form_is_stable() {
    check(
        r#"every mon and fri at 9 => {"interval":1,"unit":"week","weekdays":["Mon","Fri"],"times":["09:00:00"],"first":"2027-02-05"}
        every jan 27 => {"interval":1,"unit":"year","month":1,"days":[{"date":27}],"first":"2028-01-27"}
        every 2nd tue and last day => {"interval":1,"unit":"month","days":[{"nth":[2,"Tue"]},"lastDay"],"first":"2027-02-09"}
        every! 10 days until June => {"interval":10,"unit":"day","first":"2027-02-03","until":"2027-05-31T23:59:59","fromCompletion":true}"#,
        |text| serde_json::to_string(&repeat(text).0).unwrap(),
    );
}

#[test]
fn refuses_a_stored_form_that_makes_no_sense() {
    for fields in [
        r#""interval":0,"unit":"day""#,
        r#""interval":4000000000,"unit":"day""#,
        r#""interval":1,"unit":"week""#,
        r#""interval":1,"unit":"hour""#,
        r#""interval":1,"unit":"year","month":13,"days":[{"date":1}]"#,
        r#""interval":1,"unit":"month","days":[{"date":0}]"#,
        r#""interval":1,"unit":"month","days":[{"nth":[6,"Mon"]}]"#,
        r#""interval":1,"unit":"day","until":"+200000-01-01T00:00:00""#,
    ] {
        let json = format!(r#"{{{fields},"first":"2027-01-01"}}"#);
        let error = serde_json::from_str::<Repeat>(&json).unwrap_err();
        assert!(error.to_string().contains("repeat"), "{json}: {error}");
    }
}
