//! Random filters, orders and declarations.

use serde_json::{Value, json};

use super::Random;

/// The terms that have one value, and those that have one for each element.
const SINGLE: [&str; 6] = ["a", "b", "c", "a.a", "lower(b)", "lower(a.a)"];
const ELEMENTS: [&str; 3] = ["c[]", "c[].a", "lower(c[])"];

impl Random {
    fn terms(&mut self, sizes: &[usize]) -> Vec<&'static str> {
        let size = self.pick(sizes);
        self.distinct(&SINGLE, size)
    }

    fn condition(&mut self, term: &str) -> Value {
        let bound = self.pick(&[Self::number, Self::string]);
        let (low, high) = (self.pick(&["gt", "gte"]), self.pick(&["lt", "lte"]));
        match self.below(if ELEMENTS.contains(&term) { 9 } else { 13 }) {
            0 | 1 => self.scalar(),
            2..=4 => json!({ "in": self.list(6, Self::scalar) }),
            5 => json!({ "startsWith": self.string() }),
            6 => json!({ low: bound(self) }),
            7 => json!({ high: bound(self) }),
            8 => json!({ low: bound(self), high: bound(self) }),
            9 | 10 => json!({ "ne": self.scalar() }),
            11 => json!({ "notIn": self.list(12, Self::scalar) }),
            _ => json!({ low: bound(self), "notIn": self.list(3, Self::scalar) }),
        }
    }

    pub(super) fn conditions(&mut self, count: usize) -> Value {
        let terms = self.distinct(&[&SINGLE[..], &ELEMENTS].concat(), count);
        terms.into_iter().map(|term| (term, self.condition(term))).collect()
    }

    pub(crate) fn filter(&mut self) -> Value {
        let size = self.pick(&[0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 3]);
        let mut filter = self.conditions(size);
        if self.below(2 + 3 * size) == 0 {
            filter["$or"] = self.list(4, |random| {
                let size = random.pick(&[0, 1, 1, 1, 1, 1, 1, 1, 2, 2]);
                random.conditions(size)
            });
        }
        filter
    }

    pub(crate) fn query(&mut self) -> Value {
        let terms = self.terms(&[0, 1, 1, 2, 2, 3]).into_iter();
        let order: Value = terms.map(|term| (term, self.pick(&["asc", "desc"]))).collect();
        json!({ "where": self.filter(), "orderBy": order, "limit": self.pick(&[1, 2, 3, 7, 100]) })
    }

    pub(super) fn aggregate(&mut self) -> Value {
        let [groups, min, max] = [&[0, 1, 2][..], &[0, 1], &[0, 1, 2]].map(|it| self.terms(it));
        let [sum, avg] = [(); 2].map(|()| vec!["n"; self.below(2)]);
        json!({ "where": self.filter(), "groupBy": groups, "sum": sum, "avg": avg, "min": min, "max": max })
    }

    /// A collection's declaration in which every term can be queried.
    pub(crate) fn declaration(&mut self) -> Value {
        let mut indexes = vec![self.terms(&[SINGLE.len()])];
        indexes.extend((0..self.below(6)).map(|_| self.terms(&[1, 1, 2])));
        for term in ELEMENTS {
            let mut index = self.terms(&[0, 1, 1, 2]);
            index.insert(self.pick(&[0, 0, index.len()]), term);
            indexes.push(index);
        }
        let unique = [self.terms(&[1, 2, 2, 3]), self.terms(&[2])];
        let mut declaration =
            json!({ "indexes": indexes, "uniqueIndexes": unique[..self.below(3)] });
        if self.below(2) == 0 {
            declaration["search"] = json!({ "fields": ["a", "c[]"] });
        }
        declaration
    }
}
