//! Walking the XML of an export. Its errors give a position and never quote the file.

use std::io::{BufRead, BufReader, Cursor, Read};

use quick_xml::events::{BytesStart, Event};

use super::intake::{self, Intake, Record};
use crate::error::{Error, Result};
use crate::health::metric;
use crate::health::units::Conversion;
use crate::health::workouts::Workout;

const ROOT: &[u8] = b"<HealthData";
const MAX_PREAMBLE: u64 = 1 << 20;
const MAX_ELEMENT: u64 = 8 << 20;
const REPEAT: &str = "Import a whole copy of the export to complete it; nothing is stored twice.";

/// The file from its root element on. The DTD before it is skipped unread, since iOS 16 writes a broken one.
pub fn from_root(mut xml: impl Read) -> Result<Option<impl BufRead>> {
    let mut start = Vec::new();
    // A fault in a zip entry comes again at the next read, where the records before it have been kept.
    let _ = xml.by_ref().take(MAX_PREAMBLE).read_to_end(&mut start);
    let is_root = |window: &[u8]| window.starts_with(ROOT) && !window[ROOT.len()].is_ascii_alphanumeric();
    let Some(root) = start.windows(ROOT.len() + 1).position(is_root) else {
        if String::from_utf8_lossy(&start).contains("DOCTYPE HealthData") {
            return Err(Error::invalid("The export is cut off before its first record.").hint(REPEAT));
        }
        if start.starts_with(b"<\0") || start.starts_with(b"\0<") {
            return Err(Error::invalid("The file is not UTF-8 text.").hint("Save it as UTF-8, then try again."));
        }
        return Ok(None);
    };
    start.drain(..root);
    Ok(Some(BufReader::with_capacity(128 << 10, Cursor::new(start).chain(xml))))
}

/// Hands the direct children of the root to `intake`. Records in a `Correlation` repeat those, and are passed over.
pub fn read(body: impl BufRead, intake: &mut Intake<'_>, tick: &mut dyn FnMut() -> Result<()>) -> Result<()> {
    let mut reader = quick_xml::Reader::from_reader(body.take(MAX_ELEMENT));
    reader.config_mut().trim_text_start = true;
    let (mut buffer, mut depth, mut events) = (Vec::new(), 0_usize, 0_u32);
    let mut workout: Option<Workout> = None;
    loop {
        buffer.clear();
        reader.get_mut().set_limit(MAX_ELEMENT);
        events = events.wrapping_add(1);
        if events.is_multiple_of(4096) {
            tick()?;
        }
        let event = reader.read_event_into(&mut buffer);
        let fault = |what: &str| Err(Error::invalid(format!("The export {what}.")).hint(REPEAT));
        match &event {
            Ok(Event::Start(element) | Event::Empty(element)) => {
                match (depth, element.name().0) {
                    (1, "Record") => intake.record(&record(element))?,
                    (1, "Workout") => workout = begin_workout(element, intake)?,
                    (1, "ExportDate") => intake.date(attributes(element, ["value"])[0])?,
                    (1, "Me" | "Correlation") | (0, _) => {}
                    (1, other) => intake.skip(other)?,
                    (2, "WorkoutStatistics") => workout.iter_mut().for_each(|workout| add_statistic(element, workout)),
                    (100.., _) => return fault("nests its elements more than 100 deep"),
                    _ => {}
                }
                depth += usize::from(matches!(event, Ok(Event::Start(_))));
            }
            Ok(Event::End(_)) => depth = depth.saturating_sub(1),
            Ok(Event::Eof) | Err(_) if reader.get_ref().limit() == 0 => return fault("has an element of over 8 MiB"),
            Ok(Event::Eof) | Err(quick_xml::Error::Syntax(_)) => return fault("is cut off"),
            Err(_) if reader.get_mut().fill_buf().is_ok_and(<[u8]>::is_empty) => return fault("is cut off"),
            Err(_) => return fault(&format!("is damaged {} bytes into its data", reader.buffer_position())),
            Ok(_) => {}
        }
        match depth {
            // A zip entry's checksum is compared only at its very end.
            0 if std::io::copy(reader.get_mut(), &mut std::io::sink()).is_err() => return fault("is damaged"),
            0 => return Ok(()),
            1 => workout.take().map_or(Ok(()), |workout| intake.workout(workout))?,
            _ => {}
        }
    }
}

/// The values, still escaped, of the attributes with these names. An attribute may be repeated.
fn attributes<'a, const N: usize>(element: &'a BytesStart<'_>, names: [&str; N]) -> [&'a str; N] {
    let mut values = [""; N];
    for attribute in element.attributes().with_checks(false).map_while(Result::ok) {
        let place = names.iter().position(|name| *name == attribute.key.0);
        if let (Some(place), std::borrow::Cow::Borrowed(value)) = (place, attribute.value) {
            values[place] = value;
        }
    }
    values
}

fn record<'a>(element: &'a BytesStart<'_>) -> Record<'a> {
    let [kind, source, unit, start, end, value] =
        attributes(element, ["type", "sourceName", "unit", "startDate", "endDate", "value"]);
    Record { kind, source, unit, start, end, value }
}

fn measure(value: &str, unit: &str, wanted: &str) -> Option<f64> {
    Some(Conversion::between(unit, wanted)?.apply(intake::number(value)?))
}

fn begin_workout(element: &BytesStart<'_>, intake: &mut Intake<'_>) -> Result<Option<Workout>> {
    let [activity, source, start, end, duration, unit] =
        attributes(element, ["workoutActivityType", "sourceName", "startDate", "endDate", "duration", "durationUnit"]);
    let [distance, distance_unit, energy, energy_unit] =
        attributes(element, ["totalDistance", "totalDistanceUnit", "totalEnergyBurned", "totalEnergyBurnedUnit"]);
    let Some((start, end)) = intake::interval(start, end) else {
        return intake.skip("Workout").map(|()| None);
    };
    Ok(Some(Workout {
        start,
        end,
        source: intake::source_name(source),
        activity: metric::key_of_apple(activity.trim_start_matches("HKWorkoutActivityType")),
        minutes: measure(duration, unit, "min").unwrap_or((end - start) as f64 / 60.0),
        km: measure(distance, distance_unit, "km"),
        kcal: measure(energy, energy_unit, "kcal"),
    }))
}

fn add_statistic(element: &BytesStart<'_>, workout: &mut Workout) {
    let [kind, sum, unit] = attributes(element, ["type", "sum", "unit"]);
    if kind.ends_with("ActiveEnergyBurned") {
        workout.kcal = measure(sum, unit, "kcal").or(workout.kcal);
    } else if kind.contains("IdentifierDistance") {
        workout.km = measure(sum, unit, "km").or(workout.km);
    }
}
