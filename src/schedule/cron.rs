//! Five-field cron expressions, read in the user's zone.

use std::fmt;

use chrono_tz::Tz;

use crate::clock::Timestamp;

#[derive(Clone, Debug)]
pub struct Cron {
    text: String,
    parsed: croner::Cron,
}

impl Cron {
    /// The occurrences after an instant. A time that daylight saving skips comes right after the gap; a repeated one comes once.
    pub fn after(&self, time: Timestamp, zone: Tz) -> impl Iterator<Item = Timestamp> {
        let next = move |time: &Timestamp| {
            self.parsed.find_next_occurrence(&time.whole_seconds().local(zone), false).ok().map(Timestamp::from)
        };
        std::iter::successors(next(&time), next)
    }
}

impl TryFrom<String> for Cron {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        let fault = |why: &dyn fmt::Display| {
            format!("\"{text}\" {why}; cron takes minute, hour, day, month and weekday, as in \"30 7 * * MON-FRI\"")
        };
        if !text.trim().starts_with('@') && text.split_whitespace().count() != 5 {
            return Err(fault(&"does not have five fields"));
        }
        let parsed = text.trim().parse().map_err(|error| fault(&format!("cannot be read ({error})")))?;
        let cron = Self { text: text.trim().into(), parsed };
        if cron.after(Timestamp::default(), Tz::UTC).next().is_none() {
            return Err(fault(&"never comes"));
        }
        Ok(cron)
    }
}

impl fmt::Display for Cron {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
