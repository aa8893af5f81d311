//! Moves strings, bytes and errors across Node-API.

use napi::bindgen_prelude::{Array, BufferSlice, FromNapiValue, ToNapiValue, Uint8ArraySlice, Unknown};
use napi::{Env, JsValue, Status, ValueType, check_status, sys};

use crate::error::{Code, Error};
use crate::wire::{Attachment, Chunk};

/// The words of a tape that are in use. JavaScript keeps them signed, which V8 handles faster.
pub fn words(words: &[i32], length: u32) -> &[u32] {
    bytemuck::cast_slice(&words[..length as usize])
}

/// Copies a tape's long strings and byte arrays out of JavaScript.
pub fn attachments(env: &Env, attached: &Array) -> napi::Result<Vec<Attachment>> {
    let mut units = Vec::new();
    (0..attached.len())
        .map(|index| {
            let value = item(attached, index)?;
            if value.get_type()? != ValueType::String {
                return Ok(Attachment::Bytes(Uint8ArraySlice::from_unknown(value)?.to_vec()));
            }
            units.clear();
            read_utf16(env, value, &mut units).map(|()| Attachment::spell(&units))
        })
        .collect()
}

/// Appends a tape's long strings to `units` without spelling them, and says where each one ends.
pub fn long_strings(env: &Env, attached: &Array, units: &mut Vec<u16>) -> napi::Result<Vec<usize>> {
    (0..attached.len()).map(|index| read_utf16(env, item(attached, index)?, units).map(|()| units.len())).collect()
}

fn item<'env>(array: &Array<'env>, index: u32) -> napi::Result<Unknown<'env>> {
    array.get(index)?.ok_or_else(|| napi::Error::from_status(Status::InvalidArg))
}

/// Appends a string to `units`. UTF-16 is the only exact read: UTF-8 replaces a lone surrogate and Latin-1 truncates.
fn read_utf16(env: &Env, string: Unknown, units: &mut Vec<u16>) -> napi::Result<()> {
    let mut length = 0;
    // SAFETY: a null buffer asks for the length. The second call writes at most `length + 1` units, for which there
    // is room, and reports how many it wrote before the terminator.
    unsafe {
        let read = sys::napi_get_value_string_utf16;
        check_status!(read(env.raw(), string.raw(), std::ptr::null_mut(), 0, &mut length))?;
        units.reserve(length + 1);
        check_status!(read(
            env.raw(),
            string.raw(),
            units.spare_capacity_mut().as_mut_ptr().cast(),
            length + 1,
            &mut length
        ))?;
        units.set_len(units.len() + length);
    }
    Ok(())
}

/// A string as UTF-8, a lone surrogate becoming U+FFFD. napi's own read first measures it, which costs more than the copy.
pub fn read_utf8(env: &Env, string: Unknown) -> napi::Result<Vec<u8>> {
    let mut length = 0;
    // SAFETY: a null buffer asks for the length. The second call writes at most `room` bytes, for which there is room,
    // and reports how many it wrote before the terminator.
    unsafe {
        check_status!(sys::napi_get_value_string_utf16(env.raw(), string.raw(), std::ptr::null_mut(), 0, &mut length))?;
        let room = 3 * length + 1;
        let mut bytes = Vec::<u8>::with_capacity(room);
        let read = sys::napi_get_value_string_utf8;
        check_status!(read(env.raw(), string.raw(), bytes.as_mut_ptr().cast(), room, &mut length))?;
        bytes.set_len(length);
        Ok(bytes)
    }
}

/// V8 decodes UTF-8 several times slower than this.
pub fn string(env: &Env, text: &str) -> napi::Result<sys::napi_value> {
    if text.is_ascii() {
        return Ok(env.create_string_latin1(text)?.raw());
    }
    let mut units = vec![0; text.len()];
    let length = encoding_rs::mem::convert_str_to_utf16(text, &mut units);
    Ok(env.create_string_utf16(&units[..length])?.raw())
}

/// What JavaScript gets back: a boolean, a string or `[tape, ascii, utf16]`.
pub enum Answer {
    Flag(bool),
    Made(napi::Result<sys::napi_value>),
    Chunk(Chunk),
}

impl ToNapiValue for Answer {
    unsafe fn to_napi_value(raw_env: sys::napi_env, answer: Self) -> napi::Result<sys::napi_value> {
        let env = Env::from_raw(raw_env);
        match answer {
            // SAFETY: the caller vouches for the environment.
            Self::Flag(flag) => unsafe { bool::to_napi_value(raw_env, flag) },
            Self::Made(value) => value,
            Self::Chunk(chunk) => {
                let mut parts = env.create_array(3)?;
                parts.set(0, BufferSlice::copy_from(&env, &chunk.tape)?)?;
                parts.set(1, env.create_string_latin1(&chunk.ascii)?)?;
                parts.set(2, env.create_string_utf16(&chunk.utf16)?)?;
                Ok(parts.raw())
            }
        }
    }
}

/// Throws `error` as its JavaScript class, and gives the status that tells napi so.
pub fn throw(env: &Env, error: &Error) -> napi::Error {
    let message = error.message.replace('\0', "\\u0000");
    let thrown = match error.code {
        Code::Type => env.throw_type_error(&message, None),
        Code::Range => env.throw_range_error(&message, None),
        code => env.throw_error(&message, Some(code.as_str())),
    };
    thrown.err().unwrap_or_else(|| napi::Error::from_status(Status::PendingException))
}
