//! Typed row numbers, with the glue that lets plain types be SQL values.

/// Declares a row number that is its own type. It parses with or without a leading `#`.
macro_rules! id_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub struct $name(pub i64);

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = std::num::ParseIntError;
            fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
                text.trim().trim_start_matches('#').parse().map(Self)
            }
        }

        impl rusqlite::ToSql for $name {
            fn to_sql(&self, assign: rusqlite::types::Assign) -> rusqlite::Result<()> {
                self.0.to_sql(assign)
            }
        }

        impl rusqlite::types::FromSql for $name {
            fn column_result(value: rusqlite::types::ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
                value.as_i64().map(Self)
            }
        }
    };
}

/// Stores a type through its `Display` and `FromStr`.
macro_rules! sql_as_text {
    ($($name:ty),+) => {$(
        impl rusqlite::ToSql for $name {
            fn to_sql(&self, assign: rusqlite::types::Assign) -> rusqlite::Result<()> {
                self.to_string().to_sql(assign)
            }
        }

        impl rusqlite::types::FromSql for $name {
            fn column_result(value: rusqlite::types::ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
                value.as_str()?.parse().map_err(rusqlite::types::FromSqlError::other)
            }
        }
    )+};
}

/// Stores a type as JSON text.
macro_rules! sql_as_json {
    ($($name:ty),+) => {$(
        impl rusqlite::ToSql for $name {
            fn to_sql(&self, assign: rusqlite::types::Assign) -> rusqlite::Result<()> {
                let json = serde_json::to_string(self);
                json.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.to_sql(assign)
            }
        }

        impl rusqlite::types::FromSql for $name {
            fn column_result(value: rusqlite::types::ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
                serde_json::from_str(value.as_str()?).map_err(rusqlite::types::FromSqlError::other)
            }
        }
    )+};
}

pub(crate) use {id_type, sql_as_json, sql_as_text};

id_type! {
    /// A finding's short number, which is never reused.
    FindingId
}
id_type! {
    /// One thing that the owner did, however many findings it changed: the unit of `undo`.
    ActionId
}
id_type!(ApprovalId);
id_type!(FleetId);
id_type!(RunId);
id_type!(ConversationId);
id_type!(MemoryId);
