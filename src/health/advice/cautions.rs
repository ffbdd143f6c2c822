//! Checking a text against the profile's allergies and medicines, by code. It knows common pairs, not all.

use crate::health::profile::Profile;
use crate::health::{is_in, mentions, words};

/// Things that go by several names, or that an allergy to one of extends to. The first is the family's name.
const FAMILIES: [&str; 21] = [
    "nsaids nsaid ibuprofen advil motrin nurofen naproxen aleve aspirin diclofenac celecoxib willow-bark",
    "penicillins penicillin amoxicillin ampicillin augmentin flucloxacillin",
    "sulfa sulfonamide sulfamethoxazole bactrim",
    "shellfish shrimp prawn crab lobster krill oyster mussel glucosamine chitosan",
    "fish fish-oil omega-3 cod-liver-oil salmon sardine mackerel tuna",
    "nuts nut tree-nut almond walnut cashew hazelnut pistachio pecan",
    "peanuts peanut groundnut",
    "dairy milk lactose whey casein yogurt yoghurt cheese kefir",
    "soy soya tofu edamame soybean",
    "gluten wheat barley rye",
    "ragweed echinacea chamomile",
    "anticoagulants blood-thinner warfarin coumadin phenprocoumon marcumar apixaban eliquis rivaroxaban xarelto dabigatran clopidogrel plavix",
    "antidepressants ssri sertraline zoloft fluoxetine prozac citalopram escitalopram lexapro paroxetine venlafaxine duloxetine maoi",
    "statins statin simvastatin atorvastatin lipitor lovastatin rosuvastatin",
    "ace-inhibitors lisinopril ramipril enalapril losartan valsartan candesartan spironolactone",
    "thyroid-hormone levothyroxine synthroid thyroxine euthyrox",
    "sedatives benzodiazepine diazepam alprazolam xanax lorazepam zolpidem opioid oxycodone tramadol codeine",
    "diabetes-medicines insulin metformin glipizide gliclazide glimepiride",
    "contraceptives contraceptive birth-control the-pill ethinylestradiol",
    "nitrates nitroglycerin isosorbide",
    "quinolones ciprofloxacin levofloxacin doxycycline tetracycline",
];

/// A medicine or its family, what clashes with it, and how.
#[rustfmt::skip]
const CLASHES: [(&str, &str, &str); 13] = [
    ("anticoagulants", "nsaids fish-oil omega-3 ginkgo vitamin-e turmeric curcumin nattokinase", "raise the risk of bleeding"),
    ("anticoagulants", "vitamin-k vitamin-k2 k2 st-johns-wort ginseng", "change how well it works"),
    ("antidepressants", "st-johns-wort 5-htp tryptophan sam-e tramadol", "raise serotonin too far"),
    ("antidepressants", "nsaids", "raise the risk of bleeding"),
    ("statins", "grapefruit red-yeast-rice niacin", "raise the risk of muscle damage"),
    ("ace-inhibitors", "potassium salt-substitute nsaids", "raise potassium or strain the kidneys"),
    ("thyroid-hormone", "calcium iron magnesium kelp", "change how much of it is absorbed"),
    ("sedatives", "alcohol valerian kava melatonin", "deepen drowsiness"),
    ("diabetes-medicines", "berberine prolonged-fasting intermittent-fasting alcohol", "lower blood sugar too far"),
    ("contraceptives", "st-johns-wort", "make it less reliable"),
    ("nitrates", "sildenafil viagra tadalafil cialis", "lower blood pressure too far"),
    ("quinolones", "calcium iron magnesium zinc", "change how much of it is absorbed"),
    ("lithium", "nsaids", "raise its level"),
];

/// What in the text clashes with the profile, a sentence each.
pub fn check(text: &str, profile: &Profile) -> Vec<String> {
    let mut cautions = Vec::new();
    for allergy in &profile.allergies {
        let own = allergens(allergy);
        let relatives = FAMILIES
            .iter()
            .filter(|family| named(allergy, family.split(' ')).is_some())
            .flat_map(|family| family.split(' '));
        if let Some(found) = named(text, own.iter().map(|name| name.trim_end_matches('s')).chain(relatives)) {
            cautions.push(format!("Your profile lists an allergy to {allergy}, and this involves {found}."));
        }
    }
    for medicine in &profile.medications {
        // A dose may be typed onto the name.
        let name = medicine.replace(|c: char| c.is_ascii_digit(), " ");
        for (_, others, effect) in CLASHES.iter().filter(|(family, ..)| named(&name, members(family)).is_some()) {
            if let Some(found) = named(text, others.split(' ').flat_map(members)) {
                cautions.push(format!("You take {medicine}, and {found} can {effect}."));
            }
        }
    }
    cautions
}

/// The things that an entry such as "severe kiwi allergy (rash) and latex" names.
fn allergens(entry: &str) -> Vec<String> {
    const BETWEEN: &str =
        "and or allergy allergies allergic to intolerance intolerant severe severely mild possible suspected";
    let without_remarks = entry.split(')').map(|part| part.split('(').next().unwrap_or(part));
    let parts =
        without_remarks.flat_map(|part| part.split([';', '/', '&', '+', ':'])).flat_map(|part| part.split(" - "));
    parts
        .flat_map(|part| words(part).split(|word| is_in(BETWEEN, word)).map(|name| name.join("-")).collect::<Vec<_>>())
        .collect()
}

/// All names of the family with this name, or else the name alone.
fn members(name: &str) -> std::str::Split<'_, char> {
    FAMILIES.into_iter().find(|family| family.split(' ').next() == Some(name)).unwrap_or(name).split(' ')
}

fn named<'a>(text: &str, mut names: impl Iterator<Item = &'a str>) -> Option<String> {
    let stands = |name: &&str| {
        !name.is_empty() && ["", "s", "es"].iter().any(|ending| mentions(text, &format!("{name}{ending}")))
    };
    names.find(stands).map(|name| name.replace('-', " "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_relatives_brands_and_plurals() {
        let list = |items: &[&str]| items.iter().map(|item| item.to_string()).collect();
        let profile = Profile {
            allergies: list(&["Shellfish", "kiwis (rash)"]),
            medications: list(&["Coumadin 5 mg"]),
            ..Profile::default()
        };
        let found = ["Try krill oil.", "Eat a kiwi.", "Take Advil.", "St. John's wort helps.", "Walk after meals."];
        assert_eq!(found.map(|text| check(text, &profile).len()), [1, 1, 1, 1, 0]);
        let profile = Profile {
            allergies: list(&["severe kiwi allergy (rash) and latex; allergic to sesame"]),
            medications: list(&["Warfarin5mg"]),
            ..Profile::default()
        };
        let found = ["Eat a kiwi.", "Use a latex band.", "Add sesame.", "Take Advil.", "Go to bed and rest."];
        assert_eq!(found.map(|text| check(text, &profile).len()), [1, 1, 1, 1, 0]);
    }
}
