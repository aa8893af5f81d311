use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[test]
fn canonical_text_puts_indexes_first_and_sorts_the_rest_by_code_unit() {
    let arena = Arena::default();
    let value =
        parse(&arena, r#"{"\uffff":0,"😀":1,"4294967295":2,"01":3,"!":4,"10":5,"9":[1.0,-0,"\/\u000a"]}"#).unwrap();
    let expected = "{\"9\":[1,0,\"/\\n\"],\"10\":5,\"!\":4,\"01\":3,\"4294967295\":2,\"😀\":1,\"\u{ffff}\":0}";
    assert_eq!(canonical(value).unwrap(), expected);
}

#[test]
fn plain_text_forgives_what_canonical_text_refuses() {
    let arena = Arena::default();
    let value = arena.with(
        arena.with(Value::Null, "gone", Value::Undefined),
        "list",
        arena.array([Value::Undefined, f64::NAN.into()]),
    );
    assert_eq!(plain(value).unwrap(), r#"{"list":[null,null]}"#);
    assert_eq!(canonical(value).unwrap_err().message, "JSON cannot hold undefined");
}

#[test]
fn malformed_text_is_refused() {
    let too_deep = "[".repeat(100_000);
    for text in
        ["", "[1,]", "{\"a\":1,}", "[,1]", "01", "1.", "\"\\x\"", "\"\n\"", "\"\\u12\"", "nul", "{} x", &too_deep]
    {
        assert!(parse(&Arena::default(), text).is_err(), "{text:.20}");
    }
}

#[test]
fn an_extent_counts_what_a_walk_would() {
    let arena = Arena::default();
    let extent = |text| parse(&arena, text).unwrap().extent();
    let sorted = Extent { values: 6, string_bytes: 4, key_bytes: 3, depth: 2, oddities: Oddities::empty() };
    assert_eq!(extent(r#"{"a":["é\n",[],{}],"bc":null}"#), sorted);
    assert_eq!(extent(r#"[[{"b":-0,"a":0}]]"#).oddities, Oddities::UNSORTED_KEYS | Oddities::NEGATIVE_ZERO);
    assert_eq!(extent("[[1e999]]").oddities, Oddities::NOT_JSON);
}

#[test]
fn an_extent_stops_at_its_greatest() {
    let arena = Arena::default();
    let shared = (0..40).fold(Value::from("x"), |value, _| arena.array([value, value])).extent();
    assert_eq!((shared.values, shared.string_bytes, shared.depth), (u32::MAX, u32::MAX, 40));
}

fn units() -> impl Strategy<Value = Vec<u16>> {
    let awkward = [0, 1, 0x0A, 0x1B, 0x21, 0x22, 0x30, 0x5C, 0x61, 0x75, 0xE9, 0xD83D, 0xDE80, 0xFFFF];
    prop::collection::vec(prop::sample::select(awkward.to_vec()), 0..6)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn texts_keep_their_units_and_compare_by_them(shared in units(), left in units(), right in units()) {
        let arena = Arena::default();
        let [left, right] = [left, right].map(|end| [shared.clone(), end].concat());
        let text = arena.text_from_units(&left);
        prop_assert_eq!(text.cmp(&arena.text_from_units(&right)), left.cmp(&right));
        prop_assert_eq!((text.length(), text.units()), (left.len(), left));
    }

    #[test]
    fn short_decimals_are_spelled_as_the_general_algorithm_spells_them(digits in any::<i64>(), shift in 0..63, places in 0..10) {
        let number = (digits >> shift) as f64 / 10f64.powi(places);
        let mut general = ryu_js::Buffer::new();
        prop_assert_eq!(plain(number.into()).unwrap(), general.format(number));
    }

    #[test]
    fn the_bound_on_a_size_is_never_below_it(key in units(), number in any::<f64>()) {
        let arena = Arena::default();
        let key = arena.text_from_units(&key);
        for member in [number.into(), (-1.2345678901234567e-6).into(), key.into()] {
            let value = arena.array([arena.object([(key, member)].into_iter()); 3]);
            prop_assert!(value.extent().bytes_at_most() >= plain_bytes(value).unwrap());
        }
    }
}
