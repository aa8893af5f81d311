//! A long read of one snapshot, on a connection and a thread of its own, so that the ledger goes on taking calls.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use rusqlite::InterruptHandle;

use crate::bail;
use crate::error::{Result, contain_panic};
use crate::store::file::Database;

/// How long one look at an errand may keep the ledger's other calls waiting.
const POLL: Duration = Duration::from_millis(1);

/// What an errand and its owner both see.
#[derive(Default)]
pub struct Watch {
    done: AtomicI64,
    total: AtomicI64,
    is_cancelled: AtomicBool,
}

impl Watch {
    pub fn expect(&self, total: i64) {
        self.total.store(total, Relaxed);
    }

    /// Counts work that is done, and fails once nobody waits for the rest.
    pub fn advance(&self, count: i64) -> Result<()> {
        self.done.fetch_add(count, Relaxed);
        if self.is_cancelled.load(Relaxed) { bail!(Closed, "the call was cancelled") } else { Ok(()) }
    }

    /// How much is done, and of how much.
    pub fn progress(&self) -> (i64, i64) {
        let done = self.done.load(Relaxed);
        (done, self.total.load(Relaxed).max(done))
    }
}

/// Dropping it stops the work, and drops any outcome that was not taken.
pub struct Errand<T> {
    pub watch: Arc<Watch>,
    outcome: Receiver<Result<T>>,
    running: Option<(InterruptHandle, JoinHandle<()>)>,
}

impl<T: Send + 'static> Errand<T> {
    /// `work` sees the ledger as it is now.
    pub fn start(
        database: &Database,
        work: impl FnOnce(&Database, &Watch) -> Result<T> + Send + 'static,
    ) -> Result<Self> {
        let (send, outcome) = channel();
        let mut errand = Self { watch: Arc::default(), outcome, running: None };
        let Some(reader) = database.second_reader() else {
            let _ = send.send(database.reading(|| work(database, &errand.watch)));
            return Ok(errand);
        };
        let (interrupt, watch) = (reader.connection.get_interrupt_handle(), errand.watch.clone());
        let builder = std::thread::Builder::new().name("ledgerfold errand".into()).stack_size(8 << 20);
        let thread = builder.spawn(move || {
            let outcome = contain_panic(|| work(&reader, &watch));
            // Whoever hears of the end may at once want the WAL, which the snapshot holds.
            drop(reader);
            let _ = send.send(outcome);
        })?;
        errand.running = Some((interrupt, thread));
        Ok(errand)
    }

    /// The outcome, once there is one.
    pub fn poll(&self) -> Result<Option<T>> {
        match self.outcome.recv_timeout(POLL) {
            Ok(outcome) => outcome.map(Some),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => bail!(Internal, "an errand ended with no outcome"),
        }
    }
}

impl<T> Drop for Errand<T> {
    fn drop(&mut self) {
        self.watch.is_cancelled.store(true, Relaxed);
        if let Some((interrupt, thread)) = self.running.take() {
            // SQLite forgets an interrupt that comes between two statements.
            while {
                interrupt.interrupt();
                matches!(self.outcome.recv_timeout(POLL), Err(RecvTimeoutError::Timeout))
            } {}
            let _ = thread.join();
        }
    }
}
