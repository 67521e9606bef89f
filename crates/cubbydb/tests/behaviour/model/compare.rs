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

fn at_path<'v>(value: &'v Value, path: &str) -> &'v Value {
    path.split('.').filter(|name| !name.is_empty()).fold(value, |value, name| &value[name])
}

fn folded_for(term: &str, value: &Value) -> Value {
    match value {
        Value::String(text) if term.starts_with("lower(") => text.to_ascii_lowercase().into(),
        _ => value.clone(),
    }
}

/// A term's one value, or its value in each element.
fn values_of(document: &Value, term: &str) -> Vec<Value> {
    let path = term.trim_start_matches("lower(").trim_end_matches(')');
    match path.split_once("[]") {
        None => vec![folded_for(term, at_path(document, path))],
        Some((array, inner)) => {
            let elements = at_path(document, array).as_array().into_iter().flatten();
            elements.map(|element| folded_for(term, at_path(element, inner))).collect()
        }
    }
}

pub(super) fn value_of(document: &Value, term: &str) -> Value {
    values_of(document, term).remove(0)
}

pub(super) fn matches(document: &Value, filter: &Value) -> bool {
    members(filter).all(|(term, condition)| match term.as_str() {
        "$or" => elements(condition).any(|branch| matches(document, branch)),
        _ => values_of(document, term).iter().any(|value| meets(value, term, condition)),
    })
}

fn meets(value: &Value, term: &str, condition: &Value) -> bool {
    let against = |operand: &Value| compare(value, &folded_for(term, operand));
    if !condition.is_object() {
        return against(condition).is_eq();
    }
    members(condition).all(|(operator, operand)| match operator.as_str() {
        "in" => elements(operand).any(|listed| against(listed).is_eq()),
        "notIn" => elements(operand).all(|listed| against(listed).is_ne()),
        "ne" => against(operand).is_ne(),
        _ if rank(value) != rank(operand) => false,
        "startsWith" => {
            value.as_str().unwrap().starts_with(folded_for(term, operand).as_str().unwrap())
        }
        "gt" => against(operand).is_gt(),
        "gte" => against(operand).is_ge(),
        "lt" => against(operand).is_lt(),
        "lte" => against(operand).is_le(),
        _ => panic!("the model has no operator {operator}"),
    })
}
