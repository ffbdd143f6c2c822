//! Reading a watch as it is said: "sqlite releases at sqlite.org/news.html every monday".

use super::job_file::{Changes, Timing};
use crate::dates::{self, Context};
use crate::error::{Error, Result};
use crate::model::{Engine, Source};

/// The words that lead up to a source, and go with it.
const LINKS: [&str; 6] = ["at", "on", "in", "from", "via", "and"];

/// The job that a text describes. Without a repeat it is daily, and without a source it has none yet.
pub fn read(text: &str, context: &Context) -> Result<Changes> {
    let (mut words, mut sources, mut domain) = (Vec::<&str>::new(), Vec::new(), None);
    for word in text.split_whitespace() {
        let is_linked = words.last().is_some_and(|last| LINKS.contains(&last.to_lowercase().as_str()));
        if let Some(source) = source(word, is_linked) {
            words.truncate(words.len() - usize::from(is_linked));
            sources.push(source);
        } else if let Some(name) =
            word.strip_prefix('+').filter(|name| name.starts_with(char::is_alphabetic) && domain.is_none())
        {
            domain = Some(name.trim_end_matches([',', '.', ';', ':', '!', '?']).to_owned());
        } else {
            words.push(word);
        }
    }
    let mut question = words.join(" ");
    let found = dates::find(&question, context);
    let timing = match found.repeat.as_ref().zip(found.due) {
        Some((repeat, first)) => {
            found.spans.iter().rev().for_each(|span| question.replace_range(span.clone(), ""));
            Timing::of(repeat, first, context.moment)
        }
        None => Timing::cadence("every day", context)?,
    };
    let question = question.split_whitespace().collect::<Vec<_>>().join(" ").trim_matches([',', ' ']).to_owned();
    let question = Some(question).filter(|question| !question.is_empty()).or(sources.first().map(Source::label));
    if question.is_none() {
        return Err(
            Error::invalid("That does not say what to watch.").hint("Try `/watch sqlite releases every monday`.")
        );
    }
    Ok(Changes { question, timing: Some(timing), sources: Some(sources), domain, ..Changes::default() })
}

/// A name such as node.js or "brave" is a subject, unless more says that it is a source.
fn source(word: &str, is_linked: bool) -> Option<Source> {
    let word = word.trim_start_matches(['(', '<']).trim_end_matches([',', '.', ';', '!', '?', '>']);
    let word = if word.contains('(') { word } else { word.trim_end_matches(')') };
    let source: Source = word.parse().ok()?;
    let is_meant = match &source {
        Source::Search(engine, query) => is_linked && *engine != Engine::Brave || query.is_some(),
        Source::Site(url, _) => {
            let ending = url.domain().and_then(|host| host.rsplit('.').next()).unwrap_or("js");
            word.contains("://")
                || word.starts_with("www.")
                || ["com", "org", "edu", "gov"].contains(&ending)
                || word.contains('/') && ending != "js"
        }
    };
    is_meant.then_some(source)
}

#[cfg(test)]
mod tests {
    use chrono_tz::Tz;

    use super::*;
    use crate::clock::{Moment, Timestamp};
    use crate::dates::DateOrder;

    #[test]
    fn takes_sources_and_the_repeat_out_of_the_question() {
        let moment = Moment { now: Timestamp::parse("2027-03-03T12:00:00Z").unwrap(), zone: Tz::UTC };
        for (text, expected) in [
            ("sqlite releases every monday", "sqlite releases | every Monday 2027-03-08 |"),
            (
                "node.js/deno 3.45 and brave news of March 5",
                "node.js/deno 3.45 and brave news of March 5 | every day 2027-03-03 |",
            ),
            (
                "agents on arxiv and hn every friday at 6pm",
                "agents | every Friday at 18:00 2027-03-05 18:00 | arxiv hn",
            ),
            (
                "https://example.org/2027/03/01?a=b, every 2 weeks",
                "example.org/2027/03/01 | every 2 weeks on Wednesday 2027-03-03 | https://example.org/2027/03/01?a=b",
            ),
            ("releases at sqlite.org +coding daily", "releases | every day 2027-03-03 | https://sqlite.org/"),
        ] {
            let job = read(text, &Context { moment, order: DateOrder::DayFirst }).unwrap();
            let Some(Timing::Repeat { every, from }) = job.timing else { panic!("{text}") };
            let sources: String = job.sources.unwrap().iter().map(|source| format!(" {source}")).collect();
            assert_eq!(format!("{} | {every} {from} |{sources}", job.question.unwrap()), expected);
        }
    }
}
