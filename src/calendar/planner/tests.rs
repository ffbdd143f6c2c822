//! The planner against its promises, and against trying every order.

use chrono::TimeDelta;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const DAY: i64 = 1440;

fn at(minute: i64) -> Timestamp {
    Timestamp(0) + TimeDelta::minutes(minute)
}

fn span(from: i64, to: i64) -> Span {
    Span::new(at(from), at(to))
}

fn daily(days: i64, from: i64, to: i64) -> Vec<Span> {
    (0..days).map(|day| span(day * DAY + from, day * DAY + to)).collect()
}

/// So many days of 09:00 to 17:00.
fn setting(days: i64) -> Setting {
    Setting {
        now: at(0),
        end: at(days * DAY),
        days: (0..=days).map(|day| at(day * DAY)).collect(),
        hours: vec![daily(days, 540, 1020)],
        busy: Vec::new(),
        booked: Vec::new(),
        avoided: Vec::new(),
        buffer: 0,
        daily_limit: None,
        min_block: 30,
        max_block: 120,
    }
}

fn task(minutes: u32, deadline: Option<i64>) -> Task {
    Task { minutes, deadline: deadline.map(at), ..Task::default() }
}

fn blocks(setting: &Setting, tasks: &[Task]) -> Vec<Vec<Span>> {
    plan(setting, tasks).into_iter().map(|outcome| outcome.blocks).collect()
}

#[test]
fn rank_decides_until_a_deadline_is_in_danger() {
    let relaxed = [task(60, None), task(60, Some(1020))];
    assert_eq!(blocks(&setting(1), &relaxed), [[span(540, 600)], [span(600, 660)]]);
    let pressed = [task(60, None), task(60, Some(630))];
    assert_eq!(blocks(&setting(1), &pressed), [[span(600, 660)], [span(540, 600)]]);
}

#[test]
fn rank_chooses_which_deadline_is_missed() {
    let outcomes = plan(&setting(1), &[task(120, Some(690)), task(60, Some(600)), task(30, Some(690))]);
    assert_eq!(outcomes.iter().map(|outcome| outcome.miss).collect::<Vec<_>>(), [None, Some(Miss::Deadline), None]);
}

#[test]
fn blocks_start_on_the_quarter_unless_a_deadline_needs_the_minutes() {
    let late = Setting { now: at(547), ..setting(1) };
    assert_eq!(blocks(&late, &[task(20, None), task(20, None)]), [[span(555, 575)], [span(585, 605)]]);
    let tight = [task(20, Some(600)), task(20, Some(600)), task(20, Some(600))];
    assert_eq!(blocks(&setting(1), &tight), [[span(540, 560)], [span(560, 580)], [span(580, 600)]]);
}

#[test]
fn long_work_is_cut_into_blocks_with_pauses_and_no_scrap() {
    assert_eq!(blocks(&setting(1), &[task(250, None)]), [[span(540, 660), span(675, 765), span(780, 820)]]);
}

#[test]
fn a_later_deadline_claims_time_now_only_if_it_needs_it() {
    let first_of_two = Setting { end: at(DAY), ..setting(2) };
    let can_wait = plan(&first_of_two, &[task(480, None), task(240, Some(2 * DAY))]);
    assert_eq!((can_wait[0].miss, can_wait[1].miss, can_wait[1].blocks.len()), (None, Some(Miss::Later), 0));
    let cannot = plan(&first_of_two, &[task(480, None), task(720, Some(2 * DAY))]);
    assert_eq!(cannot[0].miss, Some(Miss::NoRoom));
    assert!(cannot[1].blocks.iter().map(|block| block.minutes()).sum::<u32>() >= 240);
}

#[test]
fn a_new_deadline_moves_only_the_block_in_its_way() {
    let held = |from: i64| Task { held: vec![span(from, from + 60)], ..task(60, None) };
    let planned = blocks(&setting(1), &[task(60, None), task(60, Some(600)), held(540), held(600), held(660)]);
    assert_eq!(planned.concat(), [720, 540, 780, 600, 660].map(|from| span(from, from + 60)));
}

#[test]
fn a_circle_of_dependencies_blocks_only_itself() {
    let after = |blocker: usize| Task { after: vec![blocker], ..task(30, Some(DAY)) };
    let outcomes = plan(&setting(1), &[after(1), after(0), task(30, None)]);
    let misses: Vec<_> = outcomes.iter().map(|outcome| outcome.miss).collect();
    assert_eq!(misses, [Some(Miss::Blocked), Some(Miss::Blocked), None]);
}

/// Days that are cut into meetings and tasks with not a minute to spare, so that some order keeps every deadline.
fn packed(days: i64, seed: u64) -> (Setting, Vec<Task>) {
    let mut draws = (0..).map(|draw| timeline::scramble(seed, draw));
    let mut below = |limit: i64| (draws.next().unwrap() % limit as u64) as i64;
    let (mut setting, mut tasks) = (setting(days), Vec::new());
    for day in 0..days {
        let mut minute = day * DAY + 540;
        while minute < day * DAY + 1020 {
            let length = (15 + 15 * below(8)).min(day * DAY + 1020 - minute);
            match below(5) {
                0 => setting.busy.push(span(minute, minute + length)),
                _ => tasks.push(task(length as u32, Some((day + 1 + below(3)).min(days) * DAY))),
            }
            minute += length;
        }
    }
    (1..tasks.len()).for_each(|at| tasks.swap(at, below(at as i64 + 1) as usize));
    (setting, tasks)
}

#[test]
fn dozens_of_deadlines_are_kept_with_no_minute_to_spare() {
    for (setting, tasks) in (0..20).map(|seed| packed([5, 10, 15][seed as usize % 3], seed)) {
        let outcomes = plan(&setting, &tasks);
        check_rules(&setting, &tasks, &outcomes);
        assert!(outcomes.iter().all(|outcome| outcome.miss.is_none()), "{} tasks", tasks.len());
    }
}

/// Two short days with two sets of hours that overlap, and tasks of up to `longest` slots.
fn case(most: usize, longest: u32) -> impl Strategy<Value = (Setting, Vec<Task>)> {
    let busy = prop::collection::vec((0..2_i64, 540..780_i64, 10..70_i64), 0..4);
    let limit = prop::option::weighted(0.3, 120..240_u32);
    let setting = (busy, prop::sample::select(vec![0, 0, 5, 12]), limit, 500..580_i64).prop_map(
        |(busy, buffer, daily_limit, now)| {
            let busy =
                busy.into_iter().map(|(day, from, length)| span(day * DAY + from, day * DAY + from + length)).collect();
            let hours = vec![daily(2, 540, 720), daily(2, 660, 800)];
            Setting { busy, buffer, daily_limit, now: at(now), hours, ..setting(2) }
        },
    );
    let time = |chance| {
        prop::option::weighted(chance, (0..2_i64, 120..162_i64).prop_map(|(day, slot)| at(day * DAY + slot * 5)))
    };
    let task = (2..=longest, 0..2_usize, time(0.15), time(0.8), prop::option::weighted(0.25, 0..most)).prop_map(
        |(slots, hours, earliest, deadline, after)| Task {
            minutes: slots * 5,
            hours,
            earliest: earliest.unwrap_or_default(),
            deadline,
            after: after.into_iter().collect(),
            ..Task::default()
        },
    );
    (setting, prop::collection::vec(task, 1..=most)).prop_map(|(setting, mut tasks)| {
        let count = tasks.len();
        tasks.iter_mut().enumerate().for_each(|(own, task)| task.after.retain(|other| *other < count && *other != own));
        (setting, tasks)
    })
}

fn is_legal(setting: &Setting, task: &Task, others: &[Span], block: Span) -> bool {
    let buffered = block.widened(TimeDelta::minutes(setting.buffer.into()));
    let same_day = others.iter().filter(|other| other.start.0 / (DAY * 60_000) == block.start.0 / (DAY * 60_000));
    block.start >= setting.now.max(task.earliest)
        && task.deadline.is_none_or(|deadline| block.end <= deadline)
        && setting.hours[task.hours].iter().any(|hours| hours.covers(block))
        && !setting.busy.iter().chain(others).any(|other| other.overlaps(buffered))
        && setting
            .daily_limit
            .is_none_or(|limit| same_day.chain([&block]).map(|span| span.minutes()).sum::<u32>() <= limit)
}

fn check_rules(setting: &Setting, tasks: &[Task], outcomes: &[Outcome]) {
    let mut others = Vec::new();
    for (task, outcome) in tasks.iter().zip(outcomes) {
        let minutes: u32 = outcome.blocks.iter().map(|block| block.minutes()).sum();
        assert_eq!(minutes, if outcome.miss.is_none() { task.minutes } else { 0 }, "{task:?} {outcome:?}");
        for block in &outcome.blocks {
            assert!(is_legal(setting, task, &others, *block), "{task:?} at {block:?}");
            assert!(block.minutes() <= 120 && (outcome.blocks.len() == 1 || block.minutes() >= 5));
            let ends = task.after.iter().map(|blocker| outcomes[*blocker].blocks.last().map(|last| last.end));
            assert!(ends.into_iter().all(|end| end.is_some_and(|end| end <= block.start)), "{task:?} is early");
            others.push(*block);
        }
    }
}

/// Whether some order of the tasks, each at the first five minutes where it may be, keeps every deadline.
fn some_order_works(setting: &Setting, tasks: &[Task], placed: &mut Vec<(usize, Span)>) -> bool {
    let end_of =
        |placed: &[(usize, Span)], index: usize| placed.iter().find(|(own, _)| *own == index).map(|(_, span)| span.end);
    if (0..tasks.len()).all(|index| tasks[index].deadline.is_none() || end_of(placed, index).is_some()) {
        return true;
    }
    let others: Vec<Span> = placed.iter().map(|(_, span)| *span).collect();
    (0..tasks.len()).any(|index| {
        let task = &tasks[index];
        let ends: Option<Vec<_>> = task.after.iter().map(|blocker| end_of(placed, *blocker)).collect();
        let Some(ends) = ends.filter(|_| end_of(placed, index).is_none()) else { return false };
        let starts = (0..2).flat_map(|day| (108..160).map(move |slot| at(day * DAY + slot * 5)));
        let mut blocks =
            starts.filter(|start| ends.iter().all(|end| end <= start)).map(|start| Span::lasting(start, task.minutes));
        let Some(block) = blocks.find(|block| is_legal(setting, task, &others, *block)) else { return false };
        placed.push((index, block));
        let works = some_order_works(setting, tasks, placed);
        placed.pop();
        works
    })
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn nothing_overlaps_or_lies_out_of_hours((setting, tasks) in case(12, 50)) {
        check_rules(&setting, &tasks, &plan(&setting, &tasks));
    }

    #[test]
    fn no_deadline_is_missed_that_some_order_keeps((setting, tasks) in case(6, 14)) {
        let outcomes = plan(&setting, &tasks);
        let all_kept = tasks.iter().zip(&outcomes).all(|(task, outcome)| task.deadline.is_none() || outcome.miss.is_none());
        prop_assert_eq!(all_kept, some_order_works(&setting, &tasks, &mut Vec::new()));
    }

    #[test]
    fn planning_again_moves_nothing((setting, tasks) in case(10, 40)) {
        let first = blocks(&setting, &tasks);
        let held: Vec<Task> = tasks.iter().zip(&first).map(|(task, held)| Task { held: held.clone(), ..task.clone() }).collect();
        let second = blocks(&setting, &held);
        prop_assert!(first.iter().zip(&second).all(|(first, second)| first.is_empty() || first == second), "{second:?}");
    }

    #[test]
    fn planning_around_a_new_meeting_keeps_the_rules((setting, tasks) in case(10, 40), from in 540..760_i64) {
        let held: Vec<Task> = tasks.iter().zip(blocks(&setting, &tasks)).map(|(task, held)| Task { held, ..task.clone() }).collect();
        let setting = Setting { busy: [&setting.busy[..], &[span(from, from + 45)]].concat(), ..setting };
        check_rules(&setting, &held, &plan(&setting, &held));
    }
}
