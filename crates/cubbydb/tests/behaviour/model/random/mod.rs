//! Random calls. Values come from a small pool, so that ties, matches and clashes are frequent.

mod queries;

use proptest::prelude::Strategy;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};

const FIELDS: [&str; 3] = ["a", "b", "c"];

const NUMBERS: &str = "[0, -0.0, 1, 1.0, 2, -1, 10, 0.3, 0.30000000000000004, -2.5, 5e-324, 1e21, \
    1.7976931348623157e308, 9007199254740991, 9007199254740992, 9007199254740992.0, 9007199254740993, \
    -9007199254740993, 9223372036854775807, 9223372036854775808, -9223372036854775808, \
    -9223372036854775808.0, 18446744073709551615]";

const STRINGS: &[&str] = &[
    "",
    "\0",
    "1",
    "true",
    "a",
    "a\0",
    "a\0b",
    "a\u{1}",
    "a\\u0000",
    "a\\",
    "a\"",
    "a%",
    "ab",
    "aB",
    "A",
    "A\0B",
    "B",
    "É",
    "é",
    "\u{ffff}",
    "😀",
    "\u{10ffff}",
    "[]",
];

pub(crate) struct Random {
    runner: TestRunner,
    numbers: Vec<Value>,
    /// The values that this run uses most.
    favourites: Vec<Value>,
}

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
        let runner = TestRunner::new_with_rng(Config::default(), rng);
        let numbers = serde_json::from_str(NUMBERS).unwrap();
        let mut random = Self { runner, numbers, favourites: Vec::new() };
        random.favourites = (0..4).map(|_| random.any_scalar()).collect();
        random
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        (0..bound).new_tree(&mut self.runner).unwrap().current()
    }

    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn list(&mut self, most: usize, one: impl Fn(&mut Self) -> Value) -> Value {
        (0..self.below(most + 1)).map(|_| one(self)).collect()
    }

    /// This many of the names, in any order.
    fn distinct(&mut self, names: &[&'static str], count: usize) -> Vec<&'static str> {
        let mut left = names.to_vec();
        (0..count).map(|_| left.remove(self.below(left.len()))).collect()
    }

    fn object(&mut self, size: usize) -> Value {
        let fields = self.distinct(&FIELDS, size).into_iter();
        fields.map(|field| (field, self.value_for(field))).collect()
    }

    fn number(&mut self) -> Value {
        self.pick(&self.numbers.clone())
    }

    fn string(&mut self) -> Value {
        self.pick(STRINGS).into()
    }

    fn any_scalar(&mut self) -> Value {
        match self.below(6) {
            0 | 1 => self.number(),
            2 | 3 => self.string(),
            _ => self.pick(&[json!(true), json!(false), json!(null)]),
        }
    }

    fn scalar(&mut self) -> Value {
        if self.below(3) == 0 { self.any_scalar() } else { self.pick(&self.favourites.clone()) }
    }

    fn value(&mut self) -> Value {
        match self.below(16) {
            0 => json!([self.scalar()]),
            1 => json!({ "a": self.scalar() }),
            _ => self.scalar(),
        }
    }

    /// Terms look into `a` and `c`, so those often have something inside.
    fn value_for(&mut self, field: &str) -> Value {
        let nested = |random: &mut Self| json!({ "a": random.value() });
        match (field, self.below(6)) {
            ("a", 0 | 1) => nested(self),
            ("c", 0..=2) => self.list(4, Self::value),
            ("c", 3) => self.list(3, nested),
            _ => self.value(),
        }
    }

    pub(crate) fn id(&mut self) -> Value {
        format!("d{}", self.below(40)).into()
    }

    pub(crate) fn item(&mut self) -> Value {
        let mut data = match self.below(12) {
            0 => self.value(),
            size => self.object(size.min(3)),
        };
        if data.is_object() {
            // What is summed: a few quarters, or no number.
            data["n"] = self.pick(&[
                json!(1),
                json!(-2.25),
                json!(0.5),
                json!(40.0),
                json!("3"),
                json!(null),
            ]);
        }
        let item = json!({ "id": self.id(), "data": data });
        self.perhaps_expiring(item)
    }

    fn perhaps_expiring(&mut self, mut params: Value) -> Value {
        if self.below(3) == 0 {
            params["ttlMs"] = json!(1 + self.below(8));
        }
        params
    }

    /// A call that [`Model::call`](super::Model::call) answers.
    pub(crate) fn call(&mut self) -> (&'static str, Value) {
        match self.below(20) {
            0..=2 => ("put", self.item()),
            3 | 4 => ("putMany", json!({ "items": self.list(6, Self::item) })),
            5 | 6 => (self.pick(&["get", "exists", "delete"]), json!({ "id": self.id() })),
            7 => (self.pick(&["getMany", "deleteMany"]), json!({ "ids": self.list(5, Self::id) })),
            8..=10 => ("count", json!({ "where": self.filter() })),
            11 | 12 => ("aggregate", self.aggregate()),
            13 if self.below(2) == 0 => self.delete_where(),
            14 => self.update_where(),
            15 => self.expire(),
            _ => self.update(),
        }
    }

    /// The method and parameters of a step that the model's `atomic` answers.
    pub(crate) fn step(&mut self) -> (&'static str, Value) {
        match self.below(11) {
            0..=2 => ("put", self.item()),
            3 => ("delete", json!({ "id": self.id() })),
            4 => ("check", json!({ "id": self.id(), "expectedRevision": null })),
            5 => self.delete_where(),
            6 => self.update_where(),
            7 => self.expire(),
            _ => self.update(),
        }
    }

    /// It counts only in `n`, which is never unique. Whether a unique value may pass from one match to
    /// another depends on which of them the database changes first.
    fn update_where(&mut self) -> (&'static str, Value) {
        let (mut update, field) = (json!({ "where": self.filter() }), self.pick(&FIELDS));
        match self.below(4) {
            0 => update["unset"] = json!([field]),
            1 => update["delta"] = json!({ "n": { "inc": 2 } }),
            _ => update["set"] = json!({ field: self.value_for(field) }),
        }
        ("updateWhere", self.perhaps_expiring(update))
    }

    fn delete_where(&mut self) -> (&'static str, Value) {
        ("deleteWhere", json!({ "where": self.conditions(1) }))
    }

    fn expire(&mut self) -> (&'static str, Value) {
        ("expire", json!({ "id": self.id(), "ttlMs": self.pick(&[None, Some(1), Some(9)]) }))
    }

    fn update(&mut self) -> (&'static str, Value) {
        let (method, mut update) = match self.below(4) {
            0 => ("upsert", json!({ "id": self.id() })),
            1 => ("upsert", json!({ "id": self.id(), "create": self.object(2) })),
            _ => ("updateIf", json!({ "id": self.id(), "where": self.filter() })),
        };
        let size = 1 + self.below(2);
        for field in self.distinct(&FIELDS, size) {
            let amount = self.pick(&[1, 1, -2, 0, (1_i64 << 53) - 1]);
            match self.pick(&["set", "set", "inc", "dec", "unset"]) {
                "set" => update["set"][field] = self.value_for(field),
                "unset" => update["unset"] = json!([field]),
                operator => update["delta"][field][operator] = amount.into(),
            }
        }
        (method, self.perhaps_expiring(update))
    }
}
