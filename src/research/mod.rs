//! Research: a scheduled question that brings back what is new, with its sources, and nothing twice.
//!
//! `sources` fetch entries through `web`, and `items` keeps the ones that are new. An item stays pending until a run
//! that lists it has committed, so a run that is cut short loses nothing. All fetched text is untrusted.

mod address;
pub mod answer;
pub mod digest;
mod feed;
pub mod html;
pub mod items;
pub mod job_file;
pub mod note;
pub mod opml;
pub mod page;
pub mod panel;
pub mod phrase;
pub mod rank;
pub mod runs;
pub mod sources;
mod terms;
pub mod web;
mod xml;
