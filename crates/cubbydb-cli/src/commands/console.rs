//! `console`: the web console, until a signal.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use cubbydb::{Error, ErrorKind};
use cubbydb_console::Options;
use serde_json::json;
use tokio::net::TcpListener;

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output::messages;
use crate::signal::stop_signal;

#[derive(clap::Args)]
pub(crate) struct Console {
    /// Where to listen. Port 0 takes a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0")]
    listen: String,
    /// Refuse every change, and the download of a backup
    #[arg(long)]
    read_only: bool,
}

impl Console {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        if self.read_only {
            context.location.options = context.location.options.clone().without_upgrade();
        }
        let store = context.store().await?;
        let console = cubbydb_console::Console::new(&store, self.options(context))?;
        let refuse = |cause| Failure::io(format_args!("listen on {:?}", self.listen), &cause);
        let listener = TcpListener::bind(&self.listen).await.map_err(refuse)?;
        let address = listener.local_addr().map_err(refuse)?;
        if !address.ip().is_loopback() {
            messages::say("warning: the login and the data travel in clear; prefer an SSH tunnel");
        }
        // Whoever reads the link may send a signal at once.
        let stop = stop_signal()?;
        let url = console.link(&format!("http://{}", reachable(address)));
        let invitation =
            format!("Open this link, which logs you in. Ctrl-C stops the console: {url}");
        context.out.json_or(&json!({ "url": url }), &invitation)?;
        context.out.flush()?;
        console.serve(listener, stop).await;
        Ok(())
    }

    /// Where a sweep would skip a home's rules, the other screens are still of use.
    fn options(&self, context: &Context) -> Options {
        let options = Options::new().read_only(self.read_only);
        let Err(Failure::Problem(problem)) = context.location.check_rules_are_not_bypassed() else {
            return options;
        };
        let reason = Error::new(ErrorKind::InvalidConfig, problem.message);
        options.refuse_sweeps(problem.help.into_iter().fold(reason, Error::with_suggestion))
    }
}

/// A browser cannot open "every address".
fn reachable(address: SocketAddr) -> SocketAddr {
    match address {
        _ if !address.ip().is_unspecified() => address,
        SocketAddr::V4(_) => (Ipv4Addr::LOCALHOST, address.port()).into(),
        SocketAddr::V6(_) => (Ipv6Addr::LOCALHOST, address.port()).into(),
    }
}
