//! Putting a new file into a folder: under a safe name, whole, and never over another.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::files;

const STEM_BYTES: usize = 120;

/// A name that is one visible file on any system, and that a wikilink can hold.
pub fn safe_name(name: &str) -> String {
    let name = name.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_ending =
        |ending: &str| (1..=10).contains(&ending.len()) && ending.chars().all(|c| c.is_ascii_alphanumeric());
    match name.rsplit_once('.').filter(|(stem, ending)| !stem.is_empty() && is_ending(ending)) {
        Some((stem, ending)) => format!("{}.{}", safe_stem(stem), ending.to_lowercase()),
        None => safe_stem(name),
    }
}

/// The same for a title, whose slashes and dots mean nothing.
pub fn safe_stem(title: &str) -> String {
    let is_hidden = |c: char| {
        c.is_control() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let words = title.split(|c: char| c.is_whitespace() || is_hidden(c) || "/\\:*?\"<>|#^[]`%$".contains(c));
    let stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    match stem[..stem.floor_char_boundary(STEM_BYTES)].trim_matches(['.', ' ']) {
        "" => "Untitled".into(),
        stem => stem.into(),
    }
}

/// The first of `name`, `name 2`, `name 3`… that is free, or that `is_same` takes for this very file, and whether it is free.
pub fn find_place(wanted: &Path, is_same: impl Fn(&[u8]) -> bool) -> (PathBuf, bool) {
    let stem = wanted.file_stem().unwrap_or_default().to_string_lossy();
    let ending = wanted.extension().map(|ending| format!(".{}", ending.to_string_lossy())).unwrap_or_default();
    let (mut path, mut number) = (wanted.to_owned(), 1);
    while path.symlink_metadata().is_ok() {
        if path.is_file() && files::read_bytes(&path, files::DOCUMENT).is_ok_and(|bytes| is_same(&bytes)) {
            return (path, false);
        }
        number += 1;
        path.set_file_name(format!("{stem} {number}{ending}"));
    }
    (path, true)
}

/// Saves the bytes at `wanted` or beside it, unless they are there already, as after a crash.
pub fn save(wanted: &Path, bytes: &[u8]) -> Result<PathBuf> {
    save_unless(wanted, bytes, |other| other == bytes)
}

pub fn save_unless(wanted: &Path, bytes: &[u8], is_same: impl Fn(&[u8]) -> bool) -> Result<PathBuf> {
    let folder = wanted.parent().unwrap_or(wanted);
    files::private_folder(folder)?;
    loop {
        let (path, is_free) = find_place(wanted, &is_same);
        if !is_free || files::create(&path, bytes)? {
            return Ok(path);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_name_becomes_a_safe_one() {
        let long = format!("{}.pdf", "é".repeat(300));
        for (name, safe) in [
            ("Tax return 2026.PDF", "Tax return 2026.pdf"),
            ("../../.ssh/authorized_keys", "authorized_keys"),
            ("C:\\Users\\me\\a:b?.txt", "a b.txt"),
            (".gitignore", "gitignore"),
            ("..", "Untitled"),
            ("a]] ![[b\n- [ ] c#d.md", "a ! b - c d.md"),
            ("photo\u{202e}gpj.exe", "photo gpj.exe"),
            (&long, &format!("{}.pdf", "é".repeat(60))),
        ] {
            assert_eq!(super::safe_name(name), safe);
        }
    }
}
