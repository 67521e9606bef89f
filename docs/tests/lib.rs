//! Runs the Rust examples of the README and the manual.

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../backends.md")]
#[doc = include_str!("../changes.md")]
#[doc = include_str!("../collections.md")]
#[doc = include_str!("../console.md")]
#[doc = include_str!("../manifest.md")]
#[doc = include_str!("../provider.md")]
#[doc = include_str!("../queues.md")]
#[doc = include_str!("../retention.md")]
#[doc = include_str!("../search.md")]
#[doc = include_str!("../upkeep.md")]
mod manual {}
