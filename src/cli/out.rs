//! Printing: JSON for programs, and text that cannot steer the terminal for people.

use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::error::{Error, Result};
use crate::model::{Card, Style, text};

#[derive(Clone, Copy, Debug)]
pub struct Out {
    pub json: bool,
    colour: bool,
}

impl Out {
    pub fn new(json: bool) -> Self {
        let wanted = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Self {
            json,
            colour: wanted && io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb"),
        }
    }

    /// Prints the value with `--json`, and else the card.
    pub fn show(self, value: &impl Serialize, card: impl FnOnce() -> Result<Card>) -> Result<()> {
        let text = if self.json { serde_json::to_string(value)? } else { self.paint(&card()?) };
        Ok(writeln!(io::stdout(), "{text}")?)
    }

    /// Prints the value with `--json`, and else the sentence.
    pub fn say(self, value: &impl Serialize, sentence: impl Into<String>) -> Result<()> {
        self.show(value, || Ok(Card::of(sentence)))
    }

    /// Prints one value alone and several as an array.
    pub fn show_each<T: Serialize>(self, values: &[T], card: impl FnOnce() -> Result<Card>) -> Result<()> {
        match values {
            [one] => self.show(one, card),
            several => self.show(&several, card),
        }
    }

    /// A list that is printed as it is read.
    pub fn list(self) -> List {
        List { out: self, writer: BufWriter::with_capacity(64 * 1024, io::stdout().lock()), length: 0 }
    }

    /// A card's text. Its buttons are for the conversation.
    pub fn paint(self, card: &Card) -> String {
        let mut painted = String::new();
        for span in &card.spans {
            let code = match span.style {
                Style::Bold => "1",
                Style::Faint => "2",
                Style::Code => "36",
                Style::Plain | Style::Block => "",
            };
            let text = text::for_terminal(&span.text);
            if self.colour && !code.is_empty() {
                painted.extend(["\x1b[", code, "m", &text, "\x1b[0m"]);
            } else {
                painted.push_str(&text);
            }
        }
        painted
    }
}

pub struct List {
    out: Out,
    writer: BufWriter<StdoutLock<'static>>,
    length: usize,
}

impl List {
    pub fn item<T: Serialize>(&mut self, value: impl FnOnce() -> T, line: impl FnOnce() -> Card) -> Result<()> {
        if self.out.json {
            self.writer.write_all(if self.length == 0 { b"[" } else { b"," })?;
            serde_json::to_writer(&mut self.writer, &value())?;
        } else {
            writeln!(self.writer, "{}", self.out.paint(&line()))?;
        }
        self.length += 1;
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub fn finish(mut self, if_empty: &str) -> Result<()> {
        match (self.out.json, self.length) {
            (true, 0) => writeln!(self.writer, "[]")?,
            (true, _) => writeln!(self.writer, "]")?,
            (false, 0) => writeln!(self.writer, "{if_empty}")?,
            (false, _) => {}
        }
        Ok(self.writer.flush()?)
    }
}

/// Rows in columns under a header, or a sentence if there are none.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>, if_empty: &str) -> Card {
    let rows: Vec<[String; N]> =
        rows.into_iter().map(|row| row.map(|cell| text::one_line(&cell, 200).into_owned())).collect();
    if rows.is_empty() {
        return Card::of(if_empty);
    }
    let widths: [usize; N] =
        std::array::from_fn(|n| rows.iter().map(|row| row[n].width()).fold(header[n].width(), usize::max));
    let line = |cells: [&str; N]| {
        let padded =
            cells.iter().zip(widths).map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.width() + 2)));
        padded.collect::<String>().trim_end().to_owned()
    };
    let mut card = Card::default();
    card.faint(line(header));
    rows.iter().for_each(|row| _ = card.line().text(line(row.each_ref().map(String::as_str))));
    card
}

/// Shows on a terminal that work is going on, until it is dropped.
pub fn spinner() -> indicatif::ProgressBar {
    let spinner = indicatif::ProgressBar::new_spinner();
    spinner.enable_steady_tick(std::time::Duration::from_millis(100));
    spinner
}

/// Writes a cause and its next step to standard error, under a label such as "Error" or "Warning".
pub fn complain(label: &str, error: &Error) {
    let hint = error.hint.as_ref().map(|hint| format!("\nHint: {hint}")).unwrap_or_default();
    let _ = writeln!(io::stderr(), "{label}: {}", text::for_terminal(&format!("{}{hint}", error.message)));
}
