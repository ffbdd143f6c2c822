//! MedlinePlus: which words may be sent there, and which passages of its answer bear on them.

use quick_xml::events::Event;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::health::words;

const TOPICS: &str = include_str!("../../../config/health/topics.txt");
/// They narrow a topic and are none by themselves.
const QUALIFIERS: [&str; 7] = ["high", "low", "chronic", "loss", "count", "disease", "disorder"];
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
    for word in words(question) {
        let names_vitamin =
            word.len() == 1 && "abcdek".contains(&word) && topic.last().is_some_and(|last| last == "vitamin");
        if (names_vitamin || known.contains(&singular(&word))) && !topic.contains(&word) {
            topic.push(word);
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
