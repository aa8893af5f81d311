use super::*;
use crate::digest::Digest;
use crate::json::{self, Arena, Text};

fn parse<'a>(arena: &'a Arena, text: &str) -> Value<'a> {
    json::parse(arena, arena.str(text)).unwrap()
}

/// One prompt for each `(id, turn)`, streamed through an arena that is reset between them.
fn prefix(session_id: &str, events: &[(&str, &str)]) -> Prefix {
    let (mut arena, mut prefix) = (Arena::default(), Prefix::default());
    for (id, turn) in events {
        let ids = format!(r#""id":"{id}","sessionId":"{session_id}","runId":"r","turnId":"{turn}""#);
        prefix.push(parse(&arena, &format!(r#"{{{ids},"role":"user","author":"user"}}"#))).unwrap();
        arena.reset();
    }
    prefix
}

fn draft<'p>(raw: &'p Prefix, summary: &'static str) -> Draft<'static, 'p> {
    Draft {
        session_id: Text::from_spelled("s"),
        raw,
        effective_digest: Digest::of_bytes("folded"),
        summary: Text::from_spelled(summary),
        previous_id: None,
        created_at: 5.0,
    }
}

const EVENTS: [(&str, &str); 3] = [("a", "t1"), ("b", "t2"), ("c", "t2")];

#[test]
fn a_built_checkpoint_matches_its_own_prefix_only() {
    let (arena, raw) = (Arena::default(), prefix("s", &EVENTS));
    let checkpoint = build(&arena, draft(&raw, "Done.")).unwrap();
    assert_eq!(raw.mismatch(checkpoint), None);
    assert_eq!(Prefix::default().mismatch(checkpoint), Some("coverage_miss"));
    assert_eq!(prefix("s", &EVENTS[..2]).mismatch(checkpoint), Some("coverage_miss"));
    assert_eq!(prefix("other", &EVENTS).mismatch(checkpoint), Some("coverage_miss"));
    assert_eq!(prefix("s", &[EVENTS[0], ("x", "t2"), EVENTS[2]]).mismatch(checkpoint), Some("source_hash_mismatch"));

    assert_eq!(at(checkpoint, &["coverage", "turnCount"]).as_finite(), Some(2.0));
    assert!(at(checkpoint, &["coverage", "effectiveSourceDigest"]).is(&Digest::of_bytes("folded").to_string()));
    let text = at(block(&arena, checkpoint).unwrap(), &["content", "text"]).as_text().unwrap();
    assert_eq!(checkpoint.get("estimatedTokens").as_finite(), Some(text.length().div_ceil(4) as f64));
}

#[test]
fn the_id_follows_the_content_and_not_the_clock() {
    let (arena, raw) = (Arena::default(), prefix("s", &EVENTS));
    let id = |draft| build(&arena, draft).unwrap().get("checkpointId").as_text().unwrap();
    let first = id(draft(&raw, "Done."));
    assert_eq!(first, id(Draft { created_at: 6.0, ..draft(&raw, "Done.") }));
    assert_ne!(first, id(draft(&raw, "Not done.")));
    assert_ne!(first, id(Draft { previous_id: Some(first), ..draft(&raw, "Done.") }));
}

#[test]
fn an_invalid_checkpoint_is_never_built() {
    let arena = Arena::default();
    let refusal = |raw: Prefix, summary| build(&arena, draft(&raw, summary)).unwrap_err().message;
    assert!(refusal(prefix("s", &EVENTS), " ").contains("checkpoint.summary"));
    assert!(refusal(Prefix::default(), "Done.").contains("at least one event"));
    assert!(refusal(prefix("other", &EVENTS), "Done.").contains("of its Session"));
}

#[test]
fn a_rebuilt_checkpoint_keeps_its_body_and_covers_the_copy() {
    let (arena, raw) = (Arena::default(), prefix("s", &EVENTS));
    let text = build(&arena, Draft { previous_id: Some(Text::from_spelled("older")), ..draft(&raw, "Done.") }).unwrap();
    let provider = r#"{"version":3,"extra":[1],"phase":"mid_turn","headAnchor":{"runtimeEventId":"y","turnId":"u"},
        "providerState":{"kind":"openai_codex_remote_v2","connectionId":"c","modelId":"m","itemId":"i",
        "encryptedContent":"e"}}"#;
    let old = arena.merge(arena.without(text, &["version", "summary", "summaryFormat"]), parse(&arena, provider));
    let onto = |copy: &Prefix| rebuild(&arena, old, Text::from_spelled("copy"), copy, copy.digest(), None);

    let copy = prefix("copy", &[("x", "t"), ("y", "u"), ("z", "u")]);
    let new = onto(&copy).unwrap();
    assert_eq!(copy.mismatch(new), None);
    assert!(!same(new.get("checkpointId"), old.get("checkpointId")));
    assert!(new.has("extra") && new.has("providerState") && !new.has("previousCheckpointId"));
    assert!(block(&arena, new).is_none());
    assert!(onto(&prefix("copy", &EVENTS)).unwrap_err().message.contains("headAnchor"));
}

#[test]
fn compactable_events_are_whole_visible_and_carry_something() {
    let arena = Arena::default();
    for (event, expected) in [
        (r#"{"content":{"kind":"function_call"}}"#, true),
        (r#"{"content":{"kind":"function_response"}}"#, true),
        (r#"{"content":{"kind":"text","text":" "}}"#, true),
        (r#"{"content":{"kind":"text","text":"","quotes":[{}]}}"#, true),
        (r#"{"content":{"kind":"thinking","text":"hm"}}"#, true),
        (r#"{"content":{"kind":"error","message":"no"}}"#, true),
        (r#"{"content":{"kind":"text","text":"","attachments":[]}}"#, false),
        (r#"{"content":{"kind":"thinking","text":""}}"#, false),
        (r#"{"content":{"kind":"function_call"},"partial":true}"#, false),
        (r#"{"content":{"kind":"function_call"},"modelVisibility":"hidden"}"#, false),
        (r#"{"content":{"kind":"invocation_opened"}}"#, false),
        (r#"{"actions":{"endInvocation":true}}"#, false),
    ] {
        assert_eq!(is_compactable(parse(&arena, event)), expected, "{event}");
    }
}
