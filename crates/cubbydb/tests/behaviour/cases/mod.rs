//! The cases, by topic. One that is missing from its file's `CASES` is reported as dead code.

mod batches;
mod concurrency;
mod documents;
mod explain;
mod filters;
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
mod revisions;
mod transactions;
mod unique;
mod updates;

use crate::matrix::Case;

pub(crate) const TOPICS: &[&[Case]] = &[
    batches::CASES,
    concurrency::CASES,
    documents::CASES,
    explain::CASES,
    filters::CASES,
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
    revisions::CASES,
    transactions::CASES,
    unique::CASES,
    updates::CASES,
];
