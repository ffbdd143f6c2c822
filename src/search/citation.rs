//! Checking that a passage says what a model claims of it.

use std::ops::Range;

use super::words;

/// Where a quote stands in a passage, word for word, whatever its case, accents and punctuation.
pub fn locate(quote: &str, passage: &str) -> Option<Range<usize>> {
    let (spans, quoted): (Vec<Range<usize>>, _) = (words::split(passage).collect(), folded(quote));
    // "the" is in every passage.
    if quoted.iter().all(|word| words::is_filler(word)) {
        return None;
    }
    let first = folded(passage).windows(quoted.len()).position(|run| run == quoted)?;
    Some(spans[first].start..spans[first + quoted.len() - 1].end)
}

/// Whether each number in a claim is somewhere in its source. A true quote beside a wrong figure is the usual slip.
pub fn has_its_numbers(claim: &str, source: &str) -> bool {
    let known = numbers(source);
    numbers(claim).iter().all(|number| known.contains(number))
}

fn folded(text: &str) -> Vec<String> {
    words::split(text).map(|span| words::fold(&text[span])).collect()
}

fn numbers(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_ascii_digit())
        .map(|run| run.trim_start_matches('0'))
        .filter(|run| !run.is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_passage_says_passes() {
        let passage = "The café's boiler was serviced on 2026-05-03,\nfor 140 €.";
        for (quote, found) in [
            ("CAFE’S boiler", Some("café's boiler")),
            ("“serviced on 2026-05-03, for 140”", Some("serviced on 2026-05-03,\nfor 140")),
            ("boiler was not serviced", None),
            ("for 14", None),
            ("was", None),
            ("", None),
        ] {
            assert_eq!(locate(quote, passage).map(|span| &passage[span]), found, "{quote}");
        }
        assert!(has_its_numbers("On 3 May 2026, for €140.00.", passage));
        assert!(!has_its_numbers("It cost 410 €.", passage));
    }
}
