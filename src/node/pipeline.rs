//! [`pipeline::Pipeline`] for `lib/bridge/batch.ts`.

use napi::Env;
use napi::bindgen_prelude::{Array, Uint16ArraySlice};
use napi_derive::napi;

use super::convert::{self, Answer};
use crate::calls::pipeline;

#[napi]
pub struct Pipeline(Option<pipeline::Pipeline>);

#[napi]
impl Pipeline {
    #[napi(constructor, catch_unwind)]
    pub fn new(rule: String) -> Self {
        Self(Some(pipeline::Pipeline::new(rule)))
    }

    #[napi(catch_unwind)]
    pub fn push(
        &mut self,
        env: &Env,
        words: Uint16ArraySlice,
        length: u32,
        attached: Array,
        units: u32,
    ) -> napi::Result<()> {
        if let Some(pipeline) = &mut self.0 {
            pipeline.push(words[..length as usize].to_vec(), convert::long_strings(env, &attached, units as usize)?);
        }
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn finish(&mut self, env: &Env) -> napi::Result<Vec<Answer>> {
        let chunks = self.0.take().map_or(Ok(Vec::new()), pipeline::Pipeline::finish);
        Ok(chunks.map_err(|error| convert::throw(env, &error))?.into_iter().map(Answer::Chunk).collect())
    }
}
