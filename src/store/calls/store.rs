//! What a ledger's thread keeps between calls.

use std::any::Any;

use foldhash::HashMap;

use super::Call;
use crate::error::Result;
use crate::json::{Text, TextBuf, Value};
use crate::store::file::Database;
use crate::store::history::archived_body::BodyReader;
use crate::store::history::{Context, Replica};
use crate::store::index::Catalog;
use crate::store::writer::RecentWriters;

const SESSIONS_KEPT_MAX: usize = 128;

pub struct Store {
    /// Dropped first, so that no errand's connection outlives the one that tidies the WAL away.
    pub(super) memory: Memory,
    pub database: Database,
}

/// What is known of one Session. Each part is checked against the Session's row before it is used.
#[derive(Default)]
pub struct Known {
    pub catalog: Catalog,
    pub replica: Replica,
    pub context: Context,
}

#[derive(Default)]
pub struct Memory {
    /// With the number of the use that touched each one last.
    sessions: HashMap<TextBuf, (u64, Known)>,
    uses: u64,
    /// Views and long calls, under numbers that JavaScript chooses and later releases.
    held: HashMap<u64, Box<dyn Any>>,
    pub bodies: BodyReader,
    pub writers: RecentWriters,
}

impl Store {
    pub fn new(database: Database) -> Self {
        Self { database, memory: Memory::default() }
    }

    pub fn begin_write(&mut self) -> Result<()> {
        self.database.begin_write().map(|()| self.memory.writers.check(&self.database))
    }

    /// For after a rollback, since what was learnt inside the transaction may never have happened.
    pub fn forget_sessions(&mut self) {
        self.memory.sessions.clear();
        self.memory.writers.forget();
    }
}

impl Memory {
    pub fn session(&mut self, id: Text<'_>) -> &mut Known {
        if self.sessions.len() >= SESSIONS_KEPT_MAX && !self.sessions.contains_key(id.spelled()) {
            let oldest = self.sessions.values().map(|(used, _)| *used).min();
            self.sessions.retain(|_, (used, _)| Some(*used) != oldest);
        }
        self.uses += 1;
        let (used, known) = self.sessions.entry(id.to_buf()).or_default();
        *used = self.uses;
        known
    }

    /// Takes out what is held under `handle`, or a new one. A call that fails never puts it back.
    pub fn take<T: Default + 'static>(&mut self, handle: Value<'_>) -> Box<T> {
        self.held.remove(&number(handle)).and_then(|held| held.downcast().ok()).unwrap_or_default()
    }

    pub fn hold<T: 'static>(&mut self, handle: Value<'_>, state: Box<T>) {
        self.held.insert(number(handle), state);
    }
}

fn number(handle: Value<'_>) -> u64 {
    handle.as_finite().unwrap_or_default() as u64
}

pub fn release<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    call.memory.held.remove(&number(call.at(0)));
    Ok(Value::Undefined)
}
