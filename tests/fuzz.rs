//! Lodge's own parsers on seeded mixtures of their vocabulary and noise. `LODGE_TEST_CASES` sets how many.

use lodge::calendar::{Span, ics, wishes};
use lodge::clock::{Moment, Timestamp};
use lodge::config::Config;
use lodge::health::labs;
use lodge::vault::{Note, Rules};
use lodge::{capture, dates};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::TestLodge;

const NOISE: &str = "0|1|2|07|12|24|29|31|60|999|2027|9999|4294967296|99999999999999999999|-1|é|İ|ß|😀|\u{200f}|\u{a0}|٣|½|\
    \0|\t|.|,|:|/|-|(|)|\"|'|\\";
const WHEN: &str = "today|tomorrow|tonight|next|last|this|in|at|by|before|until|from|every|every!|other|on|of|the|end|and|\
    days|weeks|months|years|hours|minutes|weekday|weekend|monday|fri|feb|march|noon|midnight|am|pm|st|th|2:30|3/4|2027-02-29";
const CAPTURE: &str = "#|+|~|p1|p4|h|m|#private|+health|\n|- [ ] |https://example.org/a#b";
const WISHES: &str =
    "nothing|not|only|between|after|off|mornings|afternoon|at most|a day|leave out|move|to|first|put|back";
const MARKDOWN: &str = "\n|\n|\r\n|\n\n|\n- [ ] |\n- [ ] |\n  * [x] |\n> - [ ] |\n1. [/] |\n- [é] |```|---|%%|<!--|-->|[[|]]|#task|\
    📅 2027-03-01|📅|⏫|🔁 every|[due:: |]|\n# |`|$$|tags: |task";
const LABS: &str =
    "\n|\n|,|,|;|\t|\nLDL,|\n2027-02-01,LDL,|13.02.27|Glucose|mg/dL|mmol/L|10^9/L|<|>=|≤|H|M: |F: |to|e+|%|1,234|5.4";
const EVENT: &str = "\nRRULE:FREQ=DAILY|\nRRULE:FREQ=WEEKLY|\nRRULE:FREQ=MONTHLY|\nRRULE:FREQ=YEARLY|;COUNT=3|;COUNT=|;INTERVAL=|\
    ;UNTIL=20270320|;UNTIL=20270101T000000Z|;BYDAY=-1SU|;BYMONTHDAY=31|;BYSETPOS=|\nEXDATE:20270315T013000Z|\nEXDATE;VALUE=DATE:20270316|\
    \nRDATE;VALUE=PERIOD:20270317T100000Z/PT1H|\nDURATION:PT1H|\nDURATION:-P1W|\nDURATION:P|D|\nDTEND:20270314|\nDTEND:99991231T235959Z|\
    \nSTATUS:CANCELLED|\nSEQUENCE:|\nEND:VEVENT\nBEGIN:VEVENT\nUID:a\nDTSTART:20270318T120000|\nRECURRENCE-ID:20270315T063000Z|\
    \nRECURRENCE-ID;RANGE=THISANDFUTURE;TZID=America/New_York:20270316T023000|\nRECURRENCE-ID;VALUE=DATE:00000101";

/// Pieces of these lists, with some noise, and with `gap` between most of them.
fn soup(lists: &[&'static str], gap: &'static str, most: usize) -> impl Strategy<Value = String> + use<> {
    let pieces = |list: &'static str| list.split('|');
    let own = prop::sample::select(lists.iter().copied().flat_map(pieces).collect::<Vec<_>>());
    let piece = prop_oneof![3 => own, 1 => prop::sample::select(pieces(NOISE).collect::<Vec<_>>())];
    prop::collection::vec((piece, prop::bool::weighted(0.8)), 1..most).prop_map(move |pieces| {
        pieces.iter().flat_map(|(piece, apart)| [*piece, if *apart { gap } else { "" }]).collect()
    })
}

/// In the night before New York's clocks go forward.
fn context() -> dates::Context {
    let moment = Moment { now: Timestamp::parse("2027-03-14T06:59:00Z").unwrap(), zone: chrono_tz::America::New_York };
    dates::Context { moment, order: dates::DateOrder::DayFirst }
}

fn seeded(share: u32) -> ProptestConfig {
    let cases = std::env::var("LODGE_TEST_CASES").map_or(2_000, |cases| cases.parse().unwrap()) / share;
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..ProptestConfig::default() }
}

static CONFIG: std::sync::LazyLock<Config> = std::sync::LazyLock::new(|| Config::parse("").unwrap());

proptest! {
    #![proptest_config(seeded(1))]

    #[test]
    fn a_capture_keeps_the_words_that_are_not_syntax(before in soup(&[WHEN, CAPTURE], " ", 8), after in soup(&[WHEN, CAPTURE], " ", 8)) {
        if let Ok(finding) = capture::understand(&format!("{before} zebra {after}"), &context(), &CONFIG.privacy) {
            prop_assert!(format!("{} {:?}", finding.title, finding.evidence).contains("zebra"), "{finding:?}");
        }
    }

    #[test]
    fn a_date_or_a_repeat_survives_being_written(text in soup(&[WHEN], " ", 7)) {
        let (context, zone) = (context(), context().moment.zone);
        if let Ok(when) = dates::parse(&text, &context) {
            prop_assert_eq!(lodge::clock::When::parse_iso(&when.iso(zone)), Some(when));
        }
        if let Ok((repeat, first)) = dates::parse_repeat(&format!("every {text}"), None, &context) {
            prop_assert!(repeat.next_after(first.begins(zone), zone).is_none_or(|next| next.begins(zone) > first.begins(zone)));
        }
    }

    #[test]
    fn a_wish_avoids_no_time_backwards(text in soup(&[WISHES, WISHES, WHEN], " ", 6)) {
        let moment = context().moment;
        let week = Span::of_days(moment.today(), 7, moment.zone);
        let avoided = wishes::avoided(&wishes::parse(&text, &context()).unwrap_or_default(), week, moment.zone);
        prop_assert!(avoided.iter().all(|span| span.start <= span.end), "{avoided:?}");
    }

    #[test]
    fn a_checkbox_is_on_the_line_that_it_names(text in soup(&[MARKDOWN], " ", 30)) {
        let Ok(note) = Note::parse(text.as_bytes(), "a.md", &Rules::default(), &CONFIG.privacy) else { return Ok(()) };
        for checkbox in note.checklist.boxes {
            prop_assert!(text.lines().nth(checkbox.line - 1).is_some_and(|line| line.contains(&checkbox.text)), "{checkbox:?}");
        }
    }

    #[test]
    fn a_lab_value_is_finite_and_its_range_in_order(text in soup(&[LABS], "", 20)) {
        let table = labs::table::read(&format!("date,marker,value,unit,range\n2027-02-01,LDL,{text}"));
        for read in table.into_iter().chain([labs::printed::read(&format!("Collected 2027-02-01\nLDL {}", text.replace(',', "  ")))]) {
            for result in labs::interpret(read, Default::default(), None).unwrap_or_default().results {
                prop_assert!([result.value, result.low, result.high].iter().flatten().all(|number| number.is_finite()));
                prop_assert!(result.low.zip(result.high).is_none_or(|(low, high)| low <= high), "{result:?}");
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn events_and_their_overrides_stay_in_the_window(lines in soup(&[EVENT, EVENT], "", 9)) {
        let start = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:a\nDTSTART;TZID=America/New_York:20270313T023000";
        let (text, moment) = (format!("{start}\nSUMMARY:{lines}\nEND:VEVENT\nEND:VCALENDAR\n"), context().moment);
        let window = Span::of_days(moment.today(), 14, moment.zone);
        for event in ics::read(text.as_bytes(), window, ics::Owner { zone: moment.zone, addresses: &[] }).within(window).events {
            prop_assert!(event.span.start <= event.span.end && event.span.falls_in(window), "{event:?}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(1_000))]

    #[test]
    fn closing_a_checkbox_changes_its_mark_and_no_other_byte(notes in prop::collection::vec(soup(&[MARKDOWN], " ", 30), 100)) {
        let (lodge, path) = (TestLodge::new(), |n: usize| format!("lodge/vault/{n}.md"));
        let notes: Vec<String> = notes.iter().map(|text| format!("{text}\n\n- [ ] last #task")).collect();
        notes.iter().enumerate().for_each(|(n, text)| _ = lodge.write(path(n), text));
        lodge.ok(["vault", "reindex"]);
        let open = lodge.json(["task", "list"]);
        let plain = open.as_array().unwrap().iter().filter(|finding| finding["repeat"].is_null());
        let numbers: Vec<String> = plain.map(|finding| finding["id"].to_string()).collect();
        lodge.ok(["task", "done"].into_iter().chain(numbers.iter().map(String::as_str)));
        let mut changed = 0;
        for (n, before) in notes.iter().enumerate() {
            let after = lodge.read(path(n));
            let differences: Vec<usize> = (0..before.len()).filter(|at| before.as_bytes().get(*at) != after.as_bytes().get(*at)).collect();
            prop_assert!(after.len() == before.len() && differences.iter().all(|at| after.get(at - 1..at + 2) == Some("[x]")), "{after}");
            changed += differences.len();
        }
        prop_assert!(changed > 30 && changed <= numbers.len(), "{changed} of {}", numbers.len());
    }
}
