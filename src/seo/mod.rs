//! SEO: a site's pages and its exported or fetched data go in, and faults with their evidence come out.

mod address;
mod data;
mod live;
mod report;
mod site;
mod sources;
mod workflows;

pub use address::parse_site;
pub use report::{Issue, Report};
pub use site::built_in;
pub use sources::{Outside, Sources};
pub use workflows::{Positions, run};
