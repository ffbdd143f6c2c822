//! Models. Tool loops and streams are tested on the library's interface, and the rest through the binary too.

mod budget;
mod choice;
mod privacy;
mod providers;

use lodge::clock::Clock;
use lodge::config::Home;
use lodge::llm::{Llm, Request};
use lodge::model::Sensitivity;
use lodge::ops::App;

use crate::support::TestLodge;

const OPEN: &str = "[egress]\ncloud-inference = true\n";

fn open(lodge: &TestLodge) -> Llm {
    App::open(Home::at(lodge.home()), Clock::default()).unwrap().llm().unwrap()
}

fn question() -> Request {
    Request::new("test", Sensitivity::Ordinary, "Be brief.", "How tall is the tower?")
}
