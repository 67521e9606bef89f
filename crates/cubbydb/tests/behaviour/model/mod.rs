//! A collection as a plain list, for the library's answers to be compared with. It shares no code
//! with the library.

mod compare;
mod composite;
pub(crate) mod queue;
pub(crate) mod random;
pub(crate) mod ranking;

use std::cmp::Ordering;

use cubbydb::ErrorKind;
use serde_json::{Value, json};

use compare::{compare, matches, value_of};

#[derive(Debug, Clone)]
pub(crate) struct Row {
    pub(crate) id: String,
    data: Value,
    created: u64,
    /// The milliseconds that it has left.
    pub(crate) life: Option<u64>,
}

/// Rows are in creation order.
#[derive(Debug, Clone, Default)]
pub(crate) struct Model {
    rows: Vec<Row>,
    unique: Vec<Vec<String>>,
    created: u64,
}

pub(crate) type Answer = Result<Value, ErrorKind>;

impl Row {
    pub(crate) fn item(&self) -> Value {
        json!({ "id": self.id, "data": self.data })
    }
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn elements(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().unwrap().iter()
}

impl Model {
    /// Replaces the unique indexes, and gives whether the rows allow that.
    pub(crate) fn declare(&mut self, unique: &Value) -> bool {
        let next = Self { unique: serde_json::from_value(unique.clone()).unwrap(), ..self.clone() };
        let allowed = !next.rows.iter().any(|row| next.clashes(&row.id, &row.data));
        if allowed {
            *self = next;
        }
        allowed
    }

    pub(crate) fn wait(&mut self, millis: u64) {
        self.rows.retain_mut(|row| {
            row.life = row.life.map(|life| life.saturating_sub(millis));
            row.life != Some(0)
        });
    }

    /// Answers a call that uses no revision and no cursor. One that fails changes nothing.
    pub(crate) fn call(&mut self, method: &str, params: &Value) -> Answer {
        let before = self.clone();
        self.apply(method, params).inspect_err(|_| *self = before)
    }

    fn apply(&mut self, method: &str, params: &Value) -> Answer {
        let id = &params["id"];
        Ok(match method {
            "get" => self.find(id).map_or(Value::Null, |row| row.data.clone()),
            "exists" => self.find(id).is_some().into(),
            "put" => self.put(id, &params["data"], params["ttlMs"].as_u64())?,
            "delete" => self.delete(id).into(),
            "getMany" => {
                let mut found = Vec::new();
                for item in elements(&params["ids"]).filter_map(|id| self.find(id)).map(Row::item) {
                    if !found.contains(&item) {
                        found.push(item);
                    }
                }
                found.into()
            }
            "putMany" => {
                for item in elements(&params["items"]) {
                    self.put(&item["id"], &item["data"], item["ttlMs"].as_u64())?;
                }
                Value::Null
            }
            "deleteMany" => elements(&params["ids"]).filter(|id| self.delete(id)).count().into(),
            "deleteWhere" => {
                self.rows.extract_if(.., |row| matches(&row.data, &params["where"])).count().into()
            }
            "aggregate" => self.aggregate(params),
            "updateWhere" => self.update_where(params)?,
            "expire" => {
                let row = self.rows.iter_mut().find(|row| row.id == *id);
                row.map(|row| row.life = params["ttlMs"].as_u64()).is_some().into()
            }
            "atomic" => self.atomic(params)?,
            "updateIf" | "upsert" => match self.updated(params, method == "upsert") {
                Some(data) => {
                    let life = params["ttlMs"].as_u64().or(self.find(id).and_then(|row| row.life));
                    self.put(id, &data, life).map(|_| json!({ "applied": true, "data": data }))?
                }
                None => json!({ "applied": false }),
            },
            "count" => self.query(params, None).len().into(),
            _ => panic!("the model has no call {method}"),
        })
    }

    /// Every match that comes after a row, as that row was when it was read.
    pub(crate) fn query(&self, query: &Value, after: Option<&Row>) -> Vec<Row> {
        let order = |a: &Row, b: &Row| {
            let directed = |ordering: Ordering, direction: &Value| {
                if direction == "desc" { ordering.reverse() } else { ordering }
            };
            let fields = || members(&query["orderBy"]);
            let first = fields().next().map_or(&Value::Null, |(_, direction)| direction);
            let by_field = fields().map(|(f, direction)| {
                directed(compare(&value_of(&a.data, f), &value_of(&b.data, f)), direction)
            });
            by_field
                .fold(Ordering::Equal, Ordering::then)
                .then(directed(a.created.cmp(&b.created), first))
        };
        let matching = self.rows.iter().filter(|row| matches(&row.data, &query["where"]));
        let mut rows: Vec<_> = matching.cloned().collect();
        rows.retain(|row| after.is_none_or(|after| order(row, after).is_gt()));
        rows.sort_by(order);
        rows
    }

    pub(crate) fn find(&self, id: &Value) -> Option<&Row> {
        self.rows.iter().find(|row| row.id == *id)
    }

    fn clashes(&self, id: &str, data: &Value) -> bool {
        let equal = |row: &Row, field: &String| {
            let value = value_of(data, field);
            let is_scalar = matches!(value, Value::String(_) | Value::Number(_) | Value::Bool(_));
            is_scalar && compare(&value, &value_of(&row.data, field)).is_eq()
        };
        let clash = |row: &Row| self.unique.iter().any(|index| index.iter().all(|f| equal(row, f)));
        self.rows.iter().any(|row| row.id != id && clash(row))
    }

    fn put(&mut self, id: &Value, data: &Value, life: Option<u64>) -> Answer {
        let (id, data) = (id.as_str().unwrap().to_owned(), data.clone());
        if self.clashes(&id, &data) {
            return Err(ErrorKind::UniqueViolation);
        }
        self.created += 1;
        match self.rows.iter_mut().find(|row| row.id == id) {
            Some(row) => (row.data, row.life) = (data, life),
            None => self.rows.push(Row { id, data, created: self.created, life }),
        }
        Ok(Value::Null)
    }

    fn delete(&mut self, id: &Value) -> bool {
        self.rows.extract_if(.., |row| row.id == *id).count() > 0
    }

    fn updated(&self, update: &Value, creates: bool) -> Option<Value> {
        let safe = |n: f64| (n.fract() == 0.0 && n.abs() < 2_f64.powi(53)).then_some(n);
        let created = creates.then(|| update.get("create").cloned().unwrap_or(json!({})));
        let mut data = self.find(&update["id"]).map(|row| row.data.clone()).or(created)?;
        if !data.is_object() || !matches(&data, &update["where"]) {
            return None;
        }
        for (field, value) in members(&update["set"]) {
            data[field] = value.clone();
        }
        for (field, delta) in members(&update["delta"]) {
            let before = if data[field].is_null() { 0.0 } else { safe(data[field].as_f64()?)? };
            let amount = delta["inc"].as_f64().unwrap_or_else(|| -delta["dec"].as_f64().unwrap());
            data[field] = json!(safe(before + amount)? as i64);
        }
        for field in update["unset"].as_array().into_iter().flatten() {
            data.as_object_mut()?.shift_remove(field.as_str()?);
        }
        Some(data)
    }
}
