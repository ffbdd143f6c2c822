//! Reference ranges that a lab gives for each sex, of which the profile chooses one.

use serde::{Deserialize, Serialize};

use super::{LabResult, Standing};
use crate::error::Result;
use crate::store::{Sql, Tx};

/// Both ranges stay with a result, since the profile may be filled in later.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BySex {
    pub printed: String,
    /// What the lab itself marked the result as.
    pub flag: Option<Standing>,
    pub male: Reference,
    pub female: Reference,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub text: String,
}

impl LabResult {
    pub(super) fn for_sex(self, sex: Option<&str>) -> Self {
        let Some(BySex { printed, flag, male, female }) = self.by_sex.clone() else { return self };
        let [male, female] =
            [male, female].map(|Reference { low, high, text }| Self { low, high, range: text, flag, ..self.clone() });
        match sex {
            Some("male") => male,
            Some("female") => female,
            // Without a sex to go by, it is judged only where both ranges agree.
            _ => {
                let agreed = Some(male.standing()).filter(|own| *own == female.standing() && *own != Standing::Unknown);
                Self { low: None, high: None, range: printed, flag: agreed.or(flag), ..self }
            }
        }
    }
}

/// Gives each stored result the range for this sex.
pub fn choose_ranges(tx: Tx<'_>, sex: Option<&str>) -> Result<()> {
    let sql = "SELECT identity, result FROM labs WHERE result ->> 'bySex' IS NOT NULL";
    let rows: Vec<(String, String)> = tx.all(sql, [], |row| row.try_into())?;
    for (identity, json) in rows {
        let result = serde_json::from_str::<LabResult>(&json)?.for_sex(sex);
        tx.run("UPDATE labs SET result = ? WHERE identity = ?", (serde_json::to_string(&result)?, identity))?;
    }
    Ok(())
}
