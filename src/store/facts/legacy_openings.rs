//! Openings that are not events, because the run's events already had their places when openings came to Maka.

use rusqlite::params;

use super::{Opening, Run};
use crate::error::Result;
use crate::json::{Arena, Value};
use crate::store::file::{Checksum, Columns, Database};
use crate::wire::{Packed, pack};

/// An invocation record, and the `header` text that it was made from, if any.
#[derive(Clone, Copy)]
pub struct LegacyOpening<'a> {
    pub record: Value<'a>,
    pub checksum: i64,
}

fn checksum(run: &Run, value: &[u8]) -> i64 {
    Checksum::of(&[run.key]).and(value).finish()
}

pub fn insert<'a>(database: &Database, run: &Run, record: Value<'a>) -> Result<LegacyOpening<'a>> {
    let value = pack(record);
    let checksum = checksum(run, &value);
    database.execute("INSERT INTO legacy_openings VALUES (?, ?, ?)", params![run.key, checksum, value])?;
    Ok(LegacyOpening { record, checksum })
}

pub fn find<'a>(database: &Database, arena: &'a Arena, run: &Run) -> Result<Option<LegacyOpening<'a>>> {
    let found = database.first("SELECT checksum, value FROM legacy_openings WHERE run = ?", [run.key], |row| {
        let (stored_checksum, value) = (row.int(0)?, row.blob(1)?);
        if checksum(run, value) != stored_checksum {
            return Err(run.damage("the legacy opening"));
        }
        Ok(LegacyOpening { record: Packed::split(value)?.unpack(arena, &[])?, checksum: stored_checksum })
    })?;
    if found.is_none() && run.index.opening == Opening::Legacy {
        Err(run.damage("the legacy opening"))
    } else {
        Ok(found)
    }
}
