//! Tells a date from what only looks like one, by the words around it.

use std::ops::Range;

use super::cursor::Cursor;
use super::day::{Day, Form, day};
use super::phrase::Phrase;
use super::time::{self, Clock, Part};
use super::token::{Kind, Token, among};
use super::{length, words};

/// Words that start the next part of a sentence, so they cannot be what a number or a day describes.
const JOINERS: &str = "at on in by to for from with without and or but so if then when while unless because before \
    after until till til about around re regarding via using over during near as is was will would works sounds \
    please pls thanks ok okay instead too also again anyway only latest onward onwards i i'm i'll we we'll you he she \
    they it it's that which there the a an my our your every each ev daily weekly monthly yearly starting start \
    beginning due deadline ending through thru no not this next sometime somewhere asap eod cob am pm first early late \
    except";
/// Verbs that often open a task, as in "at 3 call mom".
pub const VERBS: &str = "call phone ring email mail text message ping ask tell remind buy get pick collect fetch \
    order pay send post submit file book cancel renew return take bring drop go leave meet see visit check do make \
    finish write read clean wash water feed cook fix prepare run walk put turn give have print sign pack wake";
/// What a number counts or measures.
pub const MEASURES: &str = "of x times percent inch inches ft foot feet cm mm km mile miles yard yards meter meters \
    metre metres lb lbs pound pounds oz ounce ounces g kg gram grams kilo kilos cup cups tsp tbsp teaspoon tablespoon \
    l ml litre liter gallon gallons dollars euros bucks cents degrees people pages words items things questions \
    seconds minute minutes min mins hour hours day days week weeks month months year years scale ratio stars off \
    full empty done price";
/// What a number names.
const LABELS: &str = "version v ver release chapter chapters ch section sections page pages p pp verse verses room \
    rooms seat seats row gate platform apt apartment flat unit suite floor level size part parts step steps item \
    items question questions problem problems exercise exercises figure fig table no number issue ticket pr bug \
    episode season volume vol grade route highway line model ratio scale score scored rated rating odds aspect \
    python ios android psalm psalms genesis exodus proverbs romans corinthians isaiah revelation acts pace \
    take buy add use mix dilute";
/// Books with chapter and verse that are also people.
const BOOKS: &str = "john mark luke matthew james peter daniel timothy samuel joshua ruth";
/// Things that come from a day, as in "the invoice from March 3".
pub const RECORDS: &str = "notes minutes email emails mail message messages letter invoice invoices bill bills receipt \
    receipts statement statements photo photos pictures video recording report data logs log results order call \
    meeting feedback backup article book leftovers";
/// What a day describes, as in "the Friday meeting".
const EVENTS: &str = "meeting meetings notes minutes report reports presentation agenda standup session class \
    classes lecture school service roast paper newspaper edition newsletter deals deal sale sales show times \
    schedule shift slides tickets crossword nav cream league club live lights magazine";
/// What makes a name of a day, as in "Black Friday".
const NAMES: &str = "black cyber good palm easter ash maundy shrove holy fat super taco ruby casual patch giving \
    bloody freaky manic usa psychology";
/// Before a weekday, these pick one that only the writer can place.
const PICKERS: &str = "last past previous every each other any some first second third fourth fifth st nd rd th same";
/// Verbs whose "on", "at" or "by" is not about time.
const NOT_TIME: &str = "look looking looked aim point focus comment bet rely based agree decide \
    retire priced valued capped sell sold buy sort group one two";
/// A sentence with one of these is about amounts: "increase the dose by 2".
const AMOUNTS: &str = "increase decrease reduce raise lower cut multiply divide scale shrink extend shorten \
    thermostat volume dial oven rate rated score scored fill dilute";

/// Verbs that need a title after them.
const SHOWS: &str = "watch rewatch stream binge";
/// With one of these, "5k in 30 minutes" is a pace.
const EXERCISES: &str = "run jog walk swim row cycle ride bike hike ski sprint do finish complete";
/// What an exercise is counted in.
const FEATS: &str =
    "k km m mi mile miles meters metres yards lap laps lengths steps reps pushups situps squats burpees";

/// How much support some words need before they count as a date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trust {
    /// None: "tomorrow", "3pm".
    #[default]
    Sure,
    /// They open the sentence, end a clause or follow a word such as "on": "Friday", "15:00".
    Likely,
    /// The same, but to open the sentence they need a verb after them: "sat", "3/4".
    Closing,
    /// They follow one of these words and also end a clause: "at 3", "on the 15th".
    After(&'static str),
}

/// Where in a sentence a phrase stands.
#[derive(Clone, Copy, Default)]
pub struct Setting<'a> {
    /// The linking word before it, or nothing.
    pub link: &'a str,
    pub opens: bool,
    /// It carries on a phrase that has already begun.
    pub continues: bool,
}

impl Setting<'_> {
    /// Whether words of this trust count, given that the cursor stands right after them.
    pub fn admits(self, trust: Trust, c: &Cursor) -> bool {
        let linked = !matches!(self.link, "" | "for" | "to" | "in" | "from");
        let ends = || clause_may_end(c) || (self.opens && c.next_is(VERBS));
        let describes = || c.next_is(MEASURES) || c.next_is(EVENTS);
        match trust {
            Trust::After(links) if c.lenient => among(self.link, links) || !matches!(self.link, "at" | "@" | "on"),
            _ if c.lenient => true,
            Trust::Sure => true,
            Trust::Likely => ends() || ((linked || self.opens || self.continues) && !c.next_is(MEASURES)),
            Trust::Closing => ends() || (linked && !describes() && !plural_follows(c)),
            Trust::After(links) => (among(self.link, links) || (self.continues && self.link.is_empty())) && ends(),
        }
    }

    pub fn admits_clock(self, clock: Clock, trust: Trust, has_part: bool, c: &Cursor) -> bool {
        if c.lenient || !matches!(trust, Trust::After(_)) {
            return self.admits(trust, c);
        }
        if self.link.is_empty() && clock.bare && !has_part {
            return false;
        }
        if !self.continues {
            // "At 20" is more often an age or a price than a time.
            return self.admits(trust, c) && (clock.is_open() || !clock.bare || c.sees(day));
        }
        let thing_follows = c.next_is(MEASURES) || plural_follows(c) || c.peek().is_some_and(|next| next.capital);
        self.admits(trust, c)
            || (self.link == "at" && !thing_follows)
            || (self.link == "from" && clock.ranged && clause_may_end(c))
    }
}

fn plural_follows(c: &Cursor) -> bool {
    c.peek().is_some_and(|next| next.kind == Kind::Word && next.text.ends_with('s') && !next.text.ends_with("ss"))
}

/// Whether what comes next leaves the words before it to stand alone.
pub fn clause_may_end(c: &Cursor) -> bool {
    let Some(next) = c.peek() else { return true };
    match next.kind {
        Kind::Sign => !next.is("% $ € £ ° \" / + = *"),
        Kind::Digits => time::is_next(c) || c.sees(super::every::count) || c.sees(super::date::date),
        Kind::Word => {
            let asks = c.sees(|c| c.eat_all(&["work", "for ?"]).then_some(()));
            starts_a_clause(next) || asks || time::is_next(c) || c.sees(super::date::date)
        }
    }
}

pub fn starts_a_clause(word: &Token) -> bool {
    [JOINERS, words::TODAY, words::TOMORROW, words::TONIGHT].into_iter().any(|list| word.is(list))
        || Part::named(&word.text).is_some()
        || words::weekday(&word.text).or(words::plural_weekday(&word.text)).is_some()
}

/// Whether the time that begins at this token belongs to a day that the grammar cannot place: a holiday, a week's
/// number, figures that may be a date, or a slip of the finger.
pub fn names_an_unknown_day(tokens: &[Token], time: usize) -> bool {
    const DAYS: &str = "christmas xmas easter thanksgiving halloween valentine's valentines payday year's nye";
    const SPELT_OUT: [&str; 8] =
        ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "tomorrow"];
    let is_slip = |word: &Token| {
        let is_close =
            |day: &&str| word.text.len().abs_diff(day.len()) <= 1 && strsim::osa_distance(&word.text, day) == 1;
        word.text.len() >= 5
            && !word.is("sundae sundry monkey fridge")
            && words::plural_weekday(&word.text).is_none()
            && SPELT_OUT.iter().any(is_close)
    };
    let end = tokens[..time].iter().rposition(|token| !token.is("eve day night , .")).map_or(0, |last| last + 1);
    let number = |token: &Token| token.text.parse::<u8>().ok().filter(|number| (1..=31).contains(number));
    let stands_before = match &tokens[..end] {
        [.., last] if last.is(DAYS) => true,
        [.., on, _, last] if on.is("on") && last.is("birthday anniversary") => true,
        [.., week, last] if week.is("week wk cw") => last.kind == Kind::Digits,
        [.., a, sign, b] if sign.is(". - /") && b.glued => {
            let is_named = end > 3 && tokens[end - 4].is(LABELS);
            !is_named && number(a).zip(number(b)).is_some_and(|(a, b)| a.min(b) <= 12)
        }
        _ => false,
    };
    stands_before
        || tokens.iter().any(is_slip)
        || tokens
            .windows(3)
            .any(|run| run[1].is("/") && [0, 2].iter().all(|at| words::weekday(&run[*at].text).is_some()))
        || tokens.windows(2).any(|pair| pair[0].is("on next this every") && pair[1].is(DAYS))
}

/// What the whole sentence is about, worked out once.
#[derive(Clone, Copy)]
pub struct Topic {
    amounts: bool,
    reading: bool,
    modelling: bool,
    exercise: bool,
    cancelling: bool,
    /// The token from which it describes a habit or a fault, whose rhythm is not the task's.
    describes_from: Option<usize>,
}

impl Topic {
    pub fn of(tokens: &[Token]) -> Self {
        let has = |list| tokens.iter().any(|token| token.is(list));
        Self {
            amounts: has(AMOUNTS),
            reading: has("read study memorize memorise bible sermon quote"),
            modelling: has("print model render draw scan movie film"),
            exercise: has(EXERCISES) && !has("remind"),
            cancelling: has("cancel downgrade discontinue terminate"),
            describes_from: tokens.windows(2).position(|pair| {
                // "Stop eating at 8pm every day" is a reminder.
                let gives_up = pair[0].is("stop quit") && pair[1].text.ends_with("ing") && !has("at by before after");
                gives_up || pair[0].is("out investigate debug ask see check") && pair[1].is("why")
            }),
        }
    }

    /// Whether the repeat between two cursors belongs to the task's subject: "cancel Netflix monthly", "stop smoking
    /// daily", "read Tuesdays with Morrie".
    pub fn owns_repeat(self, start: &Cursor, end: &Cursor) -> bool {
        let (Some(before), Some(first)) = (start.back(1), start.peek()) else { return false };
        let is_one_word = end.at == start.at + 1;
        // "Cancel unused subscriptions monthly" can be done again and again.
        let is_a_plan =
            self.cancelling && first.text.ends_with("ly") && (before.capital || !before.text.ends_with('s'));
        let is_a_title =
            first.capital && !first.all_capitals && (follows_verb(start, SHOWS) || follows_verb(start, "read"));
        self.describes_from.is_some_and(|at| at < start.at)
            || before.is("happens occurs")
            || is_one_word && (is_a_plan || is_a_title)
    }
}

/// Whether the last word is one of these, and a verb: "watch", not "fix the watch".
fn follows_verb(c: &Cursor, verbs: &str) -> bool {
    c.last_was(verbs) && c.back(2).is_none_or(|word| word.is("to and go"))
}

/// Whether tokens that were read as a date or a repeat could as well be part of the title: "renew Adobe monthly",
/// "hear Blue Monday", "read 12 books in 12 months".
pub fn is_doubtful(tokens: &[Token], read: &Range<usize>) -> bool {
    let before = &tokens[read.start.saturating_sub(3)..read.start];
    match &tokens[read.clone()] {
        _ if before.is_empty() => false,
        [word] => {
            let is_day = words::weekday(&word.text).or(words::plural_weekday(&word.text)).is_some();
            word.text.ends_with("ly") || is_day && word.capital
        }
        [first, ..] => first.is("in") && before.iter().any(is_number),
        [] => false,
    }
}

/// What to do with a phrase that the grammar has read.
#[derive(PartialEq, Eq)]
pub enum Verdict {
    Date,
    /// Its first word belongs to what comes before; the rest may still be a date.
    FirstWordTaken,
    /// None of it is the task's date.
    Lookalike,
}

/// A phrase in its sentence.
pub struct Candidate<'a> {
    pub phrase: Phrase,
    pub setting: Setting<'a>,
    pub topic: Topic,
    /// Before its linking words.
    pub start: Cursor<'a>,
    pub end: Cursor<'a>,
}

impl Candidate<'_> {
    pub fn judge(&self) -> Verdict {
        if self.phrase.trust != Trust::Sure && (self.is_an_amount() || self.is_a_label()) || self.opens_with_a_show() {
            Verdict::FirstWordTaken
        } else if self.describes_an_event()
            || self.is_a_name()
            || self.is_a_subject()
            || self.is_a_title()
            || self.is_a_pace()
        {
            Verdict::Lookalike
        } else {
            Verdict::Date
        }
    }

    fn tokens(&self) -> &[Token] {
        &self.start.tokens[self.start.at..self.end.at]
    }

    fn has(&self, list: &str) -> bool {
        self.tokens().iter().any(|token| token.is(list))
    }

    fn is_form(&self, forms: &[Form]) -> bool {
        self.phrase.form().is_some_and(|form| forms.contains(&form))
    }

    fn is_only_figures(&self) -> bool {
        self.tokens().iter().all(|token| token.kind != Kind::Word || is_number(token) || token.is("at by"))
    }

    /// "Look at 3", "cut the dose by 1/2", "print it in 3D".
    fn is_an_amount(&self) -> bool {
        if let [_, count, unit] = self.tokens()
            && count.is("2 3")
            && unit.is("d")
        {
            return unit.capital || self.topic.modelling;
        }
        // "Around the World in 80 Days", "28 Days Later".
        if self.tokens().iter().any(|unit| unit.is("days weeks years") && unit.capital && !unit.all_capitals) {
            return true;
        }
        let weak = matches!(self.phrase.trust, Trust::After(_));
        let works_on = self.setting.link == "on" && self.start.last_was("work working test run vote");
        let alone = self.phrase.day.is_none() || self.phrase.clock.is_none();
        let fraction = self.has("/") && self.tokens().last().is_some_and(|last| last.is("2 3 4 5 8 10"));
        (weak && alone && (self.start.last_was(NOT_TIME) || works_on) && !self.has("st nd rd th"))
            || (self.topic.amounts && self.is_only_figures() && (weak || fraction))
    }

    /// "Chapter 3/4", "1 1/2", "a mile in 7:30", "John 3:16".
    fn is_a_label(&self) -> bool {
        let (Some(before), [first, ..]) = (self.start.back(1), self.tokens()) else { return false };
        if !is_number(first) {
            return false;
        }
        let counts = match self.tokens() {
            [chapter, colon, verse, ..] if colon.is(":") => {
                let odd = self.topic.reading || !verse.text.ends_with(['0', '5']);
                odd && (before.is(BOOKS) || (before.capital && self.start.at > 1 && chapter.text.len() == 1))
            }
            _ => before.kind == Kind::Digits || before.is("over x $ € £ # + = *"),
        };
        before.is(LABELS) || (self.is_only_figures() && (counts || before.is("in under to was")))
    }

    /// "Monday meeting notes", "Saturday Night Live", but not "tomorrow meeting with Ann".
    fn describes_an_event(&self) -> bool {
        if self.phrase.is_timed() || !self.end.next_is(EVENTS) {
            return false;
        }
        let Setting { link, opens, .. } = self.setting;
        match self.phrase.form() {
            Some(Form::Near) => !opens && self.end.peek().is_some_and(|next| next.capital),
            Some(Form::Date | Form::WithYear) => !opens && !among(link, "on by due"),
            _ => !opens || link.is_empty(),
        }
    }

    /// "Watch Wednesday", which may go on with "tonight".
    fn opens_with_a_show(&self) -> bool {
        follows_verb(&self.start, SHOWS) && !self.phrase.is_timed() && self.start.sees(|c| c.read(words::weekday))
    }

    /// "Watch The Day After Tomorrow".
    fn is_a_title(&self) -> bool {
        let is_title_case = self.tokens().iter().all(|word| word.capital && !word.all_capitals);
        follows_verb(&self.start, SHOWS) && is_title_case && self.tokens().len() > 2
    }

    /// "Run 5k in 30 minutes".
    fn is_a_pace(&self) -> bool {
        let start = &self.start;
        let is_counted = start.back(2).is_some_and(|count| is_number(count) || count.is("a"));
        let is_feat = start.last_was("marathon") || start.last_was(FEATS) && is_counted;
        self.topic.exercise && is_feat && start.next_is("in") && matches!(self.phrase.day(), Some(Day::Instant(_)))
    }

    /// "Black Friday", "the 3pm train", "where I sat".
    fn is_a_name(&self) -> bool {
        let (start, end) = (&self.start, &self.end);
        let Some(first) = start.peek().filter(|first| self.setting.link.is_empty() && !first.is("in within after"))
        else {
            return false;
        };
        let ends = clause_may_end(end) && !end.next_is("after before");
        let weekday = words::weekday(&first.text).is_some();
        let in_a_title = first.capital && !self.setting.opens && !ends && end.peek().is_some_and(|next| next.capital);
        let may_follow_the = ends && weekday && self.phrase.trust != Trust::Closing;
        (in_a_title && self.tokens().len() <= 2 && self.is_form(&[Form::Near, Form::Weekday]))
            || (weekday && (start.last_was(NAMES) || start.last_was(PICKERS)))
            || (first.is("today") && start.last_was("usa psychology"))
            || (start.last_was("the my our your his their") && !may_follow_the)
            || (start.last_was("a an") && !start.back(1).is_some_and(|word| word.capital) && !self.phrase.is_timed())
            || (start.last_was("i we you he she they who get newly high") && first.is("sat wed may march noon"))
    }

    /// "Ask about Friday", "the letter signed on March 3", "two hours before noon".
    fn is_a_subject(&self) -> bool {
        let start = &self.start;
        let second_last_was = |list| start.back(2).is_some_and(|word| word.is(list));
        let follows_a_length = start.at > 0 && Cursor { at: start.at - 1, ..*start }.sees(length::unit);
        match self.setting.link {
            "" if start.last_was("about of regarding re to") => !self.phrase.is_timed() && !second_last_was("what how"),
            "" => start.last_was("since dated than except"),
            "for" => self.phrase.extent(start.today).is_some(),
            "before" | "after" => follows_a_length && !second_last_was("every each ev"),
            "by" => {
                self.is_form(&[Form::Month]) && self.end.last_was(words::DOUBTFUL_MONTHS) && start.last_was(RECORDS)
            }
            _ => start.last_was("sent received happened dated born signed"),
        }
    }
}

fn is_number(token: &Token) -> bool {
    token.kind == Kind::Digits || words::cardinal(&token.text).is_some()
}
