//! The ledger's calls by the names that `lib/ledger/` gives them. Each module checks its arguments and does one concern.

mod archives;
mod artifacts;
mod call;
mod copy;
mod events;
mod history;
mod ingest;
mod inspect;
mod invocations;
mod mirror;
mod sessions;
mod store;
#[cfg(test)]
mod tests;
mod upkeep;

use call::Call;
pub use store::Store;

use crate::error;
use crate::error::Result;
use crate::json::{Arena, Value};
use crate::store::writer::NewEvent;
use crate::wire::{Arguments, Attachment, Reply, Tape};

const PREPARED_BYTES_MAX: usize = 256 * 1024;

/// The transaction that a call runs in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// One snapshot.
    Read,
    /// A commit that it may share with the writes queued beside it.
    Write,
    /// None: it makes its own.
    Own,
}

/// Gives the reply's last value. Any records that it sends come before that.
type Handler = for<'a> fn(&mut Call<'_, 'a, '_>) -> Result<Value<'a>>;

fn find(name: &str) -> Option<(Access, Handler)> {
    use Access::{Own, Read, Write};
    Some(match name {
        "appendRuntimeEvent" => (Write, events::append),
        "appendChunks" => (Write, events::append_chunks),
        "ensureTerminal" => (Write, events::ensure_terminal),
        "appendRunEvent" => (Write, events::append_run_event),
        "readRun" => (Read, events::read_run),
        "readSession" => (Read, events::read_session),
        "readEntries" => (Read, events::read_entries),
        "readRunEvents" => (Read, events::read_run_events),
        "ingest" => (Write, ingest::ingest),
        "importRows" => (Write, ingest::import_rows),
        "mirrorDoubts" => (Read, mirror::doubts),
        "sessionVersion" => (Read, mirror::version),
        "mirrorRuns" => (Write, mirror::mirror),

        "beginInvocation" => (Write, invocations::begin),
        "recoverInvocation" => (Write, invocations::recover),
        "listInvocations" => (Read, invocations::list),
        "listInvocationsBounded" => (Read, invocations::list_bounded),
        "listInvocationsPage" => (Read, invocations::list_page),
        "readInvocation" => (Read, invocations::read),
        "readRunInvocation" => (Read, invocations::read_by_run),
        "listOpenInvocations" => (Read, invocations::list_open),

        "loadTransitions" => (Read, history::load_transitions),
        "readHistory" => (Read, history::read),
        "readContext" => (Read, history::read_context),
        "refreshView" => (Read, history::refresh_view),
        "explain" => (Read, history::explain),
        "recordCheckpoint" => (Write, history::record_checkpoint),

        "archive" => (Write, archives::archive),
        "prune" => (Write, archives::prune),
        "recordTransition" => (Write, archives::record_transition),
        "archiveToolResult" => (Write, archives::keep_body),
        "readArchivedBody" => (Read, archives::read_body),
        "readArchive" => (Read, archives::read_page),
        "searchArchive" => (Read, archives::search),

        "createArtifact" => (Write, artifacts::create),
        "readArtifact" => (Read, artifacts::read),
        "listArtifacts" => (Read, artifacts::list),
        "deleteArtifact" => (Write, artifacts::delete),
        "publishArtifact" => (Write, artifacts::publish),
        "retractArtifact" => (Write, artifacts::retract),

        "copySession" => (Write, copy::copy),
        "reclaimStep" => (Own, upkeep::reclaim_step),
        "verifyStep" => (Own, upkeep::verify_step),
        "backupStep" => (Own, upkeep::backup_step),
        "statsStep" => (Own, upkeep::stats_step),

        "listSessions" => (Read, sessions::list),
        "listRuns" => (Read, sessions::list_runs),
        "listEvents" => (Read, inspect::list_events),
        "readAnyRunEvents" => (Read, events::read_any_run_events),
        "listAnyInvocations" => (Read, invocations::list_any),
        "weighHistory" => (Read, inspect::weigh_history),
        "purgeSession" => (Write, sessions::purge),
        "rebuildStep" => (Own, sessions::rebuild_step),
        "release" => (Own, store::release),
        _ => return None,
    })
}

/// A call, with its arguments as they were when it was made.
pub enum Job {
    Named { name: String, words: Vec<u32>, attachments: Vec<Attachment> },
    Append(Box<NewEvent>),
}

impl Job {
    /// Does on this thread what part of the job it can, for when the ledger's own is busy. A large event is left to
    /// the ledger's all the same, so that no event loop stalls.
    pub fn prepared(self) -> Self {
        let Self::Named { name, words, attachments } = &self else { return self };
        let tape = Tape { words, attachments };
        if name != "appendRuntimeEvent" || tape.size() > PREPARED_BYTES_MAX {
            return self;
        }
        events::prepare_append(&tape).map_or(self, |event| Self::Append(event.into()))
    }

    pub fn access(&self) -> Access {
        match self {
            Self::Named { name, .. } => find(name).map_or(Access::Own, |(access, _)| access),
            Self::Append(_) => Access::Write,
        }
    }

    pub fn run(&self, store: &mut Store, reply: &mut Reply<'_>) -> Result<()> {
        match self {
            Self::Named { name, words, attachments } => call(store, name, &Tape { words, attachments }, reply),
            Self::Append(event) => events::finish_append(store, event),
        }
    }
}

fn call(store: &mut Store, name: &str, tape: &Tape<'_>, reply: &mut Reply<'_>) -> Result<()> {
    let (access, handler) = find(name).ok_or_else(|| error!(Internal, "no ledger call is named {name}"))?;
    let Store { database, memory } = store;
    Arena::lend(|arena| {
        let arguments = tape.read(arena)?;
        let mut call = Call { database, memory, arena, arguments: Arguments(&arguments), reply };
        let result = if access == Access::Read { database.reading(|| handler(&mut call)) } else { handler(&mut call) }?;
        reply.end_with(result)
    })
}
