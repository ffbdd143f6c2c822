//! From a manifest or a goal to a fleet's approval.

use std::path::{Path, PathBuf};

use crate::agent::ProjectFiles;
use crate::approvals::Preview;
use crate::capture;
use crate::config::expand_tilde;
use crate::error::{Error, ErrorKind, OnPath, Result};
use crate::files::{self, Durability};
use crate::model::{Actor, Finding, text, words};
use crate::ops::approvals::{self, Action, Approval};
use crate::ops::books::Books;
use crate::ops::projects::{self, Draft};
use crate::ops::{App, founding, orders, previews};
use crate::pipeline::fleets::manifest::MOST_CHILDREN;
use crate::pipeline::fleets::{self, Child, Manifest, Member, Proposal, board};
use crate::pipeline::{Options, Plan, Project};
use crate::process::git::Repository;
use crate::store::Journal;
use crate::transfer::read::bober_code::Code;

const TAG: &str = "fleet";
const MAX_MANIFEST_BYTES: u64 = 2 << 20;

/// Reads a manifest. Also gives a warning for each child that has settings which Lodge does not take.
pub fn load(path: &Path) -> Result<(Manifest, Vec<Error>)> {
    let text = files::read_text(path, MAX_MANIFEST_BYTES)?;
    let mut manifest = Manifest::parse(&text).map_err(|error| error.at(path.display()))?;
    let mut warnings = Vec::new();
    for child in &mut manifest.children {
        let config = std::mem::take(&mut child.config);
        child.checks.extend(Code::read(Path::new(&child.folder), &config).checks);
        let keys = config.as_object().into_iter().flat_map(|table| table.keys().map(String::as_str));
        if let ignored @ [_, ..] = &keys.filter(|key| *key != "commands").collect::<Vec<_>>()[..] {
            let warning = format!(
                "{}: of {} in its config, only commands that check are used.",
                child.folder,
                ignored.join(", ")
            );
            warnings.push(Error::invalid(warning).hint("A child's tier, team and workflow choose the rest."));
        }
    }
    Ok((manifest, warnings))
}

/// A goal for a model to divide.
#[derive(Clone, Debug)]
pub struct Goal {
    pub text: String,
    pub root: PathBuf,
    pub count: Option<usize>,
    pub deep: bool,
}

/// Has a model write a manifest.
pub fn expand(app: &App, goal: &Goal, step: &dyn Fn(&str)) -> Result<Manifest> {
    let text = goal.text.trim();
    if text.is_empty() {
        return Err(Error::invalid("The goal is empty.").hint("Say what the fleet should build."));
    }
    if goal.count.is_some_and(|count| !(1..=MOST_CHILDREN).contains(&count)) {
        return Err(Error::invalid(format!("A fleet has 1 to {MOST_CHILDREN} children.")));
    }
    let (root, llm) = (absolute(&goal.root)?, app.llm()?);
    let sensitivity = app.config.privacy.sensitivity(&capture::as_typed(text, app.now(), &app.config.privacy)?);
    super::advisor(app, &llm, sensitivity)?.expand(text, &root, goal.count, goal.deep, step)
}

/// Writes a manifest for the owner to edit, by default among the drafts, and gives its file.
pub fn save(app: &App, manifest: &Manifest, out: Option<PathBuf>) -> Result<PathBuf> {
    let json = serde_json::to_string_pretty(manifest)? + "\n";
    let path = match out {
        Some(path) => path,
        None => {
            files::private_folder(&drafts(app))?;
            drafts(app).join(format!("{}.json", text::random_token(4)))
        }
    };
    files::replace(&path, json.as_bytes(), Durability::Synced).map(|()| path)
}

pub(in crate::ops) fn drafts(app: &App) -> PathBuf {
    app.home.cache().join("fleets")
}

/// The real path, or for one that is not there yet, that of its parent with its name.
fn absolute(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(expand_tilde(path)).on_path("find", path)?;
    match (path.canonicalize(), path.parent().zip(path.file_name())) {
        (Err(_), Some((parent, name))) => Ok(absolute(parent)?.join(name)),
        (real, _) => real.on_path("find", &path),
    }
}

/// Asks for approval of a fleet. Asking for the same again gives the approval that is still pending.
pub fn ask(app: &App, actor: &Actor, manifest: Manifest) -> Result<Approval> {
    actor.require_owner("propose a fleet")?;
    let manifest = Manifest { root_dir: absolute(&manifest.root_dir)?, ..manifest }.checked()?;
    let earlier = approvals::pending(app)?.into_iter().find_map(|approval| match approval.action {
        Action::Fleet(proposal) if proposal.manifest == manifest => Some(proposal),
        _ => None,
    });
    Books::write(app, |books| {
        let (finding, instructions) = match earlier {
            Some(earlier) => (crate::store::findings::get(&books.tx, earlier.finding)?, earlier.instructions),
            None => {
                let journal = Journal::new(books.tx, books.config, actor, books.moment).without_undo();
                (journal.add(finding_for(app, &manifest)?, "added")?, Vec::new())
            }
        };
        let proposal = propose(app, &finding, manifest, instructions)?;
        books.ask(Action::Fleet(Box::new(proposal)), actor)
    })
}

fn finding_for(app: &App, manifest: &Manifest) -> Result<Finding> {
    let about = manifest.goal.clone().unwrap_or_else(|| manifest.names().join(", "));
    let mut finding = orders::finding_for(app, &Actor::Cli, &format!("Fleet: {about}"))?;
    finding.add_tag(TAG);
    Ok(finding)
}

/// A child's finding, not yet stored.
pub(super) fn finding_of_child(app: &App, fleet: &Finding, child: &Child, project: &Project) -> Result<Finding> {
    let mut finding = orders::finding_for(app, &Actor::Cli, &child.task)?;
    finding.add_tag(TAG);
    if !project.name.is_empty() {
        finding.add_tag(&project.name);
    }
    app.config.privacy.inherit(fleet, &mut finding);
    Ok(finding)
}

/// What the same manifest comes to now, with one more instruction if the owner has given one.
pub(in crate::ops) fn renewed(app: &App, then: &Proposal, instruction: Option<&str>) -> Result<Action> {
    let instructions = then.instructions.iter().cloned().chain(instruction.map(Into::into)).collect();
    let finding = crate::ops::actions::open_finding(app, then.finding)?;
    Ok(Action::Fleet(Box::new(propose(app, &finding, then.manifest.clone(), instructions)?)))
}

fn propose(app: &App, finding: &Finding, manifest: Manifest, instructions: Vec<String>) -> Result<Proposal> {
    let (names, mut members, mut known) = (manifest.names(), Vec::new(), projects::list(app)?);
    let folder_of = |child: &Child| absolute(&manifest.root_dir.join(&child.folder));
    let folders: Vec<PathBuf> = manifest.children.iter().filter_map(|child| folder_of(child).ok()).collect();
    for (child, name) in manifest.children.iter().zip(&names) {
        let others: Vec<String> = names.iter().filter(|other| *other != name).cloned().collect();
        let on_board = (manifest.blackboard.is_some() && !others.is_empty()).then(|| board::instruction(name, &others));
        let placed = folder_of(child).and_then(|folder| place(app, &manifest.root_dir, &folder, &folders, &mut known));
        let (project, within) = placed.as_ref().ok().cloned().unwrap_or_default();
        let task = finding_of_child(app, finding, child, &project).map_err(|error| error.at(name))?;
        let is_new = placed.is_ok() && founding::is_vacant(&project.path);
        // The checks for one task stand for a whole project only if that has no others.
        let project_checks =
            if project.checks.is_empty() && within.is_none() { child.checks.clone() } else { project.checks.clone() };
        let sensitivity = app.config.privacy.sensitivity(&task);
        let plan = match placed.and_then(|_| plan(app, task, child, project, is_new)) {
            Ok(mut plan) => {
                plan.instructions.extend(within.map(|folder| format!("Work in the folder {}.", folder.display())));
                plan.instructions.extend(instructions.iter().cloned().chain(on_board));
                Ok(plan)
            }
            Err(error) if error.kind == ErrorKind::Store => return Err(error),
            Err(error) => Err(error.to_string()),
        };
        members.push(Member { name: name.clone(), plan, is_new, sensitivity, project_checks });
    }
    if let Some(Member { name, plan: Err(fault), .. }) =
        members.first().filter(|_| members.iter().all(|own| own.plan.is_err()))
    {
        return Err(Error::refused(format!("No child of the fleet can start. {name}: {fault}")));
    }
    let namespace = manifest.blackboard.as_ref().map(|board| board.namespace.as_str()).filter(|name| !name.is_empty());
    let notes = namespace.map(|name| fleets::notes_in(&app.store, name)).transpose()?.unwrap_or_default();
    Ok(Proposal { finding: finding.id, manifest, instructions, members, notes })
}

/// Refuses a child that could not start.
fn plan(app: &App, task: Finding, child: &Child, mut project: Project, is_new: bool) -> Result<Plan> {
    if !child.checks.is_empty() {
        project.checks.clone_from(&child.checks);
    }
    let files = if is_new { ProjectFiles::default() } else { Plan::files_of(&project)? };
    let options = Options { team: child.team.clone(), tier: child.tier.configured(&app.config), ..Options::default() };
    let plan = Plan::with_files(&app.home, &app.config, &[task], project, files, child.workflow.as_deref(), options)?;
    Action::Start(Box::new(plan.clone())).vet(app, false).map(|()| plan)
}

/// The project that a child works in, and its folder in that unless it has all of it. A new one joins the `known`.
/// `folders` are those of all the children.
fn place(
    app: &App,
    root: &Path,
    folder: &Path,
    folders: &[PathBuf],
    known: &mut Vec<Project>,
) -> Result<(Project, Option<PathBuf>)> {
    let is_project = |path: &Path| {
        path.join(".git").exists() && path.starts_with(root)
            || known.iter().any(|project| project.path == path) && !founding::is_vacant(path)
    };
    let top = match folder.ancestors().find(|path| path.is_dir()) {
        Some(there) if !founding::is_vacant(folder) || folder.ancestors().any(is_project) => {
            let depth = Repository::open(there)?.prefix().components().count();
            there.ancestors().nth(depth).unwrap_or(there)
        }
        // No new repository is made inside another.
        _ => {
            let is_made = |path: &&Path| founding::is_vacant(path) && folders.iter().any(|own| own == path);
            folder.ancestors().filter(is_made).last().unwrap_or(folder)
        }
    };
    let around = known.iter().filter(|project| folder.starts_with(&project.path) && project.path.starts_with(top));
    let project = match around.max_by_key(|project| project.path.as_os_str().len()).cloned() {
        Some(project) => project,
        None => {
            let (name, path) = (free_name(top, known), top.to_owned());
            let project = match founding::is_vacant(top) {
                true => Project { name, path, branch: Repository::FIRST_BRANCH.into(), ..Project::default() },
                false => projects::describe(app, Draft { path, name: Some(name), ..Draft::default() })?.project,
            };
            known.push(project.clone());
            project
        }
    };
    let within = folder.strip_prefix(&project.path).ok().filter(|rest| !rest.as_os_str().is_empty()).map(Into::into);
    Ok((project, within))
}

pub(super) fn free_name(path: &Path, known: &[Project]) -> String {
    let own = text::one_line(&path.file_name().unwrap_or_default().to_string_lossy(), 50).trim().to_owned();
    let mut names = (1..).map(|number| if number == 1 { own.clone() } else { format!("{own}-{number}") });
    names.find(|name| known.iter().all(|project| !project.name.eq_ignore_ascii_case(name))).unwrap_or_default()
}

/// What each child's own approval would show. A line that all share is shown once.
pub(in crate::ops) fn preview(proposal: &Proposal) -> Preview {
    let Proposal { manifest, members, notes, .. } = proposal;
    let plans = members.iter().filter_map(|member| member.plan.as_ref().ok());
    let of_child = |plan: &Plan| {
        let mut plan = plan.clone();
        // The line about the blackboard stands for this one.
        plan.instructions
            .truncate(plan.instructions.len() - usize::from(manifest.blackboard.is_some() && members.len() > 1));
        previews::of_plan(&plan).lines
    };
    let all: Vec<_> = plans.map(of_child).collect();
    let mut shared = all.first().filter(|_| all.len() > 1).cloned().unwrap_or_default();
    shared.retain(|line| all.iter().all(|lines| lines.contains(line)));

    let mut preview = Preview::new(members.iter().map(|member| member.sensitivity).max().unwrap_or_default());
    preview.plain("Runs", format!("{}, {} at a time; each merge asks by itself", members.len(), manifest.concurrency));
    if manifest.blackboard.is_some() {
        let earlier = if notes.is_empty() {
            String::new()
        } else {
            format!(", starting with {}", words::count(notes.len(), "note"))
        };
        preview.plain(
            "Blackboard",
            format!("shared for up to {}{earlier}", words::count(manifest.rounds() as usize, "round")),
        );
    }
    preview.lines.extend(shared.iter().cloned());
    for ((member, child), number) in members.iter().zip(&manifest.children).zip(1..) {
        let mut lines = Vec::new();
        match &member.plan {
            Err(fault) => lines.push(format!("It cannot start. {fault}")),
            Ok(plan) => {
                lines.push(plan.task.title.clone());
                lines.extend(member.is_new.then(|| format!("Makes a repository in {}", plan.project.path.display())));
                let own = of_child(plan).into_iter().filter(|line| !shared.contains(line) && line.label != "Task");
                lines.extend(own.map(|line| format!("{}: {}", line.label, line.text.replace('\n', "\n  "))));
            }
        }
        preview.derived(
            &format!("Child {number}"),
            format!("{} ({} tier): {}", member.name, child.tier, lines.join("\n")),
        );
    }
    preview
}
