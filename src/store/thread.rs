//! The thread that owns a ledger's connection. It takes calls in order, and commits queued writes together.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use super::calls::{Access, Job, Store};
use super::file::Database;
use crate::error;
use crate::error::{Result, contain_panic};
use crate::wire::{Chunk, Reply};

/// So that a flood of writes still commits, and lets other processes in.
const WRITES_PER_COMMIT_MAX: usize = 256;

/// Calls are answered in the order that they were made, so a message need not say whose it is.
pub enum Message {
    /// A part of the oldest unanswered call's reply.
    Part(Chunk),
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
        let thread = builder.spawn(move || Worker { store: Store::new(database), queue, next: None, send }.run())?;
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
    /// A job that was taken from the queue and turned out not to be a write.
    next: Option<Job>,
    send: Send,
}

impl<Send: Fn(Message)> Worker<Send> {
    fn run(mut self) {
        while let Some(job) = self.next.take().or_else(|| self.queue.recv().ok()) {
            let answers = match job.access() {
                Access::Write => self.write_batch(job),
                Access::Read | Access::Own => vec![self.answer_alone(&job)],
            };
            (self.send)(Message::Answers(answers));
        }
    }

    fn answer_alone(&mut self, job: &Job) -> Result<Chunk> {
        let send_part = |chunk| (self.send)(Message::Part(chunk));
        let answer = answer(&mut self.store, job, Reply::streaming(&send_part));
        self.store.database.roll_back();
        answer
    }

    fn next_write(&mut self) -> Option<Job> {
        self.next = self.next.take().or_else(|| self.queue.try_recv().ok());
        self.next.take_if(|job| job.access() == Access::Write)
    }

    /// Nothing is answered until the commit is durable.
    fn write_batch(&mut self, first: Job) -> Vec<Result<Chunk>> {
        // These have all waited for the lock together, so they time out together.
        let mut waiting = vec![first];
        waiting.extend(std::iter::from_fn(|| self.next_write()).take(WRITES_PER_COMMIT_MAX - 1));
        if let Err(error) = self.store.database.begin_write() {
            return waiting.iter().map(|_| Err(error.clone())).collect();
        }
        let mut answers = Vec::new();
        let mut jobs = waiting.into_iter();
        while let Some(job) =
            jobs.next().or_else(|| (answers.len() < WRITES_PER_COMMIT_MAX).then(|| self.next_write())?)
        {
            let answer = self.write(&job);
            if !self.store.database.in_transaction() {
                // SQLite gave up the whole transaction, so the writes before this one are gone too.
                let error = answer.err().unwrap_or_else(|| error!(Io, "the transaction was rolled back"));
                return (0..answers.len() + 1 + jobs.len()).map(|_| Err(error.clone())).collect();
            }
            answers.push(answer);
        }
        if let Err(error) = self.store.database.commit() {
            self.store.database.roll_back();
            self.store.forget_sessions();
            answers.iter_mut().filter(|answer| answer.is_ok()).for_each(|answer| *answer = Err(error.clone()));
        }
        answers
    }

    /// One write of a batch, which fails alone.
    fn write(&mut self, job: &Job) -> Result<Chunk> {
        let started = self.store.database.execute("SAVEPOINT call", []);
        let answer = started.and_then(|_| answer(&mut self.store, job, Reply::default()));
        let database = &self.store.database;
        let undone = if answer.is_err() { database.execute("ROLLBACK TO call", []) } else { Ok(0) };
        let released = undone.and_then(|_| database.execute("RELEASE call", []));
        if released.is_err() {
            database.roll_back();
        }
        if answer.is_err() || released.is_err() {
            self.store.forget_sessions();
        }
        answer.and_then(|chunk| released.map(|_| chunk))
    }
}

fn answer(store: &mut Store, job: &Job, mut reply: Reply<'_>) -> Result<Chunk> {
    contain_panic(|| job.run(store, &mut reply))?;
    Ok(reply.finish())
}
