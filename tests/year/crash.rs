//! Crashes between any two transactions: from a chosen commit on, nothing that this thread writes to any database is kept.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::sync::Once;

use rusqlite::ffi;

thread_local! {
    /// How many more commits succeed. It is negative once one has failed.
    static FUSE: Cell<Option<i64>> = const { Cell::new(None) };
}

/// Gives every connection that is opened from now on its fuse.
pub fn install() {
    unsafe extern "C" fn commit(_: *mut c_void) -> c_int {
        FUSE.set(FUSE.get().map(|left| left - 1));
        FUSE.get().is_some_and(|left| left < 0).into()
    }
    unsafe extern "C" fn opened(
        db: *mut ffi::sqlite3,
        _: *mut *mut c_char,
        _: *const ffi::sqlite3_api_routines,
    ) -> c_int {
        // SAFETY: SQLite passes an open connection, and the hook takes no data.
        unsafe { ffi::sqlite3_commit_hook(db, Some(commit), std::ptr::null_mut()) };
        ffi::SQLITE_OK
    }
    static ONCE: Once = Once::new();
    // SAFETY: The extension neither opens nor closes a connection.
    ONCE.call_once(|| unsafe { rusqlite::auto_extension::register_auto_extension(opened) }.unwrap());
}

/// Lets `work` commit so many times, and gives nothing if it tried more.
pub fn after<T>(commits: Option<i64>, work: impl FnOnce() -> T) -> Option<T> {
    FUSE.set(commits);
    let value = work();
    FUSE.take().is_none_or(|left| left >= 0).then_some(value)
}
