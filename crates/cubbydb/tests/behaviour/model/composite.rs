//! The model's aggregates, and its writes of several documents.

use cubbydb::ErrorKind;
use serde_json::{Map, Value, json};

use super::compare::{compare, value_of};
use super::{Model, Row, elements};

/// `1.0` comes back as `1`.
fn plain(value: &Value) -> Value {
    let whole = value.as_f64().filter(|n| value.is_f64() || !value.is_i64() && n.fract() == 0.0);
    match whole {
        Some(n) if n.fract() == 0.0 && (-(2_f64.powi(63))..2_f64.powi(63)).contains(&n) => {
            json!(n as i64)
        }
        Some(n) => json!(n),
        None if value.is_array() || value.is_object() => Value::Null,
        None => value.clone(),
    }
}

fn names<'a>(params: &'a Value, list: &str) -> Vec<&'a str> {
    params[list].as_array().into_iter().flatten().map(|name| name.as_str().unwrap()).collect()
}

impl Model {
    pub(super) fn aggregate(&self, params: &Value) -> Value {
        let fields = names(params, "groupBy");
        let key =
            |row: &Row| fields.iter().map(|f| plain(&value_of(&row.data, f))).collect::<Vec<_>>();
        let order = |a: &Row, b: &Row| {
            let pairs = key(a).into_iter().zip(key(b));
            pairs.fold(std::cmp::Ordering::Equal, |order, (a, b)| order.then(compare(&a, &b)))
        };
        let mut rows = self.query(params, None);
        rows.sort_by(order);
        let mut groups: Vec<_> = rows.chunk_by(|a, b| order(a, b).is_eq()).collect();
        if fields.is_empty() {
            groups = vec![&rows];
        }
        let group = |rows: &[Row]| {
            let key: Value = fields.iter().copied().zip(rows.first().map_or(vec![], key)).collect();
            let mut group = json!({ "key": key, "count": rows.len() });
            for measure in ["sum", "avg", "min", "max"] {
                let of = |field: &str| (field.to_owned(), plain(&measured(rows, measure, field)));
                let values: Map<_, _> = names(params, measure).into_iter().map(of).collect();
                if !values.is_empty() {
                    group[measure] = values.into();
                }
            }
            group
        };
        groups.into_iter().map(group).collect()
    }

    pub(super) fn update_where(&mut self, params: &Value) -> Result<Value, ErrorKind> {
        let (mut changed, mut one) = (0, params.clone());
        for row in self.query(params, None) {
            one["id"] = row.id.into();
            changed += usize::from(self.apply("updateIf", &one)?["applied"] == true);
        }
        Ok(changed.into())
    }

    /// Steps with revisions have only the null one here.
    pub(super) fn atomic(&mut self, params: &Value) -> Result<Value, ErrorKind> {
        let (before, mut results) = (self.clone(), Vec::new());
        for (at, step) in elements(&params["steps"]).enumerate() {
            let result = match step["method"].as_str().unwrap().strip_prefix("storage.").unwrap() {
                "check" if self.find(&step["params"]["id"]).is_some() => {
                    json!({ "applied": false })
                }
                "check" => Value::Null,
                method => self.apply(method, &step["params"])?,
            };
            if result["applied"] == false {
                *self = before;
                return Ok(json!({ "applied": false, "failedAt": at }));
            }
            results.push(result);
        }
        Ok(json!({ "applied": true, "results": results }))
    }
}

/// The fields that are summed hold quarters, which doubles add up exactly.
fn measured(rows: &[Row], measure: &str, field: &str) -> Value {
    let numbers = || rows.iter().map(|row| value_of(&row.data, field)).filter(Value::is_number);
    let sum: f64 = numbers().filter_map(|number| number.as_f64()).sum();
    match measure {
        "sum" => json!(sum),
        "avg" => json!(numbers().next().map(|_| sum / numbers().count() as f64)),
        "min" => json!(numbers().min_by(compare)),
        _ => json!(numbers().max_by(compare)),
    }
}
