//! Runs a rule on one batch of inputs while JavaScript is still writing the next.
//!
//! A helper thread lives for one pipeline. The caller runs whatever the helper has no time for, so a busy or missing
//! second core costs little, and no more than a few batches are ever in memory.

use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread::{self, JoinHandle};

use super::Arguments;
use crate::error;
use crate::error::{Result, contain_panic};
use crate::json::Arena;
use crate::wire::{Attachment, Chunk, Reply, Tape};

const WAITING_BATCHES_MAX: usize = 3;

static HAS_SECOND_CORE: LazyLock<bool> =
    LazyLock::new(|| thread::available_parallelism().is_ok_and(|cores| cores.get() > 1));

/// A batch's long strings as JavaScript gave them. Spelling them is left to whichever thread takes the batch.
pub struct LongStrings {
    pub units: Vec<u16>,
    /// Where each one ends in `units`.
    pub ends: Vec<usize>,
}

struct Batch {
    number: usize,
    words: Vec<u16>,
    strings: LongStrings,
}

type Answered = (usize, Result<Chunk>);

struct Queue {
    rule: String,
    waiting: Mutex<Receiver<Batch>>,
}

impl Queue {
    fn answer(&self, arena: &mut Arena, batch: Batch) -> Answered {
        arena.reset();
        let answer = contain_panic(|| {
            let LongStrings { units, ends } = &batch.strings;
            let starts = [0].iter().chain(ends);
            let attachments: Vec<_> =
                starts.zip(ends).map(|(start, end)| Attachment::spell(&units[*start..*end])).collect();
            let inputs = Tape { words: &batch.words, attachments: &attachments }.read(arena)?;
            let mut reply = Reply::default();
            reply.push(super::call(arena, &self.rule, Arguments(&inputs))?)?;
            Ok(reply.finish())
        });
        (batch.number, answer)
    }

    /// Answers batches until the sender is gone and none is left.
    fn drain(&self, arena: &mut Arena) -> Vec<Answered> {
        std::iter::from_fn(|| self.waiting.lock().ok()?.recv().ok()).map(|batch| self.answer(arena, batch)).collect()
    }
}

pub struct Pipeline {
    queue: Arc<Queue>,
    sender: SyncSender<Batch>,
    helper: Option<JoinHandle<Vec<Answered>>>,
    arena: Arena,
    answered: Vec<Answered>,
    pushed: usize,
}

impl Pipeline {
    pub fn new(rule: String) -> Self {
        let (sender, receiver) = sync_channel(WAITING_BATCHES_MAX);
        let queue = Arc::new(Queue { rule, waiting: Mutex::new(receiver) });
        let shared = Arc::clone(&queue);
        let spawn =
            || thread::Builder::new().name("ledgerfold-hash".into()).spawn(move || shared.drain(&mut Arena::default()));
        let helper = HAS_SECOND_CORE.then(spawn).and_then(std::io::Result::ok);
        Self { queue, sender, helper, arena: Arena::default(), answered: Vec::new(), pushed: 0 }
    }

    pub fn push(&mut self, words: Vec<u16>, strings: LongStrings) {
        let batch = Batch { number: self.pushed, words, strings };
        self.pushed += 1;
        if let Err(TrySendError::Full(batch) | TrySendError::Disconnected(batch)) = self.sender.try_send(batch) {
            self.answered.push(self.queue.answer(&mut self.arena, batch));
        }
    }

    /// Each batch's reply in the order pushed, or the error of the first that failed.
    pub fn finish(mut self) -> Result<Vec<Chunk>> {
        drop(self.sender);
        self.answered.extend(self.queue.drain(&mut self.arena));
        if let Some(helper) = self.helper {
            self.answered.extend(helper.join().map_err(|_| error!(Internal, "the hashing thread failed"))?);
        }
        self.answered.sort_unstable_by_key(|(number, _)| *number);
        self.answered.into_iter().map(|(_, answer)| answer).collect()
    }
}
