//! Random calls. Values come from a small pool, so that ties, matches and clashes are frequent.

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
    "B",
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

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn list(&mut self, most: usize, one: impl Fn(&mut Self) -> Value) -> Value {
        (0..self.below(most + 1)).map(|_| one(self)).collect()
    }

    /// This many distinct fields, in any order.
    fn fields(&mut self, count: usize) -> Vec<&'static str> {
        let mut left = FIELDS.to_vec();
        (0..count).map(|_| left.remove(self.below(left.len()))).collect()
    }

    fn object(&mut self, size: usize, one: impl Fn(&mut Self) -> Value) -> Value {
        self.fields(size).into_iter().map(|field| (field, one(self))).collect()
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

    pub(crate) fn id(&mut self) -> Value {
        format!("d{}", self.below(40)).into()
    }

    pub(crate) fn item(&mut self) -> Value {
        let mut data = match self.below(12) {
            0 => self.value(),
            size => self.object(size.min(3), Self::value),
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

    fn condition(&mut self) -> Value {
        let bound = self.pick(&[Self::number, Self::string]);
        let (low, high) = (self.pick(&["gt", "gte"]), self.pick(&["lt", "lte"]));
        match self.below(9) {
            0 | 1 => self.scalar(),
            2..=4 => json!({ "in": self.list(6, Self::scalar) }),
            5 => json!({ "startsWith": self.string() }),
            6 => json!({ low: bound(self) }),
            7 => json!({ high: bound(self) }),
            _ => json!({ low: bound(self), high: bound(self) }),
        }
    }

    pub(crate) fn filter(&mut self) -> Value {
        let size = self.pick(&[0, 0, 1, 1, 1, 1, 2, 2, 3]);
        self.object(size, Self::condition)
    }

    pub(crate) fn query(&mut self) -> Value {
        let size = self.pick(&[0, 1, 1, 2, 2, 3]);
        let order = self.object(size, |random| random.pick(&["asc", "desc"]).into());
        json!({ "where": self.filter(), "orderBy": order, "limit": self.pick(&[1, 2, 3, 7, 100]) })
    }

    /// A collection's declaration in which every field can be queried.
    pub(crate) fn declaration(&mut self) -> Value {
        let mut index = |sizes: &[usize]| {
            let size = self.pick(sizes);
            self.fields(size)
        };
        let indexes = [index(&[3]), index(&[1, 2]), index(&[1, 2]), index(&[1])];
        let unique = [index(&[1, 2, 2, 3]), index(&[2])];
        json!({ "indexes": indexes[..=self.below(4)], "uniqueIndexes": unique[..self.below(3)] })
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
            13 if self.below(2) == 0 => {
                ("deleteWhere", json!({ "where": self.object(1, Self::condition) }))
            }
            _ => self.update(),
        }
    }

    /// The method and parameters of a step that the model's `atomic` answers.
    pub(crate) fn step(&mut self) -> (&'static str, Value) {
        match self.below(8) {
            0..=2 => ("put", self.item()),
            3 => ("delete", json!({ "id": self.id() })),
            4 => ("check", json!({ "id": self.id(), "expectedRevision": null })),
            _ => self.update(),
        }
    }

    fn aggregate(&mut self) -> Value {
        let mut some = |most| {
            let size = self.below(most);
            self.fields(size)
        };
        let (groups, min, max) = (some(3), some(2), some(3));
        let [sum, avg] = [(); 2].map(|()| vec!["n"; self.below(2)]);
        json!({ "where": self.filter(), "groupBy": groups, "sum": sum, "avg": avg, "min": min, "max": max })
    }

    fn update(&mut self) -> (&'static str, Value) {
        let (method, mut update) = match self.below(4) {
            0 => ("upsert", json!({ "id": self.id() })),
            1 => ("upsert", json!({ "id": self.id(), "create": self.object(2, Self::value) })),
            _ => ("updateIf", json!({ "id": self.id(), "where": self.filter() })),
        };
        let size = 1 + self.below(2);
        for field in self.fields(size) {
            let amount = self.pick(&[1, 1, -2, 0, (1_i64 << 53) - 1]);
            match self.pick(&["set", "set", "inc", "dec", "unset"]) {
                "set" => update["set"][field] = self.value(),
                "unset" => update["unset"] = json!([field]),
                operator => update["delta"][field][operator] = amount.into(),
            }
        }
        (method, self.perhaps_expiring(update))
    }
}
