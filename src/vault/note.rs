//! Reading a note: its text, names, tags, links and checkboxes.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};

use super::frontmatter::{self, Frontmatter};
use super::{Checkbox, Checklist, Link, Rules, tags};
use crate::error::{Error, OnPath, Result};
use crate::files;
use crate::model::{Privacy, sql_as_json, text};

const MAX_BYTES: u64 = 10 << 20;

#[derive(Clone, Debug, Default)]
pub struct Note {
    pub outline: Outline,
    /// What a reader sees, then its properties and the addresses that it links to.
    pub text: String,
    pub domain: Option<String>,
    /// Its `type`, such as `research`.
    pub sort: Option<String>,
    /// Some of it is private.
    pub private: bool,
    pub checklist: Checklist,
    /// What could not be read of it.
    pub problem: Option<String>,
}

/// How a note is named, and what connects it to others.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    pub title: String,
    pub aliases: Vec<String>,
    pub tags: Vec<String>,
    pub links: Vec<Link>,
}

sql_as_json!(Outline);

impl Note {
    /// The bytes of the note at `path` in a vault.
    pub fn bytes(vault: &Path, path: &str) -> Result<Vec<u8>> {
        Self::bytes_of(&File::open(vault.join(path)).on_path("read", Path::new(path))?, path)
    }

    pub(super) fn bytes_of(file: &File, path: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(8 << 10);
        if file.take(MAX_BYTES + 1).read_to_end(&mut bytes).on_path("read", Path::new(path))? as u64 > MAX_BYTES {
            return Err(Error::invalid(format!("{path} is larger than 10 MiB.")).hint("Split it, or ignore it."));
        }
        Ok(bytes)
    }

    pub fn parse(bytes: &[u8], path: &str, rules: &Rules, privacy: &Privacy) -> Result<Self> {
        let source = regular(files::decode(bytes.into(), path)?);
        if source.contains('\0') {
            return Err(Error::invalid(format!("{path} is not text.")).hint("Give it another ending, or ignore it."));
        }
        let (block, body) = frontmatter::split(&source);
        let parsed = Frontmatter::parse(block);
        let properties = parsed.clone().unwrap_or_else(|_| Frontmatter::salvage(block));
        let mut reader = Reader::new(&source, privacy);
        let declared = [properties.values(&frontmatter::TAGS), frontmatter::unquoted_tags(block)].concat();
        let declared = declared.iter().flat_map(|tags| tags.split(|c| ",; #[]\n\"“”„'‘’".contains(c)));
        declared.filter(|tag| !matches!(*tag, "" | "-")).for_each(|tag| reader.tag(tag));
        // YAML takes an unquoted "#private" for a comment, and a typing error elsewhere must not lift the label.
        let says_private = |line: &str| {
            tags::is_tagged_private(line)
                || tags::names_private_domain(line, privacy)
                || parsed.is_err() && line.split(|c: char| !c.is_alphanumeric()).any(|word| privacy.covers(word))
        };
        let has_label = |fields: &Frontmatter| fields.pairs().any(|(key, value)| is_label(key, &value, privacy));
        reader.all_private |= block.lines().any(says_private)
            || has_label(&properties)
            || body == 0 && has_label(&Frontmatter::unclosed(&source));
        reader.read(body);

        let Reader { mut note, all_private, opening_heading, addresses, .. } = reader;
        let private_folder = path.rsplit('/').skip(1).find_map(|folder| privacy.named_by(folder));
        let domain = properties.values(&["domain"]).into_iter().max_by_key(|domain| privacy.covers(domain));
        note.domain = domain.or(private_folder.map(Into::into)).map(|d| d.to_lowercase());
        let all_private = all_private
            || rules.all_private
            || private_folder.is_some()
            || note.domain.as_ref().is_some_and(|domain| privacy.covers(domain));
        note.private |= all_private || tags::names_private_domain(&source, privacy);
        note.sort = properties.values(&["type"]).pop().map(|sort| sort.to_lowercase());
        note.checklist.path = path.into();
        note.checklist.domain = note.domain.clone();
        note.checklist.is_inert = rules.is_template(path) || is_conflict_copy(path);
        note.checklist.untrusted = matches!(note.sort.as_deref(), Some("research" | "clipping"))
            || properties.values(&["untrusted"]).iter().any(|value| text::is_on(value));
        note.checklist.boxes.iter_mut().for_each(|checkbox| {
            checkbox.private |= all_private || tags::names_private_domain(&checkbox.text, privacy)
        });

        let heading = opening_heading.map(|end| note.text[..end].trim().to_owned()).filter(|title| !title.is_empty());
        let title = properties.values(&["title"]).pop().or(heading.clone()).unwrap_or_else(|| name_of(path).into());
        if heading.as_ref() == Some(&title) {
            note.text.drain(..opening_heading.unwrap_or_default());
        }
        note.outline.title = text::one_line(&title, 300).into_owned();
        note.outline.aliases = properties.values(&["aliases", "alias"]);
        let values = properties.texts(|key| key != "title").join(" · ");
        for (at, _) in block.match_indices("[[") {
            let inner = block[at + 2..].split(['[', '\n']).next().and_then(|rest| rest.split_once("]]"));
            note.outline.links.extend(inner.and_then(|(inner, _)| Link::wiki(inner, 1)));
        }
        note.text.extend(["\n", if parsed.is_ok() { &values } else { block }, "\n", &addresses]);
        // A template's placeholders are no YAML.
        let fault = parsed.err().filter(|_| !rules.is_template(path));
        note.problem = fault.map(|cause| format!("The properties of {path} were read one by one: {cause}."));
        Ok(note)
    }
}

/// Whether a property, as it was typed, makes private what it belongs to.
fn is_label(key: &str, value: &str, privacy: &Privacy) -> bool {
    let mut items =
        value.split([',', ';', '[', ']', '|']).map(|item| item.trim_matches(|c: char| !c.is_alphanumeric()));
    match key.to_lowercase().as_str() {
        Privacy::TAG => text::is_on(value),
        "domain" => items.any(|domain| privacy.covers(domain)),
        "tag" | "tags" | "visibility" | "privacy" => items.any(tags::is_private),
        _ => false,
    }
}

/// The text without lone carriage returns, or the no-break space that a pasted bullet has. Nothing in it moves.
pub(super) fn regular(mut source: String) -> String {
    if source.contains('\r') {
        source = source.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n");
    }
    if source.contains("\u{a0}[") {
        for bullet in ['-', '*', '+'] {
            source = source.replace(&format!("{bullet}\u{a0}["), &format!("{bullet}  ["));
        }
    }
    source
}

/// Whether a sync program made this file, to keep the other side of a conflict.
fn is_conflict_copy(path: &str) -> bool {
    let name = name_of(path).to_lowercase();
    name.contains(".sync-conflict-")
        || name.split_once('(').is_some_and(|(_, remark)| remark.contains("conflicted copy"))
}

/// A note's path without its ending, or none for another file.
pub(super) fn without_ending(path: &str) -> Option<&str> {
    let (rest, ending) = path.rsplit_once('.')?;
    ["md", "markdown"].iter().any(|own| own.eq_ignore_ascii_case(ending)).then_some(rest)
}

/// A note's file name without its ending.
pub fn name_of(path: &str) -> &str {
    let file = path.rsplit('/').next().unwrap_or(path);
    file.rsplit_once('.').map_or(file, |(name, _)| name)
}

/// A heading or a list item, which speaks for what lies under it.
struct Scope<'a> {
    line: &'a str,
    private: bool,
}

struct Reader<'a> {
    source: &'a str,
    privacy: &'a Privacy,
    line_starts: Vec<usize>,
    note: Note,
    addresses: String,
    /// Where in the text the heading ends that the note opens with.
    opening_heading: Option<usize>,
    headings: Vec<(HeadingLevel, Scope<'a>)>,
    items: Vec<Scope<'a>>,
    in_heading: bool,
    in_code: bool,
    /// Where the `%%` comment ends that is being read.
    comment_end: usize,
    /// The last line that was searched for Dataview's fields.
    fields_read: usize,
    /// The last checkbox, for as long as its own text is being read.
    in_checkbox: bool,
    all_private: bool,
}

impl<'a> Reader<'a> {
    fn new(source: &'a str, privacy: &'a Privacy) -> Self {
        let breaks = source.match_indices('\n').map(|(at, _)| at + 1);
        Self {
            source,
            privacy,
            line_starts: std::iter::once(0).chain(breaks).collect(),
            note: Note { text: String::with_capacity(source.len()), ..Note::default() },
            addresses: String::new(),
            opening_heading: None,
            headings: Vec::new(),
            items: Vec::new(),
            in_heading: false,
            in_code: false,
            comment_end: 0,
            fields_read: 0,
            in_checkbox: false,
            all_private: false,
        }
    }

    fn read(&mut self, body: usize) {
        let options = Options::ENABLE_WIKILINKS
            | Options::ENABLE_TABLES
            | Options::ENABLE_STRIKETHROUGH
            | Options::ENABLE_FOOTNOTES;
        for (event, at) in Parser::new_ext(&self.source[body..], options).into_offset_iter() {
            let at = body + at.start..body + at.end;
            match event {
                Event::Start(tag) => self.start(tag, at.start),
                Event::End(tag) => self.end(tag),
                Event::Text(words) => {
                    self.note.text.push_str(&words);
                    if !self.in_code {
                        self.prose(at);
                    }
                }
                Event::Code(words) => self.note.text.push_str(&words),
                Event::Html(html) => {
                    self.note.text.push_str(&html);
                    self.html(&html);
                }
                Event::InlineHtml(html) => {
                    self.note.text.push(' ');
                    self.html(&html);
                }
                _ => self.note.text.push(' '),
            }
        }
    }

    fn start(&mut self, tag: Tag<'_>, at: usize) {
        match tag {
            Tag::Heading { level, .. } => {
                self.headings.retain(|(outer, _)| *outer < level);
                self.headings.push((level, Scope { line: self.line(self.line_number(at)), private: false }));
                self.in_heading = true;
                self.opening_heading =
                    self.opening_heading.or((level == HeadingLevel::H1 && self.note.text.is_empty()).then_some(0));
            }
            Tag::Item => self.item(at),
            Tag::CodeBlock(_) => self.in_code = true,
            Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. } => {
                let line = self.line_number(at);
                self.note.outline.links.extend(match link_type {
                    LinkType::WikiLink { .. } => Link::wiki(&dest_url, line),
                    LinkType::Autolink | LinkType::Email => None,
                    _ => Link::markdown(&dest_url, line),
                });
                if !matches!(link_type, LinkType::WikiLink { has_pothole: false } | LinkType::Autolink) {
                    self.addresses.extend([&dest_url, " "]);
                }
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link => return,
            TagEnd::Heading(_) => {
                self.in_heading = false;
                self.opening_heading =
                    self.opening_heading.map(|end| if end == 0 { self.note.text.len() + 1 } else { end });
            }
            TagEnd::Item => {
                self.items.pop();
                self.in_checkbox = false;
            }
            TagEnd::CodeBlock => self.in_code = false,
            _ => {}
        }
        self.note.text.push('\n');
    }

    fn item(&mut self, at: usize) {
        self.note.text.push('\n');
        let found = Checkbox::at(self.source, at).filter(|_| at >= self.comment_end);
        let number = self.line_number(found.as_ref().map_or(at, |checkbox| checkbox.offset));
        self.in_checkbox = found.is_some();
        if let Some(mut checkbox) = found {
            let mut scopes = self.headings.iter().map(|(_, heading)| heading).chain(&self.items);
            let (heading, parent) = (self.headings.last().map(|(_, heading)| heading), self.items.last());
            checkbox.line = number;
            checkbox.private = scopes.any(|scope| scope.private);
            checkbox.section = fingerprint([heading, parent].map(|scope| scope.map_or("", |scope| scope.line)));
            checkbox.neighbours = fingerprint([self.line(number - 1), self.line(number + 1)]);
            self.note.checklist.boxes.push(checkbox);
        }
        self.items.push(Scope { line: self.line(number), private: false });
    }

    /// Looks for tags and comments in the source of a piece of text, where an escaped `#` still shows.
    fn prose(&mut self, at: Range<usize>) {
        let source = self.source;
        let before = source[..at.start].chars().next_back().map_or(0, char::len_utf8);
        let words = &source[at.start - before..at.end];
        tags::names(words).for_each(|tag| self.tag(tag));
        if tags::names_private_domain(words, self.privacy) {
            self.label_private();
        }
        if source[at.clone()].contains("::") && self.line_number(at.start) > self.fields_read {
            self.fields_read = self.line_number(at.start);
            if frontmatter::inline_fields(self.line(self.fields_read))
                .any(|(key, value)| is_label(key, value, self.privacy))
            {
                self.label_private();
            }
        }
        if source[at.clone()].contains('%') {
            for (start, _) in source[at.clone()].match_indices("%%") {
                let inside = at.start + start + 2;
                if inside > self.comment_end {
                    self.comment_end = source[inside..].find("%%").map_or(0, |length| inside + length + 2);
                }
            }
        }
    }

    /// HTML has no tags of Obsidian's, but whoever writes `#private` there means it.
    fn html(&mut self, html: &str) {
        if tags::is_tagged_private(html) {
            self.tag(Privacy::TAG);
        }
    }

    fn tag(&mut self, tag: &str) {
        if self.note.outline.tags.len() < 1000
            && !self.note.outline.tags.iter().any(|own| own.eq_ignore_ascii_case(tag))
        {
            self.note.outline.tags.push(tag.into());
        }
        if tags::is_private(tag) {
            self.label_private();
        }
    }

    /// Covers the heading or the checkbox that is being read, or else the whole note.
    fn label_private(&mut self) {
        self.note.private = true;
        match (self.headings.last_mut(), self.items.last_mut(), self.note.checklist.boxes.last_mut()) {
            (Some((_, heading)), ..) if self.in_heading => heading.private = true,
            (_, Some(item), Some(checkbox)) if self.in_checkbox => (item.private, checkbox.private) = (true, true),
            _ => self.all_private = true,
        }
    }

    /// From 1.
    fn line_number(&self, at: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= at)
    }

    fn line(&self, number: usize) -> &'a str {
        let Some(start) = number.checked_sub(1).and_then(|index| self.line_starts.get(index)) else { return "" };
        &self.source[*start..self.line_starts.get(number).copied().unwrap_or(self.source.len())]
    }
}

/// Stands for two lines, whether or not they are ticked.
fn fingerprint(lines: [&str; 2]) -> String {
    text::short_hash(&lines.map(|line| {
        let line = &line[..line.floor_char_boundary(200)];
        let line = line.split_once("] ").map_or(line, |(_, text)| text);
        line.split('✅').next().unwrap_or(line).trim()
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    fn parse(source: &str) -> Note {
        Note::parse(source.as_bytes(), "a/b.md", &Rules::default(), &Config::parse("").unwrap().privacy).unwrap()
    }

    #[test]
    fn checkboxes_are_found_in_lists_alone() {
        for (source, expected) in [
            (
                "- [ ] a\n\t* [x] b\n1. [/] c\n2) [-] d\n\n+ [?] e",
                "1 open a, 2 done b, 3 in-progress c, 4 dropped d, 6 open e",
            ),
            ("> [!todo]\n> - [X] a\n>> - [ ] b\r\n", "2 done a, 3 open b"),
            ("text\r\r- [ ] a\r-\u{a0}[x]\u{a0}b", "3 open a, 4 done b"),
            ("- - [ ] a\n-   [ ]  b ", "1 open a, 2 open b"),
            ("```\n- [ ] a\n```\n\n    - [ ] b\n\n<!--\n- [ ] c\n-->\n`- [ ] d`", ""),
            ("%%\n- [ ] a\n%%\n\n- [ ] b 100%%\n- [ ] c", "5 open b 100%%, 6 open c"),
            ("- [ ]\n- [] a\n- [x](url)\n- [ab] c\n-      [ ] d\n\n[ ] e", ""),
            ("---\nlist:\n- [ ] a\n---\n- [ ] b", "5 open b"),
        ] {
            let found = parse(source).checklist.boxes;
            let found: Vec<String> = found.iter().map(|b| format!("{} {} {}", b.line, b.status, b.text)).collect();
            assert_eq!(found.join(", "), expected, "{source}");
        }
    }

    #[test]
    fn a_private_label_covers_what_lies_under_it() {
        for (source, expected) in [
            ("- [ ] a\n## H #private\n- [ ] b\n### I\n- [ ] c\n## J\n- [ ] d", "b c"),
            ("- [ ] a #Private/clinic\n  - [ ] b\n- [ ] c", "a b"),
            ("- [ ] a\n\nFiled under #private.", "a"),
            ("---\ntags: #private\n---\n- [ ] a", "a"),
            ("---\ntags: [private]\ntitle: a: b\n---\n- [ ] a", "a"),
            ("---\nDomain: health.dental\n---\n- [ ] a", "a"),
            ("---\ndomain: [health, work]\n---\n- [ ] a", "a"),
            ("---\nprivate: Yes\n---\n- [ ] a", "a"),
            ("---\ndomain: \"[[Health]]\"\n---\n- [ ] a", "a"),
            ("---\ndomain: work, health\n---\n- [ ] a", "a"),
            ("---\ntags: [“private”]\n---\n- [ ] a", "a"),
            ("---\ntags:\n  - private\n\n- [ ] a", "a"),
            ("---\ntitle: Knee\ndomain: health\n- [ ] a", "a"),
            ("# Knee\nDomain:: [[Health]]\n\n- [ ] a", "a"),
            ("tags:: work, private\n- [ ] a", "a"),
            ("- [ ] a [private::true]\n- [ ] b\n- [ ] c (**domain**:: health)", "a c"),
            ("- domain::health\n\n- [ ] a", "a"),
            ("---\nvisibility: Private\n---\n- [ ] a", "a"),
            ("+private\n\n- [ ] a", "a"),
            ("---\ndomain: [public-health, private equity, www.health.gov]\n---\n- [ ] a", ""),
            (
                "tags:: private equity\ndomain:: work. On health\n```\ndomain:: health\n```\n`tags:: private`\n- [ ] a",
                "",
            ),
            ("- [ ] a [private:: no] (domain:: work) health `use domain::health;`", ""),
            ("---\nA rule, then private words on health.\n- [ ] a", ""),
            ("|x|\n|-|\n|#private|\n\n- [ ] a", "a"),
            (">#private\n\n- [ ] a", "a"),
            ("<div>\n#private\n</div>\n\n- [ ] a", "a"),
            ("- [ ] a ==#private==\n- [ ] b<br>#private\n- [ ] c <!-- #private -->\n- [ ] d", "a b c"),
            ("+health\n\n- [ ] a", "a"),
            ("- [ ] a\n\nA visit (+Medical).", "a"),
            ("- [ ] a\n## Knee +health\n- [ ] b\n## Car\n- [ ] c +health\n  - [ ] d\n- [ ] e", "b c d"),
            ("- [ ] a mental+health +healthy", ""),
            ("- [ ] a `#private` \\#private x#private #privateer", ""),
        ] {
            let note = parse(source);
            let private = note.checklist.boxes.iter().filter(|b| b.private).map(|b| &b.text[..1]);
            assert_eq!(private.collect::<Vec<_>>().join(" "), expected, "{source}");
            assert_eq!(note.private, !expected.is_empty(), "{source}");
        }
    }

    #[test]
    fn the_private_property_is_on_unless_it_is_plainly_off() {
        let is_private = |value| parse(&format!("---\nprivate: {value}\n---\nx")).private;
        assert_eq!(["true", "ja", "✓", "[yes]"].map(is_private), [true; 4]);
        assert_eq!(["", "False", "\"no\"", "0", "[]", "false # for now"].map(is_private), [false; 6]);
    }

    #[test]
    fn a_template_s_properties_need_not_be_yaml() {
        let (source, privacy) = (b"---\ncreated: {{date}} {{time}}\n---\n", Config::parse("").unwrap().privacy);
        let has_problem = |path| Note::parse(source, path, &Rules::default(), &privacy).unwrap().problem.is_some();
        assert_eq!(["Templates/Day.md", "Day.md"].map(has_problem), [false, true]);
    }

    #[test]
    fn a_private_folder_may_be_numbered_or_adorned() {
        let privacy = Config::parse("").unwrap().privacy;
        let names = ["03 Health", "_Private", "🏥 Medical", "Healthy", "Public health"];
        assert_eq!(
            names.map(|name| privacy.named_by(name)),
            [Some("Health"), Some("Private"), Some("Medical"), None, None]
        );
        let names = ["Medical records", "2 Fitness & Health", "Diet and health", "private_notes", "Healthcare jobs"];
        assert_eq!(
            names.map(|name| privacy.named_by(name)),
            [Some("Medical"), Some("Health"), Some("health"), Some("private"), None]
        );
    }

    #[test]
    fn names_tags_and_links_are_read() {
        let note = parse(
            "---\ntags: a, b\naliases: [Other]\nup: \"[[Parent]]\"\n---\n# The *title*\n#c/d #1 [[X#h|x]] ![[p.png]] \
             [y](sub/Y%20Z.md#h) [w](https://example.org/#e) [[#own]]",
        );
        let Outline { title, aliases, tags, links } = note.outline;
        assert_eq!((title.as_str(), aliases, tags.join(" ")), ("The title", vec!["Other".into()], "a b c/d".into()));
        let links: Vec<String> = links.iter().map(|link| format!("{}:{}", link.target, link.line)).collect();
        assert_eq!(links, ["X:7", "p.png:7", "sub/Y Z.md:7", "Parent:1"]);
        assert_eq!(parse("text\n# Later").outline.title, "b");
    }
}
