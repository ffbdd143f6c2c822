//! Keeping an idle daemon small.

#[cfg(target_os = "linux")]
use std::ops::Range;

#[cfg(target_os = "linux")]
use rustix::mm::Advice;

/// Linux maps a cached file in blocks of up to 2 MiB, but no block that would cross the edge of a mapping.
#[cfg(target_os = "linux")]
const STRIPE: usize = 128 << 10;

#[cfg(target_os = "linux")]
static SEGMENTS: std::sync::LazyLock<Vec<Range<usize>>> = std::sync::LazyLock::new(segments);

/// Has the daemon take memory in small pieces, and keep none for later.
pub fn keep_no_spare() {
    // After one picture, glibc would keep 20 MiB for the next, and each thread that comes would get a heap of its own.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: They only set limits, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 256 << 10);
        libc::mallopt(libc::M_ARENA_MAX, 2);
    }
    // A mark on every other stripe makes each a mapping of its own.
    #[cfg(target_os = "linux")]
    for segment in &*SEGMENTS {
        for start in segment.clone().step_by(2 * STRIPE) {
            advise(&(start..segment.end.min(start + STRIPE)), Advice::LinuxDontDump);
        }
    }
}

/// Whether more code is mapped than waiting takes, which is up to 9 MiB. Only Linux tells.
pub fn has_worked() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kib = status.split_whitespace().skip_while(|word| *word != "RssFile:").nth(1);
    kib.and_then(|kib| kib.parse::<u64>().ok()).is_some_and(|kib| kib > 10 << 10)
}

/// Gives back what the last work has left in memory.
pub fn release() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: It touches only free memory, under the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
    // Waiting takes a small part of the code. The rest stays in the system's file cache, and comes back as it is needed.
    #[cfg(target_os = "linux")]
    SEGMENTS.iter().for_each(|segment| advise(segment, Advice::LinuxDontNeed));
}

#[cfg(target_os = "linux")]
fn advise(code: &Range<usize>, advice: Advice) {
    // SAFETY: The range is a mapping of a file that was never writable, so reading it again gives the same bytes.
    let _ = unsafe { rustix::mm::madvise(code.start as *mut _, code.len(), advice) };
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
