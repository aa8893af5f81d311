//! Maka's database, as the import's child process holds it.

use std::path::Path;

use napi::Env;
use napi::bindgen_prelude::{Array, BufferSlice, Function, Null};
use napi_derive::napi;
use rusqlite::types::ValueRef;

use super::convert;
use crate::maka::source::Source;

#[napi]
pub struct MakaSource(Source);

#[napi]
impl MakaSource {
    #[napi(constructor, catch_unwind)]
    pub fn new(env: &Env, path: String) -> napi::Result<Self> {
        Source::open(Path::new(&path)).map(Self).map_err(|error| convert::throw(env, &error))
    }

    /// Calls `visit` with each row as an array. What it throws ends the query.
    #[napi(catch_unwind)]
    pub fn each<'e>(
        &self,
        env: &'e Env,
        sql: String,
        parameters: Vec<String>,
        visit: Function<'e, Array<'e>, ()>,
    ) -> napi::Result<()> {
        let mut visited = Ok(());
        let queried = self.0.each(&sql, &parameters, |row| {
            // A scope for each row, or all of them would stay alive until the query ends.
            visited = env.run_in_scope(|| visit.call(to_array(env, row)?));
            visited.is_ok()
        });
        visited.and_then(|()| queried.map_err(|error| convert::throw(env, &error)))
    }

    #[napi(catch_unwind)]
    pub fn check_unchanged(&self, env: &Env) -> napi::Result<()> {
        self.0.check_unchanged().map_err(|error| convert::throw(env, &error))
    }
}

fn to_array<'e>(env: &'e Env, row: &[ValueRef<'_>]) -> napi::Result<Array<'e>> {
    let mut array = env.create_array(0)?;
    for cell in row {
        match *cell {
            ValueRef::Null => array.insert(Null),
            ValueRef::Integer(number) => array.insert(number),
            ValueRef::Real(number) => array.insert(number),
            ValueRef::Text(text) => array.insert(&*String::from_utf8_lossy(text)),
            ValueRef::Blob(bytes) => array.insert(BufferSlice::copy_from(env, bytes)?),
        }?;
    }
    Ok(array)
}
