//! What the command's reads need to know of a Session, beyond what hosts do.

use super::Call;
use crate::error::Result;
use crate::json::{Arena, Value};
use crate::object;
use crate::store::facts::{Traits, events};
use crate::store::file::Tally;

/// Sends where each durable event stands, run by run.
pub fn list_events<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (database, mut arena) = (call.database, Arena::default());
    call.with_directory(|directory, reply| {
        directory.runs().try_for_each(|run| {
            events::scan(database, run, Tally::default(), |row| {
                arena.reset();
                reply.push(object!(&arena, {
                    "id": arena.keep(row.id),
                    "runId": arena.keep(run.id.as_text()),
                    "ordinal": row.ordinal,
                    "partial": row.summary.traits.contains(Traits::PARTIAL),
                }))
            })
        })
    })?;
    Ok(Value::Undefined)
}

/// Gives the tokens of each event of the history that belongs in a prompt, as stored and as the model sees it.
pub fn weigh_history<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (arena, mut weights) = (call.arena, Vec::new());
    call.with_history(|source, replica, _| {
        replica.runs(source).try_for_each(|(run, entries)| {
            let mut durable = entries.iter().filter(|entry| entry.sequence.is_some());
            events::scan(source.database, run, Tally::default(), |row| {
                weights.extend(durable.next().filter(|entry| entry.summary.is_visible()).map(|entry| {
                    object!(arena, {
                        "id": arena.keep(row.id),
                        "runId": arena.keep(run.id.as_text()),
                        "raw": f64::from(row.summary.tokens),
                        "effective": f64::from(entry.summary.tokens),
                    })
                }));
                Ok(())
            })
        })
    })?;
    Ok(arena.array(weights))
}
