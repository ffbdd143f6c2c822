//! The metrics that Lodge knows by name, with how a day's samples become the day's value.

/// How the samples of a day are put together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tally {
    /// Added up, with one source for each stretch of time.
    Total,
    /// Added up whatever their times: a meal's items share one.
    Intake,
    /// The hours that any source covers, on the day of waking.
    Night,
    Mean,
}

#[derive(Clone, Copy, Debug)]
pub struct Metric {
    pub key: &'static str,
    /// Apple's type, without its prefix.
    apple: &'static str,
    pub unit: &'static str,
    pub tally: Tally,
    /// Its label, then the other names that people use, between bars.
    names: &'static str,
    /// The least shift worth a finding, for the metrics that the review watches.
    pub least_shift: Option<Least>,
    /// Where most adults at rest are.
    pub usual: Option<(f64, f64)>,
}

#[derive(Clone, Copy, Debug)]
pub enum Least {
    Units(f64),
    /// Of the baseline.
    Share(f64),
}

const fn metric(
    key: &'static str,
    apple: &'static str,
    unit: &'static str,
    tally: Tally,
    names: &'static str,
) -> Metric {
    Metric { key, apple, unit, tally, names, least_shift: None, usual: None }
}

impl Metric {
    const fn watched(self, least: Least) -> Self {
        Self { least_shift: Some(least), ..self }
    }

    const fn between(self, low: f64, high: f64) -> Self {
        Self { usual: Some((low, high)), ..self }
    }
}

use Least::{Share, Units};
use Tally::{Intake, Mean, Night, Total};

pub const SLEEP: &str = "sleep";
pub const WORKOUTS: &str = "workouts";
pub const SYSTOLIC: &str = "systolic";
pub const DIASTOLIC: &str = "diastolic";

#[rustfmt::skip]
pub const METRICS: &[Metric] = &[
    metric(SYSTOLIC, "BloodPressureSystolic", "mmHg", Mean, "Systolic blood pressure|blood pressure|bp").watched(Units(4.0)).between(90.0, 134.9),
    metric(DIASTOLIC, "BloodPressureDiastolic", "mmHg", Mean, "Diastolic blood pressure").watched(Units(3.0)).between(55.0, 84.9),
    metric("resting-heart-rate", "RestingHeartRate", "bpm", Mean, "Resting heart rate|rhr|resting hr|resting pulse").watched(Units(2.0)).between(40.0, 100.0),
    metric("hrv", "HeartRateVariabilitySDNN", "ms", Mean, "Heart rate variability (SDNN)|heart rate variability|sdnn").watched(Share(0.08)),
    metric("hrv-rmssd", "", "ms", Mean, "Heart rate variability (RMSSD)|heart rate variability|hrv|rmssd").watched(Share(0.08)),
    metric(SLEEP, "", "h", Night, "Sleep|slept|asleep|sleeping|sleep analysis").watched(Units(0.3)),
    metric("weight", "BodyMass", "kg", Mean, "Weight|weigh|weighed|body mass|body weight").watched(Share(0.012)),
    metric("steps", "StepCount", "", Total, "Steps|step|step count").watched(Share(0.12)),
    metric("oxygen", "OxygenSaturation", "%", Mean, "Blood oxygen|spo2|oxygen saturation").watched(Units(1.0)).between(92.0, 100.0),
    metric("breathing-rate", "RespiratoryRate", "/min", Mean, "Breathing rate|respiratory rate|respiration").watched(Units(0.6)).between(9.0, 22.0),
    metric("vo2-max", "VO2Max", "mL/kg/min", Mean, "VO2 max|vo2max|vo2|cardio fitness").watched(Units(1.5)),
    metric("blood-glucose", "BloodGlucose", "mg/dL", Mean, "Blood glucose|glucose|blood sugar").watched(Units(6.0)).between(70.0, 140.0),
    metric("temperature", "BodyTemperature", "°C", Mean, "Body temperature").between(35.0, 37.9),
    metric("heart-rate", "HeartRate", "bpm", Mean, "Heart rate|pulse|hr|heartrate").watched(Units(3.0)),
    metric("walking-heart-rate", "WalkingHeartRateAverage", "bpm", Mean, "Walking heart rate"),
    metric("body-fat", "BodyFatPercentage", "%", Mean, "Body fat"),
    metric("bmi", "BodyMassIndex", "", Mean, "Body mass index"),
    metric("height", "Height", "cm", Mean, "Height"),
    metric("waist", "WaistCircumference", "cm", Mean, "Waist"),
    metric("distance", "DistanceWalkingRunning", "km", Total, "Walking and running distance|far|walked"),
    metric("cycling-distance", "DistanceCycling", "km", Total, "Cycling distance|cycled"),
    metric("active-energy", "ActiveEnergyBurned", "kcal", Total, "Active energy|calories|energy|active calories"),
    metric("resting-energy", "BasalEnergyBurned", "kcal", Total, "Resting energy|basal energy"),
    metric("exercise", "AppleExerciseTime", "min", Total, "Exercise time|exercise minutes"),
    metric("flights", "FlightsClimbed", "", Total, "Flights climbed|stairs|floors"),
    metric("water", "DietaryWater", "mL", Intake, "Water"),
    metric("food-energy", "DietaryEnergyConsumed", "kcal", Intake, "Food energy|calories eaten|dietary energy|dietary calories|calorie intake"),
    metric(WORKOUTS, "", "min", Total, "Workouts|workout|worked out|work out|training|exercise"),
    metric("deep-sleep", "", "h", Night, "Deep sleep|slow wave sleep"),
    metric("rem-sleep", "", "h", Night, "REM sleep|rem"),
    metric("light-sleep", "", "h", Night, "Light sleep|core sleep"),
    metric("awake", "", "h", Night, "Time awake at night"),
    metric("in-bed", "", "h", Night, "Time in bed"),
    metric("recovery", "", "%", Mean, "Recovery|recovery score").watched(Units(8.0)),
    metric("strain", "", "", Mean, "Strain"),
    metric("total-energy", "", "kcal", Intake, "Total energy"),
    metric("skin-temperature", "", "°C", Mean, "Skin temperature"),
    metric("sleep-performance", "", "%", Mean, "Sleep performance"),
];

pub fn known(key: &str) -> Option<&'static Metric> {
    METRICS.iter().find(|metric| metric.key == key)
}

/// The key for one of Apple's quantity types, given without its prefix: `WalkingSpeed` is `walking-speed`.
pub fn key_of_apple(name: &str) -> String {
    if let Some(metric) = METRICS.iter().find(|metric| metric.apple == name && !name.is_empty()) {
        return metric.key.into();
    }
    let (mut spaced, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        spaced.extend((after_lower && c.is_uppercase()).then_some(' '));
        spaced.push(c);
        after_lower = c.is_lowercase();
    }
    super::slug(&spaced)
}

pub fn label(key: &str) -> String {
    match known(key) {
        Some(metric) => metric.names.split('|').next().unwrap_or(key).into(),
        None => key.chars().take(1).flat_map(char::to_uppercase).chain(key.replace('-', " ").chars().skip(1)).collect(),
    }
}

/// The slugs by which a question may name a metric.
pub fn names(key: &str) -> Vec<String> {
    let mut names = vec![key.to_owned(), key.trim_start_matches("dietary-").trim_start_matches("apple-").to_owned()];
    if let Some(metric) = known(key) {
        names.extend(metric.names.split('|').map(super::slug));
        if !metric.apple.is_empty() {
            let apple = metric.apple.to_lowercase();
            names.extend([format!("hkquantitytypeidentifier{apple}"), apple]);
        }
    }
    names
}

pub fn tally(key: &str) -> Tally {
    let has = |parts: &[&str]| parts.iter().any(|part| key.contains(part));
    match known(key) {
        Some(metric) => metric.tally,
        None if has(&["dietary-", "number-of-", "insulin-delivery", "inhaler-usage"]) => Intake,
        None if key.starts_with("distance-") || has(&["-count", "stand-time", "move-time", "daylight", "fuel"]) => {
            Total
        }
        None => Mean,
    }
}
