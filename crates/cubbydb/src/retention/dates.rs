//! Finds the date in a value. Where that is in doubt, it gives the latest reading or none.

use std::time::Duration;

use jiff::tz::Offset;
use serde_json::value::RawValue;

use crate::clock::Timestamp;
use crate::json;

/// A smaller number may count seconds: as milliseconds it would be before March 1973.
const LEAST_MILLIS: i64 = 100_000_000_000;
const HOUR: Duration = Duration::from_secs(60 * 60);

/// The date at `path` in a JSON text. Through an array, it is the latest of all its elements' dates.
pub(super) fn date_at(value: &str, path: &str) -> Option<Timestamp> {
    let (field, rest) = path.split_once('.').map_or((path, None), |(a, b)| (a, Some(b)));
    let in_object = |object: &str| {
        let found = json::member(object, field)?.get();
        rest.map_or_else(|| date(found), |rest| date_at(found, rest))
    };
    match serde_json::from_str::<Vec<&RawValue>>(value) {
        Ok(elements) => {
            let dates: Option<Vec<_>> = elements.iter().map(|one| in_object(one.get())).collect();
            dates?.into_iter().max()
        }
        Err(_) => in_object(value),
    }
}

fn date(json: &str) -> Option<Timestamp> {
    if let Ok(millis) = json.parse() {
        return (millis >= LEAST_MILLIS).then(|| Timestamp::from_millis(millis));
    }
    let text: String = serde_json::from_str(json).ok()?;
    let date = text.parse().ok().or_else(|| without_zone(&text))?;
    // Programs write the epoch, or the year 1, for a date that was never set.
    (date.as_millis() >= LEAST_MILLIS).then_some(date)
}

/// The last moment at which it is that time, or that day, anywhere.
fn without_zone(text: &str) -> Option<Timestamp> {
    let in_utc = Offset::UTC.to_timestamp(text.parse().ok()?).ok()?;
    let hours = if text.contains(':') { 12 } else { 24 + 12 };
    Some(Timestamp::from_millis(in_utc.as_millisecond()) + hours * HOUR)
}
