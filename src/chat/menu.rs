//! The one list of the slash commands, which the help, Telegram's menu and completion are made from.

use crate::model::Card;

/// The names of commands that take the same arguments, those arguments, and what they do.
type Entry = (&'static str, &'static str, &'static str);

const EVERY_DAY: &[Entry] = &[
    ("today", "", "What now?"),
    ("priority", "[filter]", "The ranked list, with reasons"),
    ("list", "[filter]", "Findings that match, such as #phone or is:later"),
    ("search", "TEXT", "Search notes and findings"),
    ("add", "TEXT", "Capture a task"),
    ("idea", "[TEXT]", "Park a thought, or list the parked ones"),
    ("note", "TEXT", "Add to today's daily note; a link is clipped"),
    ("decide", "X vs Y", "Which of two things comes first?"),
    ("plan", "[DAYS]", "Plan the week around your calendar"),
    ("wrapup", "", "What got done today, and what is left"),
    ("review", "", "Go through stale and often-snoozed findings"),
    ("filter", "[NAME QUERY]", "List the saved filters, or save one"),
    ("undo", "", "Take back your last change"),
];
/// They take findings, and then say what a reply to their card could say.
pub(super) const ON_FINDINGS: &[Entry] = &[
    ("show", "ID", "All about one finding"),
    ("done", "ID…", "Finish"),
    ("snooze", "ID WHEN", "Hide until later"),
    ("edit", "ID TEXT", "Change, in the words of a capture"),
    ("start drop reopen skip", "ID…", "Begin, give up, bring back, or pass over one occurrence"),
    ("pin unpin promote keep", "ID…", "Hold at the top or not, make an idea a task, keep in the review"),
    ("due remind repeat nag", "ID WHEN", "Such as friday, 1h before, every monday, 10m"),
    ("block unblock under", "ID ID", "Wait for another or not, or become its subtask"),
    ("title note sub wait untag", "#ID TEXT", "Rename, add a note or subtask, wait on someone, remove a tag"),
    ("split", "ID", "Make one task of each line"),
];
const KNOWLEDGE: &[Entry] = &[
    ("ask", "TEXT", "A question or a request for the assistant; reply to go on"),
    ("vet", "IDEA", "Be asked about an idea: pursue, refine or park?"),
    ("memory", "", "What Lodge remembers"),
    ("remember", "TEXT", "Keep it in mind"),
    ("forget", "N", "Erase a memory"),
    ("dream", "", "Merge and retire memories"),
    ("watch", "TOPIC [ADDRESS] [every …]", "Have what is new on a topic sent to you"),
    ("watches", "", "List your watches"),
    ("unwatch", "NAME", "Stop a watch"),
    ("health", "QUESTION", "Ask about your measurements, if you opted in"),
];
const APPROVALS: &[Entry] = &[
    ("pending", "", "Approvals that wait for you"),
    ("approve", "N", "Approve"),
    ("adjust", "N TEXT", "Ask for something different"),
    ("reject", "N [why]", "Reject"),
];
const PROJECTS: &[Entry] = &[
    ("do", "ID", "Have a coding agent work on a finding"),
    ("run", "REQUEST", "Have it work on a request"),
    ("runs", "[N]", "Pipeline runs"),
    ("ship", "RUN", "Push a run, open a pull request and merge it"),
    ("fleet", "[expand GOAL]", "The latest fleet of runs, or a new one"),
    ("brief", "[PROJECT]", "Where you left off in your projects"),
    ("audit", "[PROJECT]", "Score a project's readiness, and file its gaps"),
    ("security", "[PROJECT]", "Have a model look for vulnerabilities"),
    ("impact", "SYMBOL [PROJECT]", "What depends on a symbol or file"),
    ("seo", "WORKFLOW [SITE]", "Check a site, as with technical-audit"),
    ("incident", "[start SYMPTOM|note TEXT|end]", "Open, follow and end incidents"),
    ("playbook", "[SYMPTOM|run NAME]", "Find and follow playbooks"),
    ("rollback", "[N]", "Undo an incident's changes"),
];
/// They take a run.
pub(super) const ON_RUNS: &[Entry] = &[
    ("tell", "N TEXT", "Steer a run, or give it more to do"),
    ("answer", "N TEXT", "Answer a run's question"),
    ("log diff", "N", "What it did, or what it changed"),
    ("pause resume stop", "N", "Hold it, let it go on, or end it"),
    ("merge discard", "N", "Ask to merge its work, or throw that away"),
];
const UPKEEP: &[Entry] = &[
    ("export", "[json|csv|markdown|ics]", "All findings as a file; send a file to import"),
    ("stats", "[30 days|12 weeks]", "Done against added, as a picture"),
    ("status", "", "What is running, waiting and next"),
    ("doctor", "", "Check that all is well"),
    ("usage", "", "What models have cost"),
    ("help", "", "How to talk to Lodge"),
];
const SECTIONS: [(&str, &[Entry]); 7] = [
    ("Every day", EVERY_DAY),
    ("A task; in a reply to its card, leave out the slash and the number", ON_FINDINGS),
    ("Assistant and research", KNOWLEDGE),
    ("Approvals", APPROVALS),
    ("Projects", PROJECTS),
    ("A run", ON_RUNS),
    ("Upkeep", UPKEEP),
];

fn entries() -> impl Iterator<Item = &'static Entry> {
    SECTIONS.into_iter().flat_map(|(_, entries)| entries)
}

/// Every command's name, once.
pub fn command_names() -> impl Iterator<Item = &'static str> {
    let mut seen = std::collections::BTreeSet::new();
    entries().flat_map(|(names, ..)| names.split(' ')).filter(move |name| seen.insert(*name))
}

/// The name and description of each command that has an entry to itself.
pub fn command_menu() -> impl Iterator<Item = (&'static str, &'static str)> {
    entries().filter(|(names, ..)| !names.contains(' ')).map(|(name, _, does)| (*name, *does))
}

/// Whether a command is one of those that add or change a task.
pub fn changes_tasks(name: &str) -> bool {
    ["add", "idea"].contains(&name) || name != "show" && lists(ON_FINDINGS, name)
}

pub(super) fn lists(section: &[Entry], name: &str) -> bool {
    section.iter().any(|(names, ..)| names.split(' ').any(|own| own == name))
}

/// The listed command that a typed name stands for. One that is not listed cannot be run, so the help misses none.
pub(super) fn listed(typed: &str) -> Option<&'static str> {
    let name = match typed {
        "ideas" | "filters" | "incidents" | "playbooks" | "fleets" => typed.trim_end_matches('s'),
        "medical" => "health",
        name => name,
    };
    command_names().find(|own| *own == name)
}

pub(super) fn help_card() -> Card {
    let mut card = Card::default();
    card.bold("Write what needs doing, and it is on your list.");
    card.line().code("call the dentist friday 3pm #phone p1 ~15m");
    card.line().code("water the plants every monday +home");
    for (heading, entries) in SECTIONS {
        card.gap().bold(heading);
        for (names, arguments, does) in entries {
            let usage = format!("/{} {arguments}", names.replace(' ', " /"));
            card.line().text(usage.trim_end()).faint(format!(" — {does}"));
        }
    }
    card
}
