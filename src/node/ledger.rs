//! A ledger's thread, as JavaScript holds it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use napi::bindgen_prelude::{Array, Function, Int32ArraySlice, ToNapiValue};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, JsValue, Status, check_status, sys};
use napi_derive::napi;

use super::convert::{self, Answer};
use crate::error::contain_panic;
use crate::store::{Database, Job, LedgerThread, Message, OpenOptions};

/// Weak, so that an idle ledger does not keep the process alive.
type Listener = ThreadsafeFunction<Message, (), Message, Status, false, true>;

/// A part is `[chunk]`. Answers are `[undefined, …]`, each a chunk, `undefined` for an empty one, or `[code, message]`.
impl ToNapiValue for Message {
    unsafe fn to_napi_value(raw_env: sys::napi_env, message: Self) -> napi::Result<sys::napi_value> {
        let env = Env::from_raw(raw_env);
        let mut parts = env.create_array(0)?;
        match message {
            Self::Part(chunk, _ticket) => parts.insert(Answer::Chunk(chunk))?,
            Self::Answers(answers) => {
                parts.insert(())?;
                for answer in answers {
                    match answer {
                        Ok(chunk) if chunk.tape.is_empty() => parts.insert(())?,
                        Ok(chunk) => parts.insert(Answer::Chunk(chunk))?,
                        Err(error) => parts.insert(vec![error.code.as_str(), &error.message])?,
                    }
                }
            }
        }
        Ok(parts.raw())
    }
}

/// One that is collected without having been closed is closed then.
#[napi]
pub struct NativeLedger {
    thread: Rc<RefCell<LedgerThread>>,
    listener: Arc<Listener>,
    is_waiting: Cell<bool>,
}

#[napi]
impl NativeLedger {
    #[napi(constructor, catch_unwind)]
    pub fn new(
        env: &Env,
        path: String,
        create: bool,
        read_only: bool,
        busy_timeout_ms: u32,
        on_message: Function<'_, Message, ()>,
    ) -> napi::Result<Self> {
        let options = OpenOptions { create, read_only, busy_timeout: Duration::from_millis(busy_timeout_ms.into()) };
        let database = contain_panic(|| Database::open(&path, options)).map_err(|error| convert::throw(env, &error))?;
        let listener: Arc<Listener> = Arc::new(on_message.build_threadsafe_function().weak::<true>().build()?);
        let sender = Arc::clone(&listener);
        let send = move |message| _ = sender.call(message, ThreadsafeFunctionCallMode::NonBlocking);
        let thread =
            Rc::new(RefCell::new(LedgerThread::spawn(database, send).map_err(|error| convert::throw(env, &error))?));
        // Hooks run last first, so the thread ends before the listener that it calls is torn down.
        env.add_env_cleanup_hook(Rc::downgrade(&thread), |thread| {
            _ = thread.upgrade().map(|thread| thread.borrow_mut().close())
        })?;
        Ok(Self { thread, listener, is_waiting: Cell::new(false) })
    }

    /// Queues the call `name` on the first `length` words of a tape, which it copies.
    #[napi(catch_unwind)]
    pub fn submit(
        &self,
        env: &Env,
        name: String,
        words: Int32ArraySlice,
        length: u32,
        attached: Array,
    ) -> napi::Result<()> {
        let job = Job::Named {
            name,
            words: convert::words(&words, length).to_vec(),
            attachments: convert::attachments(env, &attached)?,
        };
        let job = if self.is_waiting.get() { job.prepared() } else { job };
        self.thread.borrow().submit(job).map_err(|error| convert::throw(env, &error))
    }

    /// Says whether the process must stay alive for an answer.
    #[napi(catch_unwind)]
    pub fn set_waiting(&self, env: &Env, is_waiting: bool) -> napi::Result<()> {
        self.is_waiting.set(is_waiting);
        if self.listener.aborted() {
            return Ok(());
        }
        let change = if is_waiting { sys::napi_ref_threadsafe_function } else { sys::napi_unref_threadsafe_function };
        // SAFETY: this is the listener's own thread, and it has not been finalised.
        check_status!(unsafe { change(env.raw(), self.listener.raw()) })
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.thread.borrow_mut().close();
    }
}
