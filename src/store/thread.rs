//! The thread that owns a ledger's connection. It takes calls in order, and commits queued writes together.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::calls::{Access, Job, Store};
use super::file::Database;
use super::upkeep::wal;
use crate::error;
use crate::error::{Result, contain_panic};
use crate::wire::{Chunk, Reply};

/// So that a flood of writes still commits, and lets other processes in.
const WRITES_PER_COMMIT_MAX: usize = 256;
/// A caller's next call often follows its last answer at once, and waking a sleeping thread costs about this much.
const LINGER: Duration = Duration::from_micros(100);
const GATHERING_MIN: Duration = Duration::from_micros(500);
/// More writes in one commit than an agent's step makes.
const BUSY_WRITES: usize = 8;
const PARTS_AHEAD_MAX: usize = 24;
/// Long enough to sit out a garbage collection.
const READER_WAIT: Duration = Duration::from_millis(50);

/// Calls are answered in the order that they were made, so a message need not say whose it is.
pub enum Message {
    /// A part of the oldest unanswered call's reply.
    /// The ticket is to be dropped once it has been read.
    Part(Chunk, Arc<()>),
    /// The last part, or the error, of each of the oldest unanswered calls.
    Answers(Vec<Result<Chunk>>),
}

pub struct LedgerThread {
    /// `None` once it is closed.
    running: Option<(Sender<Job>, JoinHandle<()>)>,
}

impl LedgerThread {
    pub fn spawn(database: Database, send: impl Fn(Message) + Send + 'static) -> Result<Self> {
        let (jobs, queue) = channel();
        let builder = std::thread::Builder::new().name("ledgerfold".into()).stack_size(8 << 20);
        let thread = builder.spawn(move || {
            Worker { store: Store::new(database), queue, taken: VecDeque::new(), send, commit_time: Duration::ZERO }
                .run()
        })?;
        Ok(Self { running: Some((jobs, thread)) })
    }

    pub fn submit(&self, job: Job) -> Result<()> {
        let sent = self.running.as_ref().and_then(|(jobs, _)| jobs.send(job).ok());
        sent.ok_or_else(|| error!(Closed, "the ledger is closed"))
    }

    /// Finishes the queued calls and closes the file.
    pub fn close(&mut self) {
        if let Some((jobs, thread)) = self.running.take() {
            drop(jobs);
            let _ = thread.join();
        }
    }
}

impl Drop for LedgerThread {
    fn drop(&mut self) {
        self.close();
    }
}

struct Worker<Send> {
    store: Store,
    queue: Receiver<Job>,
    /// Jobs that have left the queue and are still to do, oldest first.
    taken: VecDeque<Job>,
    send: Send,
    /// How long the last commit took. The next takes latecomers for only that long, or busy callers would all wait on
    /// one commit when half of them could be preparing their next writes.
    commit_time: Duration,
}

impl<Send: Fn(Message)> Worker<Send> {
    fn run(mut self) {
        while let Some(job) = self.next_job() {
            if job.access() == Access::Write {
                self.taken.push_front(job);
                let answers = self.write_batch(WRITES_PER_COMMIT_MAX);
                self.taken.extend(self.queue.try_iter());
                let is_busy = answers.len() > BUSY_WRITES || !self.taken.is_empty();
                (self.send)(Message::Answers(answers));
                wal::write_back_if_long(&self.store.database, is_busy);
            } else {
                let answer = self.answer_alone(&job);
                (self.send)(Message::Answers(vec![answer]));
            }
        }
    }

    fn next_job(&mut self) -> Option<Job> {
        let idle_since = Instant::now();
        while self.taken.is_empty() && idle_since.elapsed() < LINGER {
            std::thread::yield_now();
            self.taken.extend(self.queue.try_iter());
        }
        self.taken.pop_front().or_else(|| self.queue.recv().ok())
    }

    fn next_write(&mut self) -> Option<Job> {
        self.taken.extend(self.queue.try_iter());
        self.taken.front().filter(|job| job.access() == Access::Write)?;
        self.taken.pop_front()
    }

    fn answer_alone(&mut self, job: &Job) -> Result<Chunk> {
        let (tickets, is_reader_stalled) = (Arc::new(()), Cell::new(false));
        let send_part = |chunk| {
            (self.send)(Message::Part(chunk, Arc::clone(&tickets)));
            // Running far ahead only costs memory. The wait is short, since the reader may be waiting for us to close.
            let (since, is_behind) = (Instant::now(), || Arc::strong_count(&tickets) > PARTS_AHEAD_MAX);
            while is_behind() && !is_reader_stalled.get() && since.elapsed() < READER_WAIT {
                std::thread::sleep(LINGER);
            }
            is_reader_stalled.set(is_behind());
        };
        let answer = answer(&mut self.store, job, Reply::streaming(&send_part));
        self.store.database.roll_back();
        answer
    }

    /// Answers the next writes, at most `limit`, once their commit is durable.
    ///
    /// A savepoint for each would cost more than a small write does. So when one fails halfway the transaction is
    /// dropped, the writes before it are made again, and it goes first in the next commit, where it fails alone.
    fn write_batch(&mut self, limit: usize) -> Vec<Result<Chunk>> {
        self.taken.extend(self.queue.try_iter());
        let queued_before = self.taken.len();
        if let Err(error) = self.store.begin_write() {
            // They have all waited for the lock as long, so they time out together.
            return std::iter::from_fn(|| self.next_write()).take(queued_before).map(|_| Err(error.clone())).collect();
        }
        let (mut jobs, mut answers, mut is_spoilt, begun) = (Vec::new(), Vec::new(), false, Instant::now());
        while !is_spoilt
            && jobs.len() < limit
            && (jobs.len() < queued_before || begun.elapsed() < self.commit_time.max(GATHERING_MIN))
            && let Some(job) = self.next_write()
        {
            let changes = self.store.database.connection.total_changes();
            let answer = answer(&mut self.store, &job, Reply::default());
            let database = &self.store.database;
            is_spoilt =
                answer.is_err() && (database.connection.total_changes() != changes || !database.in_transaction());
            jobs.push(job);
            answers.push(answer);
        }
        let gathered = Instant::now();
        let committed = if is_spoilt { Ok(()) } else { self.store.database.commit() };
        self.commit_time = gathered.elapsed();
        if is_spoilt || committed.is_err() {
            self.store.database.roll_back();
            self.store.forget_sessions();
        }
        match committed {
            Err(error) => answers.iter().map(|_| Err(error.clone())).collect(),
            Ok(()) if is_spoilt && jobs.len() > 1 => {
                jobs.into_iter().rev().for_each(|job| self.taken.push_front(job));
                self.write_batch(answers.len() - 1)
            }
            Ok(()) => answers,
        }
    }
}

fn answer(store: &mut Store, job: &Job, mut reply: Reply<'_>) -> Result<Chunk> {
    contain_panic(|| job.run(store, &mut reply))?;
    Ok(reply.finish())
}
