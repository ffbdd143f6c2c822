//! The words that name numbers, days and months.

use chrono::Weekday::{self, Fri, Mon, Sat, Sun, Thu, Tue, Wed};

pub const WEEK: [Weekday; 7] = [Mon, Tue, Wed, Thu, Fri, Sat, Sun];
pub const WEEKDAY_NAMES: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
pub const TODAY: &str = "today tdy";
pub const TOMORROW: &str = "tomorrow tmrw tmr tmw tmrow tomorow tommorow tommorrow tomoro tomorro tomrw";
pub const TONIGHT: &str = "tonight tonite";
/// Months that are also people or verbs.
pub const DOUBTFUL_MONTHS: &str = "jan mar march april may june august";

pub fn weekday(word: &str) -> Option<Weekday> {
    match word {
        "tues" => Some(Tue),
        "weds" | "wednes" | "wensday" => Some(Wed),
        "thur" | "thurs" => Some(Thu),
        _ => word.parse().ok(),
    }
}

/// "mondays".
pub fn plural_weekday(word: &str) -> Option<Weekday> {
    weekday(word.strip_suffix('s').filter(|day| day.ends_with("day"))?)
}

pub fn month(word: &str) -> Option<u32> {
    match word {
        "sept" => Some(9),
        "febuary" => Some(2),
        _ => word.parse::<chrono::Month>().ok().map(|month| month.number_from_month()),
    }
}

pub fn cardinal(word: &str) -> Option<u32> {
    const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
        fifteen sixteen seventeen eighteen nineteen";
    const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
    place(word, SMALL).or_else(|| Some(20 + 10 * place(word, TENS)?))
}

pub fn ordinal(word: &str) -> Option<u32> {
    const SMALL: &str = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth \
        thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth";
    if word == "thirtieth" { Some(30) } else { Some(1 + place(word, SMALL)?) }
}

fn place(word: &str, list: &str) -> Option<u32> {
    // Every word of every capture is tried as a number, so most must fail quickly.
    if word.len() < 3 || !word.starts_with(['z', 'o', 't', 'f', 's', 'e', 'n']) {
        return None;
    }
    (0..).zip(list.as_bytes().split(|byte| *byte == b' ')).find(|(_, entry)| *entry == word.as_bytes()).map(|(n, _)| n)
}
