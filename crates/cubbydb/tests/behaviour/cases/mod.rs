//! The cases, by topic. One that is missing from its file's `CASES` is reported as dead code.

mod aggregates;
mod atomic;
mod batches;
mod concurrency;
mod costs;
mod deploys;
mod documents;
mod expiry;
mod explain;
mod filters;
mod index_caps;
mod invalid_filters;
mod isolation;
mod kv;
mod limits;
mod loading;
mod messages;
mod model;
mod numbers;
mod order;
mod pages;
mod processes;
mod quotas;
mod revisions;
mod terms;
mod transactions;
mod unique;
mod updates;
mod upserts;

use crate::matrix::Case;

pub(crate) const TOPICS: &[&[Case]] = &[
    aggregates::CASES,
    atomic::CASES,
    batches::CASES,
    concurrency::CASES,
    costs::CASES,
    deploys::CASES,
    documents::CASES,
    expiry::CASES,
    explain::CASES,
    filters::CASES,
    index_caps::CASES,
    invalid_filters::CASES,
    isolation::CASES,
    kv::CASES,
    limits::CASES,
    loading::CASES,
    messages::CASES,
    model::CASES,
    numbers::CASES,
    order::CASES,
    pages::CASES,
    processes::CASES,
    quotas::CASES,
    revisions::CASES,
    terms::CASES,
    transactions::CASES,
    unique::CASES,
    updates::CASES,
    upserts::CASES,
];
