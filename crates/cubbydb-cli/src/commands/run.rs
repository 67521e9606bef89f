//! `run`: one hook or route of a plugin, in the sandbox.

use std::path::Path;
use std::time::Duration;

use cubbydb::Store;
use cubbydb_sandbox::{Error, Level, Options, Request, Sandbox, Script};
use tracing::instrument::WithSubscriber;
use tracing::subscriber::NoSubscriber;

use super::plugin::{IndexCap, Source};
use crate::context::Context;
use crate::failure::{Failure, Problem, Result};
use crate::input;
use crate::output::messages;
use crate::target::Json;

#[derive(clap::Args)]
#[command(
    mut_arg("path", |path| path.value_name("PLUGIN_DIR").help("A folder with a manifest and plugin.mjs")),
    group = clap::ArgGroup::new("handler").required(true).args(["hook", "route"]),
)]
pub(crate) struct Run {
    #[command(flatten)]
    source: Source,
    /// The hook to call
    #[arg(long, value_name = "NAME")]
    hook: Option<String>,
    /// The route to call. A query string, as in `list?limit=5`, is its input unless --input is given
    #[arg(long, value_name = "NAME")]
    route: Option<String>,
    /// The hook's event or the route's input, or - for standard input [default: {}]
    #[arg(long, value_name = "JSON", allow_negative_numbers = true)]
    input: Option<String>,
    /// The memory that the plugin may hold [default: 128]
    #[arg(long, value_name = "MIB", help_heading = "Limits")]
    memory_mib: Option<usize>,
    /// The CPU time that it may use [default: 5000]
    #[arg(long, value_name = "MS", help_heading = "Limits")]
    cpu_ms: Option<u64>,
    /// The time that it may take [default: 30000]
    #[arg(long, value_name = "MS", help_heading = "Limits")]
    wall_ms: Option<u64>,
    /// The storage calls that it may make [default: 10000]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_calls: Option<usize>,
    #[command(flatten)]
    index_cap: IndexCap,
}

impl Run {
    pub(super) async fn run(self, context: &mut Context) -> Result {
        let (manifest, input) = (self.source.read()?, self.input()?);
        let script = Script::read(folder(&self.source.path))?;
        context.location.options = self.index_cap.on(&context.location.options);
        // A module that does not load must not change the store's indexes.
        let trial = Store::open_with("memory:", context.location.options.clone())
            .await?
            .load(manifest.clone())
            .with_subscriber(NoSubscriber::new())
            .await?;
        Sandbox::start_with(&trial, script.clone(), self.options().on_log(|_, _| {})).await?;
        let plugin = context.create_store().await?.load(manifest).await?;
        let sandbox = Sandbox::start_with(&plugin, script, self.options()).await?;
        let result: Json = match (&self.hook, &self.route) {
            (_, Some(route)) => {
                let name = route.split_once('?').map_or(&**route, |(name, _)| name);
                let method = if self.input.is_some() { "POST" } else { "GET" };
                let request = Request::new(method, &format!("http://localhost/{route}"));
                match self.input {
                    Some(_) => sandbox.route(name, input, request).await?,
                    None => sandbox.route(name, request.query(), request).await?,
                }
            }
            (hook, None) => sandbox.hook(hook.as_deref().unwrap_or_default(), input).await?,
        };
        context.out.json(&result)
    }

    fn input(&self) -> Result<Json> {
        let text = input::argument(self.input.clone().or_else(|| Some("{}".to_owned())))?;
        serde_json::from_str(&text)
            .map_err(|cause| Failure::new(format!("--input is not valid JSON: {cause}")))
    }

    fn options(&self) -> Options {
        let options = Options::new().on_log(|level, line| match level {
            Level::Warn => messages::say(&format!("warning: {line}")),
            Level::Error => messages::say(&format!("error: {line}")),
            _ => messages::say(line),
        });
        let memory = self.memory_mib.map(|mib| mib.saturating_mul(1 << 20));
        let [cpu, wall] = [self.cpu_ms, self.wall_ms].map(|ms| ms.map(Duration::from_millis));
        let options = memory.into_iter().fold(options, Options::memory);
        let options = cpu.into_iter().fold(options, Options::cpu_time);
        let options = wall.into_iter().fold(options, Options::wall_time);
        self.max_calls.into_iter().fold(options, Options::calls)
    }
}

/// The path may name the manifest itself.
fn folder(path: &Path) -> &Path {
    match path.parent().filter(|_| path.is_file()) {
        Some(parent) if parent == Path::new("") => Path::new("."),
        parent => parent.unwrap_or(path),
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let mut frames = error.stack().unwrap_or_default().lines().map(str::trim);
        let place = frames.find(|frame| frame.contains("plugin.mjs"));
        let message = match error.code() {
            code if code == error.kind().code() => error.to_string(),
            code => format!("{error} ({code})"),
        };
        let (code, help) = (Some(error.kind().code()), place.map(str::to_owned));
        Self::Problem(Box::new(Problem { message, code, help, ..Problem::default() }))
    }
}
