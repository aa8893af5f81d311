use super::streams;
use crate::digest::Digest;
use crate::error::Result;
use crate::json::{Arena, TextBuf, Value};
use crate::store::facts::{Cut, Summary};

/// A durable event, with everything worked out that does not need the database.
pub struct NewEvent {
    pub session_id: TextBuf,
    pub(super) run_id: TextBuf,
    pub(super) invocation_id: TextBuf,
    pub(super) turn_id: TextBuf,
    pub(super) id: TextBuf,
    pub(super) ts: f64,
    pub(super) summary: Summary,
    pub(super) base_digest: Option<Digest>,
    /// The stream that it completes.
    pub(super) stream: Option<i64>,
    pub cut: Cut,
}

impl NewEvent {
    /// Takes an [admitted](super::admit::event) event.
    pub fn new<'a>(arena: &'a Arena, event: Value<'a>) -> Result<Self> {
        let [session_id, run_id, invocation_id, turn_id, id] = ["sessionId", "runId", "invocationId", "turnId", "id"]
            .map(|key| event.get(key).as_text().unwrap_or_default().to_buf());
        let (summary, base_digest) = Summary::of_event(arena, event)?;
        let (ts, stream) = (event.get("ts").as_finite().unwrap_or_default(), streams::completed_by(event));
        Ok(Self {
            session_id,
            run_id,
            invocation_id,
            turn_id,
            id,
            ts,
            summary,
            base_digest,
            stream,
            cut: Cut::of_event(arena, event),
        })
    }
}
