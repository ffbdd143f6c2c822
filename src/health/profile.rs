//! What the owner has said about themselves.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::model::text;

const MAX_VALUE: usize = 10_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    pub age: Option<u8>,
    pub sex: Option<String>,
    pub conditions: Vec<String>,
    pub medications: Vec<String>,
    pub allergies: Vec<String>,
    pub goals: Vec<String>,
}

impl Profile {
    /// Replaces a field. Lists are divided by commas, and an empty value clears.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        if value.len() > MAX_VALUE {
            return Err(Error::invalid(format!("A value has at most {MAX_VALUE} letters.")));
        }
        let given = Some(value.trim()).filter(|value| !value.is_empty() && !value.eq_ignore_ascii_case("none"));
        let list = items(given.unwrap_or_default());
        match key.to_lowercase().as_str() {
            "age" => {
                let age = |text: &str| text.parse().ok().filter(|age| *age <= 130);
                let wrong = || Error::invalid("An age is a whole number of years, up to 130.");
                self.age = given.map(|text| age(text).ok_or_else(wrong)).transpose()?;
            }
            "sex" => match given.map(str::to_lowercase) {
                Some(sex) if !["male", "female", "other"].contains(&sex.as_str()) => {
                    return Err(Error::invalid("Sex is male, female or other."));
                }
                sex => self.sex = sex,
            },
            "conditions" | "condition" => self.conditions = list,
            "medications" | "medication" | "medicines" => self.medications = list,
            "allergies" | "allergy" => self.allergies = list,
            "goals" | "goal" => self.goals = list,
            _ => {
                return Err(Error::invalid("The profile has no such key.")
                    .hint("Use age, sex, conditions, medications, supplements, allergies or goals."));
            }
        }
        Ok(())
    }

    /// The fields that are set, by name.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let lines = [
            ("age", self.age.map(|age| age.to_string()).unwrap_or_default()),
            ("sex", self.sex.clone().unwrap_or_default()),
            ("conditions", self.conditions.join(", ")),
            ("medications", self.medications.join(", ")),
            ("allergies", self.allergies.join(", ")),
            ("goals", self.goals.join(", ")),
        ];
        lines.into_iter().filter(|(_, value)| !value.is_empty()).collect()
    }
}

/// The items between commas. A comma between digits, as in "2,5 mg", divides nothing.
pub fn items(list: &str) -> Vec<String> {
    let is_digit = |at: Option<usize>| at.and_then(|at| list.as_bytes().get(at)).is_some_and(u8::is_ascii_digit);
    let divides = |at: usize| !(is_digit(at.checked_sub(1)) && is_digit(Some(at + 1)));
    let lines: String = list.char_indices().map(|(at, c)| if c == ',' && divides(at) { '\n' } else { c }).collect();
    lines
        .lines()
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(|item| text::one_line(item, MAX_VALUE).into())
        .collect()
}
