//! Lengths of time as people write them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use jiff::Span;
use jiff::tz::Offset;

use crate::clock::Timestamp;
use crate::error::{Error, Quoted, Result};

/// A length of time, such as `90min`, `14d`, `6 months` or `7 years`.
///
/// Months and years are those of the calendar in UTC, so seven years take in their leap days.
#[derive(Debug, Clone, Copy)]
pub struct Period(Span);

impl Period {
    /// So many days of 24 hours.
    pub fn days(days: u16) -> Self {
        Self(Span::new().days(i64::from(days)))
    }

    /// So many calendar years.
    pub fn years(years: u8) -> Self {
        Self(Span::new().years(i64::from(years)))
    }

    /// The moment this long after `start`, unless that is past the year 9999.
    pub fn after(self, start: Timestamp) -> Option<Timestamp> {
        shift(start, self.0)
    }

    /// The moment this long before `end`, unless that is before the year −9999.
    pub fn before(self, end: Timestamp) -> Option<Timestamp> {
        shift(end, self.0.negate())
    }

    /// As a fixed length. Months and years are as long as those from the start of 1970.
    #[doc(hidden)]
    pub fn duration(self) -> Duration {
        let end = self.after(Timestamp::from_millis(0));
        end.map_or(Duration::MAX, |end| Duration::from_millis(end.as_millis().unsigned_abs()))
    }

    pub(super) fn check(self) -> Result<Self> {
        if self.0.is_positive() {
            return Ok(self);
        }
        let error = Error::config("a duration must be above zero");
        Err(error.with_suggestion("to keep everything, make the rule \"forever\""))
    }
}

fn shift(moment: Timestamp, by: Span) -> Option<Timestamp> {
    let shifted = Offset::UTC.to_datetime(moment.to_jiff()).checked_add(by).ok()?;
    Some(Timestamp::from_millis(Offset::UTC.to_timestamp(shifted).ok()?.as_millisecond()))
}

impl FromStr for Period {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // Someone who means six months by "6m" must not get six minutes.
        if text.split(|c: char| !c.is_alphabetic()).any(|unit| unit == "m") {
            let error = Error::config(format!("{} could mean minutes or months", Quoted(text)));
            return Err(error.with_suggestion("write \"min\" or \"months\""));
        }
        // Nor must "1,000 hours" be read as one hour with a fraction.
        let is_fraction = |pair: &[u8]| b".,".contains(&pair[0]) && pair[1].is_ascii_digit();
        let is_whole = !text.as_bytes().windows(2).any(is_fraction);
        let span = text.parse().ok().filter(|_| is_whole).ok_or_else(|| {
            let error = Error::config(format!("{} is not a duration", Quoted(text)));
            error.with_suggestion("write a whole number and a unit, such as 12h, 14d or 7 years")
        })?;
        Self(span).check()
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let printer = jiff::fmt::friendly::SpanPrinter::new()
            .designator(jiff::fmt::friendly::Designator::Verbose)
            .spacing(jiff::fmt::friendly::Spacing::BetweenUnitsAndDesignators);
        f.write_str(&printer.span_to_string(&self.0))
    }
}
