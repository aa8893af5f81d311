//! How much each Session holds, and how much of the file that takes. No body is read.

use foldhash::HashMap;

use super::Watch;
use crate::error::{Code, Result};
use crate::json::{Arena, TextBuf};
use crate::store::facts::artifacts::Artifact;
use crate::store::facts::{Run, Session, Stored, bodies, events, run_events};
use crate::store::file::{Database, Tally};
use crate::wire::pack;

pub struct Stats {
    pub sessions: Vec<SessionStats>,
    pub file_bytes: i64,
}

#[derive(Default)]
pub struct SessionStats {
    pub id: TextBuf,
    /// Its records and payloads, with nothing shared or compressed.
    pub logical_bytes: i64,
    /// Its rows, and each of its bodies once, as stored.
    pub stored_bytes: i64,
    /// The part of that which no other Session shares.
    pub exclusive_bytes: i64,
    /// The counting stopped at damage.
    pub is_damaged: bool,
}

struct Use {
    size: bodies::Size,
    /// The last Session to use the body, by its place in the list.
    user: usize,
    is_shared: bool,
}

struct Counter<'d> {
    database: &'d Database,
    watch: &'d Watch,
    uses: HashMap<i64, Use>,
    finished: Vec<SessionStats>,
    current: SessionStats,
}

pub fn measure(database: &Database, watch: &Watch) -> Result<Stats> {
    let sessions = Session::all(database)?;
    watch.expect(sessions.iter().map(Session::record_count).sum());
    let (uses, finished, current) = Default::default();
    let mut counter = Counter { database, watch, uses, finished, current };
    for session in sessions {
        match counter.count_session(&session) {
            Err(error) if error.code == Code::Corrupt => counter.current.is_damaged = true,
            counted => counted?,
        }
        counter.finished.push(SessionStats { id: session.id, ..std::mem::take(&mut counter.current) });
    }
    for body in counter.uses.values().filter(|body| !body.is_shared) {
        counter.finished[body.user].exclusive_bytes += body.size.stored;
    }
    let file_bytes = database.integer("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", [])?;
    Ok(Stats { sessions: counter.finished, file_bytes: file_bytes.unwrap_or(0) })
}

impl Counter<'_> {
    fn count_session(&mut self, session: &Session) -> Result<()> {
        let database = self.database;
        for run in Run::all_unindexed(database, session)? {
            events::scan_unindexed(database, &run, Tally::default(), |row| self.count_stored(row.stored))?;
            run_events::scan_unindexed(database, &run, |row| self.count_stored(row.stored))?;
        }
        let arena = Arena::default();
        let artifacts = Artifact::all(database, &arena, session)?;
        artifacts.iter().try_for_each(|artifact| self.count(pack(artifact.record).len(), artifact.body))
    }

    fn count_stored(&mut self, stored: Stored<'_>) -> Result<()> {
        self.count(stored.value.len(), stored.body_keys())
    }

    fn count(&mut self, row_bytes: usize, body_keys: impl IntoIterator<Item = i64>) -> Result<()> {
        let (stats, user) = (&mut self.current, self.finished.len());
        for total in [&mut stats.logical_bytes, &mut stats.stored_bytes, &mut stats.exclusive_bytes] {
            *total += row_bytes as i64;
        }
        for key in body_keys {
            let known = self.uses.remove(&key);
            let size = known.as_ref().map_or_else(|| bodies::size(self.database, key), |known| Ok(known.size))?;
            // The size is read without its checksum, so damage could make it anything.
            stats.logical_bytes = stats.logical_bytes.saturating_add(size.content);
            if known.as_ref().is_none_or(|known| known.user != user) {
                stats.stored_bytes += size.stored;
            }
            let is_shared = known.is_some_and(|known| known.is_shared || known.user != user);
            self.uses.insert(key, Use { size, user, is_shared });
        }
        self.watch.advance(1)
    }
}
