//! Playbooks: Markdown notes whose `## Step N: title` sections say what to check and do.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use regex::Regex;
use serde::Serialize;
use serde_json::Value;

use super::{Instruction, Step};
use crate::error::{Error, Result};
use crate::model::{terms, text};
use crate::sheet::spelling::pattern;

const HOW_TO_HEAD: &str = "Begin each step with a heading such as `## Step 1: Look at the log`.";

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/vault/playbooks");

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Playbook {
    pub name: String,
    pub classification: String,
    pub applicable_symptoms: Vec<String>,
    pub prerequisites: Vec<String>,
    /// Each with its default, if it has one. Commands get them as environment variables.
    pub parameters: BTreeMap<String, Option<String>>,
    pub steps: Vec<Step>,
    /// Its file, unless it is built in.
    pub path: Option<String>,
    pub private: bool,
    pub text: String,
}

/// Each file's stem and text.
pub fn built_in() -> impl Iterator<Item = (&'static str, &'static str)> {
    BUILT_IN.files().filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?)))
}

impl Playbook {
    /// `properties` are those of the note's frontmatter, with lists as JSON.
    pub fn read(stem: &str, properties: &[(String, String)], text: &str) -> Result<Self> {
        let value = |wanted: &str| properties.iter().find(|(key, _)| letters(key) == wanted).map(|(_, value)| value);
        let list = |wanted: &str| value(wanted).map(|value| entries(value)).unwrap_or_default();
        let parameter = |written: String| {
            let (name, default) =
                written.split_once('=').map_or((&*written, None), |(name, value)| (name, Some(value.trim().into())));
            let name = name.trim();
            let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let unfit =
                || Error::invalid(format!("\"{written}\" cannot be a parameter.")).hint("Write NAME or NAME=default.");
            is_name.then(|| (name.to_owned(), default)).ok_or_else(unfit)
        };
        Ok(Self {
            name: value("name").map_or(stem, String::as_str).into(),
            classification: list("classification").pop().map_or("standard".into(), |own| own.to_lowercase()),
            applicable_symptoms: [list("applicablesymptoms"), list("symptoms")].concat(),
            prerequisites: list("prerequisites"),
            parameters: list("parameters").into_iter().map(parameter).collect::<Result<_>>()?,
            steps: steps(text)?,
            text: text.into(),
            ..Self::default()
        })
    }

    /// The value of each parameter, from words such as `SERVICE=nginx`.
    pub fn variables(&self, given: &[String]) -> Result<BTreeMap<String, String>> {
        let mut values = self.parameters.clone();
        for word in given {
            let named = word.split_once('=').and_then(|(name, value)| {
                Some((self.parameters.keys().find(|own| own.eq_ignore_ascii_case(name))?, value))
            });
            let Some((name, value)) = named else {
                let names = self.parameters.keys().map(|name| format!(" {name}=…")).collect::<String>();
                return Err(Error::invalid(format!("\"{word}\" sets no parameter of {}.", self.name))
                    .hint(format!("It takes{}.", if names.is_empty() { " none" } else { &names })));
            };
            values.insert(name.clone(), Some(value.to_owned()).filter(|value| !value.is_empty()));
        }
        let lacking: String =
            values.iter().filter(|(_, value)| value.is_none()).map(|(name, _)| format!(" {name}=…")).collect();
        if !lacking.is_empty() {
            return Err(Error::invalid(format!("{} needs more to go on.", self.name))
                .hint(format!("Add{lacking} after its name.")));
        }
        Ok(values.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
    }

    /// From 0 to 1: how much of its closest symptom the words cover, or of the words that symptom.
    pub fn fit(&self, symptom: &str) -> f64 {
        let said = stems(symptom);
        let overlap = |listed: &String| {
            let listed = stems(listed);
            let shared = listed.iter().filter(|word| said.contains(word)).count() as f64;
            (shared / listed.len().max(1) as f64 + shared / said.len().max(1) as f64) / 2.0
        };
        self.applicable_symptoms.iter().chain([&self.name]).map(overlap).fold(0.0, f64::max)
    }
}

/// The entries of a property that is a list, or that was typed on a line with commas or semicolons.
fn entries(value: &str) -> Vec<String> {
    if let Ok(all) = serde_json::from_str::<Vec<Value>>(value) {
        let entry = |own: Value| own.as_str().map_or_else(|| own.to_string().replace(['{', '}', '"'], ""), Into::into);
        return all.into_iter().map(entry).collect();
    }
    let bare = value.strip_prefix('[').map_or(value, |rest| rest.trim_end_matches(']'));
    let parts = bare.split([';', '\n']).flat_map(|part| part.split(", "));
    // In HOSTS=a,b the comma belongs to the default.
    let parts = parts.flat_map(|part| part.splitn(part.split('=').next().unwrap_or(part).split(',').count(), ','));
    let parts = parts.map(|part| part.trim().trim_start_matches("- ").trim_matches(['"', '\'']));
    parts.filter(|part| !part.is_empty()).map(Into::into).collect()
}

fn stems(text: &str) -> Vec<String> {
    const FILLER: [&str; 12] = ["is", "are", "not", "no", "on", "in", "at", "it", "has", "was", "with", "after"];

    text::keywords(text)
        .iter()
        .filter(|word| !FILLER.contains(&word.as_str()))
        .map(|word| terms::stem(&terms::fold(word)))
        .collect()
}

fn letters(text: &str) -> String {
    text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Radius,
    Preconditions,
    Execute,
    Postconditions,
    Inverse,
}

/// A line that opens a field, and what follows its colon.
fn field(line: &str) -> Option<(Field, &str)> {
    let (label, rest) = line.split_once(':').or_else(|| line.starts_with(['#', '*']).then_some((line, "")))?;
    let field = match letters(label).trim_end_matches('s').trim_end_matches("check") {
        _ if label.contains('`') => return None,
        "blastradiu" => Field::Radius,
        "precondition" => Field::Preconditions,
        "execute" => Field::Execute,
        "postcondition" => Field::Postconditions,
        "rollback" | "inverse" => Field::Inverse,
        _ => return None,
    };
    Some((
        field,
        Some(rest.trim_start_matches(['*', '_']).trim()).filter(|rest| !rest.starts_with('#')).unwrap_or_default(),
    ))
}

/// Only what is code from end to end is a command.
fn instruction(text: &str) -> Instruction {
    let ticks = &text[..text.len() - text.trim_start_matches('`').len()];
    let code = text.strip_prefix(ticks).and_then(|rest| rest.strip_suffix(ticks));
    match code.filter(|code| !ticks.is_empty() && !code.contains(ticks) && !code.trim().is_empty()) {
        Some(code) => Instruction::Command(code.trim().into()),
        None => Instruction::ByHand(text.into()),
    }
}

/// What a step says outside its fields.
#[derive(Default)]
struct Remarks {
    all: Vec<Instruction>,
    /// The line of the first that seems meant for a field.
    stray: Option<usize>,
    place: Place,
}

#[derive(Default, PartialEq)]
enum Place {
    #[default]
    Loose,
    /// After a paragraph that has ended a field's list.
    AfterField,
    UnderHeading,
}

fn steps(text: &str) -> Result<Vec<Step>> {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^#{2,3} +step *[0-9]+ *[:.)—–-]? *(.*)$"));
    static BULLET: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[-*+]|[0-9]+[.)]) +(?:\[.\] +)?(.*)$"));
    // What is commented out must not run.
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?ms)^[ \t]*(?:<!--.*?(?:-->|\z)|%%.*?(?:%%|\z))"));
    let text = text::line_feeds(text).replace('\u{a0}', " ");
    let text = COMMENT.replace_all(&text, |found: &regex::Captures<'_>| "\n".repeat(found[0].matches('\n').count()));
    let (mut steps, mut is_in_step, mut open) = (Vec::<Step>::new(), false, None);
    // The indents of the bullet that opened the field, and of the bullet in words that deeper lines belong to.
    let (mut opener, mut parent) = (None::<usize>, None::<usize>);
    let mut remarks = Vec::<Remarks>::new();
    let (mut lines, mut given) = (text.lines().enumerate(), Vec::<Field>::new());
    while let Some((index, raw)) = lines.next() {
        let (line, at) = (raw.trim(), |error: Error| error.at(format!("line {}", index + 1)));
        let (indent, bullet) = (raw.len() - raw.trim_start().len(), BULLET.captures(line));
        let is_nested = open.is_some() && parent.is_some_and(|parent| indent > parent);
        // "- Rollback: if it gets worse" is an item, unless the fields themselves are a list.
        let is_item = is_nested || bullet.is_some() && open.is_some() && opener.is_none_or(|opener| indent > opener);
        let named = field(line).filter(|_| !is_item);
        let is_fence =
            line.starts_with("~~~") || line.starts_with("```") && !line.trim_start_matches('`').contains('`');
        let item = if is_fence {
            let script = fenced(raw, lines.by_ref().map(|(_, line)| line)).map_err(at)?;
            let language = line.trim_start_matches(['`', '~']).trim().to_lowercase();
            match language.as_str() {
                "bash" if !script.is_empty() && !only_sets(&script) => {
                    Instruction::Command(format!("bash -ec '{}'", script.replace('\'', r"'\''")))
                }
                "" | "sh" | "shell" | "bash" => Instruction::Command(script),
                _ => Instruction::ByHand(script),
            }
        } else if let Some(heading) = HEADING.captures(line) {
            steps.push(Step { title: heading[1].trim().into(), ..Step::default() });
            remarks.push(Remarks::default());
            (is_in_step, open, given) = (true, None, Vec::new());
            continue;
        } else if let Some((named, rest)) = named.filter(|_| is_in_step && !line.starts_with("## ")) {
            // Under a misspelt heading, a safe step's label would pass to the risky one before it.
            if matches!(named, Field::Execute | Field::Radius) && given.contains(&named) {
                return Err(at(Error::invalid("The step above has this already.").hint(HOW_TO_HEAD)));
            }
            given.push(named);
            remarks.last_mut().into_iter().for_each(|own| own.place = Place::Loose);
            (open, opener, parent) = (Some(named), bullet.is_some().then_some(indent), None);
            instruction(rest)
        } else if let Some((Field::Execute | Field::Radius, _)) = named.filter(|_| !line.starts_with('#')) {
            // Its heading is misspelt, and leaving a step out would be worse than running none.
            return Err(at(Error::invalid("This belongs to no step.").hint(HOW_TO_HEAD)));
        } else if let Some(bullet) = &bullet {
            instruction(&bullet[1])
        } else if raw.starts_with([' ', '\t']) || line.starts_with('`') {
            instruction(line)
        } else {
            is_in_step &= !line.starts_with("# ") && !line.starts_with("## ");
            // Words right under a field's name belong to it. After its list, they end it.
            let list = steps.last_mut().zip(open).and_then(|(step, field)| list_of(step, field));
            let belongs = line.is_empty() || !line.starts_with('#') && list.is_some_and(|list| list.is_empty());
            match remarks.last_mut() {
                Some(own) if line.starts_with('#') => own.place = Place::UnderHeading,
                Some(own) if open.is_some() && !belongs => own.place = Place::AfterField,
                _ => {}
            }
            open = open.filter(|_| belongs);
            instruction(line)
        };
        let (Instruction::Command(words) | Instruction::ByHand(words)) = &item;
        let Some(step) = steps.last_mut().filter(|_| !words.is_empty()) else { continue };
        let Some(field) = open else {
            if let Some(own) = remarks.last_mut().filter(|_| is_in_step && words.contains(char::is_alphanumeric)) {
                let is_listed = own.place == Place::AfterField && (bullet.is_some() || is_fence);
                if is_listed || own.place != Place::UnderHeading && item.command().is_some() {
                    own.stray.get_or_insert(index + 1);
                }
                own.all.push(Instruction::ByHand(words.clone()));
            }
            continue;
        };
        // What stands under "If the pool is full:" is the owner's to decide on, commands included.
        if is_nested && let Some(Instruction::ByHand(above)) = list_of(step, field).and_then(|list| list.last_mut()) {
            above.push_str(&format!("\n  {}", if is_fence { words.as_str() } else { line }));
            continue;
        }
        parent = (bullet.is_some() && named.is_none() && item.command().is_none()).then_some(indent);
        add(step, field, item).map_err(at)?;
        open = open.filter(|_| !matches!(field, Field::Radius));
    }
    if steps.is_empty() {
        return Err(Error::invalid("It has no steps.").hint(HOW_TO_HEAD));
    }
    for (step, Remarks { all, stray, .. }) in steps.iter_mut().zip(remarks) {
        if step.execute.is_empty() && step.preconditions.is_empty() && step.postconditions.is_empty() {
            step.execute = if all.is_empty() { vec![Instruction::ByHand(step.title.clone())] } else { all };
        } else if let Some(line) = stray {
            return Err(Error::invalid("This stands in no field, so it would be left out.")
                .hint("Put it in a field's list, with no paragraph before it, or under a heading such as `### Notes`.")
                .at(format!("line {line}")));
        }
        step.inverse = step.inverse.take().filter(|inverse| !inverse.is_empty()).map(|inverse| {
            let is_none = matches!(&inverse[..], [Instruction::ByHand(text)] if says_none(text));
            if is_none { Vec::new() } else { inverse }
        });
    }
    Ok(steps)
}

fn says_none(text: &str) -> bool {
    text.split(|c: char| !c.is_alphabetic()).next().is_some_and(|word| word.eq_ignore_ascii_case("none"))
}

/// The lines up to the fence that closes the one in `opening`, without its indent.
fn fenced<'a>(opening: &str, lines: impl Iterator<Item = &'a str>) -> Result<String> {
    let (indent, start) = opening.split_at(opening.len() - opening.trim_start().len());
    let fence = &start[..start.len() - start.trim_start_matches(['`', '~']).len()];
    let mut script = Vec::new();
    for line in lines {
        if line.trim().starts_with(fence) {
            return Ok(script.join("\n").trim().into());
        }
        script.push(line.strip_prefix(indent).unwrap_or(line));
    }
    Err(Error::invalid("This block of code is never closed."))
}

fn list_of(step: &mut Step, field: Field) -> Option<&mut Vec<Instruction>> {
    match field {
        Field::Radius => None,
        Field::Preconditions => Some(&mut step.preconditions),
        Field::Execute => Some(&mut step.execute),
        Field::Postconditions => Some(&mut step.postconditions),
        Field::Inverse => Some(step.inverse.get_or_insert_default()),
    }
}

/// Whether a script does nothing but change its own shell's folder and variables.
fn only_sets(script: &str) -> bool {
    // Comments, quotations and substitutions.
    static INNER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?m)(?:^|\s)#.*$|\$\([^()]*\)|"[^"]*"|'[^']*'|`[^`]*`"#));
    static SETTING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:(?:cd|pushd|export|source|\.) .*|\w+=\S*)$"));
    static IDLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:(?:set|exit|return|pwd|true)\b.*)?$"));
    let bare = INNER.replace_all(script, "");
    let commands = bare.split(['\n', ';', '&', '|']).filter(|command| !IDLE.is_match(command.trim()));
    let mut commands = commands.peekable();
    commands.peek().is_some()
        && commands.all(|command| SETTING.is_match(command.trim_start()) || SETTING.is_match(command.trim()))
}

fn add(step: &mut Step, field: Field, item: Instruction) -> Result<()> {
    let (Instruction::Command(text) | Instruction::ByHand(text)) = &item;
    // The commands after a lone `cd` would run in the wrong folder.
    if matches!(field, Field::Execute | Field::Inverse) && item.command().is_some_and(only_sets) {
        return Err(Error::invalid(format!(
            "`{text}` would not reach the next command, which has a shell of its own."
        ))
        .hint("Join them with &&, or put them in one fenced block."));
    }
    match (list_of(step, field), letters(text.split_whitespace().next().unwrap_or_default()).as_str()) {
        _ if text.is_empty() || text.chars().all(|c| c == '-') => {}
        (Some(_), "none") if item.command().is_none() && text.len() < 6 && !matches!(field, Field::Inverse) => {}
        (Some(list), _) => list.push(item),
        (None, radius @ ("safe" | "risky")) => step.is_safe = radius == "safe",
        (None, _) => {
            return Err(Error::invalid(format!("blastRadius is safe or risky, not \"{}\".", text::one_line(text, 40))));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelt_heading_never_joins_two_steps() {
        for heading in ["#### Step 2: Look", "**Step 2: Look**", "### 2. Look"] {
            let text = format!("## Step 1: Restart\nexecute:\n- `a`\n\n{heading}\nblastRadius: safe\nexecute:\n- `b`");
            assert_eq!(steps(&text).unwrap_err().message, "line 7: The step above has this already.");
        }
    }

    #[test]
    fn nothing_that_was_meant_for_a_field_is_left_out() {
        let fault = |body: &str| steps(&format!("## Step 1: Title\n{body}")).err().map(|error| error.message);
        for (body, line) in [
            ("execute:\n- `a`\n\nThen start it:\n\n- `b`", 7),
            ("precondition:\n- `a`\nand also:\n- support knows\nexecute:\n- `b`", 5),
            ("First:\n```sh\na\n```\nexecute:\n- `b`", 3),
        ] {
            assert_eq!(fault(body), Some(format!("line {line}: This stands in no field, so it would be left out.")));
        }
        assert_eq!(fault("- takes a minute\nexecute:\n- `a`\nThat is all.\n### Notes\n- `b`"), None);
        for script in [
            "cd a",
            "# first\ncd a\nexport B=1",
            "cd a && B='c d';",
            "set -eu\ncd \"$A\" || exit 1",
            "export A=$(b | c)",
        ] {
            assert!(fault(&format!("execute:\n```bash\n{script}\n```")).unwrap().contains("would not reach"));
        }
        assert_eq!(fault("execute:\n```bash\ncd a\nB=1 c\n```"), None);
    }

    #[test]
    fn only_what_is_code_from_end_to_end_is_a_command() {
        let cases = [
            ("execute:\n  - `a b`\n  - look at `c`\n  - `d` or `e`", "$ a b|by hand: look at `c`|by hand: `d` or `e`"),
            ("execute:\r-\u{a0}`a`\r", "$ a"),
            ("**Execute:** ``a `b` c``", "$ a `b` c"),
            ("### Execute\r\n\r\n```sh\r\na\r\n## Step 2: b\r\n```\r\nRemarks.", "$ a\n## Step 2: b"),
            ("execute:\n```sql\nDROP TABLE a\n```", "by hand: DROP TABLE a"),
            ("execute:\n- `a`\n<!--\n- `b`\n-->\n## Notes\n- `c`", "$ a"),
            ("blastRadius: safe\n- a remark\n```\na\n```", "by hand: a remark|by hand: a"),
            ("blastRadius: safe", "by hand: Title"),
            ("execute:\n  - Rollback: if worse\n  - `a`\nrollback: none", "by hand: Rollback: if worse|$ a"),
            ("- Execute:\n  - `a`\n- Rollback:\n  - `b`", "$ a"),
            ("execute:\n- If full:\n  - `a`\n- `b`", "by hand: If full:\n  - `a`|$ b"),
            ("execute:\n```bash\n[[ 'a' ]]\n```", r"$ bash -ec '[[ '\''a'\'' ]]'"),
        ];
        for (body, expected) in cases {
            let [step] = &steps(&format!("## Step 1: Title\n{body}")).unwrap()[..] else { panic!("{body}") };
            assert_eq!(step.execute.iter().map(ToString::to_string).collect::<Vec<_>>().join("|"), expected);
        }
    }
}
