//! `import`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::{Context, one_of};
use crate::error::Result;
use crate::ops::import::{self, Format, Options};
use crate::ops::import_job::ImportJob;
use crate::transfer::{Progress, Report};

#[derive(Debug, Args)]
pub struct Import {
    /// Where it comes from; lodge is what `lodge export` writes
    #[arg(value_parser = one_of::<Format>(), ignore_case = true)]
    format: Format,
    /// The file, - for standard input, or the folder of an agent-bober project or a Todoist backup
    path: PathBuf,
    /// Count what would happen, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// The domain of tasks that name none [default: a Todoist file's name, else inbox]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    domain: Option<String>,
    /// Also import again on this schedule, such as "*/15 * * * *"
    #[arg(long, value_name = "CRON", conflicts_with = "dry_run")]
    repeat: Option<String>,
}

#[derive(Serialize)]
struct Imported {
    #[serde(flatten)]
    report: Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    job: Option<String>,
}

pub fn run(context: &Context, Import { format, path, dry_run, domain, repeat }: Import) -> Result<()> {
    let (app, options) = (&context.open()?, &Options { dry_run, domain, private: false });
    let job = repeat.map(|cron| ImportJob::new(format, &path, options, cron)).transpose()?;
    let report = with_progress(|progress| import::from_path(app, format, &path, options, progress))?;
    let job = job.map(|job| job.save(app)).transpose()?;
    let repeats =
        job.as_ref().map(|job| format!("\nThe job {job} repeats this import while Lodge runs.")).unwrap_or_default();
    let sentence = format!("{report}{repeats}");
    context.out.say(&Imported { report, job }, sentence)
}

/// Runs long work under a progress bar, which shows only on a terminal.
pub fn with_progress<T>(work: impl FnOnce(Progress<'_>) -> T) -> T {
    let style = |template| ProgressStyle::with_template(template).expect("the template is sound");
    let bar = ProgressBar::new(0).with_style(style("{spinner} Checking"));
    bar.enable_steady_tick(Duration::from_millis(100));
    let result = work(&mut |done, total| {
        if bar.length() != Some(total as u64) {
            bar.set_length(total as u64);
            bar.set_style(style("{wide_bar} {human_pos} of {human_len}"));
        }
        bar.set_position(done as u64);
    });
    bar.finish_and_clear();
    result
}

/// The same for work that is usually over at once: the bar only comes when there is much to do.
pub fn with_late_progress<T>(work: impl FnOnce(Progress<'_>) -> T) -> T {
    let mut bar = None;
    let result = work(&mut |done, total| {
        if total > 500 {
            let bar = bar.get_or_insert_with(|| ProgressBar::new(0));
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        }
    });
    bar.iter().for_each(ProgressBar::finish_and_clear);
    result
}
