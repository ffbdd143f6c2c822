//! The words of HTML, read in one pass without building a tree.

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

const BLOCKS: &str = "p div br hr li ul ol dl dt dd tr table h1 h2 h3 h4 h5 h6 pre blockquote section article main header \
    figure figcaption details summary";
const UNSEEN: &str = "script style noscript template svg iframe select title";
/// What stands around a page's content, by its tag, or by the class, id or role of a box.
const SURROUNDS: &str = "nav navigation footer contentinfo aside sidebar ad ads advert advertisement cookie-banner";
/// The tags that need no end.
const OPEN_ENDED: &str =
    "area base br col embed hr img input link meta source track wbr p li dt dd tr td th option thead tbody";

#[derive(Debug, Default)]
pub struct Outline {
    pub title: String,
    /// A line for each block, without menus, footers and side bars.
    pub text: String,
    /// The feeds that it names, as written.
    pub feeds: Vec<String>,
    pub base: Option<String>,
    pub charset: Option<String>,
    /// How deep its elements nest, at most.
    pub depth: usize,
}

pub fn read(html: &[u8]) -> Outline {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let (mut outline, mut text, mut depth) = (Outline::default(), Text::default(), 0_usize);
    // The element whose content is being left out, and how many of its name are open.
    let mut skipped: Option<(Vec<u8>, usize)> = None;
    for token in Tokenizer::new_with_emitter(html, emitter).flatten() {
        match (token, &mut skipped) {
            (Token::StartTag(tag), skipped) => {
                depth += usize::from(!(is_in(OPEN_ENDED, &tag.name) || tag.self_closing && skipped.is_some()));
                outline.depth = outline.depth.max(depth);
                outline.note(&tag);
                // A picture, such as a tick, fills a cell too.
                text.is_cell_empty &= is_in("td th tr br", &tag.name);
                match skipped {
                    Some((name, open)) => *open += usize::from(*name == *tag.name),
                    None if !tag.self_closing && is_left_out(&tag) => *skipped = Some((tag.name.0, 1)),
                    None => text.open(&tag.name),
                }
            }
            (Token::EndTag(tag), skipped) => {
                depth = depth.saturating_sub(usize::from(!is_in(OPEN_ENDED, &tag.name)));
                match skipped {
                    Some((name, 1)) if *name == *tag.name => *skipped = None,
                    Some((name, open)) => *open -= usize::from(*name == *tag.name),
                    None => text.close(&tag.name),
                }
            }
            (Token::String(words), None) => text.push(&String::from_utf8_lossy(&words)),
            (Token::String(words), Some((name, _))) if name == b"title" && outline.title.is_empty() => {
                outline.title = squeeze(&String::from_utf8_lossy(&words));
            }
            _ => {}
        }
    }
    Outline { text: lines(&text.written), ..outline }
}

/// Text in which what the markup says about figures is kept.
#[derive(Default)]
struct Text {
    written: String,
    is_raised: bool,
    is_preformatted: bool,
    /// A cell has begun, and has no words yet.
    is_cell_empty: bool,
    /// So many empty cells stand between the row's last words and the next.
    empty_cells: usize,
}

impl Text {
    fn open(&mut self, tag: &[u8]) {
        match tag {
            b"sup" => self.is_raised = true,
            b"pre" => self.is_preformatted = true,
            b"del" | b"s" | b"strike" => self.written.push_str(" (struck out: "),
            b"td" | b"th" => self.empty_cells += usize::from(std::mem::replace(&mut self.is_cell_empty, true)),
            b"tr" | b"table" => (self.is_cell_empty, self.empty_cells) = (false, 0),
            _ => {}
        }
        self.written.push_str(gap(tag));
    }

    fn close(&mut self, tag: &[u8]) {
        match tag {
            b"sup" => self.is_raised = false,
            b"pre" => self.is_preformatted = false,
            b"del" | b"s" | b"strike" => self.written.push_str(") "),
            b"table" => (self.is_cell_empty, self.empty_cells) = (false, 0),
            _ => {}
        }
        self.written.push_str(gap(tag));
    }

    fn push(&mut self, words: &str) {
        if !words.trim().is_empty() {
            self.is_cell_empty = false;
            // Before a row's first words, they are only layout.
            let is_in_row = !self.written.trim_end_matches(' ').ends_with('\n');
            self.written.push_str(&"– ".repeat(std::mem::take(&mut self.empty_cells) * usize::from(is_in_row)));
        }
        let is_figure = |c: char| c.is_ascii_digit() || "-−".contains(c);
        if self.is_raised && self.written.ends_with(|c: char| c.is_ascii_digit()) && words.starts_with(is_figure) {
            let is_price = self.written.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with(['$', '€', '£']);
            self.written.push(if is_price && words.len() == 2 { '.' } else { '^' });
        }
        self.written.push_str(&if self.is_preformatted { words.into() } else { words.replace(['\n', '\r'], " ") });
    }
}

/// A piece of HTML as one line of text.
pub fn line(html: &str) -> String {
    squeeze(&if html.contains(['<', '&']) { read(html.as_bytes()).text } else { html.into() })
}

/// The text with single spaces, and without the characters that hide or reorder it.
pub fn squeeze(text: &str) -> String {
    let is_gap = |c: char| {
        c.is_whitespace() && c != '\u{a0}' || c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{feff}')
    };
    text.split(is_gap).map(str::trim).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The lines that say something, each with single spaces.
pub fn lines(text: &str) -> String {
    text.lines().map(squeeze).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

impl Outline {
    fn note(&mut self, tag: &StartTag<()>) {
        let has =
            |name: &str, part: &str| attribute(tag, name).is_some_and(|value| value.to_lowercase().contains(part));
        match tag.name.as_slice() {
            b"link" if has("rel", "alternate") && !has("title", "comments") => {
                let is_feed = ["rss+xml", "atom+xml", "feed+json"].iter().any(|kind| has("type", kind));
                self.feeds.extend(attribute(tag, "href").filter(|_| is_feed));
            }
            b"base" => self.base = attribute(tag, "href"),
            b"meta" if self.charset.is_none() => {
                let in_content = || Some(attribute(tag, "content")?.split_once("charset=")?.1.to_owned());
                self.charset = attribute(tag, "charset").or_else(in_content);
            }
            _ => {}
        }
    }
}

fn is_left_out(tag: &StartTag<()>) -> bool {
    let is_named = |name| {
        attribute(tag, name).is_some_and(|names| names.split_whitespace().any(|own| is_in(SURROUNDS, own.as_bytes())))
    };
    is_in(UNSEEN, &tag.name)
        || is_in(SURROUNDS, &tag.name)
        || is_in("div section", &tag.name) && ["class", "id", "role"].into_iter().any(is_named)
}

fn gap(name: &[u8]) -> &'static str {
    match name {
        b"td" | b"th" | b"button" => " ",
        name if is_in(BLOCKS, name) => "\n",
        _ => "",
    }
}

fn attribute(tag: &StartTag<()>, name: &str) -> Option<String> {
    tag.attributes.get(name.as_bytes()).map(|value| String::from_utf8_lossy(value).into_owned())
}

fn is_in(list: &str, name: &[u8]) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|own| own == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_gives_its_content_its_title_and_its_feed() {
        let page = "<title>A &amp; B</title><LINK REL=Alternate type='application/rss+xml' title='Comments' href=c>\
            <link rel=alternate type=application/atom+xml href='/f?a&amp;b'><script>if (a<b) '</div>'</script>\
            <nav>Home</nav><div class='x sidebar'><div>Buy</div>now</div><h1>One\n two</h1><p>th<b>re</b>e<td>&#52;";
        let outline = read(page.as_bytes());
        assert_eq!((outline.title.as_str(), outline.text.as_str()), ("A & B", "One two\nthree 4"));
        assert_eq!(outline.feeds, ["/f?a&b"]);
    }

    #[test]
    fn figures_keep_their_meaning() {
        let page = "<p>$9<sup>99</sup>, 10<sup>3</sup>, 1<sup>st</sup>, <del>50</del>40<button>Buy</button>\
            <table><tr><td></td><td>Saw<td><td><svg></svg><td>9</table><pre>a\nb</pre>";
        assert_eq!(read(page.as_bytes()).text, "$9.99, 10^3, 1st, (struck out: 50) 40 Buy\nSaw – 9\na\nb");
    }
}
