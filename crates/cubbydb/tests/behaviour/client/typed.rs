//! A call through the Rust API. It uses the builders, and never the library's own JSON notation.

use cubbydb::{Collection, Filter, Kv, Operand, Plugin, Query, Result, Revision, Update, field};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::{Params, Refusal};

type Json = Box<RawValue>;

#[derive(Serialize, Deserialize)]
struct Item {
    id: String,
    data: Json,
}

pub(super) async fn send(
    plugin: &Plugin,
    method: &str,
    params: &Params,
) -> Result<String, Refusal> {
    let params = Arguments(params);
    let result = match method.split_once('.').unwrap() {
        ("kv", method) => kv(&plugin.kv(), method, params).await,
        (_, method) => match plugin.collection(&params.string("collection")) {
            Ok(collection) => storage(&collection, method, params).await,
            Err(error) => Err(error),
        },
    };
    result.map_err(|error| Refusal {
        code: error.kind().code().to_owned(),
        retryable: error.is_retryable(),
        field: error.field().map(str::to_owned),
        suggestion: error.suggestion().map(str::to_owned),
        message: error.to_string(),
    })
}

async fn storage(docs: &Collection<Json>, method: &str, p: Arguments<'_>) -> Result<String> {
    let (id, ids) = (|| p.string("id"), || p.get::<Vec<String>>("ids").unwrap());
    Ok(match method {
        "get" => text(docs.get(&id()).await?),
        "getVersioned" => text(docs.get_versioned(&id()).await?),
        "exists" => text(docs.exists(&id()).await?),
        "put" => text(docs.put(&id(), &p.0["data"]).await?),
        "delete" => text(docs.delete(&id()).await?),
        "getMany" => {
            let found = docs.get_many(ids()).await?.into_iter();
            text(found.map(|(id, data)| Item { id, data }).collect::<Vec<_>>())
        }
        "putMany" => {
            let items = p.get::<Vec<Item>>("items").unwrap().into_iter();
            text(docs.put_many(items.map(|item| (item.id, item.data))).await?)
        }
        "deleteMany" => text(docs.delete_many(ids()).await?),
        "compareAndSet" => {
            set(docs.compare_and_set(&id(), p.expected()?.as_ref(), &p.0["data"]).await?)
        }
        "compareAndDelete" => {
            applied(docs.compare_and_delete(&id(), &p.expected()?.unwrap()).await?)
        }
        "updateIf" => match docs.update_if(&id(), p.filter(), p.update()).await? {
            Some(data) => format!(r#"{{"applied":true,"data":{data}}}"#),
            None => applied(false),
        },
        "query" => text(docs.query(p.query()).await?),
        "explain" => text(docs.explain(p.query())?),
        "count" => text(docs.count(p.filter()).await?),
        _ => panic!("a collection has no call {method}"),
    })
}

async fn kv(kv: &Kv, method: &str, p: Arguments<'_>) -> Result<String> {
    let key = || p.string("key");
    Ok(match method {
        "get" => text(kv.get::<Json>(&key()).await?),
        "getVersioned" => text(kv.get_versioned::<Json>(&key()).await?),
        "set" => text(kv.set(&key(), &p.0["value"]).await?),
        "delete" => text(kv.delete(&key()).await?),
        "compareAndSet" => {
            set(kv.compare_and_set(&key(), p.expected()?.as_ref(), &p.0["value"]).await?)
        }
        "compareAndDelete" => {
            applied(kv.compare_and_delete(&key(), &p.expected()?.unwrap()).await?)
        }
        "list" => {
            let prefix: String = p.get("prefix").unwrap_or_default();
            text(match (p.get::<String>("after"), p.get("limit")) {
                (None, None) => kv.list::<Json>(&prefix).await?,
                (after, limit) => {
                    kv.list_page(&prefix, after.as_deref(), limit.unwrap_or(usize::MAX)).await?
                }
            })
        }
        _ => panic!("the key-value store has no call {method}"),
    })
}

fn text(result: impl Serialize) -> String {
    serde_json::to_string(&result).unwrap()
}

fn applied(applied: bool) -> String {
    text(json!({ "applied": applied }))
}

fn set(revision: Option<Revision>) -> String {
    revision.map_or(applied(false), |new| text(json!({ "applied": true, "revision": new })))
}

#[derive(Clone, Copy)]
struct Arguments<'a>(&'a Params);

impl Arguments<'_> {
    fn get<T: DeserializeOwned>(self, name: &str) -> Option<T> {
        serde_json::from_str(self.0.get(name)?.get()).unwrap()
    }

    fn string(self, name: &str) -> String {
        self.get(name).unwrap()
    }

    fn members(self, name: &str) -> Map<String, Value> {
        self.get(name).unwrap_or_default()
    }

    fn expected(self) -> Result<Option<Revision>> {
        self.get::<String>("expectedRevision").map(|text| text.parse()).transpose()
    }

    fn filter(self) -> Filter {
        let mut filter = Filter::all();
        for (name, condition) in self.members("where") {
            let terms = match &condition {
                Value::Null => vec![field(&name).is_null()],
                Value::Object(operators) => {
                    operators.iter().map(|(op, v)| term(&name, op, v)).collect()
                }
                value => vec![field(&name).eq(operand(value))],
            };
            filter = terms.into_iter().fold(filter, Filter::and);
        }
        filter
    }

    fn query(self) -> Query {
        let mut query = Query::new().filter(self.filter());
        for (name, direction) in self.members("orderBy") {
            query = if direction == "desc" { query.desc(name) } else { query.asc(name) };
        }
        let query = self.get("limit").into_iter().fold(query, Query::limit);
        self.get::<String>("cursor").into_iter().fold(query, Query::cursor)
    }

    fn update(self) -> Update {
        let mut update = Update::new();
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

fn term(name: &str, operator: &str, value: &Value) -> Filter {
    match operator {
        "gt" => field(name).gt(operand(value)),
        "gte" => field(name).gte(operand(value)),
        "lt" => field(name).lt(operand(value)),
        "lte" => field(name).lte(operand(value)),
        "in" => field(name).one_of(value.as_array().unwrap().iter().map(operand)),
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
