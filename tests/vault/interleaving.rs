//! Edits in the notes and in Lodge, in any order, against a model of what the owner has said.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{findings, reindex, with_notes};
use crate::support::TestLodge;

const TITLES: [&str; 4] = ["post the parcel", "call the bank", "water plants", "renew passport"];
const STATUSES: [(char, &str, &str); 4] =
    [(' ', "open", "reopen"), ('/', "in-progress", "start"), ('x', "done", "done"), ('-', "dropped", "drop")];

#[derive(Clone, Debug)]
enum Step {
    Mark(usize, usize),
    Command(usize, usize),
    Move { task: usize, note: usize, line: usize },
    Redate(usize),
    Write { note: usize, line: usize },
    Rename(usize),
    Reindex,
    LoseIndex,
}

#[derive(Clone, Copy, PartialEq)]
enum Line {
    Task(usize),
    Prose(usize),
}

struct Model {
    notes: [(String, Vec<Line>); 2],
    /// Each task's status and day.
    tasks: [(usize, usize); 4],
    /// The tasks whose marks Lodge has not read yet.
    unread: [bool; 4],
}

impl Model {
    fn text(&self, note: usize) -> String {
        let line = |line: &Line| match *line {
            Line::Prose(number) => format!("Thought {number}.\r\n"),
            Line::Task(task) => {
                let (status, day) = self.tasks[task];
                format!("- [{}] {} 📅 2027-03-{day:02}\r\n", STATUSES[status].0, TITLES[task])
            }
        };
        self.notes[note].1.iter().map(line).collect()
    }

    fn save(&self, lodge: &TestLodge) {
        (0..2).for_each(|note| _ = lodge.write(&self.notes[note].0, self.text(note)));
    }

    fn insert(&mut self, note: usize, line: usize, new: Line) {
        let lines = &mut self.notes[note].1;
        lines.insert(line.min(lines.len()), new);
    }

    fn read(&mut self, lodge: &TestLodge) {
        reindex(lodge);
        self.unread = [false; 4];
    }
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        2 => (0..4usize, 0..4usize).prop_map(|(task, status)| Step::Mark(task, status)),
        4 => (0..4usize, 0..4usize).prop_map(|(task, status)| Step::Command(task, status)),
        2 => (0..4usize, 0..2usize, 0..5usize).prop_map(|(task, note, line)| Step::Move { task, note, line }),
        1 => (0..4usize).prop_map(Step::Redate),
        1 => (0..2usize, 0..5usize).prop_map(|(note, line)| Step::Write { note, line }),
        1 => (0..2usize).prop_map(Step::Rename),
        1 => Just(Step::Reindex),
        1 => Just(Step::LoseIndex),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(5), failure_persistence: None, max_shrink_iters: 60, ..Config::default() })]

    #[test]
    fn interleaved_edits_lose_nothing(steps in prop::collection::vec(step(), 10..25)) {
        let lodge = with_notes(&[]);
        let notes = [("notes/a.md".into(), vec![Line::Task(0), Line::Task(1)]), ("notes/b.md".into(), vec![Line::Task(2), Line::Task(3)])];
        let mut model = Model { notes, tasks: [(0, 1); 4], unread: [false; 4] };
        model.save(&lodge);
        model.read(&lodge);
        for (number, step) in steps.into_iter().enumerate() {
            match step {
                Step::Mark(task, status) => (model.tasks[task].0, model.unread[task]) = (status, true),
                Step::Command(task, status) => {
                    // Which of two words on one task came last is only known once the first has been read.
                    if model.unread[task] {
                        model.read(&lodge);
                    }
                    let output = lodge.run(["task", STATUSES[status].2, &(task + 1).to_string()]);
                    prop_assert_eq!((output.code, output.stderr.as_str()), (Some(0), ""));
                    model.tasks[task].0 = status;
                }
                Step::Move { task, note, line } => {
                    model.notes.iter_mut().for_each(|(_, lines)| lines.retain(|line| *line != Line::Task(task)));
                    model.insert(note, line, Line::Task(task));
                }
                Step::Redate(task) => model.tasks[task].1 += 1,
                Step::Write { note, line } => model.insert(note, line, Line::Prose(number)),
                Step::Rename(note) => {
                    let old = std::mem::replace(&mut model.notes[note].0, format!("notes/{number}.md"));
                    std::fs::remove_file(lodge.path(old)).unwrap();
                }
                Step::Reindex => model.read(&lodge),
                Step::LoseIndex => _ = std::fs::remove_dir_all(lodge.home().join("cache")),
            }
            if !matches!(step, Step::Command(..) | Step::Reindex | Step::LoseIndex) {
                model.save(&lodge);
            }
            for note in 0..2 {
                prop_assert_eq!(lodge.read(&model.notes[note].0), model.text(note));
            }
        }
        model.read(&lodge);
        let expected = (0..4).map(|task| format!("{} {} {}", task + 1, STATUSES[model.tasks[task].0].1, TITLES[task]));
        prop_assert_eq!(findings(&lodge), expected.collect::<Vec<_>>());
    }
}
