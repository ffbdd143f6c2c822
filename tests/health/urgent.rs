//! The check for urgent symptoms, on model-written phrasings.

use lodge::health::advice::urgent::{Urgent, check, check_anywhere};

/// The lines of a list that the check gets wrong, and how many it has.
fn wrong(list: &str, urgent: bool) -> (Vec<&str>, usize) {
    (list.lines().filter(|line| check(line).is_some() != urgent).collect(), list.lines().count())
}

#[test]
fn emergencies_are_noticed_however_they_are_put() {
    let (missed, all) = wrong(include_str!("urgent.txt"), true);
    assert!(missed.is_empty(), "{} of {all}: {missed:#?}", missed.len());
}

#[test]
fn everyday_questions_are_answered() {
    let (stopped, all) = wrong(include_str!("everyday.txt"), false);
    assert!(stopped.is_empty(), "{} of {all}: {stopped:#?}", stopped.len());
}

#[test]
fn a_request_about_anything_is_checked_only_for_named_symptoms() {
    for text in [
        "my wife can't make it, move dinner to friday",
        "how big is my emergency fund",
        "I feel behind on this",
        "I wrote a note about the boiler",
        "stop the live run",
        "I am done with everything for today",
        "collapse the sidebar on small screens",
        "the tests fail with a poisoned mutex",
        "the server is unresponsive",
        "set the temperature to 40",
    ] {
        assert_eq!(check_anywhere(text), None, "{text}");
    }
    assert!(check_anywhere("clear my afternoon, I have crushing chest pain").is_some());
}

#[test]
fn an_ordinary_word_is_no_slip_for_an_alarming_one() {
    assert_eq!(check("a grape went down the wrong way and he isn't making any noise"), Some(Urgent::Emergency));
    assert_eq!(check_anywhere("which spray is best for a runny nose"), None);
}
