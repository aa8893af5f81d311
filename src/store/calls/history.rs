//! Reading what the model sees, and recording checkpoints over it.

use super::Call;
use super::store::Known;
use crate::checkpoint::{self, Draft};
use crate::error::Result;
use crate::invocation::Route;
use crate::json::Value;
use crate::object;
use crate::schema::Rule::{self, Closed, ListOf, NonBlank, NonEmpty, Open, Str};
use crate::schema::{optional, required};
use crate::store::facts::events;
use crate::store::history::{Audience, Context, Delta, Folded, Replica, Source, checkpoints};
use crate::store::writer::{Writer, admit};
use crate::wire::Reply;

const ROUTE: Rule = Open(&[required("modelId", Str), optional("providerStateIdentity", Str)]);
const AUDIENCE: Rule = Closed(&[optional("route", ROUTE), optional("runId", Str)]);
const CHECKPOINT: Rule = Closed(&[
    required("runId", NonEmpty),
    required("throughEventId", NonEmpty),
    required("summary", NonBlank),
    optional("ifApplied", ListOf(&Str)),
]);

fn audience(options: Value<'_>) -> Result<Audience<'_>> {
    AUDIENCE.check(options, "options")?;
    let [identity, model_id] = ["providerStateIdentity", "modelId"].map(|key| options.get("route").get(key).as_text());
    let route =
        identity.zip(model_id).map(|(identity, model)| Route { identity: identity.to_buf(), model_id: model.to_buf() });
    Ok(Audience { route, run_id: options.get("runId").as_text() })
}

pub fn load_transitions<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let arena = call.arena;
    call.with_source(|Source { database, catalog, .. }, _| {
        Ok(catalog.records.load_all(database, arena, &catalog.directory)?.to_value(arena))
    })
}

/// Sends the events that the replica's reader lacks, and gives `{splices, lists?, context?}`.
fn send_changes<'a>(
    source: Source<'_>,
    arena: &'a crate::json::Arena,
    reply: &mut Reply<'_>,
    replica: &mut Replica,
    context: Option<(&mut Context, Audience<'_>)>,
) -> Result<Value<'a>> {
    let mut delta = Delta::new(reply);
    replica.refresh(source, Some(&mut delta))?;
    let context = context.map(|(context, audience)| context.select(source, replica, arena, &audience)).transpose()?;
    let lists = if context.is_none() { replica.take_lists(source, arena) } else { None };
    Ok(object!(arena, {"splices": delta.splices(arena), "lists": lists, "context": context}))
}

pub fn read<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let options = call.checked(1, "options", const { Closed(&[optional("turnId", Str)]) })?;
    let (arena, mut replica) = (call.arena, Replica::of_turn(options.get("turnId").as_text()));
    call.with_source(|source, reply| send_changes(source, arena, reply, &mut replica, None))
}

pub fn read_context<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (arena, audience) = (call.arena, audience(call.at(1))?);
    let (mut replica, mut context) = (Replica::default(), Context::default());
    call.with_source(|source, reply| send_changes(source, arena, reply, &mut replica, Some((&mut context, audience))))
}

/// Takes the Session, the view's handle, and the options of a model context if one is wanted.
pub fn refresh_view<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (handle, options) = (call.at(1), call.at(2));
    let audience = (!options.is_undefined()).then(|| audience(options)).transpose()?;
    let session = call.session()?;
    // A failed refresh drops the view's state, so that the next one sends everything again.
    let mut view = call.memory.take::<Known>(handle);
    let Known { catalog, replica, context } = &mut *view;
    catalog.refresh(call.database, &session)?;
    let source = Source { database: call.database, session: &session, catalog };
    let changes = send_changes(source, call.arena, call.reply, replica, audience.map(|audience| (context, audience)))?;
    call.memory.hold(handle, view);
    Ok(changes)
}

pub fn explain<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (arena, event_id) = (call.arena, call.text(1, "runtimeEventId")?);
    call.with_source(|source, _| {
        let (run, sequence) = source.require_event(event_id)?;
        source.catalog.records.require_scoped()?;
        events::at(source.database, run, sequence, |row| {
            let folded = Folded::of_row(source, arena, run, row)?;
            let id = |transition: Value<'a>| transition.get("transitionId");
            let refusal = |(transition, reason)| object!(arena, {"transitionId": id(transition), "reason": reason});
            Ok(object!(arena, {
                "projection": folded.projection(source, arena, run, row)?,
                "withheld": folded.outcome.withheld,
                "applied": arena.array(folded.applied().map(id)),
                "rejected": arena.array(folded.refusals().map(refusal)),
            }))
        })
    })
}

pub fn record_checkpoint<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (arena, options, now) = (call.arena, call.checked(1, "options", CHECKPOINT)?, call.now(2)?);
    let [run_id, through_id, summary] =
        ["runId", "throughEventId", "summary"].map(|key| options.get(key).as_text().unwrap_or_default());
    let session_id = call.session_id()?;
    let seen = options.get("ifApplied").as_array().map(|ids| ids.iter().filter_map(|id| id.as_text()).collect());
    call.with_history(|source, replica, context| {
        let run = source.require_invocation(run_id)?;
        let prefixes = checkpoints::prefixes_through(source, replica, through_id, seen.as_ref())?;
        let previous_id =
            context.checkpoint(source, replica, arena)?.and_then(|current| current.get("checkpointId").as_text());
        let (raw, effective_digest) = (&prefixes.raw, prefixes.effective_digest());
        let checkpoint = checkpoint::build(
            arena,
            Draft { session_id, raw, effective_digest, summary, previous_id, created_at: now },
        )?;
        let event = admit::run_event(arena, checkpoints::run_event(arena, run, checkpoint))?;
        Writer::run_on(source.database, session_id, |writer| writer.append_run_event(arena, event))?;
        Ok(checkpoint)
    })
}
