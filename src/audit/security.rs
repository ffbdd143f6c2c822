//! The security audit: scanners give leads, the auditor reads, and code checks what it cites.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::claims::{self, Weakness};
use super::leads::{self, Lead};
use super::{code, secrets};
use crate::agent::{self, Agents, Assignment, Halt, HaltCause, Labels, Network, Observer, Program, Workspace};
use crate::codebase::File;
use crate::config::{Config, Scanner, expand_tilde};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Gravity, text};
use crate::process::{End, Transcript};

const MAX_LEADS: usize = 150;
const PATCH_BYTES: usize = 100 << 10;

/// What is audited.
pub struct Subject<'a> {
    pub workspace: &'a Workspace<'a>,
    /// All the files, or those of the patch.
    pub files: &'a [File],
    /// With one, only what it brings in counts.
    pub patch: Option<&'a str>,
    /// From reports that are at hand.
    pub leads: Vec<Lead>,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The worst first. Each one's line exists, and has its quote.
    pub findings: Vec<Weakness>,
    /// What the auditor claimed of lines that do not exist, or with a quote that is not there.
    pub set_aside: Vec<Weakness>,
    pub leads: usize,
    /// Why the audit is not complete, if it is not.
    pub unfinished: Vec<String>,
}

#[derive(Default, Deserialize)]
struct Answer {
    findings: Vec<Weakness>,
    unexamined: Vec<String>,
}

impl Report {
    pub fn blocking(&self, threshold: Gravity) -> impl Iterator<Item = &Weakness> {
        self.findings.iter().filter(move |weakness| weakness.severity >= threshold)
    }
}

/// Runs the audit under an assignment that has its role, model, budget and labels.
pub fn audit(
    agents: &Agents,
    config: &Config,
    subject: Subject<'_>,
    assignment: Assignment<'_>,
    observer: &mut dyn Observer,
) -> Report {
    let (root, mut unfinished, mut leads) = (&subject.workspace.place.root(), Vec::new(), subject.leads.clone());
    for (name, scanner) in &config.security.scanners {
        match scan(agents, config, subject.workspace, scanner, &assignment, observer) {
            Ok(found) => leads.extend(found),
            Err(error) => unfinished.push(error.at(format!("The scanner {name}")).to_string()),
        }
    }
    let paths: HashSet<&str> = subject.files.iter().map(|file| file.path.as_str()).collect();
    let subfolder = subject.workspace.place.subfolder();
    leads.retain(|lead| {
        subject.patch.is_none() || subfolder.join(&lead.path).to_str().is_some_and(|path| paths.contains(path))
    });
    // One noisy rule must not crowd the others out.
    let mut counts = HashMap::new();
    leads.sort_by_cached_key(|lead| {
        (*counts.entry(lead.rule.clone()).and_modify(|count| *count += 1).or_insert(0) / 5, !lead.is_grave)
    });
    let (mut claimed, mut known) = (secrets_in(root, &subject), Vec::new());
    claimed.retain_mut(|secret| secret.verify(root, &mut known));
    let labels = Labels { untrusted: true, ..assignment.labels };
    let assignment = Assignment { workspace: Some(subject.workspace), labels, ..assignment };
    let outcome = agents.perform(&assignment, &secrets::redact(&prompt(&subject, &leads), &known), observer);
    let answer = outcome
        .and_then(|outcome| outcome.answer.map_err(|halt| explained(halt, &assignment))?.parse())
        .unwrap_or_else(|error| {
            unfinished.push(error.to_string());
            Answer::default()
        });
    unfinished.extend(answer.unexamined.iter().map(|part| format!("The auditor did not examine: {part}")));
    let mut report = Report { findings: claimed, leads: leads.len(), ..Report::default() };
    for mut weakness in answer.findings {
        // The auditor works in the project's folder, which may lie below the top.
        let inside = Path::new(&weakness.path).strip_prefix(subject.workspace.place.root_inside()).map(PathBuf::from);
        let below = Some(subfolder.join(&weakness.path)).filter(|path| root.join(path).exists());
        weakness.path = inside.ok().or(below).map_or(weakness.path, |path| path.display().to_string());
        if weakness.verify(root, &mut known) { &mut report.findings } else { &mut report.set_aside }.push(weakness);
    }
    report.findings.sort_by_key(|weakness| Reverse(weakness.severity));
    let mut keys = HashSet::new();
    report.findings.retain(|weakness| keys.insert(weakness.key.clone()));
    // The auditor may have read a password in the settings, and repeat it while it cites the code.
    let settings = subject.files.iter().filter(|file| secrets::is_settings(&file.path));
    let settings = settings.filter_map(|file| claims::read(root, &file.path));
    known.extend(settings.flat_map(|(path, text)| secrets::suspects(&path, &text)));
    known.sort_by_key(|secret| Reverse(secret.len()));
    report.findings.iter_mut().chain(&mut report.set_aside).for_each(|weakness| weakness.redact(&known));
    let told = |cause: &String| text::one_line(&secrets::redact(cause, &known), 600).into_owned();
    Report { unfinished: unfinished.iter().map(told).collect(), ..report }
}

/// Any program can end up as the auditor, such as one that was written to edit code, so its failure has to name it.
fn explained(Halt { cause, error, output }: Halt, assignment: &Assignment<'_>) -> Error {
    let (performer, role) = (assignment.performer, &assignment.role.name);
    if !performer.is_program() || !matches!(cause, HaltCause::Failed | HaltCause::Misshapen) {
        return error;
    }
    let what = match cause {
        HaltCause::Misshapen => "It printed no report.".into(),
        _ => {
            let last = output.lines().rfind(|line| !line.trim().is_empty());
            format!(
                "{}{}",
                error.message,
                last.map(|line| format!(" Its last line: “{}”.", line.trim())).unwrap_or_default()
            )
        }
    };
    Error::failed(format!("The auditor is model {}, which is a program. {what}", performer.name)).hint(format!(
        "It can only read, and has to print JSON as `lodge role show {role}` describes. \
        Or choose another: `lodge config set roles.{role} MODEL`."
    ))
}

/// Runs a scanner in the sandbox. Scanners fail when they find something, so only the report tells whether one worked.
fn scan(
    agents: &Agents,
    config: &Config,
    workspace: &Workspace<'_>,
    scanner: &Scanner,
    assignment: &Assignment<'_>,
    observer: &mut dyn Observer,
) -> Result<Vec<Lead>> {
    let (folder, seconds) = (tempfile::TempDir::with_prefix("lodge-")?, config.pipeline.check_seconds.get());
    let (report, sensitivity) = (folder.path().canonicalize()?.join("report"), assignment.labels.sensitivity);
    let mut program = Program {
        network: Network::for_local_work(scanner.network, config, sensitivity),
        sensitivity,
        writable: report.parent().map(PathBuf::from).into_iter().collect(),
        variables: [("LODGE_REPORT".into(), report.display().to_string())].into(),
        read_only: true,
        ..Program::shell(&scanner.command, seconds, &assignment.ledger)
    };
    program.readable.extend(scanner.readable.iter().map(|path| expand_tilde(path)));
    // What a program prints is clipped and mixed with its complaints, so the report goes to a file.
    program.argv.last_mut().into_iter().for_each(|command| command.insert_str(0, "exec >\"$LODGE_REPORT\"\n"));
    let ran = agents.run_program(workspace, &program, observer)?;
    let has_report = report.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
    if !has_report || !matches!(ran.end, End::Success | End::Failure(Some(_))) {
        let (how, said) = (ran.how(seconds).unwrap_or("printed no report".into()), ran.output.trim().lines().last());
        return Err(Error::failed(format!("It {how}. {}", said.unwrap_or_default()).trim_end()));
    }
    leads::read(&files::read_text(&report, files::LIST)?, &workspace.place.directory())
}

/// The secrets that code can find, and that therefore no model may overlook or waive.
fn secrets_in(root: &Path, subject: &Subject<'_>) -> Vec<Weakness> {
    let added =
        subject.patch.map(|patch| patch.lines().filter_map(|line| line.strip_prefix('+')).collect::<BTreeSet<_>>());
    let in_file = |_: usize, file: &File| {
        let Some((_, text)) = claims::read(root, &file.path).filter(|(_, text)| !text.contains('\0')) else {
            return Vec::new();
        };
        let (bytes, lines) = (text.as_bytes(), text.lines().collect::<Vec<_>>());
        let product = code::product(&file.path, bytes, file.purpose_with(&text));
        let mut line_of = code::line_counter(bytes);
        let found =
            secrets::find(&file.path, bytes, &product).into_iter().map(|own| (line_of(own.range.start), own.kind));
        let is_new = |(line, _): &(usize, &str)| added.as_ref().is_none_or(|added| added.contains(lines[line - 1]));
        found.filter(is_new).take(20).map(|(line, kind)| Weakness::secret(&file.path, line, kind)).collect()
    };
    crate::codebase::in_parallel(subject.files, in_file).concat()
}

fn prompt(subject: &Subject<'_>, leads: &[Lead]) -> String {
    let mut prompt = match subject.patch {
        None => "Audit the code in this folder.".to_owned(),
        Some(patch) => format!(
            "Audit this change, which the folder already holds. Report only what it brings in or makes reachable. \
            Read the files where the patch is cut short. {}",
            agent::fenced(&Transcript::clip(&secrets::redact(patch, &[]), PATCH_BYTES))
        ),
    };
    if !leads.is_empty() {
        let listed: Vec<String> = leads.iter().take(MAX_LEADS).map(Lead::to_string).collect();
        let (shown, all) = (listed.len(), leads.len());
        prompt += &format!("\n\n# Leads ({shown} of {all})\n\n{}", agent::fenced(&listed.join("\n")));
    }
    prompt
}
