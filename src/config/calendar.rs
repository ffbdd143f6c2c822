//! The settings of the calendar and of Google.

use std::collections::BTreeMap;
use std::path::PathBuf;

use chrono::{TimeDelta, Timelike, Weekday};
use serde::Deserialize;
use url::Url;

use super::Hours;
use crate::dates;
use crate::error::{Error, Result};
use crate::model::is_within;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calendar {
    hours: DayHours,
    days: Days,
    #[serde(default)]
    weekdays: BTreeMap<Days, DayHours>,
    #[serde(default)]
    domains: BTreeMap<String, DomainHours>,
    pub buffer: Minutes,
    /// Zero for none.
    pub daily_limit: Minutes,
    pub min_block: Minutes,
    pub max_block: Minutes,
    /// For a task that has none.
    pub estimate: Minutes,
    #[serde(default)]
    pub addresses: Vec<String>,
    pub write_to: Option<String>,
    #[serde(default)]
    pub sources: BTreeMap<String, CalendarSource>,
}

/// What it leaves unsaid is as for all other work.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct DomainHours {
    hours: Option<DayHours>,
    days: Option<Days>,
    #[serde(default)]
    weekdays: BTreeMap<Days, DayHours>,
}

/// One calendar. Exactly one of the first five keys says where it is.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CalendarSource {
    pub file: Option<PathBuf>,
    pub url: Option<Url>,
    /// The host of an address that is kept among the secrets.
    pub subscription: Option<String>,
    pub caldav: Option<Url>,
    pub google: Option<String>,
    pub user: Option<String>,
    pub password_env: Option<String>,
    /// Which of a CalDAV account's calendars is meant.
    pub calendar: Option<String>,
    /// The password may travel unencrypted to another machine.
    #[serde(default)]
    pub allow_http: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Google {
    /// In place of Google's own hosts for Calendar, Gmail and Search Console.
    pub api_url: Option<Url>,
}

/// The hours of each day of the week, from Monday on.
pub type Week<'a> = [&'a [Hours]; 7];

impl Calendar {
    /// The most specific of the domains with hours of their own that holds this one.
    pub fn hours_key(&self, domain: &str) -> Option<&str> {
        self.hours_keys().filter(|outer| is_within(domain, outer)).max_by_key(|outer| outer.len())
    }

    /// The domains that have working hours of their own.
    pub fn hours_keys(&self) -> impl Iterator<Item = &str> {
        self.domains.keys().map(String::as_str)
    }

    /// The working hours for a key of [`Calendar::hours_key`].
    pub fn week(&self, key: Option<&str>) -> Week<'_> {
        let own = key.and_then(|key| self.domains.get(key));
        std::array::from_fn(|day| {
            let general = || named(&self.weekdays, day).or(self.days.has(day).then_some(&self.hours));
            let hours = own.map_or_else(general, |own| {
                let works =
                    own.days.map_or_else(|| general().is_some_and(|hours| !hours.0.is_empty()), |days| days.has(day));
                named(&own.weekdays, day).or(own
                    .hours
                    .as_ref()
                    .or_else(general)
                    .or(Some(&self.hours))
                    .filter(|_| works))
            });
            hours.map_or(&[][..], |hours| &hours.0)
        })
    }

    /// What loads, and can give no plan.
    pub fn fault(&self) -> Option<Error> {
        (1..self.min_block.0).contains(&self.daily_limit.0).then(|| {
            Error::invalid("calendar.daily_limit is in minutes, and leaves no room for one block.")
                .hint("Write hours as \"5h\".")
        })
    }

    pub(super) fn validate(&self) -> Result<()> {
        if self.min_block.0 < 5 || self.max_block < self.min_block || self.estimate.0 == 0 {
            return Err(Error::invalid(
                "calendar.min_block must be from 5 minutes up to max_block, and estimate above 0.",
            ));
        }
        for (name, source) in &self.sources {
            let CalendarSource { file, url, subscription, caldav, google, .. } = source;
            let places = [file.is_some(), url.is_some(), subscription.is_some(), caldav.is_some(), google.is_some()];
            if places.into_iter().filter(|given| *given).count() != 1 {
                return Err(Error::invalid(format!(
                    "calendar.sources.{name} needs one of file, url, caldav and google."
                ))
                .hint("`lodge calendar add` writes these settings for you."));
            }
        }
        match self.write_to.as_ref().map(|name| (name, self.sources.get(name))) {
            Some((name, None)) => Err(Error::invalid(format!("calendar.write_to names {name}, which is no calendar."))
                .hint("`lodge calendar list` shows them.")),
            Some((name, Some(source))) if source.url.is_some() || source.subscription.is_some() => {
                Err(Error::invalid(format!("calendar.write_to names {name}, a subscription, which can only be read.")))
            }
            _ => Ok(()),
        }
    }
}

/// The hours under the key that names this day with the fewest others.
fn named(weekdays: &BTreeMap<Days, DayHours>, day: usize) -> Option<&DayHours> {
    weekdays
        .iter()
        .filter(|(days, _)| days.has(day))
        .min_by_key(|(days, _)| days.0.count_ones())
        .map(|(_, hours)| hours)
}

/// A value that may be written as a number, a text or a list.
#[derive(Deserialize)]
#[serde(untagged, expecting = "this is neither a number, a text nor a list of texts")]
enum Loose {
    Number(i64),
    Text(String),
    List(Vec<String>),
}

impl Loose {
    fn text(self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Text(text) => text,
            Self::List(list) => list.join(","),
        }
    }
}

/// A length of up to a day: `10`, `"10m"` or `"1h30"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "Loose")]
pub struct Minutes(pub u32);

impl TryFrom<Loose> for Minutes {
    type Error = String;
    fn try_from(value: Loose) -> Result<Self, String> {
        let text = value.text();
        let minutes = text.parse().ok().or_else(|| dates::parse_minutes(&text)).filter(|minutes| *minutes <= 24 * 60);
        minutes.map(Self).ok_or_else(|| format!("\"{text}\" is not a length of up to a day, such as 10 or \"1h30\""))
    }
}

/// `"09:00-12:00, 13:00-17:00"`, or `"off"`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Loose")]
struct DayHours(Vec<Hours>);

impl TryFrom<Loose> for DayHours {
    type Error = String;
    fn try_from(value: Loose) -> Result<Self, String> {
        let text = value.text().to_lowercase();
        let parts = text.split([',', ';']).map(str::trim).filter(|part| !["", "off", "none"].contains(part));
        let read = |part: &str| {
            let Hours { from, to } = Hours::try_from(part.to_owned())?;
            // "9:00-5:00" is no shift of twenty hours, as "09:00-05:00" is.
            let is_padded = part.rsplit(['-', '–']).next().is_some_and(|end| end.trim().starts_with('0'));
            let is_afternoon = !is_padded && from.hour() < 12 && (1..from.hour()).contains(&to.hour());
            Ok(Hours { from, to: if is_afternoon { to + TimeDelta::hours(12) } else { to } })
        };
        parts.map(read).collect::<Result<_, _>>().map(Self)
    }
}

/// Days of the week, one bit each from Monday: `"mon-fri"`, `"sat, sun"` or `["Monday", "Tuesday"]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "Loose")]
struct Days(u8);

impl Days {
    fn has(self, day: usize) -> bool {
        self.0 >> day & 1 == 1
    }
}

impl TryFrom<Loose> for Days {
    type Error = String;
    fn try_from(value: Loose) -> Result<Self, String> {
        let text = value.text().to_lowercase().replace(" to ", "-").replace('–', "-").replace(" - ", "-");
        let day = |name: &str| name.parse::<Weekday>().or_else(|_| name.get(..3).unwrap_or(name).parse()).ok();
        let range = |part: &str| {
            let (first, last) = match part {
                "weekdays" => ("mon", "fri"),
                "weekend" | "weekends" => ("sat", "sun"),
                "all" | "daily" => ("mon", "sun"),
                part => part.split_once('-').unwrap_or((part, part)),
            };
            let (first, last) = (day(first)?, day(last)?);
            Some((0..=last.days_since(first)).fold(0, |bits, step| bits | 1 << ((first as u32 + step) % 7)))
        };
        let parts = text.split([',', ';', ' ']).filter(|part| !part.is_empty());
        let bits = parts.map(range).try_fold(0, |all, bits: Option<u8>| Some(all | bits?));
        bits.map(Self).ok_or_else(|| format!("\"{text}\" does not name days as \"mon-fri\" or \"sat, sun\" do"))
    }
}

#[cfg(test)]
mod tests {
    use crate::config::Config;

    #[test]
    fn hours_go_by_domain_then_by_weekday() {
        let settings = r#"
            [calendar]
            days = ["Monday", "tue-thu"]
            weekdays = { fri = "09:00-12:00, 13:00-14:00", thu = "9:00-5:00", wed = "off" }
            domains.home = { hours = "18:00-20:00", weekdays = { weekend = "10:00-16:00" } }
            domains."home.garden" = { days = "sun-mon", hours = "09:00-01:00" }
        "#;
        let calendar = Config::parse(settings).unwrap().calendar;
        let week = |domain: &str| {
            let day = |hours: &[super::Hours]| {
                hours.iter().map(|hours| hours.to_string().replace(":00", "")).collect::<Vec<_>>().join("+")
            };
            calendar.week(calendar.hours_key(domain)).map(day).join("|")
        };
        assert_eq!(week("work"), "09-17|09-17||09-17|09-12+13-14||");
        assert_eq!(week("Home.repairs"), "18-20|18-20||18-20|18-20|10-16|10-16");
        assert_eq!(week("home.garden"), "09-01||||||09-01");
    }
}
