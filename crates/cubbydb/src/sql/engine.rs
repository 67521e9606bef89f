//! Facts about a SQL engine that change which statements are best.

/// Each is one fact with one meaning, so that nothing above the seam asks which engine it has.
pub(crate) struct Engine {
    /// To show to people, and never to decide by.
    #[cfg_attr(not(feature = "operator"), expect(dead_code))]
    pub(crate) name: &'static str,
    /// The character before a parameter's number.
    pub(crate) parameter_mark: char,
    /// An integer parameter arrives as text, which would sort after every number.
    pub(crate) binds_only_text: bool,
    /// The most bytes to put in a parameter that holds a list.
    pub(crate) list_bytes: usize,
    /// It works out a row only when the reader asks for it. A server sends all that a statement selects.
    pub(crate) gives_rows_on_demand: bool,
    /// It takes a sort key from an index that has it, without reading the row.
    pub(crate) reads_index_alone: bool,
    /// One transaction writes at a time, so a feed's positions commit in order.
    pub(crate) commits_in_order: bool,
    /// One upsert may meet the same id twice.
    pub(crate) upserts_repeated_ids: bool,
    /// Assigning a row's `seq` moves the row, which costs more than a rare second try does.
    pub(crate) avoids_assigning_seq: bool,
    /// A `DELETE` with no condition frees whole pages, so counting first is the cheaper way.
    pub(crate) counts_before_clearing: bool,
    /// It can replace a trigger, which keeps no reader waiting as dropping one would.
    pub(crate) replaces_triggers: bool,
    /// Bulk inserts are much faster when many of them share one transaction.
    #[cfg_attr(not(feature = "archive"), expect(dead_code))]
    pub(crate) loads_in_transactions: bool,
    /// An index that is not unique refuses no row, and is built much faster than it is kept up.
    #[cfg_attr(not(feature = "archive"), expect(dead_code))]
    pub(crate) indexes_after_loading: bool,
}
