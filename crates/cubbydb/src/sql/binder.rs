//! Collects a statement's parameters while its text is written.

use super::Dialect;
use crate::backend::{Param, Statement};
use crate::json;

use crate::query::{Direction, Seek, SortKey};

#[derive(Clone)]
pub(crate) struct Binder<'a> {
    pub(super) dialect: &'a dyn Dialect,
    params: Vec<Param>,
    /// The placeholder of the present moment.
    now: Option<String>,
    /// The position of the parameter that holds packed values, and those values.
    packed: Option<(usize, Vec<String>)>,
}

impl<'a> Binder<'a> {
    pub(crate) fn new(dialect: &'a dyn Dialect) -> Self {
        Self { dialect, params: Vec::new(), now: None, packed: None }
    }

    /// Binds text and gives its placeholder.
    pub(crate) fn text(&mut self, text: impl Into<String>) -> String {
        self.params.push(Param::Text(text.into()));
        self.placeholder(self.params.len())
    }

    pub(crate) fn integer(&mut self, integer: i64) -> String {
        self.params.push(Param::Integer(integer));
        let placeholder = self.placeholder(self.params.len());
        if self.dialect.engine().binds_only_text {
            return format!("CAST({placeholder} AS INTEGER)");
        }
        placeholder
    }

    /// Binds the present moment once, however many walks ask for it.
    pub(super) fn now(&mut self, now: i64) -> String {
        let placeholder = self.now.take().unwrap_or_else(|| self.integer(now));
        self.now.insert(placeholder).clone()
    }

    /// Adds a value to the statement's one JSON array, and gives that array's placeholder and the
    /// value's position in it. However many values a call has, it stays within D1's 100 parameters.
    pub(super) fn pack(&mut self, json: impl Into<String>) -> (String, usize) {
        let (param, values) = self.packed.get_or_insert_with(|| {
            self.params.push(Param::Text(String::new()));
            (self.params.len() - 1, Vec::new())
        });
        values.push(json.into());
        let (number, position) = (*param + 1, values.len() - 1);
        (self.placeholder(number), position)
    }

    fn placeholder(&self, number: usize) -> String {
        format!("{}{number}", self.dialect.engine().parameter_mark)
    }

    pub(super) fn operand(&mut self, key: &SortKey) -> String {
        self.dialect.operand(self, key)
    }

    /// A condition that the row has this id.
    pub(super) fn id_is(&mut self, id: &str) -> String {
        let id = self.text(id);
        self.dialect.id_is(&id)
    }

    pub(super) fn has_revision(&mut self, id: &str, revision: &str) -> String {
        format!("{} AND revision = {}", self.id_is(id), self.text(revision))
    }

    /// The conditions that hold a seek to its stretch of creation order.
    pub(super) fn stretch(&mut self, seek: &Seek<'_>) -> Vec<String> {
        let signs = if seek.ties == Direction::Ascending { [">", "<="] } else { ["<", ">="] };
        let test =
            |(sign, end): (_, Option<i64>)| Some(format!("seq {sign} {}", self.integer(end?)));
        signs.into_iter().zip([seek.after, seek.until]).filter_map(test).collect()
    }

    /// What follows a column to test that it is one of these numbers.
    pub(super) fn among_numbers(&mut self, numbers: &[i64]) -> String {
        let list = self.text(json::array(numbers.iter().map(i64::to_string)));
        self.dialect
            .in_query(&format!("SELECT CAST(value AS BIGINT) FROM {}", self.dialect.listed(&list)))
    }

    pub(crate) fn finish(mut self, sql: String) -> Statement {
        if let Some((param, values)) = self.packed {
            self.params[param] = Param::Text(json::array(values));
        }
        Statement { params: self.params, ..sql.into() }
    }
}

/// A condition that the row has not expired by `now`.
pub(super) fn live(now: &str) -> String {
    ["(expires_at IS NULL OR expires_at > ", now, ")"].concat()
}

pub(super) fn all(tests: &[String]) -> String {
    if tests.is_empty() { "true".to_owned() } else { joined(tests, " AND ") }
}

pub(super) fn any(tests: &[String]) -> String {
    if tests.is_empty() { "false".to_owned() } else { joined(tests, " OR ") }
}

/// Joins tests in groups, because D1 limits how deep an expression may be.
fn joined(tests: &[String], operator: &str) -> String {
    const GROUP: usize = 16;
    if tests.len() <= GROUP {
        return tests.join(operator);
    }
    let groups = tests.chunks(GROUP).map(|group| format!("({})", group.join(operator)));
    joined(&groups.collect::<Vec<_>>(), operator)
}

/// Joins queries in groups, because D1 takes five in one compound query.
pub(super) fn union_all(queries: Vec<String>) -> String {
    const GROUP: usize = 5;
    if queries.len() <= GROUP {
        return queries.join(" UNION ALL ");
    }
    let group = |some: &[String]| format!("SELECT * FROM ({}) AS part", some.join(" UNION ALL "));
    union_all(queries.chunks(GROUP).map(group).collect())
}

/// Splits `items` into runs whose sizes add up to at most `limit`. A larger item is alone in its run.
pub(super) fn runs<T>(
    items: &[T],
    limit: usize,
    size: impl Fn(&T) -> usize,
) -> impl Iterator<Item = &[T]> {
    let mut rest = items;
    std::iter::from_fn(move || {
        let mut total = 0;
        let fits = |item: &&T| {
            total += size(item);
            total <= limit
        };
        let (run, later) = rest.split_at_checked(rest.iter().take_while(fits).count().max(1))?;
        rest = later;
        Some(run)
    })
}
