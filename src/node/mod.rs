//! The binding. It converts and delegates, and is the only code that names napi.

mod convert;
mod ledger;
mod maka;
mod pipeline;

use napi::Env;
use napi::bindgen_prelude::{Array, Int32ArraySlice, Unknown};
use napi_derive::napi;

use crate::calls;
use crate::error::{Result, contain_panic};
use crate::json::{Arena, Value};
use crate::wire::{Arguments, Reply, Tape};
use convert::Answer;

/// Runs the pure rule `name` on the first `length` words of a tape.
#[napi(catch_unwind)]
pub fn call(env: &Env, name: String, words: Int32ArraySlice, length: u32, attached: Array) -> napi::Result<Answer> {
    answer(env, convert::words(&words, length), &attached, |arena, arguments| calls::call(arena, &name, arguments))
}

/// [`calls::archive_digests`], with the source on the tape. A tape would spell the body only to have it read back.
#[napi(catch_unwind)]
pub fn archive_digests(
    env: &Env,
    body: Unknown,
    words: Int32ArraySlice,
    length: u32,
    attached: Array,
) -> napi::Result<Answer> {
    let body = convert::read_utf8(env, body)?;
    answer(env, convert::words(&words, length), &attached, |arena, arguments| {
        calls::archive_digests(arena, &body, arguments.at(0))
    })
}

fn answer(
    env: &Env,
    words: &[u32],
    attached: &Array,
    rule: impl for<'a> FnOnce(&'a Arena, Arguments<'_, 'a>) -> Result<Value<'a>>,
) -> napi::Result<Answer> {
    let attachments = convert::attachments(env, attached)?;
    let tape = Tape { words, attachments: &attachments };
    let answer = |arena: &Arena| {
        Ok(match rule(arena, Arguments(&tape.read(arena)?))? {
            Value::Bool(flag) => Answer::Flag(flag),
            Value::Utf8(text) => Answer::Made(convert::string(env, text)),
            value => {
                let mut reply = Reply::default();
                reply.push_sharing(value, &attachments)?;
                Answer::Chunk(reply.finish())
            }
        })
    };
    contain_panic(|| Arena::lend(answer)).map_err(|error| convert::throw(env, &error))
}
