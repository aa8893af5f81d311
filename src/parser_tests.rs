//! The fuzz targets' checks, on seeded mutations of their seeds.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

#[path = "../fuzz/src/checks.rs"]
mod checks;

const CASES: u32 = 2000;

fn mutate(seed: &[u8], check: fn(&[u8]) -> bool) {
    assert!(check(seed), "the seed is refused");
    let config = ProptestConfig::with_cases(CASES);
    let mut runner =
        TestRunner::new(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..config });
    let byte = prop_oneof![any::<u8>(), select(seed.to_vec())];
    let edit = (any::<Index>(), 0..3usize, prop::collection::vec(byte, 0..3));
    let taken = Cell::new(0);
    let outcome = runner.run(&prop::collection::vec(edit, 1..4), |edits| {
        let mut input = seed.to_vec();
        for (at, removed, inserted) in edits {
            let at = at.index(input.len());
            input.splice(at..input.len().min(at + removed), inserted);
        }
        taken.set(taken.get() + u32::from(check(&input)));
        Ok(())
    });
    outcome.unwrap();
    assert!((1..CASES).contains(&taken.get()), "the mutations must meet both outcomes");
}

#[test]
fn json() {
    mutate(include_bytes!("../fuzz/seeds/json/nested"), checks::json);
}

#[test]
fn packed() {
    mutate(include_bytes!("../fuzz/seeds/packed/object"), checks::packed);
}

#[test]
fn tape() {
    mutate(include_bytes!("../fuzz/seeds/tape/object"), checks::tape);
}

#[test]
fn address() {
    mutate(include_bytes!("../fuzz/seeds/address/artifact"), checks::address);
    mutate(include_bytes!("../fuzz/seeds/address/ledger"), checks::address);
}

#[test]
fn text() {
    mutate(include_bytes!("../fuzz/seeds/text/escapes"), checks::text);
}

#[test]
fn misspelt_keys_are_refused() {
    assert!(!checks::packed(include_bytes!("../fuzz/seeds/packed/misspelt-keys")));
}

#[test]
fn the_host_of_another_scheme_is_not_parsed() {
    assert!(!checks::address(include_bytes!("../fuzz/seeds/address/foreign-host")));
}
