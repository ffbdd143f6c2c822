//! Keeping an idle daemon small.

/// Unmaps the program's own code, which comes back from the file as it is needed.
///
/// Linux maps a program in large pieces, so starting up or running one job leaves most of it mapped, although waiting
/// takes a small part. The pages stay in the system's file cache, where they can be reclaimed at no cost.
#[cfg(target_os = "linux")]
pub fn release_code() {
    let here = release_code as *const () as usize;
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let code = maps.lines().find_map(|line| {
        let (start, rest) = line.split_once('-')?;
        let (end, rest) = rest.split_once(' ')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        (range.contains(&here) && rest.starts_with("r-xp") && rest.contains('/')).then_some(range)
    });
    if let Some(code) = code {
        // SAFETY: The range is a read-only mapping of a file, so reading it again gives the same bytes.
        let _ = unsafe { rustix::mm::madvise(code.start as *mut _, code.len(), rustix::mm::Advice::LinuxDontNeed) };
    }
}

#[cfg(not(target_os = "linux"))]
pub fn release_code() {}
