//! Creating and deleting artifacts.

use super::{Writer, admit};
use crate::archive::ARTIFACT_BYTES_MAX;
use crate::error::Result;
use crate::json::{Arena, Text, Value};
use crate::projection::TOKEN;
use crate::schema::Rule::{self, NonEmpty, Num, OneOf, Open, Str};
use crate::schema::{optional, required};
use crate::store::facts::artifacts::Artifact;
use crate::store::facts::bodies;
use crate::{bail, object};

/// The source of the images that a planner publishes.
pub const PROJECTION_SOURCE: &str = "tool_result_projection";

const NAME_UNITS_MAX: usize = 120;

const INPUT: Rule = Open(&[
    required("sessionId", TOKEN),
    required("turnId", NonEmpty),
    required("name", Str),
    required("kind", OneOf(&["file", "diff", "html", "image", "pdf"])),
    required("source", NonEmpty),
    optional("mimeType", Str),
    optional("summary", Str),
    optional("id", TOKEN),
    optional("now", Num),
]);

const RECORD: Rule = Open(&[required("id", NonEmpty), required("sessionId", NonEmpty)]);

/// Two creations of one id must agree on these, and on the bytes.
const METADATA: [&str; 8] = ["sessionId", "turnId", "name", "kind", "mimeType", "source", "summary", "sizeBytes"];

pub struct Published<'a> {
    pub artifact: Artifact<'a>,
    /// No record had this id. Only then may the caller take the artifact back.
    pub by_this_call: bool,
}

impl Writer<'_> {
    /// A name as Maka makes it safe for a file system.
    pub fn clean_name<'a>(arena: &'a Arena, name: Text<'_>) -> Text<'a> {
        let name = name.to_string_lossy().replace(['\\', '/', ':', '*', '?', '"', '<', '>', '|', '\0'], "-");
        let words: Vec<_> = name.split(Text::is_white_space).filter(|word| !word.is_empty()).collect();
        let mut units = 0;
        let fits = |character: &char| {
            units += character.len_utf16();
            units <= NAME_UNITS_MAX
        };
        let cleaned: String = words.join(" ").chars().take_while(fits).collect();
        arena.text(if cleaned.is_empty() { "artifact" } else { &cleaned })
    }

    /// Creates an artifact from Maka's `create` input, or finds the equal one.
    pub fn create_artifact<'a>(
        &mut self,
        arena: &'a Arena,
        input: Value<'a>,
        bytes: &[u8],
        now: f64,
    ) -> Result<Published<'a>> {
        INPUT.check(input, "artifact")?;
        let id = input.get("id").as_text().unwrap_or_else(|| arena.text(&uuid::Uuid::new_v4().to_string()));
        let given = input.get("name").as_text().unwrap_or_default();
        // Cleaning a stored name again could change it.
        let is_stored =
            self.find_artifact(arena, id)?.is_some_and(|stored| stored.record.get("name").is(given.spelled()));
        let name = if is_stored { given } else { Self::clean_name(arena, given) };
        let record = object!(arena, {
            "id": id,
            "sessionId": input.get("sessionId"),
            "turnId": input.get("turnId"),
            "createdAt": input.get("now").as_finite().unwrap_or(now),
            "name": name,
            "kind": input.get("kind"),
            "relativePath": self.relative_path(arena, id, name),
            "mimeType": input.get("mimeType"),
            "source": input.get("source"),
            "summary": input.get("summary"),
            "sizeBytes": bytes.len(),
        });
        let mut artifact = self.new_artifact(record, Some(bytes), now)?;
        let existing = self.equal_artifact(arena, &artifact)?;
        if let Some(existing) = existing {
            existing.delete(self.database, &mut self.session)?;
            // Creating it again also revives one that Maka had marked deleted, or whose payload was lost.
            let revived = existing.record.get("status").is("deleted");
            let record = if revived { arena.with(existing.record, "status", "live") } else { existing.record };
            artifact = Artifact { body: artifact.body, reused: true, wanted_at: now, record, ..existing };
        }
        self.insert_artifact(&mut artifact)?;
        Ok(Published { artifact, by_this_call: existing.is_none() })
    }

    /// Stores a whole record as it is, unless it is stored. Says whether it is new.
    pub fn put_artifact<'a>(
        &mut self,
        arena: &'a Arena,
        record: Value<'a>,
        bytes: Option<&[u8]>,
        imported: bool,
        now: f64,
    ) -> Result<bool> {
        RECORD.check(record, "artifact record")?;
        let mut artifact = Artifact { imported, ..self.new_artifact(arena.without_undefined(record), bytes, now)? };
        match self.equal_artifact(arena, &artifact)? {
            Some(existing) if existing.body.is_some() || artifact.body.is_none() => {
                // Whoever brings it in relies on it, so its publisher may no longer take it back.
                if !existing.imported && !existing.reused {
                    existing.delete(self.database, &mut self.session)?;
                    self.insert_artifact(&mut Artifact { reused: true, wanted_at: now, ..existing })?;
                }
                return Ok(false);
            }
            Some(payloadless) => payloadless.delete(self.database, &mut self.session)?,
            None => {}
        }
        self.insert_artifact(&mut artifact).map(|()| true)
    }

    /// Gives this Session a twin of another's artifact, over the same body. `id` must be new.
    pub fn share_artifact<'a>(
        &mut self,
        arena: &'a Arena,
        original: &Artifact<'a>,
        id: Text<'a>,
        now: f64,
    ) -> Result<()> {
        let path = self.relative_path(arena, id, original.record.get("name").as_text().unwrap_or_default());
        let members = [("id", id), ("sessionId", arena.keep(self.session.id.as_text())), ("relativePath", path)];
        let record = members.into_iter().fold(original.record, |record, (key, value)| arena.with(record, key, value));
        self.insert_artifact(&mut Artifact {
            body: original.body,
            imported: original.imported,
            ..self.new_artifact(record, None, now)?
        })
    }

    fn relative_path<'a>(&self, arena: &'a Arena, id: Text<'_>, name: Text<'_>) -> Text<'a> {
        arena.spelled(&format!("{}/{id}-{name}", self.session.id))
    }

    pub fn find_artifact<'a>(&self, arena: &'a Arena, id: Text<'_>) -> Result<Option<Artifact<'a>>> {
        Artifact::find_in(self.database, arena, &self.session, id)
    }

    pub fn delete_artifact(&mut self, artifact: &Artifact<'_>) -> Result<()> {
        self.wrote = true;
        artifact.delete(self.database, &mut self.session)
    }

    fn insert_artifact(&mut self, artifact: &mut Artifact<'_>) -> Result<()> {
        self.wrote = true;
        artifact.insert(self.database, &mut self.session)
    }

    fn new_artifact<'a>(&self, record: Value<'a>, bytes: Option<&[u8]>, now: f64) -> Result<Artifact<'a>> {
        admit::check_json(record, "artifact record")?;
        if record.get("sessionId").as_text() != Some(self.session.id.as_text()) {
            bail!(Conflict, "identity conflict: an artifact of another Session was given to {}", self.session.id);
        }
        if let Some(size) = bytes.map(<[u8]>::len).filter(|size| *size > ARTIFACT_BYTES_MAX) {
            bail!(TooLarge, "the artifact is {size} bytes, and the limit is {} MiB", ARTIFACT_BYTES_MAX >> 20);
        }
        let body = bytes.map(|bytes| bodies::put(self.database, bytes)).transpose()?;
        let session_key = self.session.key;
        Ok(Artifact { key: 0, session_key, body, imported: false, reused: false, wanted_at: now, record })
    }

    /// The stored artifact with this one's id. Fails if they differ.
    fn equal_artifact<'a>(&self, arena: &'a Arena, new: &Artifact<'a>) -> Result<Option<Artifact<'a>>> {
        let Some(existing) = Artifact::find(self.database, arena, new.id())? else { return Ok(None) };
        let metadata = |artifact: &Artifact<'a>| crate::json::plain(arena.pick(artifact.record, &METADATA));
        let bodies_differ = existing.body.zip(new.body).is_some_and(|(old, new)| old != new);
        if bodies_differ || metadata(&existing)? != metadata(new)? {
            bail!(Conflict, "artifact {} already exists with other content or metadata", new.id());
        }
        Ok(Some(existing))
    }
}
