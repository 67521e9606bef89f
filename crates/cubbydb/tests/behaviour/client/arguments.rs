//! A call's parameters as the Rust API takes them. It uses the builders, and never the library's own
//! JSON notation.

use std::ops::Bound::{Excluded, Included};
use std::time::Duration;

use cubbydb::{
    Aggregate, Collection, Filter, Kv, Operand, Plugin, Query, Result, Revision, Search, Since,
    Update, field,
};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::Params;

pub(super) type Json = Box<RawValue>;

#[derive(Clone, Copy)]
pub(super) struct Arguments<'a>(pub(super) &'a Params);

impl Arguments<'_> {
    pub(super) fn get<T: DeserializeOwned>(self, name: &str) -> Option<T> {
        serde_json::from_str(self.0.get(name)?.get()).unwrap()
    }

    pub(super) fn string(self, name: &str) -> String {
        self.get(name).unwrap()
    }

    fn members(self, name: &str) -> Map<String, Value> {
        self.get(name).unwrap_or_default()
    }

    fn names(self, list: &str) -> Vec<String> {
        self.get(list).unwrap_or_default()
    }

    pub(super) fn ttl(self) -> Option<Duration> {
        self.time("ttlMs")
    }

    pub(super) fn time(self, name: &str) -> Option<Duration> {
        self.get(name).map(Duration::from_millis)
    }

    pub(super) fn since(self) -> Since {
        let since = match self.get::<String>("after") {
            Some(after) if after == "now" => Since::now(),
            after => after.map_or(Since::start(), Since::cursor),
        };
        let since = self.get("limit").into_iter().fold(since, Since::limit);
        self.time("waitMs").into_iter().fold(since, Since::wait)
    }

    pub(super) fn kv(self, plugin: &Plugin) -> Kv {
        self.ttl().map_or(plugin.kv(), |ttl| plugin.kv().with_ttl(ttl))
    }

    pub(super) fn collection(self, plugin: &Plugin) -> Result<Collection<Json>> {
        let collection = plugin.collection(&self.string("collection"))?;
        Ok(self.ttl().map_or(collection.clone(), |ttl| collection.with_ttl(ttl)))
    }

    pub(super) fn aggregate(self) -> Aggregate {
        let all = Aggregate::new().filter(self.filter());
        let grouped = self.names("groupBy").into_iter().fold(all, Aggregate::group_by);
        let summed = self.names("sum").into_iter().fold(grouped, Aggregate::sum);
        let averaged = self.names("avg").into_iter().fold(summed, Aggregate::avg);
        let least = self.names("min").into_iter().fold(averaged, Aggregate::min);
        self.names("max").into_iter().fold(least, Aggregate::max)
    }

    pub(super) fn expected(self) -> Result<Option<Revision>> {
        self.get::<String>("expectedRevision").map(|text| text.parse()).transpose()
    }

    pub(super) fn filter(self) -> Filter {
        filter(&self.members("where"))
    }

    pub(super) fn search(self) -> Search {
        let mut search = Search::new(self.string("text")).filter(self.filter());
        if self.get::<String>("match").is_some_and(|word| word == "any") {
            search = search.any();
        }
        if self.get("prefix") == Some(true) {
            search = search.prefix();
        }
        let search = self.get("limit").into_iter().fold(search, Search::limit);
        self.get::<String>("cursor").into_iter().fold(search, Search::cursor)
    }

    pub(super) fn query(self) -> Query {
        let mut query = Query::new().filter(self.filter());
        for (name, direction) in self.members("orderBy") {
            query = if direction == "desc" { query.desc(name) } else { query.asc(name) };
        }
        let query = self.get("limit").into_iter().fold(query, Query::limit);
        self.get::<String>("cursor").into_iter().fold(query, Query::cursor)
    }

    pub(super) fn update(self) -> Update {
        let update = self.0.get("create").into_iter().fold(Update::new(), Update::or_create);
        let mut update = self.names("unset").iter().fold(update, |update, name| update.unset(name));
        // Counters go first, so that the order of new keys cannot come from the order of these calls.
        for (name, delta) in self.members("delta") {
            update = match delta["inc"].as_i64() {
                Some(amount) => update.inc(&name, amount),
                None => update.dec(&name, delta["dec"].as_i64().unwrap()),
            };
        }
        let set: Params = self.get("set").unwrap_or_default();
        set.iter().fold(update, |update, (name, value)| update.set(name, value))
    }
}

fn filter(members: &Map<String, Value>) -> Filter {
    let mut all = Filter::all();
    for (name, condition) in members {
        let terms = match condition {
            Value::Array(branches) if name == "$or" => {
                vec![Filter::any_of(branches.iter().map(|it| filter(it.as_object().unwrap())))]
            }
            Value::Null => vec![field(name).is_null()],
            // Joined by `and`, each bound could be met by another element.
            Value::Object(bounds) if name.contains("[]") && bounds.len() == 2 => {
                let end = |open: &str, closed: &str| match bounds.get(open) {
                    Some(bound) => Excluded(operand(bound)),
                    None => Included(operand(&bounds[closed])),
                };
                vec![field(name).within((end("gt", "gte"), end("lt", "lte")))]
            }
            Value::Object(operators) => operators.iter().map(|(op, v)| term(name, op, v)).collect(),
            value => vec![field(name).eq(operand(value))],
        };
        all = terms.into_iter().fold(all, Filter::and);
    }
    all
}

fn term(name: &str, operator: &str, value: &Value) -> Filter {
    match operator {
        "gt" => field(name).gt(operand(value)),
        "gte" => field(name).gte(operand(value)),
        "lt" => field(name).lt(operand(value)),
        "lte" => field(name).lte(operand(value)),
        "in" => field(name).one_of(value.as_array().unwrap().iter().map(operand)),
        "ne" => field(name).ne(operand(value)),
        "notIn" => field(name).not_in(value.as_array().unwrap().iter().map(operand)),
        "startsWith" => field(name).starts_with(value.as_str().unwrap()),
        _ => panic!("Rust has no operator {operator}"),
    }
}

fn operand(value: &Value) -> Operand {
    match value {
        Value::Null => None::<bool>.into(),
        Value::Bool(value) => (*value).into(),
        Value::String(text) => text.into(),
        Value::Number(number) if let Some(integer) = number.as_i64() => integer.into(),
        Value::Number(number) if let Some(integer) = number.as_u64() => integer.into(),
        _ => value.as_f64().expect("Rust has no such operand").into(),
    }
}
