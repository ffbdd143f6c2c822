//! A checkbox, and what its line says in the forms of Obsidian Tasks and Dataview.

use chrono::Month;
use serde::{Deserialize, Serialize};

use super::checkbox_date::{date, date_length};
use super::tags;
use crate::dates::{self, Context};
use crate::model::{Finding, Status, sql_as_json, text};

const MAX_TITLE: usize = 1000;

/// The checkboxes of one note.
#[derive(Clone, Debug, Default)]
pub struct Checklist {
    pub path: String,
    pub domain: Option<String>,
    /// It is a template or a sync conflict, whose checkboxes make no findings.
    pub is_inert: bool,
    /// The note's text came from outside.
    pub untrusted: bool,
    pub boxes: Vec<Checkbox>,
}

impl Checklist {
    pub fn has_private(&self) -> bool {
        self.boxes.iter().any(|checkbox| checkbox.private)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkbox {
    pub line: usize,
    pub status: Status,
    /// The rest of its line.
    pub text: String,
    /// Stands for the heading and the list item that it lies under.
    pub(super) section: String,
    /// Stands for the lines above and below.
    pub(super) neighbours: String,
    pub(super) private: bool,
    /// Where its mark is in the note's text.
    #[serde(skip)]
    pub(super) offset: usize,
}

sql_as_json!(Checkbox);

impl Checkbox {
    /// The checkbox of the list item that starts at `at`, if it has one.
    pub(super) fn at(source: &str, at: usize) -> Option<Self> {
        let item = source[at..].trim_start_matches(|c: char| c.is_whitespace() || c == '>');
        let content = item.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['-', '*', '+', '.', ')'])?;
        let inside = content.trim_start_matches([' ', '\t']).strip_prefix('[')?;
        let mark = inside.chars().next().filter(|mark| !mark.is_control() && !"[]".contains(*mark))?;
        let text = inside[mark.len_utf8()..].strip_prefix(']')?.strip_prefix([' ', '\t', '\u{a0}'])?;
        let text = text.split(['\r', '\n']).next()?.trim();
        let status = match mark {
            'x' | 'X' => Status::Done,
            '/' => Status::InProgress,
            '-' => Status::Dropped,
            _ => Status::Open,
        };
        // Five spaces after the bullet begin a block of code.
        (!text.is_empty() && content.len() - inside.len() <= 5).then(|| Self {
            status,
            text: text.into(),
            offset: source.len() - inside.len(),
            ..Self::default()
        })
    }

    /// The mark that stands for a finding's status, and the status that the mark is read as.
    pub(super) fn mark_for(status: Status) -> (u8, Status) {
        match status {
            Status::Open | Status::Snoozed => (b' ', Status::Open),
            Status::InProgress => (b'/', status),
            Status::Done => (b'x', status),
            Status::Dropped => (b'-', status),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Field {
    Due,
    Scheduled,
    Start,
    Created,
    /// When it was done or cancelled.
    Closed,
    Priority,
    Repeat,
    /// An id, a dependency or what to do on completion.
    Other,
}

/// What the text of a checkbox says.
#[derive(Clone, Debug, Default)]
pub(super) struct Reading<'a> {
    pub title: String,
    /// The text less what ticking it adds, which is the same before and after.
    pub identity: String,
    tags: Vec<String>,
    fields: Vec<(Field, &'a str)>,
}

impl<'a> Reading<'a> {
    pub fn of(text: &'a str) -> Self {
        let is_block_id = |id: &str| id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let mut rest = text.rsplit_once(" ^").filter(|(_, id)| is_block_id(id)).map_or(text, |(text, _)| text);
        let (mut reading, mut words, mut identity) = (Self::default(), String::new(), String::new());
        while let Some(first) = rest.chars().next() {
            let field = emoji_field(rest).or_else(|| inline_field(rest));
            let code = || rest.strip_prefix('`')?.find('`').map(|length| length + 2);
            let length = field.map(|(_, _, length)| length).or_else(code).unwrap_or(first.len_utf8());
            words.push_str(if field.is_some() { " " } else { &rest[..length] });
            if !matches!(field, Some((Field::Closed, ..))) {
                identity.push_str(&rest[..length]);
            }
            reading.fields.extend(field.map(|(field, value, _)| (field, value)));
            rest = &rest[length..];
        }
        let prose = words.split('`').step_by(2);
        reading.tags = prose.flat_map(tags::names).take(100).map(Into::into).collect();
        // A tag within the sentence is one of its words.
        let mut title: Vec<&str> =
            words.split_whitespace().filter(|word| !word.eq_ignore_ascii_case("#task")).collect();
        while title.len() > 1 && title.pop_if(|word| tags::spans(word).next() == Some(0..word.len())).is_some() {}
        reading.title = if title.is_empty() { text.into() } else { title.join(" ") };
        reading.identity = identity.split_whitespace().collect::<Vec<_>>().join(" ");
        reading
    }

    /// Whether it belongs in the hub, which an item of a shopping list does not.
    pub fn is_task(&self) -> bool {
        self.tags.iter().any(|tag| crate::model::is_within(tag, "task"))
            || self.fields.iter().any(|(field, value)| match field {
                Field::Created | Field::Closed | Field::Other => false,
                _ => !says_nothing(value),
            })
    }

    pub fn repeats(&self) -> bool {
        self.value(Field::Repeat).is_some()
    }

    /// The open finding that it describes.
    pub fn finding(&self, context: &Context) -> Finding {
        let date = |field| self.value(field).and_then(|value| date(value, context));
        let mut finding = Finding::task(text::one_line(&self.title, MAX_TITLE), context.moment.now);
        self.tags.iter().filter(|tag| !tag.eq_ignore_ascii_case("task")).for_each(|tag| finding.add_tag(tag));
        finding.due = date(Field::Due).or_else(|| date(Field::Scheduled));
        finding.details.start = date(Field::Start);
        // Obsidian Tasks has six steps, with "medium" above none at all.
        (finding.urgency, finding.severity) = match self.value(Field::Priority).map(str::to_lowercase).as_deref() {
            Some("highest") => (5, 2),
            Some("high") => (4, 2),
            Some("medium") => (4, 1),
            Some("low") => (2, 1),
            Some("lowest") => (1, 1),
            _ => (finding.urgency, finding.severity),
        };
        let rule = self.value(Field::Repeat).map(repeat_rule);
        let anchor = finding.due.or(finding.details.start);
        finding.details.repeat =
            rule.and_then(|rule| dates::parse_repeat(&rule, anchor, context).ok()).map(|(repeat, _)| repeat);
        // Such a field has left the title, and nothing else would show that it says nothing.
        let has_more = |field| self.value(field).is_some_and(|value| date_length(value) != Some(value.len()));
        let unread = [Field::Due, Field::Scheduled, Field::Start]
            .into_iter()
            .filter(|field| date(*field).is_none() || has_more(*field));
        let unread = unread.chain(finding.details.repeat.is_none().then_some(Field::Repeat));
        for value in unread.filter_map(|field| self.value(field)).filter(|value| !says_nothing(value)) {
            finding.title.push_str(&format!(" (not read: {})", text::one_line(value, 60)));
        }
        finding
    }

    fn value(&self, wanted: Field) -> Option<&'a str> {
        self.fields.iter().rev().find(|(field, _)| *field == wanted).map(|(_, value)| *value)
    }
}

/// What a template left to be filled in.
fn says_nothing(value: &str) -> bool {
    ["", "none", "normal"].iter().any(|nothing| value.eq_ignore_ascii_case(nothing))
}

/// A repeat of Obsidian Tasks in Lodge's words.
fn repeat_rule(typed: &str) -> String {
    let typed = typed.to_lowercase();
    let (rule, every) =
        typed.strip_suffix("when done").map_or((typed.as_str(), "every"), |rule| (rule.trim(), "every!"));
    let rule = if rule.ends_with("the last") { format!("{rule} day") } else { rule.into() };
    match rule.strip_prefix("every ").and_then(|rest| rest.split_once(" on ")) {
        Some((month, days)) if month.parse::<Month>().is_ok() => format!("{every} year on {days} of {month}"),
        _ => rule.replacen("every", every, 1),
    }
}

/// The field that a text starts with in the form `📅 2027-03-01`, with its value and its whole length.
fn emoji_field(text: &str) -> Option<(Field, &str, usize)> {
    let sign = text.chars().next()?;
    let after = text[sign.len_utf8()..].trim_start_matches('\u{fe0f}');
    let priority = |name| Some((Field::Priority, name, text.len() - after.len()));
    let field = match sign {
        '📅' | '📆' | '🗓' => Field::Due,
        '⏳' | '⌛' => Field::Scheduled,
        '🛫' => Field::Start,
        '➕' => Field::Created,
        '✅' | '❌' => Field::Closed,
        '🔁' => Field::Repeat,
        '🆔' | '⛔' | '🏁' => Field::Other,
        '🔺' => return priority("highest"),
        '⏫' => return priority("high"),
        '🔼' => return priority("medium"),
        '🔽' => return priority("low"),
        '⏬' => return priority("lowest"),
        _ => return None,
    };
    let rest = after.trim_start();
    let run =
        |allowed: &str| rest.find(|c: char| !c.is_ascii_alphanumeric() && !allowed.contains(c)).unwrap_or(rest.len());
    let length = match field {
        Field::Repeat => rest.get(..5).filter(|word| word.eq_ignore_ascii_case("every")).map(|_| run(", !"))?,
        // These signs also decorate sentences, where more words follow.
        Field::Other => Some(run(",_-")).filter(|end| !rest[*end..].trim_start().starts_with(char::is_alphabetic))?,
        _ => date_length(rest)?,
    };
    (length > 0).then(|| (field, rest[..length].trim(), text.len() - rest.len() + length))
}

/// The same for the forms `[due:: 2027-03-01]` and `(due:: 2027-03-01)`.
fn inline_field(text: &str) -> Option<(Field, &str, usize)> {
    let closing = [('[', ']'), ('(', ')')].into_iter().find(|(opening, _)| text.starts_with(*opening))?.1;
    let near = &text[1..text.floor_char_boundary(200)];
    let (key, rest) = near.split_once("::")?;
    let field = match key.trim().to_lowercase().as_str() {
        "due" => Field::Due,
        "scheduled" => Field::Scheduled,
        "start" => Field::Start,
        "created" => Field::Created,
        "completion" | "cancelled" => Field::Closed,
        "priority" => Field::Priority,
        "repeat" => Field::Repeat,
        "id" | "dependson" | "oncompletion" => Field::Other,
        _ => return None,
    };
    let link_end = rest.find("]]").filter(|_| rest.trim_start().starts_with("[[")).map_or(0, |end| end + 2);
    let end = link_end + rest[link_end..].find(closing)?;
    let value = rest[..end].trim();
    // A journey has a start too.
    (field != Field::Start || date_length(value).is_some()).then_some((field, value, 1 + key.len() + 2 + end + 1))
}

#[cfg(test)]
mod tests {
    use chrono_tz::Tz;

    use super::*;
    use crate::clock::{Moment, Timestamp};
    use crate::dates::DateOrder;

    #[test]
    fn both_forms_are_read() {
        let now = Timestamp::parse("2027-02-01T09:00:00Z").unwrap();
        let context = Context { moment: Moment { now, zone: Tz::UTC }, order: DateOrder::DayFirst };
        for (text, expected) in [
            ("milk", None),
            ("milk ➕ 2027-01-01 ✅ 2027-01-02 #shop", None),
            ("write `📅 2027-03-01 #task` down", None),
            ("#task ask #robin about it #home ^a1", Some("ask #robin about it p3 robin home")),
            ("tax 📅️ 2027-03-01 ⏫ ⏳ 2027-02-20", Some("tax p4 2027-03-01")),
            ("tax ⏳2027-02-20 🔽 🆔 a1 ⛔ b2,c3 🏁 keep", Some("tax p2 2027-02-20")),
            ("tax [due:: [[2027-03-01]]] (Priority:: Highest) [who:: me]", Some("tax [who:: me] p5 2027-03-01")),
            ("tax 📅 2027-03-01 14:30 🛫 2027-02-03", Some("tax p3 2027-03-01T14:30:00+00:00 2027-02-03")),
            ("tax 📅 2027-02-30", Some("tax (not read: 2027-02-30) p3")),
            ("tax [due:: soon] 🔁 every fortnite", Some("tax (not read: soon) (not read: every fortnite) p3")),
            ("tax 📅 15.01.2027 🛫 2027/1/5", Some("tax p3 2027-01-15 2027-01-05")),
            ("tax [due:: Jan 15, 2027] [start:: 01-02-27]", Some("tax p3 2027-01-15 2027-02-01")),
            (
                "tax 📅 2027-01-15 02:30 PM 🛫 2027-01-15 9:30 amply",
                Some("tax amply p3 2027-01-15T14:30:00+00:00 2027-01-15T09:30:00+00:00"),
            ),
            ("tax [due:: 2027-01-15T14:00:00+02:00]", Some("tax p3 2027-01-15T12:00:00+00:00")),
            ("tax 📅 2027-01-15 2:30-3:30pm", Some("tax p3 2027-01-15T14:30:00+00:00")),
            ("tax 📅 2027-01-15 14:30 am Bahnhof", Some("tax am Bahnhof p3 2027-01-15T14:30:00+00:00")),
            ("tax [due:: 2027-01-15T14:00-15:00]", Some("tax p3 2027-01-15T14:00:00+00:00")),
            ("tax 📅 2027-01-15 2:30:00 PM", Some("tax p3 2027-01-15T14:30:00+00:00")),
            ("tax 📅 2027-01-15 02:30 – 4 p.m.", Some("tax p3 2027-01-15T14:30:00+00:00")),
            ("tax 📅 2027-01-15 11:30-1pm", Some("tax p3 2027-01-15T11:30:00+00:00")),
            ("tax 📅 2027-01-15 14:30h", Some("tax h p3 2027-01-15T14:30:00+00:00")),
            ("tax [due:: 2027-01-15 5:45]", Some("tax (not read: 2027-01-15 5:45) p3 2027-01-15")),
            ("tax 📅 2027-01-15 2:30", Some("tax 2:30 p3 2027-01-15")),
            ("tax 📅 2027-01-15 14:00-15:00", Some("tax p3 2027-01-15T14:00:00+00:00")),
            ("⛔ no entry ✅ really #task", Some("⛔ no entry ✅ really p3")),
            ("bins 🔁 every week on Monday 📅 2027-03-01", Some("bins p3 2027-03-01 repeats")),
            ("bins [repeat:: every 3 days when done] [due:: 2027-03-01]", Some("bins p3 2027-03-01 from completion")),
            ("rent 🔁 every month on the last 📅 2027-02-28", Some("rent p3 2027-02-28 repeats")),
        ] {
            let reading = Reading::of(text);
            let finding = reading.finding(&context);
            let mut parts = vec![finding.title, format!("p{}", finding.urgency)];
            parts.extend([finding.due, finding.details.start].into_iter().flatten().map(|when| when.iso(Tz::UTC)));
            let repeat = finding.details.repeat.map(|repeat| repeat.counts_from_completion());
            parts.extend(
                repeat.map(|from_completion| if from_completion { "from completion" } else { "repeats" }.into()),
            );
            parts.extend(finding.tags);
            assert_eq!(
                reading.is_task().then(|| parts.join(" ").replace('Z', "+00:00")).as_deref(),
                expected,
                "{text}"
            );
        }
    }
}
