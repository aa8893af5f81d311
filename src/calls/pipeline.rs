//! Runs a rule on one batch of inputs while JavaScript is still writing the next.
//!
//! The caller runs whatever the helper thread has no time for, so a busy or missing second core costs little, and no
//! more than a few batches are ever in memory. The helper sleeps between jobs, since starting one costs as much as a
//! small fold.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::error;
use crate::error::{Result, contain_panic};
use crate::json::Arena;
use crate::wire::{Arguments, Attachment, Chunk, Reply, Tape};

const WAITING_BATCHES_MAX: usize = 3;
/// The helper's last batch is nearly done when the caller starts to wait, and waking a thread costs about as much.
const SPIN: Duration = Duration::from_micros(300);
/// Fresh memory costs a fold more in page faults than the copying does, so buffers up to this size are used again.
const KEPT_BYTES_MAX: usize = 1024 * 1024;

pub struct Batch {
    pub rule: String,
    pub words: Vec<u32>,
    /// The long strings, end to end. Spelling them is left to whichever thread takes the batch.
    pub units: Vec<u16>,
    /// Where each one ends in `units`.
    pub ends: Vec<usize>,
}

type Answered = (usize, Result<Chunk>);

#[derive(Default)]
struct Waiting {
    batches: VecDeque<(usize, Batch)>,
    is_closed: bool,
    /// The emptied `units` of answered batches.
    spare: Vec<Vec<u16>>,
}

#[derive(Default)]
struct Queue {
    waiting: Mutex<Waiting>,
    changed: Condvar,
}

impl Queue {
    fn lock(&self) -> MutexGuard<'_, Waiting> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The oldest batch, if more than `spared` are waiting.
    fn take(&self, spared: usize) -> Option<(usize, Batch)> {
        let batches = &mut self.lock().batches;
        if batches.len() > spared { batches.pop_front() } else { None }
    }

    fn answer(&self, (number, mut batch): (usize, Batch)) -> Answered {
        let answer = contain_panic(|| {
            let strings = [0].iter().chain(&batch.ends).zip(&batch.ends).map(|(start, end)| &batch.units[*start..*end]);
            let attachments: Vec<_> = strings.map(Attachment::spell).collect();
            let mut reply = Reply::default();
            Arena::lend(|arena| {
                let inputs = Tape { words: &batch.words, attachments: &attachments }.read(arena)?;
                reply.push(super::call(arena, &batch.rule, Arguments(&inputs))?)
            })?;
            Ok(reply.finish())
        });
        if batch.units.capacity() * size_of::<u16>() <= KEPT_BYTES_MAX {
            batch.units.clear();
            self.lock().spare.push(batch.units);
        }
        (number, answer)
    }

    fn help(&self, answers: &Sender<Answered>) {
        let is_idle = |waiting: &mut Waiting| waiting.batches.is_empty() && !waiting.is_closed;
        let next = || self.changed.wait_while(self.lock(), is_idle).ok()?.batches.pop_front();
        std::iter::from_fn(next).for_each(|batch| _ = answers.send(self.answer(batch)));
    }
}

pub struct Pipeline {
    queue: Arc<Queue>,
    helper: Option<JoinHandle<()>>,
    helped: Receiver<Answered>,
    answered: Vec<Answered>,
    pushed: usize,
}

impl Default for Pipeline {
    fn default() -> Self {
        let (queue, (answers, helped)) = (Arc::new(Queue::default()), channel());
        let shared = Arc::clone(&queue);
        let spawn = || thread::Builder::new().name("ledgerfold-hash".into()).spawn(move || shared.help(&answers)).ok();
        let helper = thread::available_parallelism().is_ok_and(|cores| cores.get() > 1).then(spawn).flatten();
        Self { queue, helper, helped, answered: Vec::new(), pushed: 0 }
    }
}

impl Pipeline {
    /// An empty buffer for the next batch's `units`.
    pub fn spare_units(&self) -> Vec<u16> {
        self.queue.lock().spare.pop().unwrap_or_else(|| Vec::with_capacity(KEPT_BYTES_MAX / size_of::<u16>()))
    }

    pub fn push(&mut self, batch: Batch) {
        self.queue.lock().batches.push_back((self.pushed, batch));
        self.queue.changed.notify_one();
        self.pushed += 1;
        self.work_down_to(WAITING_BATCHES_MAX);
    }

    fn work_down_to(&mut self, spared: usize) {
        while let Some(batch) = self.queue.take(spared) {
            self.answered.push(self.queue.answer(batch));
        }
    }

    /// The reply to each batch since the last call, in the order pushed, or the error of the first that failed.
    pub fn finish(&mut self) -> Result<Vec<Chunk>> {
        self.work_down_to(0);
        let (mut answered, pushed) = (std::mem::take(&mut self.answered), std::mem::take(&mut self.pushed));
        let since = Instant::now();
        while answered.len() < pushed && since.elapsed() < SPIN {
            answered.extend(self.helped.try_iter());
            thread::yield_now();
        }
        while answered.len() < pushed {
            answered.push(self.helped.recv().map_err(|_| error!(Internal, "the hashing thread failed"))?);
        }
        answered.sort_unstable_by_key(|(number, _)| *number);
        answered.into_iter().map(|(_, answer)| answer).collect()
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        self.queue.lock().is_closed = true;
        self.queue.changed.notify_one();
        _ = self.helper.take().map(JoinHandle::join);
    }
}
