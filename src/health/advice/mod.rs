//! Answers to questions in words. The check for urgent symptoms comes before all of them.

mod background;
pub mod cautions;
pub mod literature;
pub mod panel;
pub mod urgent;
mod vocabulary;
