//! What is read off an event once, when it is stored, so that no later read needs its bodies.

use bitflags::bitflags;

use crate::archive::placeholder;
use crate::base::{self, Base};
use crate::digest::Digest;
use crate::error::Result;
use crate::json::{self, Arena, Text, Value, spell};
use crate::projection::{self, CHARS_PER_TOKEN};
use crate::{checkpoint, invocation};

bitflags! {
    /// These bits are part of the file format.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u16 {
        const PARTIAL = 1;
        const HIDDEN = 1 << 1;
        const OPENING = 1 << 2;
        /// An opening whose run belongs in the Session's transcript.
        const INLINE = 1 << 3;
        const TERMINAL = 1 << 4;
        const COMPACTABLE = 1 << 5;
        const THINKING = 1 << 6;
        const TOOL_CALL = 1 << 7;
        const TOOL_RESULT = 1 << 8;
        /// A tool result with no stored projection.
        const LEGACY = 1 << 9;
        /// A tool result whose base projection cannot be computed. A transition on it withholds it.
        const UNPROJECTABLE = 1 << 10;
        /// The rest describe a projection.
        const PLACEHOLDER = 1 << 11;
        const IMAGE = 1 << 12;
        /// A text or JSON projection.
        const PLAIN = 1 << 13;
        const ERROR = 1 << 14;
    }
}

/// An event's flags and its cost to the model.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub traits: Traits,
    pub tokens: u32,
}

impl Summary {
    /// Also gives the digest of a tool result's base projection.
    pub fn of_event<'a>(arena: &'a Arena, event: Value<'a>) -> Result<(Self, Option<Digest>)> {
        let content = event.get("content");
        let is_opening = invocation::is_opening(event) && !event.get("partial").is_true();
        let mut traits = Traits::empty();
        traits.set(Traits::PARTIAL, event.get("partial").is_true());
        traits.set(Traits::HIDDEN, event.get("modelVisibility").is("hidden"));
        traits.set(Traits::OPENING, is_opening);
        traits.set(Traits::INLINE, is_opening && invocation::is_inline(content));
        traits.set(Traits::TERMINAL, invocation::is_terminal(event));
        traits.set(Traits::COMPACTABLE, checkpoint::is_compactable(event));
        traits.set(Traits::THINKING, content.get("kind").is("thinking"));
        traits.set(Traits::TOOL_CALL, content.get("kind").is("function_call"));
        if projection::is_tool_result(content) {
            traits |= Traits::TOOL_RESULT;
            traits.set(Traits::LEGACY, content.get("modelProjection").is_undefined());
            let base = base::of(arena, content, event.get("sessionId").as_text().unwrap_or_default());
            traits.set(Traits::UNPROJECTABLE, base.is_err());
            if let Some(base) = Base::or_failure(base, arena) {
                let summary = Self { traits, tokens: 0 }.showing(arena, base)?;
                return Ok((summary, Some(Digest::of_value(base)?)));
            }
        }
        Ok((Self { traits, tokens: content_tokens(content)? }, None))
    }

    /// The summary of this tool result when the model sees it as `shown`.
    pub fn showing<'a>(self, arena: &'a Arena, shown: Value<'a>) -> Result<Self> {
        let mut traits = self.traits;
        let held = placeholder::in_projection(shown);
        traits.set(Traits::PLACEHOLDER, held.is_some() || spells_placeholder(arena, shown));
        traits.set(Traits::IMAGE, projection::artifact_parts(shown).next().is_some());
        traits.set(Traits::PLAIN, matches!(shown.get("kind").as_str(), Some("text" | "json")));
        traits.set(Traits::ERROR, shown.get("isError").is_true());
        let tokens = projection::estimated_tokens(shown, &projection::body(arena, shown)?, CHARS_PER_TOKEN);
        let kept_images = held.map_or(0, |held| held.get("images").items().len());
        Ok(Self { traits, tokens: (tokens + kept_images as f64 * projection::TOKENS_PER_ARTIFACT) as u32 })
    }

    /// Whether the event belongs in a prompt.
    pub fn is_visible(self) -> bool {
        !self.traits.intersects(Traits::PARTIAL | Traits::HIDDEN)
    }
}

/// Whether it is the JSON text of a placeholder, which is how a text output shows one.
fn spells_placeholder<'a>(arena: &'a Arena, shown: Value<'a>) -> bool {
    let text = shown.get("text").as_text().or(shown.get("value").as_text());
    text.is_some_and(|text| placeholder::in_text(arena, text).is_some())
}

fn content_tokens(content: Value<'_>) -> Result<u32> {
    let length = |key: &str| content.get(key).as_text().map_or(0, Text::length);
    let json_length = |key: &str| json::plain(content.get(key)).map(|text| spell::utf16_length(&text));
    let length = match content.get("kind").as_str() {
        Some("text" | "thinking") => length("text"),
        Some("function_call") => length("name") + json_length("args")?,
        Some("function_response") => json_length("providerOutput")?,
        _ => 0,
    };
    Ok(projection::text_tokens(length, CHARS_PER_TOKEN) as u32)
}
