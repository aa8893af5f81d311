//! The rules of invocations, run headers and checkpoints.

use crate::bail;
use crate::checkpoint::{self, Prefix};
use crate::error::Result;
use crate::invocation::{self, Route};
use crate::json::{Arena, Value};
use crate::maka::legacy_header;
use crate::wire::Arguments;

pub fn call<'a>(arena: &'a Arena, name: &str, arguments: Arguments<'_, 'a>) -> Result<Value<'a>> {
    let (first, second) = (arguments.at(0), arguments.at(1));
    Ok(match name {
        // A boolean is the cheapest answer to carry back.
        "checkOpening" => invocation::check_opening(first).map(|()| true)?.into(),
        "checkRunEvent" => invocation::check_run_event(first).map(|()| true)?.into(),
        "checkLegacyHeader" => legacy_header::check(first).map(|()| true)?.into(),
        "isCheckpoint" => checkpoint::is_valid(first, second.as_text()).into(),
        "sourceDigest" => arena.spelled(&checkpoint::source_digest(first.items())?.to_string()).into(),
        "prefixMismatch" => prefix_of(second.items())?.mismatch(first).into(),
        "checkpointBlock" => checkpoint::block(arena, first).into(),
        "canReplaceCheckpoint" => checkpoint::can_replace(first, second).into(),
        "selectCheckpoint" => {
            let pairs: Vec<_> = first.items().iter().map(|pair| (pair.get("checkpoint"), pair.get("event"))).collect();
            checkpoint::select(&pairs).into()
        }
        // The store's twins of rules that `lib/` applies itself. Differential tests hold each pair together.
        "isTerminal" => invocation::is_terminal(first).into(),
        "isOpening" => invocation::is_opening(first).into(),
        "isInline" => invocation::is_inline(first).into(),
        "isSameRoute" => Route::of_opening(first).is_some_and(|route| Route::of_opening(second) == Some(route)).into(),
        _ => bail!(Internal, "no rule is named {name}"),
    })
}

fn prefix_of(events: &[Value<'_>]) -> Result<Prefix> {
    let mut prefix = Prefix::default();
    events.iter().try_for_each(|event| prefix.push(*event))?;
    Ok(prefix)
}
