//! Copying a Session.

use super::Call;
use crate::error::Result;
use crate::json::Value;
use crate::projection::TOKEN;
use crate::schema::Rule::{self, Closed, NonEmpty};
use crate::schema::{optional, required};
use crate::store::copy::{self, Request};
use crate::store::facts::Session;

const OPTIONS: Rule = Closed(&[required("sessionId", TOKEN), optional("throughTurnId", NonEmpty)]);

/// Takes the Session, the options, the time, and a terminal event that lacks only its ids. Gives pairs of event ids.
pub fn copy<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (arena, source_id, options) = (call.arena, call.session_id()?, call.checked(1, "options", OPTIONS)?);
    let request = Request {
        session_id: options.get("sessionId").as_text().unwrap_or_default(),
        through_turn: options.get("throughTurnId").as_text(),
        now: call.now(2)?,
        terminal: call.at(3),
    };
    Session::require(call.database, source_id)?;
    let ids = call.with_source(|source, _| copy::copy(source, arena, &request))?;
    Ok(arena.array(ids.into_iter().map(|pair| arena.array(pair))))
}
