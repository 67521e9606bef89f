//! The console's server, as a browser and a host meet it. `js/test/console` drives its screens.

#![allow(clippy::unwrap_used)]

mod downloads;
mod guards;
mod read_only;
mod rig;
mod serving;
