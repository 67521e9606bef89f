//! Random documents go out as CSV and come back the same.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::json;
use serde_json::value::RawValue;

use crate::sandbox::Sandbox;

/// What ids, keys and strings are joined from.
const PIECES: &str = "a|b|id|ID|.|.id|é|😀|'|\"|\"\"|,|;|\t|\r|\n| |\u{a0}|\u{feff}|\u{1b}|\\|=|+|-|@|0|1|\
    007|1.50|1,5|e|1234567890123456|true|TRUE|null|json:|sep=|[]|{}|[|{";
const SCALARS: &str = "null true false 0 -0 123 -7 1.50 1e5 1E+21 -2.5e-7 0.30000000000000004 \
    0.12345678901234567890123 18446744073709551617 1e+400 \"\" \"\\u0000\" {} []";

fn pick<'a>(random: &mut Rng, choices: impl Iterator<Item = &'a str>) -> &'a str {
    random.choice(choices.collect::<Vec<_>>()).unwrap()
}

fn text(random: &mut Rng, least: usize) -> String {
    (0..random.usize(least..4)).map(|_| pick(random, PIECES.split('|'))).collect()
}

fn value(random: &mut Rng, keys: &[String], depth: usize) -> String {
    match random.usize(..if depth < 3 { 6 } else { 3 }) {
        0 => pick(random, SCALARS.split(' ')).to_owned(),
        1 | 2 if depth > 0 || random.bool() => json!(text(random, 0)).to_string(),
        3 => format!("[{},{}]", value(random, keys, 3), value(random, keys, depth + 1)),
        _ => {
            let count = random.usize(..4);
            let chosen = random.choose_multiple(keys, count);
            let member = |key| format!("{}:{}", json!(key), value(random, keys, depth + 1));
            format!("{{{}}}", chosen.into_iter().map(member).collect::<Vec<_>>().join(","))
        }
    }
}

/// The same text with each object's keys sorted, since they come back in the columns' order.
fn sorted(json: &str) -> String {
    let Ok(members) = serde_json::from_str::<BTreeMap<String, &RawValue>>(json) else {
        return json.to_owned();
    };
    let member = |(key, value): (String, &RawValue)| format!("{key:?}:{}", sorted(value.get()));
    format!("{{{}}}", members.into_iter().map(member).collect::<Vec<_>>().join(","))
}

#[test]
fn any_documents_come_back_from_csv_the_same_but_for_the_order_of_keys() {
    for seed in 0..8 {
        let random = &mut Rng::with_seed(seed);
        // Few keys make documents share their columns, and many make a wide file.
        let mut keys: Vec<_> = (0..3 * seed * seed).map(|_| text(random, 0)).collect();
        keys.extend(["id", "", "a", "a.a"].map(str::to_owned));
        keys.sort();
        keys.dedup();
        let ids: BTreeMap<_, _> =
            (0..400).map(|_| (text(random, 1), value(random, &keys, 0))).collect();
        let record = |(id, data)| format!("{{\"id\":{},\"data\":{data}}}\n", json!(id));
        let records: String = ids.iter().map(record).collect();

        let (sandbox, file) = (Sandbox::shop(), ["out.csv", "out.tsv"][seed as usize % 2]);
        sandbox.feed("import shop/items", &records).ok();
        sandbox.run(&format!("export shop/items {file}")).ok();
        // These columns mix numbers and text, which an import may warn of.
        let imported = sandbox.run(&format!("import shop/copies {file}"));
        assert_eq!(imported.code, Some(0), "seed {seed}: {imported:?}");
        let copies = sandbox.run("export shop/copies").ok();
        assert_eq!(copies.lines().count(), ids.len(), "seed {seed}");
        for (copy, original) in copies.lines().zip(records.lines()) {
            assert_eq!(sorted(copy), sorted(original), "seed {seed}");
        }
    }
}

#[test]
fn an_object_that_repeats_a_key_comes_back_as_it_was() {
    let (sandbox, record) =
        (Sandbox::shop(), "{\"id\":\"a\",\"data\":{\"o\":{\"k\":1,\"k\":2}}}\n");
    sandbox.feed("import shop/items", record).ok();
    sandbox.feed("import shop/copies", sandbox.run("export shop/items --format csv").ok()).ok();
    assert_eq!(sandbox.run("export shop/copies").ok(), record);
}
