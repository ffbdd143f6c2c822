//! Texts that are known to be a date or a length.

use super::*;
use crate::dates::{parse, parse_minutes};

#[test]
fn reads_a_whole_text_leniently() {
    check(
        "friday => 02-05
        Sun => 02-07
        tom => 02-04
        3d => 02-06
        +3d => 02-06
        2h => 02-03 12:00
        30m => 02-03 10:30
        1h30 => 02-03 11:30
        1 week => 02-10
        for 2 days => 02-05
        in 2 days => 02-05
        15:00 => 02-03 15:00
        at 3 => 02-03 15:00
        until 3 => 02-03 15:00
        friday 3 => 02-05 15:00
        march => 03-01
        15th => 02-15
        4-22 => 04-22
        weekend => 02-06
        evening => 02-03 18:00
        until monday => 02-08
        tomorrow morning. => 02-04 09:00
        now => 02-03 10:00
        yesterday => 02-02
        yesterday 3pm => 02-02 15:00
        2 days ago => 02-01
        3 hours ago => 02-03 07:00
        last monday => 02-01
        last week => 01-25
        2026-12-31 => 2026-12-31
        2027-03-01T09:00:00+01:00 => 03-01 09:00
        3 => error
        soon => error
        friday maybe => error
        every friday => error
        Feb 30 => error
        25:00 => error",
        |text| parse(text, &wednesday()).map_or("error".into(), show),
    );
}

#[test]
fn an_error_quotes_the_text_and_gives_examples() {
    let error = |text: &str| parse(text, &wednesday()).unwrap_err().to_string();
    assert_eq!(
        error("friday maybe"),
        r#"Cannot read "friday maybe" as a date. Try "tomorrow", "friday 3pm", "in 2 hours", "March 3" or "2027-03-01"."#
    );
    assert!(error("Feb 30").starts_with(r#"There is no such date as "Feb 30"."#));
    assert!(error("").starts_with("Cannot read"));
    assert!(error(&"é".repeat(5000)).len() < 300);
}

#[test]
fn reads_lengths_in_minutes() {
    check(
        "30m => 30
        45 => 45
        1h30 => 90
        1h 30m => 90
        1:30 => 90
        1.5h => 90
        2 hours => 120
        half an hour => 30
        3d => 4320
        1 month => none
        -5m => none
        30x => none
        99999999999m => none",
        |text| parse_minutes(text).map_or("none".into(), |minutes| minutes.to_string()),
    );
}
