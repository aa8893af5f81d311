//! Creating, reading and deleting artifacts.

use super::Call;
use crate::error::Result;
use crate::json::Value;
use crate::store::facts::artifacts::Artifact;
use crate::store::writer::{PROJECTION_SOURCE, Published};
use crate::{bail, error, object};

/// Takes the Session, Maka's `create` input without its content, the content, and the time.
fn store<'a>(call: &Call<'_, 'a, '_>, input: Value<'a>) -> Result<Published<'a>> {
    let Value::Bytes(bytes) = call.at(2) else { bail!(Type, "artifact.content must be a string or a Uint8Array") };
    call.write(|writer| writer.create_artifact(call.arena, input, bytes, call.now(3)?))
}

pub fn create<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let published = store(call, call.at(1))?;
    Ok(object!(call.arena, {"record": published.artifact.record, "publishedByThisCall": published.by_this_call}))
}

fn find<'a>(call: &Call<'_, 'a, '_>) -> Result<Option<Artifact<'a>>> {
    Artifact::find_in(call.database, call.arena, &call.session()?, call.text(1, "artifactId")?)
}

pub fn read<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (session_id, id) = (call.session_id()?, call.text(1, "artifactId")?);
    let artifact = find(call)?.ok_or_else(|| error!(NotFound, "artifact {id} not found in Session {session_id}"))?;
    let bytes = artifact.payload(call.database, |bytes| Ok(call.arena.bytes(bytes)))?;
    let bytes =
        bytes.ok_or_else(|| error!(NotFound, "the payload of artifact {id} was missing when it was imported"))?;
    Ok(object!(call.arena, {"record": artifact.record, "bytes": Value::Bytes(bytes)}))
}

pub fn list<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let artifacts = Artifact::all(call.database, call.arena, &call.session()?)?;
    Ok(call.arena.array(artifacts.iter().map(|artifact| artifact.record)))
}

pub fn delete<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (session_id, id, source) = (call.session_id()?, call.text(1, "artifactId")?, call.text(2, "source")?);
    let Some(artifact) = find(call)?.filter(|artifact| artifact.record.get("source").as_text() == Some(source)) else {
        bail!(NotFound, "artifact {id} does not belong to Session {session_id} with source {source}");
    };
    call.write(|writer| writer.delete_artifact(&artifact)).map(|()| Value::Undefined)
}

/// As [`create`], for a projection's image. Gives a receipt if no artifact had its id.
pub fn publish<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let published = store(call, call.arena.with(call.at(1), "source", PROJECTION_SOURCE))?;
    Ok(published.by_this_call.then_some(published.artifact.key).into())
}

/// Takes the Session, the id and a receipt. The key shows that this is still the artifact that was published.
pub fn retract<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let is_untouched =
        |artifact: &Artifact<'_>| Some(artifact.key as f64) == call.at(2).as_finite() && !artifact.reused;
    if let Some(artifact) = find(call)?.filter(is_untouched) {
        call.write(|writer| writer.delete_artifact(&artifact))?;
    }
    Ok(Value::Undefined)
}
