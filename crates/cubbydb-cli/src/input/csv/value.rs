//! The value that a cell becomes.

use std::borrow::Cow;
use std::str::FromStr;

use clap::ValueEnum;
use cubbydb::operator::Cell;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::failure::{Failure, Result};
use crate::input::quoted;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Kind {
    #[value(alias = "string")]
    Text,
    Number,
    #[value(alias = "bool")]
    Boolean,
    Json,
}

/// The argument of `--type`.
#[derive(Clone)]
pub(super) struct Typed {
    pub(super) column: String,
    pub(super) kind: Kind,
}

impl FromStr for Typed {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let typed = text.rsplit_once('=').and_then(|(column, kind)| {
            Some(Self { column: column.to_owned(), kind: Kind::from_str(kind, true).ok()? })
        });
        typed.ok_or("write it like zip=text, with text, number, boolean or json")
    }
}

/// What comes before a number's decimals. The other sign may group its thousands.
#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Decimal {
    Point,
    Comma,
}

/// Reads the cells of one column.
pub(super) struct Values {
    pub(super) name: String,
    kind: Option<Kind>,
    decimal: Option<Decimal>,
    has_number: bool,
    /// The first cell that looks like a number and stayed text.
    kept: Option<String>,
    /// The first cell such as `1.234`, whose point may group thousands.
    pointed: Option<String>,
}

impl Values {
    pub(super) fn new(name: String, kind: Option<Kind>, decimal: Option<Decimal>) -> Self {
        Self { name, kind, decimal, has_number: false, kept: None, pointed: None }
    }

    /// The JSON for a cell that is not empty.
    pub(super) fn read<'a>(&mut self, cell: &'a str) -> Result<Cow<'a, str>> {
        let refuse = |wanted: &str| Failure::new(format!("{} is not {wanted}", quoted(cell)));
        let may_be_number =
            matches!(self.kind, None | Some(Kind::Number)) && self.decimal.is_none();
        if may_be_number && self.pointed.is_none() && is_number(cell) && cell.contains('.') {
            self.pointed = ungrouped(cell, Decimal::Comma).map(|_| quoted(cell));
        }
        let value = match (self.kind, Cell::read(cell)) {
            (None, read) => self.infer(cell, read),
            (Some(Kind::Text), _) => Ok(string(&Cell::text(cell))),
            (Some(_), Cell::Json("null")) => Ok(cell.into()),
            (Some(Kind::Number), Cell::Json(json)) if json != cell && is_number(json) => {
                Ok(json.into())
            }
            (Some(Kind::Number), _) => self
                .number(Cell::text(cell).trim())
                .and_then(|number| number.map(Cow::Owned).ok_or_else(|| refuse("a number"))),
            (Some(Kind::Boolean), _) => match Cell::text(cell).trim().to_lowercase().as_str() {
                "true" | "yes" | "1" => Ok("true".into()),
                "false" | "no" | "0" => Ok("false".into()),
                _ => Err(refuse("true, false, yes, no, 1 or 0")),
            },
            (Some(Kind::Json), Cell::Json(json)) => Ok(json.into()),
            (Some(Kind::Json), _) => serde_json::from_str::<&RawValue>(cell)
                .map(|json| json.get().into())
                .map_err(|_| refuse("JSON")),
        };
        value.map_err(|failure| failure.context(format_args!("column {}", quoted(&self.name))))
    }

    fn infer<'a>(&mut self, cell: &'a str, read: Cell<'a>) -> Result<Cow<'a, str>> {
        let is_plain = |number: &str| matches!(Cell::read(number), Cell::Json(_));
        let json: Cow<str> = match (read, self.decimal.and_then(|sign| ungrouped(cell, sign))) {
            (_, Some(number)) if is_plain(&number) => number.into(),
            (Cell::Json(json), _) => json.into(),
            // Text that an export has marked as such raises no doubt.
            (Cell::Text(text), _) if text.len() < cell.len() => string(text),
            _ => {
                self.refuse_ambiguous(cell, is_plain)?;
                if stands_for_number(cell) {
                    self.kept.get_or_insert_with(|| quoted(cell));
                }
                string(cell)
            }
        };
        self.has_number |= json.starts_with(|c: char| c.is_ascii_digit() || c == '-');
        Ok(json)
    }

    /// A number however it is written, with its digits kept.
    fn number(&self, text: &str) -> Result<Option<String>> {
        let text = text.strip_prefix('+').unwrap_or(text);
        self.refuse_ambiguous(text, |_| true)?;
        let text = self.decimal.and_then(|sign| ungrouped(text, sign)).unwrap_or(text.to_owned());
        let (sign, digits) = text.split_at(text.starts_with('-').into());
        if !Cell::is_numeric(digits) {
            return Ok(None);
        }
        let digits = digits.trim_start_matches('0').trim_end_matches('.');
        let zero = if digits.starts_with(|c: char| c.is_ascii_digit()) { "" } else { "0" };
        Ok(Some(format!("{sign}{zero}{digits}")).filter(|number| is_number(number)))
    }

    fn refuse_ambiguous(&self, cell: &str, counts: impl Fn(&str) -> bool) -> Result {
        let reads = |sign| ungrouped(cell, sign).is_some_and(|number| counts(&number));
        if self.decimal.is_some()
            || !cell.contains(',')
            || !(reads(Decimal::Comma) || reads(Decimal::Point))
        {
            return Ok(());
        }
        let message = format!(
            "{} may be a number with a decimal comma or with thousands, or text",
            quoted(cell)
        );
        Err(Failure::new(message).with_help(format!(
            "pass --decimal comma for 1.234,5, --decimal point for 1,234.5, or {}",
            self.as_text()
        )))
    }

    /// A filter on such a column would find only some of the cells that look alike.
    pub(super) fn doubt(&self) -> Option<String> {
        let kept = self.kept.as_ref().filter(|_| self.has_number)?;
        Some(format!(
            "the column {} has numbers, and also {kept}, which stayed text; correct it, or for text throughout pass {}",
            quoted(&self.name),
            self.as_text()
        ))
    }

    /// Where semicolons part the cells, a point usually groups thousands.
    pub(super) fn doubt_of_point(&self) -> Option<String> {
        let (name, cell) = (quoted(&self.name), self.pointed.as_ref()?);
        Some(format!(
            "the point of {cell} in the column {name} was read as a decimal point; if it groups thousands, import again with --decimal comma"
        ))
    }

    fn as_text(&self) -> String {
        format!("--type {}", quoted(&format!("{}=text", self.name)))
    }
}

fn string(text: &str) -> Cow<'static, str> {
    Value::from(text).to_string().into()
}

/// Whether a person would take this for a number, as with `$4`, `(4)` or `4 %`, or for a lack of one.
fn stands_for_number(cell: &str) -> bool {
    const LACKS: [&str; 7] = ["nan", "inf", "n/a", "#n/a", "#div/0!", "#value!", "#ref!"];
    let is_sign = |c: char| c.is_whitespace() || ".,．'’+-−()%$€£¥₹".contains(c);
    Cell::is_numeric(cell)
        || LACKS.iter().any(|lack| cell.eq_ignore_ascii_case(lack))
        || cell.chars().all(|c| c.is_numeric() || is_sign(c)) && cell.contains(char::is_numeric)
}

fn is_number(text: &str) -> bool {
    Cell::is_numeric(text) && serde_json::from_str::<&RawValue>(text).is_ok()
}

/// A number such as `1.234,5` with a decimal point, and without its signs for thousands.
fn ungrouped(cell: &str, decimal: Decimal) -> Option<String> {
    let (decimal, thousands) = match decimal {
        Decimal::Point => ('.', ','),
        Decimal::Comma => (',', '.'),
    };
    let are_digits =
        |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = cell.strip_prefix('-').unwrap_or(cell);
    let (whole, decimals) = unsigned.split_once(decimal).unwrap_or((unsigned, "0"));
    let well_grouped = match whole.split_once(thousands) {
        None => are_digits(whole),
        Some((first, rest)) => {
            are_digits(first)
                && first.len() <= 3
                && !first.starts_with('0')
                && rest.split(thousands).all(|group| group.len() == 3 && are_digits(group))
        }
    };
    (well_grouped && are_digits(decimals))
        .then(|| cell.replace(thousands, "").replace(decimal, "."))
}
