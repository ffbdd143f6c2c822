//! `note` and `voice`.

use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::Context;
use crate::chat::Chat;
use crate::error::{Error, Result};
use crate::files;
use crate::local_models::Progress;
use crate::model::{Actor, Notice};
use crate::ops::documents::{self, Offer};
use crate::ops::tasks::Manner;
use crate::ops::{self, App, notes, voice};
use crate::tasks::Edit;

#[derive(Debug, Args)]
pub struct Note {
    /// The text, - for standard input, or the caption of --file; #private keeps it out of the vault
    #[arg(required_unless_present = "file")]
    text: Vec<String>,
    /// Save this PDF, text document or picture in the vault
    #[arg(long)]
    file: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Voice {
    /// The recording: Ogg Opus, or for a provider also MP3, M4A, WAV, FLAC or WebM
    file: PathBuf,
    /// Treat it as private, so that no cloud model hears it without private-inference
    #[arg(long)]
    private: bool,
    /// Print what was said, and capture nothing
    #[arg(long)]
    print: bool,
}

pub fn run(context: &Context, Note { text, file }: &Note) -> Result<()> {
    let app = &context.open()?;
    let text = if text == &["-"] { files::read_text(Path::new("-"), files::SMALL)? } else { text.join(" ") };
    if let Some(file) = file {
        return keep(context, app, file, &text);
    }
    let (chat, now) = (Chat::in_terminal(app), app.now());
    let noted = notes::add(app, &text, now)?;
    let clipped: Vec<Result<PathBuf>> = noted.links.iter().map(|url| notes::clip(app, url, now)).collect();
    let faults =
        clipped.iter().filter_map(|clipped| clipped.as_ref().err()).chain(&noted.unclipped).chain(&noted.diverted);
    let value = json!({
        "path": noted.path.to_string_lossy(),
        "private": noted.private,
        "clippings": clipped.iter().flatten().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        "warnings": faults.map(Error::to_string).collect::<Vec<_>>(),
    });
    context.out.show(&value, || {
        let mut card = chat.noted_card(&noted);
        clipped.iter().for_each(|clipped| _ = card.line().append(chat.clipped_card(clipped)));
        Ok(card)
    })
}

fn keep(context: &Context, app: &App, file: &Path, caption: &str) -> Result<()> {
    let bytes = files::read_bytes(file, files::DOCUMENT)?;
    let name = &file.file_name().unwrap_or_default().to_string_lossy();
    let offer = Offer { name, mime: "", caption, sent: app.now(), forwarded: false };
    let destination = documents::destination(app, offer)?.ok_or_else(|| {
        Error::refused(format!("{} is not named like a PDF, a text document or a picture.", file.display()))
            .hint("Give it its usual ending. `lodge voice` takes a recording.")
    })?;
    let destination =
        if documents::lies_in_private_folder(app, file) { destination.made_private(app, offer)? } else { destination };
    let kept = destination.save(app, offer, &bytes)?;
    let daily_note = kept.mention(app);
    let faults = kept.unread.iter().chain(daily_note.as_ref().err());
    let value = json!({
        "path": daily_note.iter().flatten().next().map(|path| path.to_string_lossy()),
        "private": kept.is_private(),
        "file": kept.path.to_string_lossy(),
        "text": kept.note.as_ref().map(|path| path.to_string_lossy()),
        "warnings": faults.map(Error::to_string).collect::<Vec<_>>(),
    });
    context.out.show(&value, || Ok(Chat::in_terminal(app).kept_card(&kept, &daily_note)))
}

pub fn voice(context: &Context, Voice { file, private, print }: &Voice) -> Result<()> {
    let app = &context.open()?;
    let (request, audio) = (app.request(Actor::Cli), &files::read_bytes(file, voice::MAX_BYTES)?);
    let ending = &file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let recording = voice::Recording { audio, ending, caption: if *private { "#private" } else { "" } };
    let text = with_spinner("Transcribing", |progress| voice::transcribe(app, recording, progress))?;
    if *print {
        return context.out.say(&json!({"text": text}), &text);
    }
    let done = ops::tasks::capture(app, &request, &text, &Manner::Understood, &Edit::default())?;
    let notice = Notice::Captured { finding: done.what.id, action: done.action.unwrap_or_default() };
    context.out.show(&app.json(&done.what), || Ok(Chat::in_terminal(app).render(&notice)?.unwrap_or_default()))
}

/// Runs work under a spinner, which is a bar while a model downloads. It shows only on a terminal.
pub fn with_spinner<T>(doing: &'static str, work: impl FnOnce(Progress<'_>) -> T) -> T {
    let style = |template| ProgressStyle::with_template(template).expect("the template is sound");
    let (working, downloading) =
        (style("{spinner} {msg}"), style("Downloading {wide_bar} {bytes} of {total_bytes}, {eta}"));
    let bar = ProgressBar::new(0).with_style(working.clone()).with_message(doing);
    bar.enable_steady_tick(std::time::Duration::from_millis(100));
    let result = work(&mut |done, total| {
        bar.set_style(if done < total { downloading.clone() } else { working.clone() });
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    });
    bar.finish_and_clear();
    result
}
