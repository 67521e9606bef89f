//! The JSON notation for filters, queries, updates and aggregates, read into the same builders that Rust uses.

use serde_json::value::RawValue;

use super::{Aggregate, Delta, Filter, Operand, Query, Search, SortKey, Update, field};
use crate::error::{Error, Quoted, Result};
use crate::json::{self, Members};
use crate::limits;

impl Filter {
    /// Parses the JSON notation that plugins use, such as `{"score": {"gte": 50}}`.
    pub fn from_json(text: &str) -> Result<Self> {
        let json = serde_json::from_str(text)
            .map_err(|cause| Error::invalid(format!("the filter is not valid JSON: {cause}")))?;
        Self::from_raw(json)
    }

    /// Takes an optional `where` out of a call's parameters.
    pub(crate) fn from_params(params: &mut Members<'_>) -> Result<Self> {
        params.nullable("where").map_or(Ok(Self::all()), Self::from_raw)
    }

    pub(crate) fn from_raw(json: &RawValue) -> Result<Self> {
        Self::from_members(json, "\"where\"", |branches| {
            let branches = json::elements(branches, "$or", limits::OR_CONDITIONS)?.into_iter();
            let branch =
                |json| Self::from_members(json, "a branch of \"$or\"", |_| Err(Self::nested()));
            Ok(Self::any_of(branches.map(branch).collect::<Result<Vec<_>>>()?))
        })
    }

    /// `choice` reads the value of an `$or`.
    fn from_members(
        json: &RawValue,
        what: &'static str,
        choice: impl Fn(&RawValue) -> Result<Self>,
    ) -> Result<Self> {
        let mut filter = Self::all();
        for (name, value) in Members::parse(json, what)? {
            filter = filter.and(match name.as_str() {
                "$or" => choice(value)?,
                _ => term(&name, value).unwrap_or_else(|error| field(&name).matching(Err(error))),
            });
        }
        filter.checked()
    }
}

fn operand(json: &RawValue) -> Operand {
    Operand::new(SortKey::of(json))
}

fn term(name: &str, json: &RawValue) -> Result<Filter> {
    if !json.get().starts_with('{') {
        return Ok(field(name).eq(operand(json)));
    }
    let operators: Vec<_> = Members::parse(json, "a filter")?.into_iter().collect();
    if operators.is_empty() {
        return Err(Error::invalid("an object needs an operator"));
    }
    let alone = operators.len() == 1;
    let all = operators.into_iter().try_fold(Filter::all(), |filter, (operator, value)| {
        let field = field(name);
        let list = || json::elements(value, &operator, limits::IN_VALUES);
        Ok(filter.and(match operator.as_str() {
            "gt" => field.gt(operand(value)),
            "gte" => field.gte(operand(value)),
            "lt" => field.lt(operand(value)),
            "lte" => field.lte(operand(value)),
            "ne" => field.ne(operand(value)),
            "notIn" => field.not_in(list()?.into_iter().map(operand)),
            "in" if alone => field.one_of(list()?.into_iter().map(operand)),
            "startsWith" if alone => field.starts_with(json::string(value, "startsWith")?),
            "in" | "startsWith" => {
                return Err(Error::invalid(format!(
                    "\"{operator}\" cannot stand beside another operator"
                )));
            }
            _ => {
                let error = Error::invalid(format!("unknown operator {}", Quoted(&operator)));
                return Err(
                    error.with_suggestion("use gt, gte, lt, lte, ne, in, notIn or startsWith")
                );
            }
        }))
    });
    all.map(Filter::on_one_value)
}

/// A number with no fraction, such as `2` or `2.0`. One outside 64 bits becomes the nearest inside.
pub(crate) fn integer(json: &RawValue) -> Option<i64> {
    let number: f64 = json.get().parse().ok()?;
    (number.fract() == 0.0).then_some(number as i64)
}

/// Takes `limit` out of a call's parameters. A negative one counts as 0.
pub(crate) fn limit(params: &mut Members<'_>) -> Result<Option<usize>> {
    let Some(limit) = params.nullable("limit") else { return Ok(None) };
    let limit = integer(limit).ok_or_else(|| Error::invalid("\"limit\" must be an integer"))?;
    Ok(Some(limit.max(0).try_into().unwrap_or(usize::MAX)))
}

impl Query {
    /// Takes `where`, `orderBy`, `limit` and `cursor` out of a call's parameters.
    pub(crate) fn from_params(params: &mut Members<'_>) -> Result<Self> {
        let mut query = Self::new().filter(Filter::from_params(params)?);
        if let Some(order) = params.nullable("orderBy") {
            for (name, direction) in Members::parse(order, "\"orderBy\"")? {
                query = match json::string(direction, "").as_deref() {
                    Ok("asc") => query.asc(name),
                    Ok("desc") => query.desc(name),
                    _ => {
                        let message =
                            format!("the order of {} must be \"asc\" or \"desc\"", Quoted(&name));
                        return Err(Error::invalid(message).with_field(name));
                    }
                };
            }
        }
        query.paged(params)
    }

    fn paged(mut self, params: &mut Members<'_>) -> Result<Self> {
        self.limit = limit(params)?;
        Ok(self.cursor(params.nullable_string("cursor")?.unwrap_or_default()))
    }
}

impl Search {
    /// Takes `text`, `where`, `match`, `prefix`, `limit` and `cursor` out of a call's parameters.
    pub(crate) fn from_params(params: &mut Members<'_>) -> Result<Self> {
        let mut search = Self::new(params.string("text")?).filter(Filter::from_params(params)?);
        search.page = search.page.paged(params)?;
        let search = match params.nullable("match").map(|json| json::string(json, "match")) {
            None => search,
            Some(Ok(word)) if word == "all" => search,
            Some(Ok(word)) if word == "any" => search.any(),
            Some(_) => return Err(Error::invalid("\"match\" must be \"all\" or \"any\"")),
        };
        Ok(if params.flag("prefix")? { search.prefix() } else { search })
    }
}

impl Update {
    /// Takes `set`, `delta` and `unset` out of a call's parameters.
    pub(crate) fn from_params(params: &mut Members<'_>) -> Result<Self> {
        let mut update = Self::new();
        if let Some(set) = params.optional("set") {
            for (name, value) in Members::parse(set, "\"set\"")? {
                update = update.set(&name, value);
            }
        }
        if let Some(delta) = params.optional("delta") {
            for (name, entry) in Members::parse(delta, "\"delta\"")? {
                let amount = amount(entry).map_err(|error| {
                    error.context(format_args!("the update of {}", Quoted(&name))).with_field(&name)
                })?;
                update = update.inc(&name, amount);
            }
        }
        Ok(names(params.optional("unset"), "unset")?.iter().fold(update, |u, name| u.unset(name)))
    }
}

impl Aggregate {
    /// Takes `where`, `groupBy` and the measures out of a call's parameters.
    pub(crate) fn from_params(params: &mut Members<'_>) -> Result<Self> {
        let mut aggregate = Self::new().filter(Filter::from_params(params)?);
        let adds: [fn(Self, String) -> Self; 5] =
            [Self::group_by, Self::sum, Self::avg, Self::min, Self::max];
        for (list, add) in ["groupBy", "sum", "avg", "min", "max"].into_iter().zip(adds) {
            aggregate = names(params.nullable(list), list)?.into_iter().fold(aggregate, add);
        }
        Ok(aggregate)
    }
}

/// An optional array of fields' names. `list` names it in messages.
fn names(json: Option<&RawValue>, list: &str) -> Result<Vec<String>> {
    let names =
        json.map_or(Ok(Vec::new()), |json| json::elements(json, list, limits::CALL_FIELDS))?;
    let refuse = |_| Error::invalid(format!("\"{list}\" must hold the names of fields"));
    names.into_iter().map(|name| json::string(name, list).map_err(refuse)).collect()
}

fn amount(entry: &RawValue) -> Result<i64> {
    let mut entry = Members::parse(entry, "a delta")?;
    let (inc, dec) = (entry.optional("inc"), entry.optional("dec"));
    entry.finish()?;
    let amount = match (inc, dec) {
        (Some(inc), None) => integer(inc),
        (None, Some(dec)) => integer(dec).map(i64::saturating_neg),
        _ => return Err(Error::invalid("a delta needs exactly one of \"inc\" and \"dec\"")),
    };
    amount.ok_or_else(Delta::refusal)
}
