//! The objects of a JSON text, one at a time, whether it is one object, an array or one object a line.

use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use strum::VariantNames;

use super::plain;
use crate::error::{Error, Result};
use crate::model::text;

const MAX_ROW_BYTES: usize = 16 << 20;
/// How lines between rows begin: a comment, the fence around a model's answer, and Taskwarrior's footnotes.
const ASIDES: [&str; 6] = ["//", "#", "```", "Configuration override ", "TASKRC override", "TASKDATA override"];

/// One object. Reading a field takes it out, so that what remains is what nobody knew.
pub struct Row {
    pub place: String,
    pub fields: Map<String, Value>,
}

pub struct Rows<'a> {
    rest: &'a str,
    line: usize,
    /// Within an array, how many of its rows have been read.
    in_array: Option<usize>,
}

pub fn rows(text: &str) -> Rows<'_> {
    Rows { rest: text, line: 1, in_array: None }
}

impl Rows<'_> {
    fn advance(&mut self, bytes: usize) {
        let (passed, rest) = self.rest.split_at(bytes);
        self.line += passed.bytes().filter(|byte| *byte == b'\n').count();
        self.rest = rest;
    }

    fn row(&mut self) -> Result<Map<String, Value>> {
        let window = &self.rest[..self.rest.floor_char_boundary(MAX_ROW_BYTES)];
        let raw = match serde_json::Deserializer::from_str(window).into_iter::<&RawValue>().next() {
            Some(Ok(raw)) => raw.get(),
            Some(Err(error)) if !error.is_eof() || window.len() == self.rest.len() => {
                let fault = self.not_json(&error);
                // The next line that opens an object is very likely the next row, which may have faults of its own.
                self.advance(self.rest.find("\n{").unwrap_or(self.rest.len()));
                self.in_array = self.in_array.filter(|_| !self.rest.is_empty());
                return Err(fault);
            }
            _ => {
                (self.rest, self.in_array) = ("", None);
                return Err(Error::invalid("This row is larger than 16 MiB, which is the limit."));
            }
        };
        let fields = match raw.starts_with('{') {
            true => serde_json::from_str(raw).map_err(|error| self.not_json(&error)),
            false => Err(Error::invalid(format!("{} is not a JSON object.", text::one_line(raw, 40)))),
        };
        self.advance(raw.len());
        fields
    }

    fn not_json(&self, error: &serde_json::Error) -> Error {
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        Error::invalid(match error.line() {
            _ if error.is_eof() => "The JSON breaks off before this row ends.".into(),
            ..=1 => format!("This is not valid JSON: {cause}."),
            line => format!("This is not valid JSON: {cause} on line {}.", self.line + line - 1),
        })
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Result<Row>> {
        loop {
            // Older Taskwarriors put commas between lines without an array around them.
            let next = self.rest.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, ',' | '\u{feff}'));
            self.advance(self.rest.len() - next.len());
            match (next.bytes().next(), self.in_array) {
                (None, _) => {
                    let cut_off = Error::invalid("The JSON breaks off before its array ends.");
                    return self.in_array.take().map(|_| Err(cut_off.at(format!("line {}", self.line))));
                }
                (Some(b'['), None) => self.in_array = Some(0),
                (Some(b']'), Some(_)) => self.in_array = None,
                _ if ASIDES.iter().any(|opening| next.starts_with(opening)) => {
                    self.advance(next.find('\n').unwrap_or(next.len()));
                    continue;
                }
                (Some(b'T'), None) if next.len() < 80 && next.trim_end().ends_with("Sync required.") => return None,
                _ => break,
            }
            self.advance(1);
        }
        self.in_array = self.in_array.map(|rows| rows + 1);
        let place = match self.in_array {
            Some(row) => format!("line {}, row {row}", self.line),
            None => format!("line {}", self.line),
        };
        Some(match self.row() {
            Ok(fields) => Ok(Row { place, fields }),
            Err(fault) => Err(fault.at(place)),
        })
    }
}

/// Says that a field holds something else than it should. `expected` completes "must be …".
pub fn wrong(field: &str, expected: &str, value: &Value) -> Error {
    Error::invalid(format!("{field} must be {expected}, not {}.", text::one_line(&value.to_string(), 60)))
}

impl Row {
    /// Runs a reader, naming this row in its error.
    pub fn read<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        read(&mut self).map_err(|fault| fault.at(&self.place))
    }

    /// Takes a field out, however its name is cased or spaced. Null is as good as absent.
    pub fn take(&mut self, field: &str) -> Option<Value> {
        fn letters(name: &str) -> impl Iterator<Item = char> {
            name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
        }
        let value = self.fields.remove(field).or_else(|| {
            let spelled = self.fields.keys().find(|name| letters(name).eq(letters(field)))?.clone();
            self.fields.remove(&spelled)
        });
        value.filter(|value| !value.is_null())
    }

    /// Reads a field that must be there.
    pub fn need<T>(&mut self, field: &str, read: impl FnOnce(&mut Self, &str) -> Result<Option<T>>) -> Result<T> {
        read(self, field)?.ok_or_else(|| Error::invalid(format!("{field} is missing or empty.")))
    }

    /// Reads a field through a conversion. Blank text is as good as absent.
    pub fn convert<T>(
        &mut self,
        field: &str,
        expected: &str,
        convert: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let value = self.take(field).filter(|value| value.as_str().is_none_or(|text| !text.trim().is_empty()));
        value.map(|value| convert(&value).ok_or_else(|| wrong(field, expected, &value))).transpose()
    }

    pub fn text(&mut self, field: &str) -> Result<Option<String>> {
        self.convert(field, "text", |value| value.as_str().map(str::to_owned))
    }

    pub fn texts(&mut self, field: &str) -> Result<Option<Vec<String>>> {
        self.convert(field, "a list of texts", |value| {
            value.as_array()?.iter().map(|text| text.as_str().map(str::to_owned)).collect()
        })
    }

    pub fn integer(&mut self, field: &str) -> Result<Option<i64>> {
        self.convert(field, "a whole number", integer)
    }

    pub fn flag(&mut self, field: &str) -> Result<bool> {
        let flag = |value: &Value| value.as_bool().or_else(|| value.as_str()?.trim().to_lowercase().parse().ok());
        Ok(self.convert(field, "true or false", flag)?.unwrap_or_default())
    }

    pub fn choice<T: FromStr + VariantNames>(&mut self, field: &str) -> Result<Option<T>> {
        let Some(text) = self.text(field)? else { return Ok(None) };
        let choice = plain(&text).replace(['_', ' '], "-").parse();
        choice.map(Some).map_err(|_| wrong(field, &format!("one of {}", T::VARIANTS.join(", ")), &text.into()))
    }

    /// Reads a field that is a list of objects.
    pub fn each<T>(&mut self, field: &str, read: impl Fn(&mut Self) -> Result<T>) -> Result<Option<Vec<T>>> {
        let objects: Option<Vec<Map<String, Value>>> = self.parse(field)?;
        let read = |fields| Self { place: field.to_owned(), fields }.read(&read);
        objects.map(|objects| objects.into_iter().map(read).collect()).transpose()
    }

    /// Reads a field that is in a type's serde form.
    pub fn parse<T: DeserializeOwned>(&mut self, field: &str) -> Result<Option<T>> {
        let parsed = self.take(field).map(serde_json::from_value).transpose();
        parsed.map_err(|error| Error::invalid(format!("{field}: {}.", text::one_line(&error.to_string(), 120))))
    }
}

/// A whole number, also where it is written as `3.0` or `"3"`.
pub fn integer(value: &Value) -> Option<i64> {
    let number = || value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    value.as_i64().or_else(|| number().filter(|number| number.fract() == 0.0).map(|number| number as i64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_and_faults_are_found_with_their_lines() {
        let cases: [(&str, &[&str]); 10] = [
            ("```json\n// note\n{}\n```", &["line 3"]),
            ("", &[]),
            ("{\n \"a\": 1\n}\n\n{}", &["line 1", "line 5"]),
            ("[\n{},\n{}\n]", &["line 2, row 1", "line 3, row 2"]),
            ("{},\r\n{},\r\n", &["line 1", "line 2"]),
            ("[{},\n", &["line 1, row 1", "line 2: The JSON breaks off before its array ends."]),
            ("{\"a\":1\n{}", &["line 1: This is not valid JSON: expected `,` or `}` on line 2.", "line 2"]),
            ("{}\n{\"a\":", &["line 1", "line 2: The JSON breaks off before this row ends."]),
            ("[7]", &["line 1, row 1: 7 is not a JSON object."]),
            ("é", &["line 1: This is not valid JSON: expected value."]),
        ];
        for (text, expected) in cases {
            let found: Vec<String> =
                rows(text).map(|row| row.map_or_else(|fault| fault.message, |row| row.place)).collect();
            assert_eq!(found, expected, "{text}");
        }
    }
}
