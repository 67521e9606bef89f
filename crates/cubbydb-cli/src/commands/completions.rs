//! `completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::Cli;
use crate::context::Context;
use crate::failure::Result;

#[derive(clap::Args)]
pub(crate) struct Completions {
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self, context: &mut Context) -> Result {
        // The generator panics on a failed write, so it is kept away from the pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "cubbydb", &mut script);
        String::from_utf8_lossy(&script).lines().try_for_each(|line| context.out.line(line))
    }
}
