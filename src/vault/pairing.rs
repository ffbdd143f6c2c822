//! Telling which of today's checkboxes are which of those seen before, with no ids in the notes to go by.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use super::Checkbox;
use super::checkbox::Reading;
use super::note::name_of;

/// Rewording is only looked for while this few pairs of a note's lines are left to compare.
const MOST_COMPARISONS: usize = 40_000;

/// A checkbox in a note.
pub struct Sighting<'a> {
    pub path: &'a str,
    pub checkbox: &'a Checkbox,
    pub reading: Reading<'a>,
    /// It has been missed before, so only the very same line can be it.
    pub gone: bool,
}

impl<'a> Sighting<'a> {
    pub fn new(path: &'a str, checkbox: &'a Checkbox, gone: bool) -> Self {
        Self { path, checkbox, reading: Reading::of(&checkbox.text), gone }
    }

    fn text(&self) -> &str {
        &self.reading.identity
    }

    fn words(&self) -> BTreeSet<String> {
        crate::model::text::keywords(&self.reading.title).into_iter().collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    pub new: usize,
    /// No other line could be meant, so it is safe to write to this one.
    pub sure: bool,
}

/// What has become of each of the old checkboxes. The closest likenesses are settled first.
pub fn pair(old: &[Sighting<'_>], new: &[Sighting<'_>]) -> Vec<Option<Match>> {
    let mut pairs = Pairs { old, new, matches: vec![None; old.len()], taken: vec![false; new.len()], with_gone: false };
    // The same line in the same note. Identical lines are told apart by what is around them, then by their order.
    pairs.even(|s| (s.path, s.text(), &s.checkbox.section, s.checkbox.status as u8));
    pairs.even(|s| (s.path, s.text(), &s.checkbox.section));
    pairs.even(|s| (s.path, s.text(), &s.checkbox.neighbours));
    pairs.even(|s| (s.path, s.text(), s.checkbox.status as u8));
    pairs.even(|s| (s.path, s.text()));
    pairs.guess(|s| (s.path, s.text(), &s.checkbox.section, s.checkbox.status as u8));
    pairs.guess(|s| (s.path, s.text(), s.checkbox.status as u8));
    pairs.guess(|s| (s.path, s.text()));
    // The same line in another note, or back again. Last week's ticked line is not this week's open one.
    for with_gone in [false, true] {
        pairs.with_gone = with_gone;
        pairs.even(|s| (name_of(s.path), s.text(), s.checkbox.status as u8));
        pairs.even(|s| (s.text(), &s.checkbox.section, &s.checkbox.neighbours, s.checkbox.status as u8));
        pairs.even(|s| (s.text(), s.checkbox.status as u8));
        pairs.guess(|s| (s.text(), s.checkbox.status as u8));
    }
    pairs.with_gone = false;
    pairs.changed(|s| s.text(), |_, _| Some((1, true)));
    pairs.changed(|s| (s.path, &s.reading.title), redated);
    pairs.changed(|s| &s.reading.title, |old, new| redated(old, new).filter(|_| new.reading.is_task()));
    pairs.changed(|s| s.path, reworded);
    pairs.matches
}

/// How much of their surroundings two lines share.
fn likeness(old: &Sighting<'_>, new: &Sighting<'_>) -> usize {
    let (old, new) = (old.checkbox, new.checkbox);
    2 * usize::from(old.neighbours == new.neighbours) + usize::from(old.section == new.section)
}

/// Whether a finished task has an open one in its place, which is then rarely the same task.
fn gives_way(old: &Sighting<'_>, new: &Sighting<'_>) -> bool {
    old.checkbox.status.is_closed() && !new.checkbox.status.is_closed()
}

/// With another date, a repeat may be its next occurrence instead.
fn redated(old: &Sighting<'_>, new: &Sighting<'_>) -> Option<(usize, bool)> {
    let repeats = new.reading.repeats();
    // A plain checkbox elsewhere, which was never followed, may just happen to have the same words.
    let may_be_it = new.reading.is_task() || likeness(old, new) == 3;
    (may_be_it && !(repeats && gives_way(old, new))).then(|| (likeness(old, new), !repeats))
}

fn reworded(old: &Sighting<'_>, new: &Sighting<'_>) -> Option<(usize, bool)> {
    let (before, after) = (old.words(), new.words());
    let shared = before.intersection(&after).count();
    let percent = 200 * shared / (before.len() + after.len()).max(1);
    let in_place = likeness(old, new) == 3;
    let is_typo = || in_place && strsim::sorensen_dice(&old.reading.title, &new.reading.title) > 0.6;
    let alike = percent >= 50 || in_place && shared > 0 || is_typo();
    // With other words, "pay the March rent" may have become "pay the April rent".
    let only_longer_or_shorter = shared == before.len().min(after.len()) && in_place;
    (alike && !gives_way(old, new) && new.reading.is_task())
        .then_some((percent + 10 * likeness(old, new), only_longer_or_shorter))
}

struct Pairs<'s, 'a> {
    old: &'s [Sighting<'a>],
    new: &'s [Sighting<'a>],
    matches: Vec<Option<Match>>,
    taken: Vec<bool>,
    with_gone: bool,
}

impl<'s, 'a> Pairs<'s, 'a> {
    /// The old and the new checkboxes that are still alone and have the same key.
    fn groups<K: Hash + Eq>(&self, key: impl Fn(&'s Sighting<'a>) -> K) -> Vec<(Vec<usize>, Vec<usize>)> {
        let mut groups: HashMap<K, (Vec<usize>, Vec<usize>)> = HashMap::new();
        for (index, old) in self.old.iter().enumerate() {
            if self.matches[index].is_none() && (self.with_gone || !old.gone) {
                groups.entry(key(old)).or_default().0.push(index);
            }
        }
        if !groups.is_empty() {
            for (index, new) in self.new.iter().enumerate().filter(|(index, _)| !self.taken[*index]) {
                groups.entry(key(new)).and_modify(|(_, news)| news.push(index));
            }
        }
        groups.into_values().collect()
    }

    fn join(&mut self, old: usize, new: usize, sure: bool) {
        self.matches[old] = Some(Match { new, sure });
        self.taken[new] = true;
    }

    /// Pairs in order, where there are as many as before.
    fn even<K: Hash + Eq>(&mut self, key: impl Fn(&'s Sighting<'a>) -> K) {
        for (olds, news) in self.groups(key).into_iter().filter(|(olds, news)| olds.len() == news.len()) {
            olds.into_iter().zip(news).for_each(|(old, new)| self.join(old, new, true));
        }
    }

    /// Pairs in order, where nothing says which one came or went.
    fn guess<K: Hash + Eq>(&mut self, key: impl Fn(&'s Sighting<'a>) -> K) {
        for (olds, news) in self.groups(key) {
            olds.into_iter().zip(news).for_each(|(old, new)| self.join(old, new, false));
        }
    }

    /// Pairs lines that were changed, by a judge that gives their likeness and whether it leaves no doubt.
    fn changed<K: Hash + Eq>(
        &mut self,
        key: impl Fn(&'s Sighting<'a>) -> K,
        judge: impl Fn(&Sighting<'a>, &Sighting<'a>) -> Option<(usize, bool)>,
    ) {
        let groups = self.groups(key).into_iter().filter(|(olds, news)| olds.len() * news.len() <= MOST_COMPARISONS);
        for (olds, news) in groups {
            let all = olds.iter().flat_map(|old| news.iter().map(move |new| (*old, *new)));
            let mut judged: Vec<_> =
                all.filter_map(|(old, new)| Some((judge(&self.old[old], &self.new[new])?, old, new))).collect();
            judged.sort_by_key(|((likeness, _), ..)| std::cmp::Reverse(*likeness));
            for &((_, sure), old, new) in &judged {
                if self.matches[old].is_none() && !self.taken[new] {
                    let rivals =
                        judged.iter().filter(|(_, other_old, other_new)| *other_old == old || *other_new == new);
                    self.join(old, new, sure && rivals.count() == 1);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use crate::vault::{Note, Rules};

    /// Lines are parted by `|`, and a line that starts with `[` is a task.
    fn boxes(lines: &str) -> Vec<Checkbox> {
        let line = |line: &str| if line.starts_with('[') { format!("- {line} #task\n") } else { format!("{line}\n") };
        let source: String = lines.split('|').map(line).collect();
        let privacy = Config::parse("").unwrap().privacy;
        Note::parse(source.as_bytes(), "a.md", &Rules::default(), &privacy).unwrap().checklist.boxes
    }

    #[test]
    fn a_line_is_followed_through_edits() {
        // Each old checkbox's new line, with "?" where it is a guess.
        for (before, after, expected) in [
            ("[ ] post|[ ] call", "intro|[ ] call|[x] post ✅ 2027-01-02", "3 2"),
            ("[ ] run|[ ] run", "[x] run|[ ] run", "1 2"),
            ("[x] run|[ ] run", "[ ] run|[x] run", "2 1"),
            ("# Mon|[ ] run|# Tue|[ ] run", "# Tue|[ ] run", "- 2"),
            ("[ ] a1|[ ] run|[ ] b1|[ ] run|[ ] c1", "[ ] a1|[ ] b1|[ ] run|[ ] c1", "1 - 2 3 4"),
            ("[ ] run", "[ ] run|[ ] run", "1?"),
            ("[ ] tax 📅 2027-03-01", "intro|[ ] tax 📅 2027-04-01 ⏫", "2"),
            ("[ ] post the parcel", "[ ] post the big parcel", "1"),
            ("[ ] pay March rent", "[ ] pay April rent", "1?"),
            ("[ ] recieve", "[ ] recieved", "1?"),
            ("[ ] post the parcel", "[ ] call mum", "-"),
            ("[x] pay March rent", "[ ] pay April rent", "-"),
            (
                "[ ] bins 🔁 every day 📅 2027-03-01",
                "[ ] bins 🔁 every day 📅 2027-03-02|[x] bins 🔁 every day 📅 2027-03-01",
                "2",
            ),
        ] {
            let (old, new) = (boxes(before), boxes(after));
            let [old, new] =
                [&old, &new].map(|all| all.iter().map(|b| Sighting::new("a.md", b, false)).collect::<Vec<_>>());
            let name = |found: Match| format!("{}{}", new[found.new].checkbox.line, if found.sure { "" } else { "?" });
            let found: Vec<String> = pair(&old, &new).into_iter().map(|found| found.map_or("-".into(), name)).collect();
            assert_eq!(found.join(" "), expected, "{before} → {after}");
        }
    }
}
