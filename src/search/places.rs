//! Reading where a term occurs, through FTS5's interface for ranking functions, which rusqlite does not wrap.
//!
//! The `fts5vocab` table gives the same as a row for each occurrence, which takes several times as long.

use std::ffi::{CStr, c_int, c_void};
use std::ptr;

use rusqlite::Connection;
use rusqlite::ffi::{self, Fts5Context, Fts5ExtensionApi, Fts5PhraseIter, sqlite3_context, sqlite3_value};

use super::DocumentId;
use crate::error::{Error, Result};
use crate::store::Sql;

/// A document and a word's number in it. The title's words are below zero.
pub(super) type Place = (DocumentId, i32);

/// How far apart the numbers of two columns begin. The text is the second column, and begins at zero.
const COLUMN: i32 = 1 << 30;
/// The function's name, and the type under which SQLite passes it the list to fill.
const NAME: &CStr = c"places";

/// An index that has been taught the function.
pub(super) struct Places<'a>(&'a Connection);

impl<'a> Places<'a> {
    pub fn of(index: &'a Connection) -> Result<Self> {
        let mut api: *mut ffi::fts5_api = ptr::null_mut();
        index.first("SELECT fts5(?)", (((&raw mut api).cast::<c_void>(), c"fts5_api_ptr"),), |_| Ok(()))?;
        // SAFETY: FTS5 has left null here, or its interface, which lives as long as the connection. It copies the name.
        let status = unsafe {
            let create = api.as_ref().and_then(|api| api.xCreateFunction);
            create.map(|create| create(api, NAME.as_ptr(), ptr::null_mut(), Some(gather), None))
        };
        match status {
            Some(ffi::SQLITE_OK) => Ok(Self(index)),
            _ => Err(Error::failed("SQLite's full-text search could not be set up.")),
        }
    }

    /// Where one phrase in FTS5's syntax occurs, in order.
    pub fn read(&self, phrase: &str) -> Result<Vec<Place>> {
        let mut places: Vec<Place> = Vec::new();
        // The call for the first row goes through all of them. The pointer is unbound as the statement is put away.
        let list = ((&raw mut places).cast::<c_void>(), NAME);
        self.0.first("SELECT places(terms, ?) FROM terms(?) LIMIT 1", (list, phrase), |_| Ok(()))?;
        Ok(places)
    }
}

unsafe extern "C" fn gather(
    api: *const Fts5ExtensionApi,
    search: *mut Fts5Context,
    result: *mut sqlite3_context,
    count: c_int,
    arguments: *mut *mut sqlite3_value,
) {
    // SAFETY: FTS5 passes valid pointers and `count` arguments. Anything but the list from `read` gives null.
    unsafe {
        let list = if count == 1 { ffi::sqlite3_value_pointer(*arguments, NAME.as_ptr()) } else { ptr::null_mut() };
        let each_row = (*api).xQueryPhrase.filter(|_| !list.is_null());
        let status = each_row.map_or(ffi::SQLITE_MISUSE, |each_row| each_row(search, 0, list, Some(add_row)));
        if status != ffi::SQLITE_OK {
            ffi::sqlite3_result_error_code(result, status);
        }
    }
}

unsafe extern "C" fn add_row(api: *const Fts5ExtensionApi, row: *mut Fts5Context, list: *mut c_void) -> c_int {
    // SAFETY: FTS5 passes valid pointers, and `read` leaves its list alone until the statement has ended.
    unsafe {
        let (Some(rowid), Some(first), Some(next)) = ((*api).xRowid, (*api).xPhraseFirst, (*api).xPhraseNext) else {
            return ffi::SQLITE_MISUSE;
        };
        let (places, id) = (&mut *list.cast::<Vec<Place>>(), DocumentId(rowid(row)));
        let (mut cursor, mut column, mut offset) = (Fts5PhraseIter { a: ptr::null(), b: ptr::null() }, -1, 0);
        let status = first(row, 0, &mut cursor, &mut column, &mut offset);
        while column >= 0 {
            places.push((id, (column - 1) * COLUMN + (offset & (COLUMN / 2 - 1))));
            next(row, &mut cursor, &mut column, &mut offset);
        }
        status
    }
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;
    use crate::config::Home;
    use crate::store::{self, Store};

    fn index() -> (TempDir, Store) {
        let home = TempDir::new().unwrap();
        let index = store::index::create(&Home::at(home.path()), 1, &[crate::search::SCHEMA]).unwrap();
        let rows = "INSERT INTO terms (rowid, title, text) VALUES \
            (9, 'new roof', 'roof tile roof'), (7, 'gone', 'roof'), (4, '', 'a room'), (5, 'cellar', '');
            DELETE FROM terms WHERE rowid = 7";
        index.execute_batch(rows).unwrap();
        (home, index)
    }

    #[test]
    fn places_come_in_order_without_removed_documents() {
        let (_home, index) = index();
        let places = Places::of(&index).unwrap();
        let read = |phrase| places.read(phrase).unwrap().iter().map(|(id, at)| (id.0, *at)).collect::<Vec<_>>();
        assert_eq!(read("\"roof\""), [(9, 1 - COLUMN), (9, 0), (9, 2)]);
        assert_eq!(read("\"roo\" *"), [(4, 1), (9, 1 - COLUMN), (9, 0), (9, 2)]);
        assert_eq!([read("\"gone\""), read("\"\""), read("\"\" *")], [[], [], []]);
    }

    #[test]
    fn the_function_takes_nothing_but_its_own_list() {
        let (_home, index) = index();
        Places::of(&index).unwrap();
        for call in ["places(terms)", "places(terms, 1)", "places(terms, x'00')"] {
            assert!(index.first(&format!("SELECT {call} FROM terms('roof')"), [], |_| Ok(())).is_err(), "{call}");
        }
    }
}
