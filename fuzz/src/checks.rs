//! What must hold of each parser on any bytes. Each check says whether the parser took them.

use crate::archive::address;
use crate::json::{self, Arena, Text, Value};
use crate::wire::{Attachment, Packed, Reply, Tape, pack};

fn units_of(bytes: &[u8]) -> Vec<u16> {
    bytes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect()
}

fn unpack<'a>(arena: &'a Arena, bytes: &[u8]) -> Option<Value<'a>> {
    Packed::split(bytes).and_then(|packed| packed.unpack(arena, &[])).ok()
}

/// Canonical text parses to itself, and a parsed value survives being stored.
pub fn json(input: &[u8]) -> bool {
    let (arena, text) = (Arena::default(), String::from_utf8_lossy(input));
    let Ok(value) = json::parse(&arena, &text) else { return false };
    let plain = json::plain(value).unwrap();
    assert_eq!(json::plain_bytes(value).unwrap(), plain.len());
    assert!(value.extent().bytes_at_most() >= plain.len());
    assert_eq!(json::plain(unpack(&arena, &pack(value)).unwrap()).unwrap(), plain);
    // A number too large for a double has no canonical text.
    if let Ok(canonical) = json::canonical(value) {
        assert_eq!(json::canonical(json::parse(&arena, &canonical).unwrap()).unwrap(), canonical);
    }
    true
}

/// Whatever unpacks can be sent, and packs to bytes that unpack to themselves.
pub fn packed(input: &[u8]) -> bool {
    let arena = Arena::default();
    let is_sent = Packed::split(input).and_then(|packed| Reply::default().push_packed(packed)).is_ok();
    let Some(value) = unpack(&arena, input) else { return false };
    assert!(is_sent);
    let bytes = pack(value);
    assert_eq!(pack(unpack(&arena, &bytes).unwrap()), bytes);
    assert_eq!(json::canonical(value).is_ok(), json::canonical(unpack(&arena, &bytes).unwrap()).is_ok());
    true
}

/// Every value on a tape can be sent back, and its text is JSON.
pub fn tape(input: &[u8]) -> bool {
    let (arena, words): (_, Vec<_>) =
        (Arena::default(), input.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect());
    let attachments = [Attachment::Text(r"é\n\ud800".into()), Attachment::Bytes(vec![0, 255])];
    let Ok(values) = (Tape { words: &words, attachments: &attachments }).read(&arena) else { return false };
    for value in &values {
        Reply::default().push_sharing(*value, &attachments).unwrap();
        if let Ok(canonical) = json::canonical(*value) {
            assert_eq!(json::canonical(json::parse(&arena, &canonical).unwrap()).unwrap(), canonical);
        }
    }
    !values.is_empty()
}

/// The address of what an address names, names the same.
pub fn address(input: &[u8]) -> bool {
    let arena = Arena::default();
    let Some(identity) = address::parse(&arena, arena.text(&String::from_utf8_lossy(input))) else { return false };
    let again = address::parse(&arena, arena.text(&address::of(&arena, identity).unwrap()));
    assert_eq!(json::plain(again.unwrap()).unwrap(), json::plain(identity).unwrap());
    true
}

/// Any code units come back from their spelling, and a damaged spelling is read without a panic.
pub fn text(input: &[u8]) -> bool {
    let (arena, units) = (Arena::default(), units_of(input));
    let text = arena.text_from_units(&units);
    assert_eq!((text.units(), text.length()), (units.clone(), units.len()));
    assert_eq!(text.to_string_lossy(), String::from_utf16_lossy(&units));
    assert_eq!(text.has_lone_surrogate(), String::from_utf16(&units).is_err());
    let (left, right) = units.split_at(units.len() / 2);
    assert_eq!(arena.text_from_units(left).cmp(&arena.text_from_units(right)), left.cmp(right));

    let spelling = String::from_utf8_lossy(input);
    let (doubtful, quoted) = (Text::from_spelled(&spelling), format!("\"{spelling}\""));
    _ = (doubtful.length(), doubtful.to_string_lossy(), doubtful.is_blank(), doubtful.push_ascii(&mut Vec::new()));
    let unescaped = doubtful.units();
    let Ok(Value::String(parsed)) = json::parse(&arena, &quoted) else { return false };
    assert_eq!(parsed, arena.text_from_units(&unescaped));
    true
}
