//! MedlinePlus: which words may be sent there, and which passages of its answer bear on them.

use quick_xml::events::Event;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::health::words;

const TOPICS: &str = include_str!("../../../config/health/topics.txt");
/// They narrow a topic and are none by themselves.
const QUALIFIERS: [&str; 7] = ["high", "low", "chronic", "loss", "count", "disease", "disorder"];
/// Names of two words, of which one alone is no topic and would be dropped.
const PAIRS: &str = "vitamin a|vitamin b|vitamin c|vitamin d|vitamin e|vitamin k|hepatitis a|hepatitis b|hepatitis c|\
    type 1|type 2|omega 3|omega 6|multiple sclerosis|heart attack|heart failure|kidney failure|heart rate|restless legs|\
    irritable bowel|carpal tunnel|hay fever|sore throat|side effects|birth control|long covid|cystic fibrosis";
const MAX_WORDS: usize = 5;
const MAX_PASSAGES: usize = 3;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Passage {
    pub title: String,
    pub url: String,
    /// Quoted, never reworded.
    pub text: String,
}

fn singular(word: &str) -> String {
    word.strip_suffix("ies").map_or_else(|| word.strip_suffix('s').unwrap_or(word).into(), |stem| format!("{stem}y"))
}

/// The words of a question that are health topics. Names, numbers and all else stay behind.
pub fn topic(question: &str) -> String {
    let known: Vec<String> = TOPICS.lines().skip(1).flat_map(str::split_whitespace).map(singular).collect();
    let mut topic: Vec<String> = Vec::new();
    let said = words(question);
    let is_pair = |from: usize| {
        said.get(from..from + 2).map(|pair| pair.join(" ")).is_some_and(|pair| PAIRS.split('|').any(|own| own == pair))
    };
    for (at, word) in said.iter().enumerate() {
        if (is_pair(at) || is_pair(at.saturating_sub(1)) || known.contains(&singular(word))) && !topic.contains(word) {
            topic.push(word.clone());
        }
    }
    topic.truncate(MAX_WORDS);
    if topic.iter().all(|word| QUALIFIERS.contains(&word.as_str())) { String::new() } else { topic.join(" ") }
}

/// The best passage of each page that speaks of the whole topic. `text_of` gives the text of HTML, a line for each block.
pub fn passages(xml: &str, topic: &str, text_of: impl Fn(&str) -> String) -> Result<Vec<Passage>> {
    let stems = |text: &str| words(text).iter().map(|word| singular(word)).collect::<Vec<_>>();
    let mut wanted = stems(topic);
    wanted.retain(|word| !QUALIFIERS.contains(&word.as_str()) && word != "test");
    let hits = |text: &str| {
        let own = stems(text);
        wanted.iter().filter(|word| own.contains(word)).count()
    };
    let best = |page: Passage| {
        let (title, summary) = (text_of(&page.title), text_of(&page.text));
        // A question is a heading, and says nothing.
        let blocks = summary.lines().filter(|block| block.len() > 30 && !block.ends_with('?'));
        let block = blocks.min_by_key(|block| std::cmp::Reverse(hits(block)))?;
        let is_support = hits(block) > 0 && hits(&format!("{title} {block}")) == wanted.len();
        (is_support && page.url.starts_with("http")).then(|| Passage { title, url: page.url, text: shortened(block) })
    };
    Ok(pages(xml)?.into_iter().filter_map(best).take(MAX_PASSAGES).collect())
}

/// Whole sentences, up to about 700 bytes.
fn shortened(block: &str) -> String {
    let end = block.match_indices(". ").map(|(at, _)| at + 1).find(|end| *end > 600).unwrap_or(block.len());
    crate::model::text::one_line(&block[..end], 1500).into()
}

/// Each document, with its title and summary still in HTML.
fn pages(xml: &str) -> Result<Vec<Passage>> {
    let strange = || Error::failed("MedlinePlus did not answer with search results.").hint("Try again later.");
    let (mut reader, mut pages, mut is_result) = (quick_xml::Reader::from_str(xml), Vec::<Passage>::new(), false);
    loop {
        let tag = match reader.read_event().map_err(|_| strange())? {
            Event::Start(tag) => tag,
            Event::Eof if is_result && xml.contains("</nlmSearchResult>") => return Ok(pages),
            Event::Eof => return Err(strange()),
            _ => continue,
        };
        let plain = |text: &str| quick_xml::escape::unescape(text).unwrap_or(text.into()).into_owned();
        let attribute =
            |name: &str| tag.try_get_attribute(name).ok().flatten().map(|own| plain(&own.value)).unwrap_or_default();
        match (tag.name().0, pages.last_mut()) {
            ("nlmSearchResult", _) => is_result = true,
            ("document", _) => pages.push(Passage { url: attribute("url"), ..Passage::default() }),
            ("content", Some(page)) => {
                let content = plain(&reader.read_text(tag.name()).map_err(|_| strange())?);
                match attribute("name").as_str() {
                    "title" => page.title = content,
                    "FullSummary" => page.text = content,
                    "snippet" if page.text.is_empty() => page.text = content,
                    _ => {}
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::topic;

    #[test]
    fn a_name_of_two_words_is_sent_whole_and_other_words_stay_behind() {
        for (question, sent) in [
            ("what is type 2 diabetes", "type 2 diabetes"),
            ("Is a test for hepatitis B needed?", "hepatitis b"),
            ("omega-3 and my 2 multiple sclerosis drugs", "omega 3 multiple sclerosis drugs"),
            ("Anna takes 3 of a type of vitamin D", "vitamin d"),
        ] {
            assert_eq!(topic(question), sent);
        }
    }
}
