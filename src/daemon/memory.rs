//! Keeping an idle daemon small.

#[cfg(target_os = "linux")]
use std::ops::Range;

/// Unmaps the program's own code and constants, which come back from the file as they are needed.
///
/// Linux maps a program in large pieces, so starting up or running one job leaves most of it mapped, although waiting
/// takes a small part. The pages stay in the system's file cache, where they can be reclaimed at no cost.
#[cfg(target_os = "linux")]
pub fn release_code() {
    static SEGMENTS: std::sync::LazyLock<Vec<Range<usize>>> = std::sync::LazyLock::new(segments);
    for segment in &*SEGMENTS {
        // SAFETY: The range is a mapping of a file that was never writable, so reading it again gives the same bytes.
        let _ =
            unsafe { rustix::mm::madvise(segment.start as *mut _, segment.len(), rustix::mm::Advice::LinuxDontNeed) };
    }
}

/// The program's code, and the constants that lie before it. What lies after it was written to as it was loaded.
#[cfg(target_os = "linux")]
fn segments() -> Vec<Range<usize>> {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let mapping = |line: &str| {
        let [range, access, _, _, inode] = line.split(' ').take(5).collect::<Vec<_>>().try_into().ok()?;
        let [start, end] = <[&str; 2]>::from(range.split_once('-')?).map(|hex| usize::from_str_radix(hex, 16).ok());
        Some((start?..end?, access.to_owned(), inode.to_owned()))
    };
    let mappings: Vec<_> = maps.lines().filter_map(mapping).collect();
    let here = segments as *const () as usize;
    let Some(code) = mappings.iter().position(|(range, ..)| range.contains(&here)) else { return Vec::new() };
    let is_constant = |access: &str, inode: &str| inode == mappings[code].2 && inode != "0" && !access.contains('w');
    let own = mappings[..=code].iter().filter(|(_, access, inode)| is_constant(access, inode));
    own.map(|(range, ..)| range.clone()).collect()
}

#[cfg(not(target_os = "linux"))]
pub fn release_code() {}
