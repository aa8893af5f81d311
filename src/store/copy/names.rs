//! What each of the source's names becomes in the copy, and records rewritten to use the new ones.

use std::cell::{Cell, RefCell};
use std::sync::LazyLock;

use foldhash::HashMap;
use memchr::memmem::{self, Finder};
use uuid::Uuid;

use crate::archive::{address, placeholder};
use crate::error::Result;
use crate::json::{self, Arena, Text, TextBuf, Value};
use crate::store::facts::Run;
use crate::store::facts::artifacts::Artifact;
use crate::{bail, projection};

const ADDRESS_START: &str = "maka://archive";

/// Whatever [`Names::in_content`] would change holds one of these. A packed string is ASCII or else UTF-16LE.
static SIGNS: LazyLock<Vec<Finder<'static>>> = LazyLock::new(|| {
    let wide: Vec<u8> = ADDRESS_START.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let wide_kind: Vec<u8> = placeholder::KIND.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let narrow = [ADDRESS_START, placeholder::KIND, "session_file", "session_context"].map(str::as_bytes);
    narrow.into_iter().chain([&wide[..], &wide_kind[..]]).map(|sign| Finder::new(sign).into_owned()).collect()
});

/// Whether a packed value may hold a reference. If not, a copy can share it undecoded.
pub fn may_refer(packed: &[u8]) -> bool {
    SIGNS.iter().any(|sign| sign.find(packed).is_some())
}

/// UUIDs that ascend, so that a copy's ids can be dealt out in a wanted order.
pub struct Mint(u128);

impl Mint {
    pub fn new() -> Self {
        Self(Uuid::new_v4().as_u128() >> 32 << 32)
    }

    pub fn id<'a>(&mut self, arena: &'a Arena) -> Text<'a> {
        self.0 += 1;
        arena.spelled(Uuid::from_u128(self.0).hyphenated().encode_lower(&mut Uuid::encode_buffer()))
    }
}

pub struct Twin<'n> {
    pub original: Artifact<'n>,
    pub id: Text<'n>,
    /// A copied record refers to it.
    pub is_named: Cell<bool>,
}

#[derive(Default)]
pub struct Names<'n> {
    pub source_id: Text<'n>,
    pub session_id: Text<'n>,
    pub events: HashMap<&'n str, Text<'n>>,
    pub runs: HashMap<&'n str, Text<'n>>,
    pub invocations: HashMap<&'n str, Text<'n>>,
    pub artifacts: Vec<Twin<'n>>,
    /// Indexes into `artifacts`, by id and by `relativePath`.
    artifact_places: HashMap<&'n str, usize>,
    /// The ledger archives that have been rebuilt so far.
    pub addresses: HashMap<String, TextBuf>,
    /// The events whose archives were mentioned and are not among those.
    pub unresolved: RefCell<Vec<TextBuf>>,
}

impl<'n> Names<'n> {
    pub fn new(source_id: Text<'n>, session_id: Text<'n>) -> Self {
        Self { source_id, session_id, ..Self::default() }
    }

    pub fn add_artifact(&mut self, original: Artifact<'n>, id: Text<'n>) {
        let names = ["relativePath", "id"].into_iter().filter_map(|key| original.record.get(key).as_str());
        self.artifact_places.extend(names.map(|name| (name, self.artifacts.len())));
        self.artifacts.push(Twin { original, id, is_named: Cell::new(false) });
    }

    /// The id of the run's copy, which is its invocation's too.
    pub fn run(&self, run: &Run) -> Option<Text<'n>> {
        self.runs.get(run.id.as_text().spelled()).copied()
    }

    fn artifact(&self, name: &str) -> Option<Text<'n>> {
        let twin = &self.artifacts[*self.artifact_places.get(name)?];
        twin.is_named.set(true);
        Some(twin.id)
    }

    /// Renames the ids in a record of ids, such as an envelope or a lineage, going by their keys. One that points
    /// outside the copy stays.
    pub fn in_ids<'a>(&'a self, arena: &'a Arena, value: Value<'a>) -> Value<'a> {
        let Some(object) = value.as_object() else { return arena.map_children(value, |item| self.in_ids(arena, item)) };
        let renamed = object.entries().map(|(key, member)| match member.as_str() {
            Some(id) => self.id_under(key.spelled(), id).map_or(member, Value::from),
            None => self.in_ids(arena, member),
        });
        arena.object_of(object.shape, arena.slice(renamed))
    }

    fn id_under(&self, key: &str, id: &str) -> Option<Text<'n>> {
        let names_a = |kind: &str| key.ends_with(kind) || key.eq_ignore_ascii_case(kind);
        match key {
            // The provider's name for a message, which an event may have borrowed.
            "providerEventId" => None,
            _ if names_a("EventId") => self.events.get(id).copied(),
            _ if names_a("RunId") => self.runs.get(id).copied(),
            _ if names_a("InvocationId") => self.invocations.get(id).copied(),
            _ if names_a("ArtifactId") => self.artifact(id),
            _ => (names_a("SessionId") && self.source_id == id).then_some(self.session_id),
        }
    }

    /// Renames the references in what a model may see: session refs, placeholders and the addresses of archives.
    pub fn in_content<'a>(&'a self, arena: &'a Arena, value: Value<'a>) -> Value<'a> {
        if placeholder::is_placeholder(value) {
            return self.in_placeholder(arena, value);
        }
        let held = value.as_text().and_then(|text| placeholder::in_text(arena, text));
        match held.and_then(|held| json::plain(self.in_placeholder(arena, held)).ok()) {
            Some(renamed) => arena.text(&renamed).into(),
            None => self.in_one_level(arena, value, |child| self.in_content(arena, child)),
        }
    }

    fn in_placeholder<'a>(&'a self, arena: &'a Arena, held: Value<'a>) -> Value<'a> {
        let rebuilt = address::of_ledger(arena, held).ok().and_then(|old| self.new_address(arena, &old));
        let identity = rebuilt.and_then(|new| address::parse(arena, new));
        let renamed = self.in_ids(arena, self.inside_placeholder(arena, held));
        readdress(arena, identity.map_or(renamed, |identity| with_identity(arena, renamed, identity)))
    }

    /// It looks for no further placeholder: each one parsed from a text would start the limit on depth again.
    fn inside_placeholder<'a>(&'a self, arena: &'a Arena, value: Value<'a>) -> Value<'a> {
        self.in_one_level(arena, value, |child| self.inside_placeholder(arena, child))
    }

    /// Renames a text or a session ref, and leaves the children of anything else to `in_child`.
    fn in_one_level<'a>(
        &'a self,
        arena: &'a Arena,
        value: Value<'a>,
        in_child: impl FnMut(Value<'a>) -> Value<'a>,
    ) -> Value<'a> {
        if let Some(text) = value.as_text() {
            return self.in_text(arena, text).into();
        }
        let Some((key, name)) = self.own_ref(value) else { return arena.map_children(value, in_child) };
        let moved = arena.with(value, "sessionId", self.session_id);
        self.artifact(name).map_or(moved, |id| arena.with(moved, key, id))
    }

    fn new_address(&self, arena: &Arena, old: &str) -> Option<Text<'_>> {
        let new = self.addresses.get(old).map(TextBuf::as_text);
        if new.is_none() {
            let identity = address::parse(arena, Text::from_spelled(old)).unwrap_or_default();
            self.unresolved.borrow_mut().extend(identity.get("runtimeEventId").as_text().map(Text::to_buf));
        }
        new
    }

    /// The key and the name by which a ref points into the source.
    fn own_ref<'a>(&self, value: Value<'a>) -> Option<(&'static str, &'a str)> {
        let key = match value.get("kind").as_str()? {
            "session_file" => "relativePath",
            "session_context" => "refId",
            _ => return None,
        };
        value.get(key).as_str().filter(|_| value.get("sessionId").is(self.source_id.spelled())).map(|name| (key, name))
    }

    fn in_text<'a>(&'a self, arena: &'a Arena, text: Text<'a>) -> Text<'a> {
        // An address holds nothing that JSON would escape, so it can be replaced in the spelling.
        let (spelled, mut renamed, mut copied) = (text.spelled(), String::new(), 0);
        for start in memmem::find_iter(spelled.as_bytes(), ADDRESS_START) {
            if let Some((length, new)) = self.address_at(arena, &spelled[start..]).filter(|_| start >= copied) {
                renamed.extend([&spelled[copied..start], &new]);
                copied = start + length;
            }
        }
        if copied == 0 { text } else { arena.spelled(&(renamed + &spelled[copied..])) }
    }

    /// How much of the start of `text` to replace, and with what, if it is the address of one of the source's archives.
    fn address_at(&self, arena: &Arena, text: &str) -> Option<(usize, String)> {
        const ARTIFACT_START: &str = "maka://archive/";
        if let Some(rest) = text.strip_prefix(ARTIFACT_START) {
            let (id, _) = rest.split_once('/')?;
            return Some((ARTIFACT_START.len() + id.len(), format!("{ARTIFACT_START}{}", self.artifact(id)?)));
        }
        let old = address::leading_ledger_address(text)?;
        Some((old.len(), self.new_address(arena, old)?.to_string()))
    }

    /// Fails if the projection shows an archive or an image that the copy would not have.
    pub fn require_artifacts(&self, projection: Value<'_>, event_id: Text<'_>) -> Result<()> {
        let archive = placeholder::in_projection(projection).and_then(|held| held.get("artifactId").as_str());
        let refs = projection::artifact_parts(projection).filter_map(|part| self.own_ref(part.get("ref")));
        let images = refs.filter(|(key, _)| *key == "relativePath").map(|(_, name)| name);
        match archive.into_iter().chain(images).find(|name| self.artifact(name).is_none()) {
            Some(name) => {
                bail!(
                    NotFound,
                    "artifact {name}, which event {event_id} shows, not found in Session {}",
                    self.source_id
                )
            }
            None => Ok(()),
        }
    }
}

/// A version 2 placeholder with these fields of its identity changed.
pub fn with_identity<'a>(arena: &'a Arena, held: Value<'a>, identity: Value<'a>) -> Value<'a> {
    let keys = ["sourceProjectionDigest", "previousTransitionId", "bodySha256", "originalBytes"];
    arena.without_undefined(keys.into_iter().fold(held, |held, key| arena.with(held, key, identity.get(key))))
}

/// A placeholder whose address, if it has one, agrees with its fields. Its instructions and preview stay.
pub fn readdress<'a>(arena: &'a Arena, held: Value<'a>) -> Value<'a> {
    match address::of(arena, held) {
        Ok(address) if held.has("resourceRef") => arena.with(held, "resourceRef", arena.spelled(&address)),
        _ => held,
    }
}
