//! The cases, by topic. One that is missing from its file's `CASES` is reported as dead code.

mod additions;
mod aggregates;
mod atomic;
mod batches;
mod bulk_updates;
mod concurrency;
mod consume;
mod costs;
mod deploys;
mod descriptions;
mod documents;
mod expiry;
mod explain;
mod feed_cursors;
mod feeds;
mod filters;
mod index_caps;
mod invalid_filters;
mod isolation;
mod kv;
mod large_terms;
mod limits;
mod loading;
mod messages;
mod model;
mod numbers;
mod order;
mod outside_writes;
mod pages;
mod processes;
mod queue_model;
mod queue_upkeep;
mod queues;
mod quotas;
mod ranking;
mod revisions;
mod search;
mod side_tables;
mod terms;
mod transactions;
mod unique;
mod updates;
mod upserts;
mod waits;
mod words;

use crate::matrix::Case;

pub(crate) const TOPICS: &[&[Case]] = &[
    additions::CASES,
    aggregates::CASES,
    atomic::CASES,
    batches::CASES,
    bulk_updates::CASES,
    concurrency::CASES,
    consume::CASES,
    costs::CASES,
    deploys::CASES,
    descriptions::CASES,
    documents::CASES,
    expiry::CASES,
    explain::CASES,
    feed_cursors::CASES,
    feeds::CASES,
    filters::CASES,
    index_caps::CASES,
    invalid_filters::CASES,
    isolation::CASES,
    kv::CASES,
    large_terms::CASES,
    limits::CASES,
    loading::CASES,
    messages::CASES,
    model::CASES,
    numbers::CASES,
    order::CASES,
    outside_writes::CASES,
    pages::CASES,
    processes::CASES,
    queue_model::CASES,
    queue_upkeep::CASES,
    queues::CASES,
    quotas::CASES,
    ranking::CASES,
    revisions::CASES,
    search::CASES,
    side_tables::CASES,
    terms::CASES,
    transactions::CASES,
    unique::CASES,
    updates::CASES,
    upserts::CASES,
    waits::CASES,
    words::CASES,
];
