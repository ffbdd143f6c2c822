//! Calendars as programs write them, each with the busy time that it means.

use chrono_tz::Tz;

use super::*;
use crate::clock::Timestamp;

/// In New York, whose clocks go forward on 14 March 2027. Berlin's do on the 28th.
fn reading(text: &str, from: &str, days: u16) -> (Reading, Span) {
    let (zone, addresses) = (Tz::America__New_York, ["Me@Example.org".to_owned()]);
    let window = Span::of_days(from.parse().unwrap(), days, zone);
    (read(text.as_bytes(), window, Owner { zone, addresses: &addresses }), window)
}

/// Events with `|` between their lines and `||` between them.
fn calendar(events: &str) -> String {
    let events = events.replace("||", "|END:VEVENT|BEGIN:VEVENT|");
    format!("BEGIN:VCALENDAR|{CUSTOM}|BEGIN:VEVENT|{events}|END:VEVENT|END:VCALENDAR|").replace('|', "\r\n")
}

const CUSTOM: &str = "BEGIN:VTIMEZONE|TZID:Home\\, sweet|BEGIN:STANDARD|DTSTART:16010101T030000|TZOFFSETFROM:+0230|\
    TZOFFSETTO:+0130|RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10|END:STANDARD|BEGIN:DAYLIGHT|DTSTART:16010101T020000|\
    TZOFFSETFROM:+0130|TZOFFSETTO:+0230|RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3|END:DAYLIGHT|END:VTIMEZONE";

/// The busy time of March 2027, as "day start+minutes" in UTC.
fn march(text: &str) -> String {
    let (reading, window) = reading(text, "2027-03-01", 31);
    assert_eq!(reading.problems, [], "{text}");
    let brief = |span: &Span| format!("{}+{}", span.start.utc().format("%d %H:%M"), span.minutes());
    reading.busy(window).iter().map(brief).collect::<Vec<_>>().join(", ")
}

fn check(cases: &[(&str, &str)]) {
    for (events, busy) in cases {
        assert_eq!(march(&calendar(events)), *busy, "{events}");
    }
}

#[test]
fn zones() {
    check(&[
        ("DTSTART:20270302T090000|DURATION:PT1H", "02 14:00+60"),
        ("DTSTART;VALUE=DATE:20270314", "14 05:00+1380"),
        ("DTSTART;TZID=W. Europe Standard Time:20270329T150000|DURATION:PT1H", "29 13:00+60"),
        ("DTSTART;TZID=\"Europe/Berlin\":20270302T090000|DTEND;TZID=Europe/London:20270302T090000", "02 08:00+60"),
        ("DTSTART;TZID=/mozilla.org/20050126_1/Europe/Berlin:20270302T090000|DURATION:PT1H", "02 08:00+60"),
        (
            "DTSTART;TZID=\"(UTC+01:00) Amsterdam, Berlin, Bern, Rome, Stockholm, Vienna\":20270329T090000|DURATION:PT1H",
            "29 07:00+60",
        ),
        (
            "DTSTART;TZID=(UTC+01:00) Amsterdam, Berlin, Bern, Rome, Stockholm, Vienna:20270329T090000|DURATION:PT1H",
            "29 07:00+60",
        ),
        ("DTSTART;TZID=GMT+05:30:20270302T090000|DURATION:PT1H", "02 03:30+60"),
        ("DTSTART;TZID=tzone://Microsoft/Utc:20270302T090000|DURATION:PT1H", "02 09:00+60"),
        (
            "DTSTART;TZID=\"Home, sweet\":20270327T090000|DURATION:PT1H|RRULE:FREQ=DAILY;COUNT=2",
            "27 07:30+60, 28 06:30+60",
        ),
        (
            "DTSTART;TZID=Europe/Berlin:20270327T023000|DURATION:PT10M|RRULE:FREQ=DAILY;COUNT=3",
            "27 01:30+10, 28 01:30+10, 29 00:30+10",
        ),
    ]);
}

#[test]
fn lengths() {
    check(&[
        ("DTSTART:20270313T120000|DURATION:P1D", "13 17:00+1380"),
        ("DTSTART:20270313T120000|DURATION:PT24H", "13 17:00+1440"),
        ("DTSTART:20270306T220000|DTEND:20270307T060000|RRULE:FREQ=WEEKLY;COUNT=2", "07 03:00+480, 14 03:00+420"),
        ("DTSTART:20270302T090000Z", ""),
        ("DTSTART:20270302|DTEND:20270302", "02 05:00+1440"),
        ("DTSTART:20270302T100000Z|DTEND:20270302T090000Z", "02 09:00+60"),
        ("DTSTART:20270302T090000Z|DURATION:PT1H|BEGIN:VALARM|DURATION:PT5H|END:VALARM", "02 09:00+60"),
        ("DTSTART;VALUE=DATE:20260101|DTEND;VALUE=DATE:20270302", "01 05:00+1440"),
    ]);
}

#[test]
fn rules_and_exceptions() {
    let daily =
        |rest: &str| format!("DTSTART;TZID=Europe/Berlin:20270302T090000|DURATION:PT1H|RRULE:FREQ=DAILY;{rest}");
    check(&[
        (&daily("UNTIL=20270303T080000Z"), "02 08:00+60, 03 08:00+60"),
        (&daily("UNTIL=20270303T075959Z"), "02 08:00+60"),
        (&daily("UNTIL=20270303;"), "02 08:00+60, 03 08:00+60"),
        (&daily("UNTIL=20270301T000000Z"), ""),
        (&daily("COUNT=2;BYDAY=TU, TH;X-NAME=1"), "02 08:00+60, 04 08:00+60"),
        (
            &daily("COUNT=4|EXDATE:20270302T080000Z|EXDATE;TZID=Asia/Tokyo:20270303T170000|EXDATE;VALUE=DATE:20270304"),
            "05 08:00+60",
        ),
        (&daily("COUNT=3|EXRULE:FREQ=DAILY;INTERVAL=2"), "03 08:00+60"),
        (
            &daily(
                "COUNT=1|RDATE:20270310T120000Z|RDATE;VALUE=PERIOD:20270311T120000Z/PT5M,20270312T120000Z/20270312T140000Z",
            ),
            "02 08:00+60, 10 12:00+60, 11 12:00+5, 12 12:00+120",
        ),
        ("DTSTART:16040229T090000Z|DURATION:PT1H|RRULE:FREQ=MONTHLY", "29 09:00+60"),
        ("DTSTART:19700101T090000Z|DURATION:PT1H|RRULE:FREQ=WEEKLY;INTERVAL=3;BYDAY=TH", "18 09:00+60"),
        ("DTSTART:19000101T000000Z|DURATION:PT1H|RRULE:FREQ=HOURLY", "01 05:00+44580"),
        ("DTSTART:20200101T090000Z|DURATION:PT1H|RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30", ""),
        ("DTSTART:20270129T090000Z|DURATION:PT1H|RRULE:FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1", "31 09:00+60"),
    ]);
}

#[test]
fn changed_occurrences() {
    let master = "UID:a|DTSTART:20270222T090000Z|DURATION:PT1H|RRULE:FREQ=WEEKLY;COUNT=4";
    let with = |change: &str| format!("UID:a|{change}||{master}");
    check(&[
        (
            &with("RECURRENCE-ID;TZID=Europe/Berlin:20270308T100000|DTSTART:20270309T090000Z|DURATION:PT5M"),
            "01 09:00+60, 09 09:00+5, 15 09:00+60",
        ),
        (
            &with("RECURRENCE-ID:20270222T090000Z|DTSTART:20270320T090000Z|DURATION:PT5M"),
            "01 09:00+60, 08 09:00+60, 15 09:00+60, 20 09:00+5",
        ),
        (&with("RECURRENCE-ID:20270308T090000Z|DTSTART:20270409T090000Z|DURATION:PT5M"), "01 09:00+60, 15 09:00+60"),
        (&with("RECURRENCE-ID:20270308T090000Z|STATUS:CANCELLED"), "01 09:00+60, 15 09:00+60"),
        (&with("RECURRENCE-ID:20270308T090000Z|SUMMARY:Renamed"), "01 09:00+60, 08 09:00+60, 15 09:00+60"),
        (
            &with("RECURRENCE-ID;RANGE=THISANDFUTURE:20270308T090000Z|DTSTART:20270309T100000Z|DURATION:PT5M"),
            "01 09:00+60, 09 10:00+5, 16 10:00+5",
        ),
        (
            &with(
                "SEQUENCE:2|RECURRENCE-ID:20270308T090000Z|DTSTART:20270310T090000Z|DURATION:PT5M||UID:a|SEQUENCE:1|RECURRENCE-ID:20270308T090000Z|DTSTART:20270311T090000Z|DURATION:PT5M",
            ),
            "01 09:00+60, 10 09:00+5, 15 09:00+60",
        ),
        (&with("SEQUENCE:1|DTSTART:20270302T090000Z|DURATION:PT5M"), "02 09:00+5"),
        (
            &format!("{master}||UID:b|RECURRENCE-ID:20270308T090000Z|DTSTART:20270309T090000Z|DURATION:PT5M"),
            "01 09:00+60, 08 09:00+60, 09 09:00+5, 15 09:00+60",
        ),
        (
            "UID:a|DTSTART;VALUE=DATE:20270302|RRULE:FREQ=WEEKLY;COUNT=1||UID:a|RECURRENCE-ID;TZID=Tokyo Standard Time:20270302T000000|DTSTART;VALUE=DATE:20270304",
            "04 05:00+1440",
        ),
    ]);
}

#[test]
fn a_changed_occurrence_of_a_private_series_is_private() {
    let text = calendar(
        "UID:a|CLASS:PRIVATE|DTSTART:20270302|RRULE:FREQ=DAILY;COUNT=2||UID:a|RECURRENCE-ID:20270303|DTSTART:20270305",
    );
    let events = reading(&text, "2027-03-01", 7).0.events;
    assert_eq!(events.iter().map(|event| event.private).collect::<Vec<_>>(), [true, true]);
}

#[test]
fn what_is_free() {
    let event = |rest: &str| format!("DTSTART:20270302T090000Z|DURATION:PT1H|{rest}");
    check(&[
        (&event("TRANSP:TRANSPARENT"), ""),
        (&event("STATUS:CANCELLED"), ""),
        (&event("STATUS:TENTATIVE"), "02 09:00+60"),
        (&event("ATTENDEE;CN=\"Me: myself\";PARTSTAT=DECLINED:MAILTO:me@example.org"), ""),
        (&event("ATTENDEE;PARTSTAT=DECLINED:mailto:someone.me@example.org"), "02 09:00+60"),
    ]);
    let periods =
        "BEGIN:VFREEBUSY\nFREEBUSY:20270302T090000Z/PT1H\nFREEBUSY;FBTYPE=FREE:20270303T090000Z/PT1H\nEND:VFREEBUSY";
    assert_eq!(march(periods), "02 09:00+60");
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let clean = calendar("UID:a|DTSTART;TZID=Europe/Berlin:20270302T090000|DURATION:PT1H|RRULE:FREQ=DAILY;COUNT=2");
    let saved = [
        clean.replace("\r\n", "\n"),
        clean.replace("\r\n", "\r"),
        clean.replace("\r\n", " \r\n\r\n"),
        clean.to_lowercase(),
        clean.replace("20270302T09", "2027 \r\n 0302T09"),
        clean.replace("START;TZID=Europe/Ber", "ST\r\n ART;TZID=Europe/\n\tBer"),
        clean.replace("20270302T090000", "2027-03-02T09:00:00"),
        format!("My calendar\n\u{feff}{}\u{feff}{}", calendar("DTSTART:20200101"), clean.trim_end()),
    ];
    for text in saved {
        assert_eq!(march(&text), "02 08:00+60, 03 08:00+60", "{text}");
    }
}

#[test]
fn a_fold_inside_a_character_is_undone() {
    let text = calendar("DTSTART:20270302T090000Z|SUMMARY:caf\u{e9}\\, then work");
    let at = text.find('\u{e9}').unwrap() + 1;
    let bytes = [&text.as_bytes()[..at], b"\r\n ", &text.as_bytes()[at..]].concat();
    let window = Span::new(Timestamp(0), Timestamp::parse("2030-01-01T00:00:00Z").unwrap());
    assert_eq!(read(&bytes, window, Owner { zone: Tz::UTC, addresses: &[] }).events[0].title, "café, then work");
}

#[test]
fn what_cannot_be_read_is_reported_and_costs_no_other_event() {
    let good = "DTSTART:20270302T090000Z|DURATION:PT1H";
    let cases = [
        (
            calendar(&format!("{good}||DTSTART;TZID=Mars/Olympus:20270303T090000|DURATION:PT1H")),
            "\"Mars/Olympus\", is neither",
        ),
        (
            calendar(&format!("{good}||DTSTART;TZID=\"(UTC+01:00) Nowhere\":20270303T090000|DURATION:PT1H")),
            "is neither known",
        ),
        (calendar(&format!("{good}||SUMMARY:No start")), "It has no start"),
        (calendar(&format!("{good}||DTSTART:03/04/2027")), "\"03/04/2027\" is not a date"),
        (calendar(&format!("{good}||DTSTART:20270303|DURATION:P1M")), "is not a duration"),
        (calendar(&format!("{good}||DTSTART:20270303|RRULE:FREQ=FORTNIGHTLY")), "cannot be followed"),
        (calendar(&format!("{good}||DTSTART:20270303T000000|RRULE:FREQ=SECONDLY")), "the limit"),
        (calendar(&format!("{good}||DTSTART:20270303T090000Z|DTEND 20270303T100000Z")), "DTEND cannot be read"),
        (calendar(&format!("{good}||DTSTART:20270303|RRULE=FREQ=DAILY")), "RRULE cannot be read"),
        (format!("{}BEGIN:VEVNT\nDTSTART:20270303\nEND:VEVNT", calendar(good)), "no kind of entry"),
        (calendar(good).replace("END:VCALENDAR\r\n", ""), "breaks off"),
        (calendar(&format!("{good}|END:VEVENT|DTSTART:20270303")), "never began"),
    ];
    for (text, cause) in cases {
        let (reading, window) = reading(&text, "2027-03-01", 31);
        assert!(reading.problems.len() == 1 && reading.problems[0].message.contains(cause), "{:?}", reading.problems);
        assert_eq!(reading.busy(window).len(), 1, "{text}");
    }
    let long_ago = calendar("DTSTART;TZID=Mars/Olympus:20090303T090000|DURATION:PT1H");
    assert_eq!(march(&long_ago), "");
}
