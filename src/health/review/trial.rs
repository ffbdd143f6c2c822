//! Measuring the review on seeded synthetic people, reviewed every week as the job does.

use std::collections::BTreeMap;

use chrono::{Datelike, Days, NaiveDate};

use super::{Observation, daily};
use crate::health::daily::Point;
use crate::health::metric;

/// The metric, its level, its daily deviation, what a weekend adds in deviations, and the share of days without a value.
const PERSON: [(&str, f64, f64, f64, f64); 8] = [
    ("resting-heart-rate", 60.0, 2.5, 0.5, 0.08),
    ("hrv", 50.0, 9.0, -0.3, 0.1),
    ("sleep", 7.0, 0.7, 1.0, 0.12),
    ("steps", 8500.0, 2000.0, -0.8, 0.03),
    ("weight", 75.0, 0.7, 0.4, 0.4),
    ("systolic", 118.0, 6.0, -0.2, 0.4),
    ("breathing-rate", 15.0, 0.6, 0.2, 0.12),
    ("oxygen", 97.0, 0.8, 0.0, 0.12),
];
const DAYS: u64 = 730;

struct Random(u64);

impl Random {
    /// SplitMix64.
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.uniform()).ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }
}

fn day(number: u64) -> NaiveDate {
    NaiveDate::from_ymd_opt(2025, 1, 1).unwrap() + Days::new(number)
}

/// Noise that resembles the day before by 0.2 to 0.6, with wild days, single gaps, and breaks of up to two weeks.
fn series(random: &mut Random, which: usize, (from, size): (u64, f64)) -> Vec<Point> {
    let (_, level, deviation, weekend, missing) = PERSON[which];
    let (likeness, mut noise, mut away) = (0.2 + 0.4 * random.uniform(), random.normal(), 0.0);
    let point = |number: u64| {
        noise = likeness * noise + (1.0 - likeness * likeness).sqrt() * random.normal();
        away = if random.uniform() < 0.005 { 14.0 * random.uniform() } else { away - 1.0 };
        let wild = if random.uniform() < 0.01 { 4.0 * random.normal() } else { 0.0 };
        let rhythm = if day(number).weekday() as u8 >= 5 { weekend } else { 0.0 };
        let value = level + deviation * (noise + wild + rhythm + if number >= from { size } else { 0.0 });
        (away <= 0.0 && random.uniform() > missing).then(|| Point::new(day(number), value))
    };
    (0..DAYS).filter_map(point).collect()
}

fn review(all: &[(usize, Vec<Point>)], today: u64) -> Vec<Observation> {
    let up_to = |points: &[Point], number: u64| points.partition_point(|point| point.day < day(number));
    let seen = all.iter().map(|(which, points)| {
        (
            metric::known(PERSON[*which].0).unwrap(),
            &points[up_to(points, today.saturating_sub(364))..up_to(points, today)],
        )
    });
    daily::observe(&seen.collect::<Vec<_>>(), day(today))
}

/// New findings a quarter, over all of a person's metrics.
fn false_alarms(seeds: std::ops::Range<u64>) -> f64 {
    let (mut alarms, people) = (0, seeds.end - seeds.start);
    for mut random in seeds.map(Random) {
        let all: Vec<_> = (0..PERSON.len()).map(|which| (which, series(&mut random, which, (0, 0.0)))).collect();
        let mut raised: BTreeMap<String, NaiveDate> = BTreeMap::new();
        for seen in (7..DAYS).step_by(7).flat_map(|today| review(&all, today)) {
            alarms += u32::from(raised.insert(seen.topic(), seen.day).is_none_or(|earlier| earlier < seen.since));
        }
    }
    f64::from(alarms) / (people * 8) as f64
}

/// The share of shifts of this many deviations that is found within twelve weeks, and the median days until then.
fn found(seeds: std::ops::Range<u64>, size: f64) -> (f64, f64) {
    let (mut delays, planted) = (Vec::new(), (seeds.end - seeds.start) as usize * PERSON.len());
    for mut random in seeds.map(Random) {
        for (which, (key, ..)) in PERSON.iter().enumerate() {
            let from = 120 + (500.0 * random.uniform()) as u64;
            let (way, size) = if random.uniform() < 0.5 { ("above", size) } else { ("below", -size) };
            let all = [(which, series(&mut random, which, (from, size)))];
            let sees = |delay: &u64| {
                review(&all, from + delay).iter().any(|seen| seen.topic() == format!("shift:{key}:{way}"))
            };
            delays.extend((7..=84).step_by(7).find(sees).map(|delay| delay as f64));
        }
    }
    (delays.len() as f64 / planted as f64, crate::health::median(delays))
}

#[test]
fn steady_noise_is_quiet_and_planted_shifts_are_found() {
    assert!(false_alarms(0..1) < 1.0);
    assert!(found(0..3, 1.5).0 >= 0.9);
}

#[test]
#[ignore = "slow; it prints the figures in docs/health.md"]
fn measured_on_many_people() {
    let alarms = false_alarms(7_000..7_030);
    println!("false alarms a quarter: {alarms:.2}");
    let shares = [1.0, 1.5, 2.0, 3.0].map(|size| {
        let (share, delay) = found(9_000..9_050, size);
        println!("shifts of {size} deviations: {:.1} % found, after a median of {delay} days", share * 100.0);
        share
    });
    assert!(alarms < 1.0 && shares[1] >= 0.9);
}
