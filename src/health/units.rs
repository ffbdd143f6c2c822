//! The units of samples, and the conversions between them that hold for any metric.

/// Each unit with its dimension, its size, and the unit that a metric without one of its own is kept in.
const UNITS: &[(&str, &str, f64, &str)] = &[
    ("kg", "mass", 1.0, "kg"),
    ("g", "mass", 1e-3, "g"),
    ("mg", "mass", 1e-6, "mg"),
    ("mcg", "mass", 1e-9, "mcg"),
    ("lb", "mass", 0.453_592_37, "kg"),
    ("st", "mass", 6.350_293_18, "kg"),
    ("oz", "mass", 0.028_349_523_125, "g"),
    ("km", "length", 1000.0, "km"),
    ("m", "length", 1.0, "m"),
    ("cm", "length", 0.01, "cm"),
    ("mi", "length", 1609.344, "km"),
    ("yd", "length", 0.9144, "m"),
    ("ft", "length", 0.3048, "m"),
    ("in", "length", 0.0254, "cm"),
    ("kcal", "energy", 1.0, "kcal"),
    ("Cal", "energy", 1.0, "kcal"),
    ("cal", "energy", 1e-3, "kcal"),
    ("kJ", "energy", 1.0 / 4.184, "kcal"),
    ("J", "energy", 1.0 / 4184.0, "kcal"),
    ("ms", "time", 1e-3, "ms"),
    ("s", "time", 1.0, "s"),
    ("sec", "time", 1.0, "s"),
    ("min", "time", 60.0, "min"),
    ("hr", "time", 3600.0, "h"),
    ("h", "time", 3600.0, "h"),
    ("mL", "volume", 1.0, "mL"),
    ("L", "volume", 1000.0, "L"),
    ("fl_oz_us", "volume", 29.573_529_562_5, "mL"),
    ("fl_oz_imp", "volume", 28.413_062_5, "mL"),
    ("cup_us", "volume", 236.588_236_5, "mL"),
    ("cup_imp", "volume", 284.130_625, "mL"),
    ("pt_us", "volume", 473.176_473, "mL"),
    ("km/hr", "speed", 1.0, "km/hr"),
    ("mi/hr", "speed", 1.609_344, "km/hr"),
    ("m/s", "speed", 3.6, "m/s"),
    ("ft/s", "speed", 1.097_28, "m/s"),
    ("count/min", "rate", 1.0, "/min"),
    ("count/s", "rate", 60.0, "/min"),
    ("/min", "rate", 1.0, "/min"),
    ("bpm", "rate", 1.0, "/min"),
    ("mmHg", "pressure", 1.0, "mmHg"),
    ("kPa", "pressure", 7.500_615_758, "mmHg"),
    ("count", "count", 1.0, ""),
    ("", "count", 1.0, ""),
    ("mL/min·kg", "uptake", 1.0, "mL/kg/min"),
    ("mL/(kg*min)", "uptake", 1.0, "mL/kg/min"),
    ("mL/kg·min", "uptake", 1.0, "mL/kg/min"),
    ("ml/kg/min", "uptake", 1.0, "mL/kg/min"),
    ("mL/kg/min", "uptake", 1.0, "mL/kg/min"),
];

/// How a value in one unit becomes a value in another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conversion {
    Times(f64),
    Fahrenheit,
    /// Apple writes 97 % as 0.97, and some apps as 97.
    Percent,
}

impl Conversion {
    pub fn between(from: &str, to: &str) -> Option<Self> {
        let known = |name: &str| UNITS.iter().find(|unit| unit.0 == name);
        Some(match (from, to) {
            ("%", "%") => Self::Percent,
            ("degF", "°C") => Self::Fahrenheit,
            ("degC", "°C") => Self::Times(1.0),
            _ if from == to => Self::Times(1.0),
            // Apple spells the molar mass out: mmol<180.156>/L.
            (_, "mg/dL") => Self::Times(from.strip_prefix("mmol<")?.strip_suffix(">/L")?.parse::<f64>().ok()? / 10.0),
            _ => known(from).zip(known(to)).filter(|(a, b)| a.1 == b.1).map(|(a, b)| Self::Times(a.2 / b.2))?,
        })
    }

    pub fn apply(self, value: f64) -> f64 {
        match self {
            Self::Times(factor) => value * factor,
            Self::Fahrenheit => (value - 32.0) / 1.8,
            Self::Percent if value <= 1.0 => value * 100.0,
            Self::Percent => value,
        }
    }
}

/// The unit to keep a value in that came in this one.
pub fn usual(unit: &str) -> &str {
    match unit {
        "degF" | "degC" => "°C",
        _ => UNITS.iter().find(|known| known.0 == unit).map_or(unit, |known| known.3),
    }
}

#[cfg(test)]
mod tests {
    use super::Conversion;

    #[test]
    fn converts_within_a_dimension_and_never_across() {
        for (value, from, to, expected) in [
            (154.0, "lb", "kg", 69.853),
            (2.0, "mi", "km", 3.219),
            (418.4, "kJ", "kcal", 100.0),
            (98.6, "degF", "°C", 37.0),
            (0.97, "%", "%", 97.0),
            (97.0, "%", "%", 97.0),
            (5.0, "mmol<180.1558800000541>/L", "mg/dL", 90.078),
        ] {
            let got = Conversion::between(from, to).unwrap().apply(value);
            assert!((got - expected).abs() < 1e-3, "{value} {from} gave {got}");
        }
        assert_eq!(Conversion::between("lb", "km"), None);
    }
}
