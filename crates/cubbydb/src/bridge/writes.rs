//! The methods that write, alone or as steps of `atomic`.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::queue::{self, OfQueue};
use super::replies::Room;
use super::variant;
use crate::error::{Error, Quoted, Result};
use crate::json::{self, Members};
use crate::key::Revision;
use crate::limits;
use crate::plugin::{Outcome, Plugin, Step, StepResult};
use crate::query::{self, Filter, Update};
use crate::write::Effect;

const EXPECTED: &str = "expectedRevision";

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum OfCollection {
    Put,
    Delete,
    CompareAndSet,
    CompareAndDelete,
    UpdateIf,
    Upsert,
    Check,
    Expire,
    DeleteWhere,
    UpdateWhere,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum OfKv {
    Set,
    Delete,
    CompareAndSet,
    CompareAndDelete,
    Check,
    Expire,
}

#[derive(Clone, Copy)]
pub(super) enum Method {
    Collection(OfCollection),
    Kv(OfKv),
    Queue(OfQueue),
}

impl Method {
    pub(super) fn named(method: &str) -> Option<Self> {
        match method.split_once('.')? {
            ("storage", name) => variant(name).map(Self::Collection),
            ("kv", name) => variant(name).map(Self::Kv),
            ("queue", name) => variant(name).map(Self::Queue),
            _ => None,
        }
    }

    /// A check is only ever a step, and a queue's calls have their own replies.
    pub(super) fn stands_alone(&self) -> bool {
        !matches!(
            self,
            Self::Collection(OfCollection::Check) | Self::Kv(OfKv::Check) | Self::Queue(_)
        )
    }

    fn step(self, plugin: &Plugin, mut params: Members<'_>) -> Result<Step> {
        params.only(|p| match self {
            Self::Collection(method) => collection_step(plugin, method, p),
            Self::Kv(method) => kv_step(plugin, method, p),
            Self::Queue(method) => queue::step(plugin, method, p),
        })
    }
}

pub(super) async fn call(
    plugin: &Plugin,
    method: Method,
    params: Members<'_>,
    room: Room,
) -> Result<String> {
    match plugin.alone(method.step(plugin, params)?).await? {
        Some(result) => room.fill(Reply::of(&result)?),
        None => room.fill(Reply::NotApplied { applied: false, failed_at: None }),
    }
}

pub(super) async fn atomic(plugin: &Plugin, mut params: Members<'_>, room: Room) -> Result<String> {
    let steps =
        params.only(|p| json::elements(p.required("steps")?, "steps", limits::ATOMIC_STEPS))?;
    let parse = |(at, json)| step(plugin, json).map_err(|e| e.context(format_args!("step {at}")));
    let steps: Vec<_> = steps.into_iter().enumerate().map(parse).collect::<Result<_>>()?;
    match plugin.atomic(steps).await? {
        Outcome::Applied(results) => {
            let results = results.iter().map(Reply::of).collect::<Result<_>>()?;
            room.fill(Reply::Results { applied: true, results })
        }
        Outcome::FailedAt(at) => {
            room.fill(Reply::NotApplied { applied: false, failed_at: Some(at) })
        }
    }
}

fn step(plugin: &Plugin, json: &RawValue) -> Result<Step> {
    let mut step = Members::parse(json, "a step")?;
    let (name, params) = step.only(|s| Ok((s.string("method")?, s.required("params")?)))?;
    let method = Method::named(&name).ok_or_else(|| {
        Error::invalid(format!("{} cannot be a step", Quoted(&name)))
            .with_suggestion("a step writes one key or the matches of a filter, or checks a revision; read before the call")
    })?;
    method.step(plugin, Members::parse(params, "\"params\"")?)
}

fn collection_step<'a>(plugin: &Plugin, method: OfCollection, p: &mut Members<'a>) -> Result<Step> {
    use OfCollection::*;
    let mut collection = plugin.collection::<&'a RawValue>(&p.string("collection")?)?;
    if matches!(method, Put | CompareAndSet | UpdateIf | Upsert | UpdateWhere)
        && let Some(ttl) = ttl(p)?
    {
        collection = collection.with_ttl(ttl);
    }
    let step = collection.step();
    let id =
        if matches!(method, DeleteWhere | UpdateWhere) { String::new() } else { p.string("id")? };
    let filter = |p: &mut Members<'_>| Filter::from_raw(p.required("where")?);
    Ok(match method {
        Put => step.put(&id, &p.required("data")?),
        Delete => step.delete(&id),
        CompareAndSet => step.compare_and_set(&id, expected(p)?.as_ref(), &p.required("data")?),
        CompareAndDelete => step.compare_and_delete(&id, &expected_present(p)?),
        UpdateIf => step.update_if(&id, filter(p)?, Update::from_params(p)?),
        Upsert => {
            let update = Update::from_params(p)?;
            step.upsert(&id, p.optional("create").into_iter().fold(update, Update::or_create))
        }
        Check => step.check(&id, expected(p)?.as_ref()),
        Expire => step.expire(&id, ttl_or_null(p)?),
        DeleteWhere => step.delete_where(filter(p)?),
        UpdateWhere => step.update_where(filter(p)?, Update::from_params(p)?),
    })
}

fn kv_step(plugin: &Plugin, method: OfKv, p: &mut Members<'_>) -> Result<Step> {
    let mut kv = plugin.kv();
    if matches!(method, OfKv::Set | OfKv::CompareAndSet)
        && let Some(ttl) = ttl(p)?
    {
        kv = kv.with_ttl(ttl);
    }
    let (step, key) = (kv.step(), p.string("key")?);
    Ok(match method {
        OfKv::Set => step.set(&key, p.required("value")?),
        OfKv::Delete => step.delete(&key),
        OfKv::CompareAndSet => {
            step.compare_and_set(&key, expected(p)?.as_ref(), p.required("value")?)
        }
        OfKv::CompareAndDelete => step.compare_and_delete(&key, &expected_present(p)?),
        OfKv::Check => step.check(&key, expected(p)?.as_ref()),
        OfKv::Expire => step.expire(&key, ttl_or_null(p)?),
    })
}

/// An optional `ttlMs`.
pub(super) fn ttl(params: &mut Members<'_>) -> Result<Option<Duration>> {
    params.optional("ttlMs").map(duration).transpose()
}

/// `ttlMs`, which must be there. Null stands for no expiry.
fn ttl_or_null(params: &mut Members<'_>) -> Result<Option<Duration>> {
    Some(params.required("ttlMs")?).filter(|ttl| !json::is_null(ttl)).map(duration).transpose()
}

fn duration(ttl: &RawValue) -> Result<Duration> {
    match query::integer(ttl) {
        Some(millis @ 1..) => Ok(Duration::from_millis(millis.unsigned_abs())),
        _ => Err(Error::invalid("\"ttlMs\" must be a whole number of milliseconds above zero")),
    }
}

/// `expectedRevision`, which must be there. Null stands for an absent key.
fn expected(params: &mut Members<'_>) -> Result<Option<Revision>> {
    let revision = params.required(EXPECTED)?;
    (!json::is_null(revision)).then(|| json::string(revision, EXPECTED)?.try_into()).transpose()
}

/// `expectedRevision`, where null would mean nothing.
fn expected_present(params: &mut Members<'_>) -> Result<Revision> {
    expected(params)?.ok_or_else(|| Error::invalid(format!("\"{EXPECTED}\" must be a string")))
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Reply<'a> {
    Nothing,
    Existed(bool),
    Count(u64),
    Id(Option<&'a str>),
    Applied {
        applied: bool,
    },
    Revision {
        applied: bool,
        revision: &'a Revision,
    },
    Document {
        applied: bool,
        data: &'a RawValue,
    },
    Results {
        applied: bool,
        results: Vec<Reply<'a>>,
    },
    NotApplied {
        applied: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        failed_at: Option<usize>,
    },
}

impl<'a> Reply<'a> {
    fn of(result: &'a StepResult) -> Result<Self> {
        let applied = true;
        Ok(match &result.0 {
            Effect::Nothing | Effect::Leased(_) => Self::Nothing,
            Effect::Sent(_) => Self::Id(result.message_id()),
            Effect::Applied => Self::Applied { applied },
            Effect::Existed(count) => Self::Existed(*count > 0),
            Effect::Matched(count) => Self::Count(*count),
            Effect::Revision(revision) => Self::Revision { applied, revision },
            Effect::Document { text, .. } => Self::Document {
                applied,
                data: serde_json::from_str(text).map_err(Error::corrupt)?,
            },
        })
    }
}
