//! The model's order over values, and its filters.

use std::cmp::Ordering;

use serde_json::Value;

use super::{elements, members};

fn rank(value: &Value) -> u8 {
    match value {
        Value::Number(_) => 0,
        Value::String(_) => 1,
        Value::Bool(false) => 2,
        Value::Bool(true) => 3,
        Value::Array(_) | Value::Object(_) => 4,
        Value::Null => 5,
    }
}

pub(super) fn compare(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::String(a), Value::String(b)) => a.chars().cmp(b.chars()),
        (Value::Number(_), Value::Number(_)) => {
            let double = |n: &Value| n.as_f64().unwrap();
            let whole = |n: &Value| n.as_i64().map_or(double(n) as i128, i128::from);
            whole(a).cmp(&whole(b)).then(double(a).partial_cmp(&double(b)).unwrap())
        }
        _ => rank(a).cmp(&rank(b)),
    }
}

pub(super) fn matches(document: &Value, filter: &Value) -> bool {
    members(filter).all(|(field, condition)| {
        let value = &document[field];
        if !condition.is_object() {
            return compare(value, condition).is_eq();
        }
        members(condition).all(|(operator, operand)| match operator.as_str() {
            "in" => elements(operand).any(|listed| compare(value, listed).is_eq()),
            _ if rank(value) != rank(operand) => false,
            "startsWith" => value.as_str().unwrap().starts_with(operand.as_str().unwrap()),
            "gt" => compare(value, operand).is_gt(),
            "gte" => compare(value, operand).is_ge(),
            "lt" => compare(value, operand).is_lt(),
            "lte" => compare(value, operand).is_le(),
            _ => panic!("the model has no operator {operator}"),
        })
    })
}
