//! The lab markers that Lodge knows: their names, and the factors between their units, which differ for each.

use crate::health::{has_word, is_in, slug};

#[derive(Clone, Copy, Debug)]
pub struct Marker {
    pub key: &'static str,
    /// Its label, then the other names that labs print, between bars.
    names: &'static str,
    /// Its units as [`fold_unit`] spells them, each with its size in the first.
    units: &'static [(&'static str, f64)],
    /// What MedlinePlus is asked about it.
    pub topic: &'static str,
}

const fn marker(
    key: &'static str,
    names: &'static str,
    units: &'static [(&'static str, f64)],
    topic: &'static str,
) -> Marker {
    Marker { key, names, units, topic }
}

const CHOLESTEROL: &[(&str, f64)] = &[("mg/dl", 1.0), ("mmol/l", 38.67), ("g/l", 100.0)];
const ENZYME: &[(&str, f64)] = &[("u/l", 1.0), ("iu/l", 1.0), ("ukat/l", 60.0)];
const PROTEIN: &[(&str, f64)] = &[("g/dl", 1.0), ("g/l", 0.1)];
const ION: &[(&str, f64)] = &[("mmol/l", 1.0), ("meq/l", 1.0)];
const CELLS: &[(&str, f64)] =
    &[("10^9/l", 1.0), ("10^3/ul", 1.0), ("k/ul", 1.0), ("/nl", 1.0), ("g/l", 1.0), ("/ul", 0.001)];

#[rustfmt::skip]
pub const MARKERS: &[Marker] = &[
    marker("ldl", "LDL cholesterol|ldl c|cholesterol ldl|ldl cholesterin|ldl chol|low density lipoprotein", CHOLESTEROL, "ldl cholesterol"),
    marker("hdl", "HDL cholesterol|hdl c|cholesterol hdl|hdl cholesterin|hdl chol|high density lipoprotein", CHOLESTEROL, "hdl cholesterol"),
    marker("non-hdl", "Non-HDL cholesterol", CHOLESTEROL, "cholesterol"),
    marker("cholesterol", "Total cholesterol|cholesterol total|cholesterin|gesamtcholesterin|cholesterin gesamt", CHOLESTEROL, "cholesterol"),
    marker("triglycerides", "Triglycerides|triglyceride|triglyzeride|trig", &[("mg/dl", 1.0), ("mmol/l", 88.57), ("g/l", 100.0)], "triglycerides"),
    marker("apob", "Apolipoprotein B|apo b", &[("mg/dl", 1.0), ("g/l", 100.0)], "cholesterol"),
    // Its particles vary in size, so mass and amount do not convert.
    marker("lpa", "Lipoprotein(a)|lp a", &[("mg/dl", 1.0), ("mg/l", 0.1)], "cholesterol"),
    marker("glucose", "Glucose|fasting glucose|glucose fasting|glukose|blutzucker|blood glucose|blood sugar", &[("mg/dl", 1.0), ("mmol/l", 18.016), ("g/l", 100.0), ("mg/l", 0.1)], "blood glucose"),
    marker("hba1c", "HbA1c|a1c|hemoglobin a1c|haemoglobin a1c|hb a1c|glycated hemoglobin", &[], "a1c"),
    marker("insulin", "Insulin|fasting insulin", &[("uiu/ml", 1.0), ("miu/l", 1.0), ("mu/l", 1.0), ("pmol/l", 1.0 / 6.0)], "insulin"),
    marker("creatinine", "Creatinine|kreatinin", &[("mg/dl", 1.0), ("umol/l", 1.0 / 88.42)], "creatinine"),
    marker("egfr", "eGFR|gfr|estimated gfr", &[], "kidney tests"),
    marker("bun", "Urea nitrogen|blood urea nitrogen", &[("mg/dl", 1.0), ("mmol/l", 2.801)], "kidney tests"),
    marker("urea", "Urea|harnstoff", &[("mg/dl", 1.0), ("mmol/l", 6.006)], "kidney tests"),
    marker("uric-acid", "Uric acid|urate|harnsäure", &[("mg/dl", 1.0), ("umol/l", 1.0 / 59.48), ("mmol/l", 16.81)], "uric acid"),
    marker("alt", "ALT|alat|gpt|sgpt|alt sgpt|alt gpt|alanine aminotransferase", ENZYME, "liver function tests"),
    marker("ast", "AST|asat|sgot|ast sgot|ast got|aspartate aminotransferase", ENZYME, "liver function tests"),
    marker("ggt", "GGT|gamma gt|gamma glutamyl transferase", ENZYME, "liver function tests"),
    marker("alp", "Alkaline phosphatase|alkalische phosphatase", ENZYME, "liver function tests"),
    marker("bilirubin", "Bilirubin|total bilirubin|bilirubin total", &[("mg/dl", 1.0), ("umol/l", 1.0 / 17.1)], "bilirubin"),
    marker("albumin", "Albumin", PROTEIN, "albumin"),
    marker("tsh", "TSH|thyrotropin|thyroid stimulating hormone", &[("miu/l", 1.0), ("mu/l", 1.0), ("uiu/ml", 1.0), ("uu/ml", 1.0)], "thyroid tests"),
    marker("ft4", "Free T4|t4 free|free thyroxine", &[("ng/dl", 1.0), ("pmol/l", 1.0 / 12.87)], "thyroid tests"),
    marker("ft3", "Free T3|t3 free", &[("pg/ml", 1.0), ("pmol/l", 0.651)], "thyroid tests"),
    marker("ferritin", "Ferritin", &[("ng/ml", 1.0), ("ug/l", 1.0)], "iron"),
    marker("iron", "Iron|eisen", &[("ug/dl", 1.0), ("umol/l", 5.585)], "iron"),
    marker("hemoglobin", "Hemoglobin|haemoglobin|hämoglobin|hb|hgb", &[("g/dl", 1.0), ("g/l", 0.1), ("mmol/l", 1.611)], "hemoglobin"),
    marker("mcv", "MCV|mean corpuscular volume", &[], "blood count"),
    marker("wbc", "White blood cells|leukocytes|leukozyten|white cell count|white blood cell count", CELLS, "blood count"),
    marker("platelets", "Platelets|platelet count|thrombozyten|plt", CELLS, "platelet"),
    marker("crp", "CRP|c reactive protein|hs crp|hscrp|crp hs", &[("mg/l", 1.0), ("mg/dl", 10.0)], "inflammation"),
    marker("esr", "Sedimentation rate|sed rate|bsg", &[], "inflammation"),
    marker("vitamin-d", "Vitamin D|25 oh vitamin d|vitamin d 25 oh|vitamin d 25 hydroxy|25 hydroxyvitamin d|25 hydroxy vitamin d|25 oh d|vit d|vitamin d total|vitamin d 25 oh total", &[("ng/ml", 1.0), ("ug/l", 1.0), ("nmol/l", 1.0 / 2.496)], "vitamin d"),
    marker("b12", "Vitamin B12|cobalamin|vit b12", &[("pg/ml", 1.0), ("ng/l", 1.0), ("pmol/l", 1.355)], "vitamin b12"),
    marker("folate", "Folate|folic acid|folsäure", &[("ng/ml", 1.0), ("ug/l", 1.0), ("nmol/l", 1.0 / 2.266)], "folic acid"),
    marker("sodium", "Sodium|natrium", ION, "sodium"),
    marker("potassium", "Potassium|kalium", &[("mmol/l", 1.0), ("meq/l", 1.0), ("mg/dl", 0.2558)], "potassium"),
    marker("calcium", "Calcium|kalzium", &[("mg/dl", 1.0), ("mmol/l", 4.008)], "calcium"),
    marker("magnesium", "Magnesium", &[("mg/dl", 1.0), ("mmol/l", 2.431)], "magnesium"),
    marker("testosterone", "Testosterone|testosteron|total testosterone|testosterone total", &[("ng/dl", 1.0), ("ng/ml", 100.0), ("nmol/l", 28.84)], "testosterone"),
    marker("psa", "PSA|prostate specific antigen", &[("ng/ml", 1.0), ("ug/l", 1.0)], "prostate screening"),
];

impl Marker {
    pub fn label(&self) -> &'static str {
        self.names.split('|').next().unwrap_or(self.key)
    }
}

pub fn known(key: &str) -> Option<&'static Marker> {
    MARKERS.iter().find(|marker| marker.key == key)
}

/// The slugs that name a marker.
pub fn names(key: &str) -> Vec<String> {
    let turned = key.strip_suffix("-urine").map(|substance| format!("urine-{substance}"));
    known(key)
        .into_iter()
        .flat_map(|marker| marker.names.split('|'))
        .map(slug)
        .chain([key.into()])
        .chain(turned)
        .collect()
}

/// The key for a name as a lab prints it. "Glucose, urine" is not glucose, so only a whole name counts.
pub fn key_of(name: &str) -> String {
    const ASIDES: &str = "serum plasma calc calculated direct level nih ifcc ngsp dcct standardised standardized ia \
        3rd third generation";
    // Among a marker's names, these would be found in questions, such as one about vitamin K.
    const SYMBOLS: [(&str, &str); 2] = [("sodium", "na"), ("potassium", "k")];
    let mut words = crate::health::words(&name.replace('%', " percent ").replace('#', " count "));
    let whole = words.join("-");
    // Direct LDL is LDL by another method, but direct bilirubin is only a part of it.
    let is_part = whole.contains("bilirubin") && whole.contains("direct");
    words.retain(|word| is_part || !is_in(ASIDES, word));
    let is_name = |marker: &Marker, words: &[String]| {
        let plain = words.join("-");
        marker.key == plain
            || SYMBOLS.contains(&(marker.key, &plain))
            || marker.names.split('|').any(|name| slug(name) == plain)
    };
    // "Urea nitrogen (BUN)" names one marker twice.
    let is_named = |marker: &&Marker| {
        is_name(marker, &words)
            || name.contains('(')
                && (1..words.len()).any(|at| is_name(marker, &words[..at]) && is_name(marker, &words[at..]))
    };
    MARKERS.iter().find(is_named).map_or(whole, |marker| marker.key.into())
}

/// Whether a panel's heading, or a kind of sample, speaks of urine alone.
pub fn is_urine(heading: &str) -> bool {
    has_word(heading, "urine urinalysis urinary urin urinstatus harn harnstatus")
        && !has_word(heading, "blood serum plasma blut")
}

/// The name for a result under a heading, which keeps a value in urine out of the series of that in blood.
pub fn name_under(name: &str, heading: &str) -> String {
    const IN_BOTH: &str =
        "glucose creatinine albumin bilirubin wbc hemoglobin sodium potassium calcium magnesium urea uric-acid";
    if is_urine(heading) && is_in(IN_BOTH, &key_of(name)) { format!("{name}, urine") } else { name.into() }
}

pub fn is_unit_of(name: &str, unit: &str) -> bool {
    known(&key_of(name)).is_some_and(|marker| marker.units.iter().any(|(own, _)| *own == fold_unit(unit)))
}

/// A unit in the one spelling that is compared.
pub fn fold_unit(unit: &str) -> String {
    let unit =
        unit.to_lowercase().replace(['µ', 'μ'], "u").replace("mcg", "ug").replace("(calc)", "").replace([' ', '×'], "");
    unit.trim_start_matches('x').replace("10e", "10^").replace("10*", "10^").replace('³', "^3").replace('⁹', "^9")
}

/// A marker's value in another unit, if the way there is known for that marker.
pub fn convert(key: &str, value: f64, from: &str, to: &str) -> Option<f64> {
    let (from, to) = (fold_unit(from), fold_unit(to));
    let size = |unit: &str| known(key)?.units.iter().find(|known| known.0 == unit).map(|known| known.1);
    match (key, from.as_str(), to.as_str()) {
        _ if from == to => Some(value),
        ("hba1c", "mmol/mol", "%") => Some(value / 10.929 + 2.15),
        ("hba1c", "%", "mmol/mol") => Some((value - 2.15) * 10.929),
        _ => Some(value * size(&from)? / size(&to)?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_or_an_abbreviation_makes_no_other_marker() {
        let names = [
            "LDL Chol Calc (NIH)",
            "Urea Nitrogen (BUN)",
            "TSH, 3rd generation",
            "VITAMIN D,25-OH,TOTAL,IA",
            "Haemoglobin A1c level - IFCC standardised",
            "Albumin (urine)",
        ];
        assert_eq!(names.map(key_of), ["ldl", "bun", "tsh", "vitamin-d", "hba1c", "albumin-urine"]);
    }

    #[test]
    fn one_pair_of_units_has_another_factor_for_each_marker() {
        let in_mg = |name| convert(&key_of(name), 5.0, "mmol/L", "mg/dL").map(f64::round);
        assert_eq!(
            ["Glucose, Serum", "LDL-Cholesterin", "Triglycerides", "Glucose, urine", "Lp(a)"].map(in_mg),
            [Some(90.0), Some(193.0), Some(443.0), None, None]
        );
        assert_eq!(convert("hba1c", 6.5, "%", "mmol/mol").map(f64::round), Some(48.0));
    }
}
