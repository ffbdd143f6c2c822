//! Moving findings in and out. A reader turns text into items, the intake stores them, and a writer streams them out.

mod identity;
mod intake;
mod item;
pub mod read;
mod report;
pub mod write;

pub use identity::name_items;
pub use intake::{Survey, take_in};
pub use item::Item;
pub use report::{Registered, Report};

/// Hears how many findings are done, and of how many.
pub type Progress<'a> = &'a mut dyn FnMut(usize, usize);
