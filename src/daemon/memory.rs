//! Keeping an idle daemon small.

#[cfg(target_os = "linux")]
use std::ops::Range;

/// Has large blocks go back to the system when they are freed. After one picture, glibc would keep 20 MiB for the next.
pub fn keep_no_spare() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: It only sets a threshold, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 256 << 10);
    }
}

/// Whether more code is mapped than waiting takes, which is about 10 MiB. Only Linux tells.
pub fn has_worked() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kib = status.split_whitespace().skip_while(|word| *word != "RssFile:").nth(1);
    kib.and_then(|kib| kib.parse::<u64>().ok()).is_some_and(|kib| kib > 11 << 10)
}

/// Gives back what the last work has left in memory.
pub fn release() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: It touches only free memory, under the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
    #[cfg(target_os = "linux")]
    release_code();
}

/// Unmaps the program's own code and constants, which come back from the file as they are needed.
///
/// Linux maps a program in large pieces, so starting up or running one job leaves most of it mapped, although waiting
/// takes a small part. The pages stay in the system's file cache, where they can be reclaimed at no cost.
#[cfg(target_os = "linux")]
fn release_code() {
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
