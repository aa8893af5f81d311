use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const CALL: Call<'static> = Call { id: Some(Text::from_spelled("call")), name: Some(Text::from_spelled("Read")) };
const IDS: [&str; 5] = ["a", "b", "c", "d", "e"];

/// A result whose projections are numbers. It starts at 0.
struct Numbered {
    replacements: Vec<u8>,
    is_unreadable: bool,
    hashed: usize,
}

impl Target for Numbered {
    fn is_tool_result(&self) -> bool {
        true
    }

    fn is_unreadable(&self) -> bool {
        self.is_unreadable
    }

    fn call(&self) -> Call<'_> {
        CALL
    }

    fn base_digest(&mut self) -> Result<Option<Digest>> {
        self.hashed += 1;
        Ok(Some(Digest([0; 32])))
    }

    fn replacement_digest(&mut self, link: usize) -> Result<Digest> {
        self.hashed += 1;
        Ok(Digest([self.replacements[link]; 32]))
    }
}

/// An id, its predecessor's, the source and the replacement.
type Step = (&'static str, Option<&'static str>, u8, u8);

/// The outcome, and how many digests it took.
fn fold(steps: &[Step], is_unreadable: bool) -> (Outcome, usize) {
    let arena = Arena::default();
    let link = |&(id, previous_id, source, _): &Step| Link {
        id: Text::from_spelled(id),
        previous_id: previous_id.map(Text::from_spelled),
        source_digest: Digest([source; 32]).to_text(&arena),
        call: CALL,
    };
    let mut target = Numbered { replacements: steps.iter().map(|step| step.3).collect(), is_unreadable, hashed: 0 };
    (fold_event(&mut target, &steps.iter().map(link).collect::<Vec<_>>()).unwrap(), target.hashed)
}

#[test]
fn the_smallest_id_wins_and_the_last_replacement_is_not_hashed() {
    let (outcome, hashed) =
        fold(&[("c", Some("b"), 2, 3), ("b", None, 0, 2), ("d", Some("a"), 1, 4), ("a", None, 0, 1)], false);
    assert_eq!((outcome.applied, outcome.rejected, hashed), (vec![3, 2], vec![0, 1], 2));
}

#[test]
fn an_unreadable_record_withholds_the_result_unhashed() {
    let (outcome, hashed) = fold(&[("a", None, 0, 1)], true);
    assert_eq!((outcome.withheld, outcome.applied, outcome.rejected, hashed), (true, vec![], vec![0], 0));
}

fn step() -> impl Strategy<Value = Step> {
    let id = || prop::sample::select(&IDS[..]);
    (id(), prop::option::of(id()), 0..2u8, 0..2u8)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_chain_is_the_one_that_a_plain_search_finds(steps in prop::collection::vec(step(), 0..30)) {
        let (mut expected, mut point) = (Vec::new(), (None, 0));
        while let Some(winner) = (0..steps.len())
            .filter(|index| !expected.contains(index) && (steps[*index].1, steps[*index].2) == point)
            .min_by_key(|&index| steps[index].0)
        {
            expected.push(winner);
            point = (Some(steps[winner].0), steps[winner].3);
        }
        prop_assert_eq!(fold(&steps, false).0.applied, expected);
    }
}
