//! The binding. It converts and delegates, and is the only code that names napi.

mod convert;
mod ledger;
mod maka;
mod pipeline;

use std::cell::Cell;

use napi::Env;
use napi::bindgen_prelude::{Array, Uint16ArraySlice, Unknown};
use napi_derive::napi;

use crate::calls;
use crate::digest::Digest;
use crate::error::contain_panic;
use crate::json::{Arena, Value};
use crate::wire::{Arguments, Reply, Tape};
use convert::Answer;

thread_local! {
    /// Kept between calls, since growing a new one costs a small call more than its work.
    static ARENA: Cell<Arena> = Cell::default();
}

/// Runs the pure rule `name` on the first `length` words of a tape.
#[napi(catch_unwind)]
pub fn call(env: &Env, name: String, words: Uint16ArraySlice, length: u32, attached: Array) -> napi::Result<Answer> {
    let attachments = convert::attachments(env, &attached)?;
    let tape = Tape { words: &words[..length as usize], attachments: &attachments };
    let mut arena = ARENA.take();
    let answer = contain_panic(|| {
        Ok(match calls::call(&arena, &name, Arguments(&tape.read(&arena)?))? {
            Value::Bool(flag) => Answer::Flag(flag),
            Value::Utf8(text) => Answer::Made(convert::string(env, text)),
            value => {
                let mut reply = Reply::default();
                reply.push_sharing(value, &attachments)?;
                Answer::Chunk(reply.finish())
            }
        })
    });
    arena.recycle();
    ARENA.set(arena);
    answer.map_err(|error| convert::throw(env, &error))
}

/// The SHA-256 of a string's UTF-8, in hex. A tape would spell the string only to have it read back.
#[napi(catch_unwind)]
pub fn hash_text(env: &Env, text: Unknown) -> napi::Result<String> {
    let mut units = Vec::new();
    convert::read_utf16(env, text, &mut units)?;
    Ok(Digest::of_units(&units).hex())
}
