use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn assert_agrees(units: &[u16]) {
    let spell = |push: &dyn Fn(&mut String)| {
        let mut spelled = String::from("é");
        push(&mut spelled);
        spelled.into_bytes()
    };
    assert_eq!(spell(&|out| push_utf16(out, units)), spell(&|out| portable::push_utf16(out, units)), "{units:x?}");
    let text = String::from_utf16_lossy(units);
    assert_eq!(spell(&|out| push_str(out, &text)), spell(&|out| portable::push_str(out, &text)), "{text:?}");
}

#[test]
fn every_unit_is_spelled_as_the_portable_code_spells_it() {
    for unit in 0..=u16::MAX {
        let mut units = [u16::from(b'a'); 35];
        units[usize::from(unit) % 35] = unit;
        assert_agrees(&units);
    }
}

#[test]
fn every_half_of_a_pair_is_encoded() {
    let pairs = (0..0x400).flat_map(|bits| [0xD800 + bits, 0xDC00 + (bits * 7) % 0x400, 0x20]);
    assert_agrees(&pairs.collect::<Vec<_>>());
}

#[test]
fn awkward_characters_are_right_at_every_place_of_every_length() {
    let awkward: [&[u16]; 6] =
        [&[0xD83D, 0xDE80], &[0xD83D], &[0xDE80], &[0xD83D, 0xD83D, 0xDE80], &[0x4F1A, 0x1B], &[0x0A]];
    for (filler, piece) in [0x61, 0x22, 0x4F1A].into_iter().flat_map(|filler| awkward.map(|piece| (filler, piece))) {
        for (before, after) in (0..68).flat_map(|before| (0..34).map(move |after| (before, after))) {
            assert_agrees(&[&vec![filler; before], piece, &vec![filler; after]].concat());
        }
    }
}

fn piece() -> impl Strategy<Value = Vec<u16>> {
    let run = |units: std::ops::Range<u16>, most| prop::collection::vec(units, 1..most);
    prop_oneof![
        8 => run(0x20..0x80, 70),
        4 => prop::collection::vec(prop::sample::select(&[8, 9, 10, 12, 13, 0x22, 0x5C][..]), 1..40),
        3 => run(0x80..0x800, 20),
        3 => run(0x800..0xD800, 40),
        3 => (0xD800..0xDC00u16, 0xDC00..0xE000u16).prop_map(|(high, low)| vec![high, low]),
        1 => run(0..0x20, 3),
        1 => run(0xD800..0xE000, 3),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn mixed_text_is_spelled_as_the_portable_code_spells_it(pieces in prop::collection::vec(piece(), 0..40)) {
        assert_agrees(&pieces.concat());
    }
}
