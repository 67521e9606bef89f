//! A number counts as the double nearest to its digits, whichever digits those are.

use serde_json::json;

use crate::bench::Bench;
use crate::matrix::{Case, case};

pub(super) const CASES: &[Case] = &[
    case!(neighbouring_doubles_stay_apart_and_in_order).rust(),
    case!(a_double_is_found_however_many_digits_it_was_written_with).rust(),
];

/// Doubles of every magnitude, lowest first, each followed by the very next one.
fn neighbours(t: &Bench) -> Vec<f64> {
    let step = f64::MAX.to_bits() / 500;
    let wide = (0..500).map(|n| f64::from_bits(n * step + 1));
    let everyday = (1..500).map(|n| f64::from(n) / 7.3);
    let mut all: Vec<_> = wide.chain(everyday).flat_map(|x| [x, x.next_up()]).collect();
    all.retain(|x| t.backend.exact_doubles().contains(x));
    all.sort_by(f64::total_cmp);
    all
}

async fn neighbouring_doubles_stay_apart_and_in_order(t: Bench) {
    let (docs, numbers) = (t.indexed(json!(["v"])).await, neighbours(&t));
    docs.fill_values(numbers.iter().rev().map(|x| json!(x))).await;
    let found = docs.drain(json!({ "orderBy": { "v": "asc" }, "limit": 100 })).await;
    let found =
        found.split(' ').map(|id| numbers[numbers.len() - 1 - id.parse::<usize>().unwrap()]);
    let misplaced: Vec<_> = found.zip(&numbers).filter(|(found, x)| found != *x).collect();
    assert!(misplaced.is_empty(), "{} misplaced: {:?}", misplaced.len(), misplaced.first());
}

async fn a_double_is_found_however_many_digits_it_was_written_with(t: Bench) {
    let (docs, numbers) = (t.indexed(json!(["v"])).await, neighbours(&t));
    for digits in [16, 19, 40] {
        docs.fill_values(numbers.iter().map(|x| format!("{x:.digits$e}"))).await;
        let count = docs.call("count", json!({ "where": { "v": { "in": numbers } } })).await;
        assert_eq!(count, numbers.len(), "with {digits} digits after the point");
    }
}
