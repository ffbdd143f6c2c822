//! What holds for every text and every repeat.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::dates::{Repeat, parse, parse_minutes, parse_repeat};

const WORDS: &str = "every every! other last next this first 2nd 31st the of on at in by from to until for and after \
    before ago day days week month year hours workdays times monday fri may feb tomorrow tonight noon midnight pm a \
    half past quarter twenty end starting remind me 0 1 3 12 24 29 99999 2027 9999 4294967296 : / - . , ( ) ' é 日 🥛";

fn texts() -> impl Strategy<Value = String> {
    let word = (select(WORDS.split(' ').collect::<Vec<_>>()), select(vec![" ", " ", " ", ""]));
    let soup = prop::collection::vec(word, 0..9).prop_map(|words| words.iter().flat_map(|(a, b)| [*a, *b]).collect());
    prop_oneof![4 => soup, 1 => any::<String>()]
}

fn repeats() -> impl Strategy<Value = String> {
    let list = |items: &'static str| select(items.split(';').collect::<Vec<_>>());
    let cadence = list(
        "day;3 days;weekday;2 workdays;week;other week;3 weeks on sun and tue;month;31st;30th and 31st;last friday;\
        5th sunday;first workday;quarter;5 months on the last day;year;feb 29;2 years on the last monday of may;\
        5 hours;45 minutes",
    );
    let time = list("; at 2:30am; at 11:15am; at noon; at midnight; at 6pm");
    (cadence, time, list("; 7 times; for 3 years; until 2040-01-01")).prop_map(|(a, b, c)| format!("every {a}{b}{c}"))
}

fn contexts() -> impl Strategy<Value = Context> {
    let zones = select(vec![ZONE, Tz::America__Santiago, Tz::Australia__Lord_Howe, Tz::Pacific__Kiritimati]);
    (1_790_000_000_000..1_900_000_000_000_i64, zones)
        .prop_map(|(now, zone)| Context { moment: Moment { now: Timestamp(now), zone }, order: DateOrder::DayFirst })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gives_ordered_spans_on_char_boundaries(text in texts(), context in contexts()) {
        let found = find(&text, &context);
        let mut end = 0;
        for span in &found.spans {
            prop_assert!(end <= span.start && !span.is_empty() && text.get(span.clone()).is_some());
            end = span.end;
        }
        prop_assert_eq!(found.spans.is_empty(), found.due.is_none() && found.start.is_none() && !found.remind);
        let _ = (parse(&text, &context), parse_repeat(&text, None, &context), parse_minutes(&text));
    }

    #[test]
    fn occurrences_strictly_increase(text in repeats(), context in contexts()) {
        let zone = context.moment.zone;
        let (repeat, mut last) = parse_repeat(&text, None, &context).unwrap();
        prop_assert!(last.day(zone) >= context.moment.today());
        for _ in 0..12 {
            let Some(next) = repeat.next_after(last.begins(zone), zone) else { break };
            prop_assert!(next.begins(zone) > last.begins(zone));
            prop_assert_eq!(repeat.latest_by(next.begins(zone), zone), Some(next));
            prop_assert_eq!(repeat.latest_by(Timestamp(next.begins(zone).0 - 1), zone), Some(last));
            last = next;
        }
    }

    #[test]
    fn a_repeat_reads_back_from_its_words_and_its_json(text in repeats(), done in any::<bool>(), context in contexts()) {
        let text = if done && !text.ends_with("times") { text.replace("every", "every!") } else { text };
        let (repeat, first) = parse_repeat(&text, None, &context).unwrap();
        prop_assert_eq!(parse_repeat(&repeat.to_string(), Some(first), &context), Ok((repeat.clone(), first)));
        prop_assert_eq!(serde_json::from_str::<Repeat>(&serde_json::to_string(&repeat).unwrap()).unwrap(), repeat);
    }
}

#[test]
fn a_long_text_is_read_to_its_end() {
    for filler in ["friday in 2 weeks ", "1 ", "a day after ", "1-", "3pm ET ", "tomorrow "] {
        let text = filler.repeat(16_000 / filler.len()) + ". Pay by March 3";
        assert_eq!(find(&text, &wednesday()).spans.last().map(|span| span.end), Some(text.len()), "{filler}");
    }
}
