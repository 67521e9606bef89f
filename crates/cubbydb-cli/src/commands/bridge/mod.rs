//! `bridge`: JSON-RPC on standard input and output, one message a line.

mod calls;

use std::io;

use self::calls::Calls;
use super::plugin::Source;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::input::{Lines, skip_byte_order_mark, unreadable};

#[derive(clap::Args)]
#[command(mut_arg("path", |path| path.value_name("MANIFEST").required(false).required_unless_present("host")))]
pub(crate) struct Bridge {
    #[command(flatten)]
    source: Option<Source>,
    /// Serve the host's own keys, and no plugin
    #[arg(long, conflicts_with = "Source")]
    host: bool,
}

impl Bridge {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        context.location.options = cubbydb::Options::new();
        let bridge = match self.source.map(|source| source.read()).transpose()? {
            Some(manifest) => context.create_store().await?.load(manifest).await?.bridge(),
            None => context.host_store(true).await?.host_bridge(),
        };
        let mut stdin = io::stdin().lock();
        skip_byte_order_mark(&mut stdin).map_err(unreadable)?;
        let (mut lines, mut calls, mut last) = (Lines::new(stdin), Calls::new(bridge), 0);
        let answer_all = async {
            while let Some((number, message)) = lines.next().map_err(unreadable)? {
                calls.collect()?;
                last = number;
                calls.answer(message.to_vec()).await?;
            }
            calls.finish().await
        };
        match answer_all.await {
            // Unlike a listing that is cut short, this may leave writes undone.
            Err(Failure::ClosedPipe) => Err(Failure::new(format!(
                "standard output is closed; no line after {last} was run"
            ))),
            answered => answered,
        }
    }
}
