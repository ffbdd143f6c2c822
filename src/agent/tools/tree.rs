//! A workspace's files, through a handle that no path, link or race leads out of.

use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustix::fs::OFlags;

use crate::error::{Error, OnPath, Result};
use crate::model::text::random_token;
use crate::process::sandbox::{Place, is_secret};

const LARGEST_FILE: u64 = 16 << 20;
const MOST_FILES: usize = 500_000;

pub struct Tree {
    top: Dir,
    /// Where commands see the top, since models copy paths from their output.
    inside: PathBuf,
    subfolder: PathBuf,
    /// A worktree holds only what is committed; a user's folder may hold keys.
    hides_secrets: bool,
}

impl Tree {
    pub fn open(place: &Place<'_>) -> Result<Self> {
        let root = place.root();
        Ok(Self {
            top: Dir::open_ambient_dir(&root, cap_std::ambient_authority()).on_path("open", &root)?,
            inside: place.root_inside(),
            subfolder: place.subfolder(),
            hides_secrets: matches!(place, Place::Folder(_)),
        })
    }

    /// The way from the top to what a path names, without links. The file, and folders above it, may be missing.
    fn resolve(&self, given: &str) -> Result<PathBuf> {
        let outside = || Error::refused(format!("{given} is outside the working folder."));
        let path = match Path::new(given) {
            path if path.is_absolute() => path.strip_prefix(&self.inside).map_err(|_| outside())?.to_owned(),
            path => self.subfolder.join(path),
        };
        for known in path.ancestors() {
            let real = match self.top.canonicalize(Path::new(".").join(known)) {
                Ok(real) => real,
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                // Only cap-std's own refusal comes without a number from the system.
                Err(error) if error.raw_os_error().is_none() => break,
                Err(error) => return Err(error).on_path("find", Path::new(given)),
            };
            let parts = real.components().chain(path.components().skip(known.components().count()));
            let real: PathBuf = parts.filter(|part| *part != Component::CurDir).collect();
            if real.components().any(|part| part == Component::ParentDir) {
                break;
            }
            if real.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
                return Err(Error::refused(format!("{given} is git's own, which only the git tool can read.")));
            }
            if self.hides_secrets && [&real, &path].iter().any(|own| own.file_name().is_some_and(is_secret)) {
                return Err(Error::refused(format!("{given} may hold secrets, so it is out of reach.")));
            }
            return Ok(Path::new(".").join(real));
        }
        Err(outside())
    }

    pub fn read(&self, given: &str) -> Result<Vec<u8>> {
        self.read_real(&self.resolve(given)?).on_path("read", Path::new(given))
    }

    fn read_real(&self, path: &Path) -> io::Result<Vec<u8>> {
        // Opening a pipe would wait for ever.
        let flags = (OFlags::NONBLOCK | OFlags::NOFOLLOW).bits().cast_signed();
        let file = self.top.open_with(path, OpenOptions::new().read(true).custom_flags(flags))?;
        let about = file.metadata()?;
        if !about.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        if about.len() > LARGEST_FILE {
            return Err(io::Error::other("it is larger than 16 MiB"));
        }
        let mut bytes = Vec::new();
        file.take(LARGEST_FILE).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Puts a new file in the old one's place, so that a failure loses nothing and no hard link is written through.
    pub fn write(&self, given: &str, content: &[u8]) -> Result<()> {
        let path = self.resolve(given)?;
        let write = || {
            let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
                return Err(io::Error::other("it is a folder"));
            };
            self.top.create_dir_all(parent)?;
            let (folder, draft) = (self.top.open_dir(parent)?, format!(".lodge-{}", random_token(6)));
            let mut file = folder.open_with(&draft, OpenOptions::new().write(true).create_new(true))?;
            let mode = folder.metadata(name).map_or(Ok(()), |old| file.set_permissions(old.permissions()));
            let done = mode.and_then(|()| file.write_all(content)).and_then(|()| folder.rename(&draft, &folder, name));
            done.inspect_err(|_| _ = folder.remove_file(&draft))
        };
        write().on_path("write", Path::new(given))
    }

    /// The files at or under a path that git would not ignore, sorted, as paths that the other methods take.
    pub fn files(&self, given: &str, go_on: &mut dyn FnMut() -> Result<()>) -> Result<Vec<String>> {
        let start = self.resolve(given)?;
        if !self.top.metadata(&start).on_path("list", Path::new(given))?.is_dir() {
            return Ok(vec![self.name(&start)]);
        }
        let above: Vec<&Path> = start.ancestors().skip(1).filter(|folder| folder.starts_with(".")).collect();
        let above: Vec<Rc<Gitignore>> = above.into_iter().rev().filter_map(|folder| self.ignored_in(folder)).collect();
        let (mut found, mut folders) = (Vec::new(), vec![(start, above)]);
        while let Some((folder, mut rules)) = folders.pop() {
            go_on()?;
            rules.extend(self.ignored_in(&folder));
            for entry in self.top.read_dir(&folder).into_iter().flatten().flatten() {
                let (name, is_folder) = (entry.file_name(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
                let path = folder.join(&name);
                let mut verdicts = rules.iter().rev().map(|rule| rule.matched(self.inside.join(&path), is_folder));
                let is_ignored = verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore());
                match is_folder {
                    _ if is_ignored || name == ".git" => {}
                    true if name == "node_modules" => {}
                    true => folders.push((path, rules.clone())),
                    false => found.push(self.name(&path)),
                }
            }
            if found.len() > MOST_FILES {
                return Err(Error::refused(format!("{given} has more than {MOST_FILES} files. Name a part of it.")));
            }
        }
        found.sort_unstable();
        Ok(found)
    }

    fn ignored_in(&self, folder: &Path) -> Option<Rc<Gitignore>> {
        let bytes = self.read_real(&folder.join(".gitignore")).ok()?;
        let mut rules = GitignoreBuilder::new(self.inside.join(folder));
        // Git passes over a line that is no pattern, too.
        String::from_utf8_lossy(&bytes).lines().for_each(|line| _ = rules.add_line(None, line));
        rules.build().ok().map(Rc::new)
    }

    fn name(&self, real: &Path) -> String {
        let real = real.strip_prefix(".").unwrap_or(real);
        real.strip_prefix(&self.subfolder).map_or_else(|_| self.inside.join(real), Path::to_owned).display().to_string()
    }
}
