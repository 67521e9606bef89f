//! `atomic` through the Rust API.

use cubbydb::{Outcome, Plugin, Result, Step, StepResult};
use serde::Deserialize;
use serde_json::json;

use super::arguments::{Arguments, Json};
use super::typed::{applied, set, text, updated};
use super::{Params, queues};

#[derive(Deserialize)]
struct Call {
    method: String,
    params: Params,
}

pub(super) async fn atomic(plugin: &Plugin, p: Arguments<'_>) -> Result<String> {
    let calls: Vec<Call> = p.get("steps").unwrap();
    let steps: Vec<_> = calls.iter().map(|call| step(plugin, call)).collect::<Result<_>>()?;
    Ok(match plugin.atomic(steps).await? {
        Outcome::FailedAt(at) => text(json!({ "applied": false, "failedAt": at })),
        Outcome::Applied(results) => {
            let results: Vec<_> = calls.iter().zip(results).map(result).collect();
            format!(r#"{{"applied":true,"results":[{}]}}"#, results.join(","))
        }
    })
}

fn step(plugin: &Plugin, Call { method, params }: &Call) -> Result<Step> {
    let p = Arguments(params);
    if let Some(method) = method.strip_prefix("queue.") {
        return queues::step(plugin, method, p);
    }
    let expected = p.expected()?;
    if let Some(method) = method.strip_prefix("kv.") {
        let (kv, key) = (p.kv(plugin), p.string("key"));
        return Ok(match method {
            "set" => kv.step().set(&key, &params["value"]),
            "delete" => kv.step().delete(&key),
            "compareAndSet" => kv.step().compare_and_set(&key, expected.as_ref(), &params["value"]),
            "compareAndDelete" => kv.step().compare_and_delete(&key, &expected.unwrap()),
            "expire" => kv.step().expire(&key, p.ttl()),
            "check" => kv.step().check(&key, expected.as_ref()),
            _ => panic!("Rust has no step kv.{method}"),
        });
    }
    let (docs, id) = (p.collection(plugin)?, p.get::<String>("id").unwrap_or_default());
    Ok(match method.strip_prefix("storage.").unwrap() {
        "put" => docs.step().put(&id, &params["data"]),
        "delete" => docs.step().delete(&id),
        "compareAndSet" => docs.step().compare_and_set(&id, expected.as_ref(), &params["data"]),
        "compareAndDelete" => docs.step().compare_and_delete(&id, &expected.unwrap()),
        "updateIf" => docs.step().update_if(&id, p.filter(), p.update()),
        "upsert" => docs.step().upsert(&id, p.update()),
        "deleteWhere" => docs.step().delete_where(p.filter()),
        "updateWhere" => docs.step().update_where(p.filter(), p.update()),
        "expire" => docs.step().expire(&id, p.ttl()),
        "check" => docs.step().check(&id, expected.as_ref()),
        _ => panic!("Rust has no step {method}"),
    })
}

fn result((call, result): (&Call, StepResult)) -> String {
    match call.method.split_once('.').unwrap().1 {
        "compareAndSet" => set(result.revision().cloned()),
        "compareAndDelete" => applied(true),
        "send" => text(result.message_id()),
        "updateIf" | "upsert" => updated(result.document::<Json>().unwrap()),
        "deleteWhere" | "updateWhere" => text(result.count()),
        _ => text(result.existed()),
    }
}
