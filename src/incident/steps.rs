//! Reading the steps of a playbook, so that nothing runs other than as it is written.

use std::sync::LazyLock;

use regex::Regex;

use super::{Instruction, Step};
use crate::error::{Error, Result};
use crate::model::text;
use crate::sheet::spelling::pattern;

const HOW_TO_HEAD: &str = "Begin each step with a heading such as `## Step 1: Look at the log`.";

pub(super) fn letters(text: &str) -> String {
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

pub(super) fn steps(text: &str) -> Result<Vec<Step>> {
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
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)(?:^|\s)#.*$"));
    // Quotations and substitutions, each of which counts as one word.
    static INNER: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\$\([^()]*\)|"[^"]*"|'[^']*'|`[^`]*`"#));
    static SETTING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:(?:cd|pushd|export|source|\.)(?: .*)?|\w+=\S*)$"));
    static IDLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:(?:set|exit|return|pwd|true)(?: .*)?)?$"));
    let bare = INNER.replace_all(script, "x");
    let bare = COMMENT.replace_all(&bare, "");
    let commands = bare.split(['\n', ';', '&', '|']).filter(|command| !IDLE.is_match(command.trim()));
    let mut commands = commands.peekable();
    commands.peek().is_some() && commands.all(|command| SETTING.is_match(command.trim()))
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
        for script in ["cd a\nB=1 c", "cd a && \"./b c\"", "cd a && set-mode on"] {
            assert_eq!(fault(&format!("execute:\n```bash\n{script}\n```")), None);
        }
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
