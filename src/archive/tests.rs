use super::*;
use crate::transition::loader::{self, Record};

fn facts<'a>(arena: &'a Arena, tool_name: &str) -> Value<'a> {
    object!(arena, {
        "storage": "ledger",
        "runtimeEventId": arena.text_from_units(&[0x65, 0xD800, 0x2F, 0x22]),
        "toolCallId": "call",
        "toolName": arena.text(tool_name),
        "sourceProjectionDigest": Digest([1; 32]).to_text(arena),
        "bodySha256": arena.spelled(&Digest([2; 32]).hex()),
        "originalBytes": 9000,
        "originalEstimatedTokens": 2250,
        "reason": placeholder::STALE_REASON,
    })
}

fn archived_at<'a>(arena: &'a Arena, now: i32) -> Value<'a> {
    let placeholder = placeholder::in_ledger(arena, facts(arena, "Read")).unwrap();
    transition_to(arena, placeholder, "session".into(), Digest([1; 32]), Value::Undefined, now.into()).unwrap()
}

#[test]
fn an_address_gives_its_identity_back_in_one_spelling_only() {
    let arena = Arena::default();
    let input = facts(&arena, "读 % 🚀");
    let text = address::of(&arena, input).unwrap();
    let parsed = address::parse(&arena, arena.text(&text)).unwrap();
    assert_eq!(json::plain(parsed).unwrap(), json::plain(address::ledger_identity(&arena, input)).unwrap());
    assert!(address::parse(&arena, arena.text(&text.replace("%5B", "%5b"))).is_none());
}

#[test]
fn two_writers_of_one_decision_load_as_one_and_a_forgery_of_it_withholds_the_result() {
    let arena = Arena::default();
    let (first, second) = (archived_at(&arena, 1), archived_at(&arena, 2));
    let loaded = loader::load(&arena, [first, second].map(Record::Readable));
    assert_eq!((loaded.transitions.len(), loaded.unreadable_targets.len()), (1, 0));

    let forged = arena.with(second, "sourceProjectionDigest", Digest([3; 32]).to_text(&arena));
    let loaded = loader::load(&arena, [first, forged].map(Record::Readable));
    assert!(loaded.transitions.is_empty());
    assert_eq!(loaded.unreadable_targets, [r#"e\ud800/\"::tool_result"#]);
}
