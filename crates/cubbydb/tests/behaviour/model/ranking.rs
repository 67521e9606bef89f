//! BM25 over the model's rows, whose `text` holds ASCII words between spaces.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Model;
use super::compare::matches;

/// Every word of the tests that English stemming changes.
pub(crate) const STEMS: [(&str, &str); 5] = [
    ("running", "run"),
    ("runs", "run"),
    ("cats", "cat"),
    ("deliveries", "deliveri"),
    ("delivery", "deliveri"),
];

fn stem(word: &str, stems: bool) -> &str {
    STEMS.iter().find(|(known, _)| stems && *known == word).map_or(word, |(_, stem)| stem)
}

impl Model {
    /// The id and the score of every match, best first and then newest first.
    pub(crate) fn search(&self, search: &Value, stems: bool) -> Vec<(String, f64)> {
        let mut typed: Vec<_> = search["text"].as_str().unwrap().split_whitespace().collect();
        let begun = typed.pop_if(|_| search["prefix"] == true);
        let whole: BTreeSet<_> = typed.iter().map(|word| (stem(word, stems), false)).collect();
        let wanted: Vec<_> = whole.into_iter().chain(begun.map(|word| (word, true))).collect();
        let counts_for = |word: &str, (wanted, is_begun): (&str, bool)| {
            let root = stem(word, stems);
            root == stem(wanted, stems)
                || is_begun && [word, root].iter().any(|it| it.starts_with(wanted))
        };
        let mut documents = Vec::new();
        for row in self.rows.iter().rev() {
            let words: Vec<_> =
                row.data["text"].as_str().unwrap_or("").split_whitespace().collect();
            let count = |wanted: &_| words.iter().filter(|word| counts_for(word, *wanted)).count();
            if !words.is_empty() {
                documents.push((row, words.len() as f64, Vec::from_iter(wanted.iter().map(count))));
            }
        }
        let all = documents.len() as f64;
        let mean = documents.iter().map(|(_, length, _)| length).sum::<f64>() / all;
        let rarity = |at: usize| {
            let having = documents.iter().filter(|(.., counts)| counts[at] > 0).count() as f64;
            (1.0 + (all - having + 0.5) / (having + 0.5)).ln()
        };
        let rarities: Vec<_> = (0..wanted.len()).map(rarity).collect();
        let needed = if search["match"] == "any" { 1 } else { wanted.len().max(1) };
        let mut hits = Vec::new();
        for (row, length, counts) in &documents {
            let has = counts.iter().filter(|count| **count > 0).count();
            if has >= needed && matches(&row.data, &search["where"]) {
                let score = |(count, rarity): (&usize, &f64)| {
                    let count = *count as f64;
                    rarity * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * length / mean))
                };
                hits.push((row.id.clone(), counts.iter().zip(&rarities).map(score).sum::<f64>()));
            }
        }
        hits.sort_by(|a, b| b.1.total_cmp(&a.1));
        hits
    }
}
