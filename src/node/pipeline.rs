//! [`pipeline::Pipeline`] for `lib/bridge/batch.ts`.

use napi::Env;
use napi::bindgen_prelude::{Array, Int32ArraySlice};
use napi_derive::napi;

use super::convert::{self, Answer};
use crate::calls::pipeline::{self, Batch};

/// Its thread ends when it is collected, as it is when its environment ends.
#[napi]
#[derive(Default)]
pub struct Pipeline(pipeline::Pipeline);

#[napi]
impl Pipeline {
    #[napi(constructor, catch_unwind)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi(catch_unwind)]
    pub fn push(
        &mut self,
        env: &Env,
        rule: String,
        words: Int32ArraySlice,
        length: u32,
        attached: Array,
    ) -> napi::Result<()> {
        let mut units = self.0.spare_units();
        let ends = convert::long_strings(env, &attached, &mut units)?;
        self.0.push(Batch { rule, words: convert::words(&words, length).to_vec(), units, ends });
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn finish(&mut self, env: &Env) -> napi::Result<Vec<Answer>> {
        Ok(self.0.finish().map_err(|error| convert::throw(env, &error))?.into_iter().map(Answer::Chunk).collect())
    }
}
