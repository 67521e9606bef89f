//! Starting a sandbox and running a hook that writes one document, beside the write alone.

use cubbydb::Store;
use cubbydb_bench::{Result, compare, forms, heading, report};
use cubbydb_sandbox::{Sandbox, Script};

const PLUGIN: &str = "export default { hooks: {
    async save([id, submission], ctx) { await ctx.storage.submissions.put(id, submission); },
} }";
const CALLS: usize = 100;

#[tokio::main]
async fn main() -> Result {
    if !cubbydb_bench::selected("sandbox") {
        return Ok(());
    }
    let folder = cubbydb_bench::Folder::new(env!("CARGO_TARGET_TMPDIR"))?;
    let store = Store::open(&folder.path("sandbox.db")).await?;
    let submissions = forms::install(&store, "forms").await?;
    let plugin = store.plugin("forms").await?.ok_or("the plugin is not installed")?;

    let start = async || Sandbox::start(&plugin, Script::new(PLUGIN)).await;
    let save = async |sandbox: &Sandbox, n| -> Result {
        Ok(sandbox.hook("save", (forms::id(n), forms::submission(n))).await?)
    };
    let put = async |n| forms::put(&submissions, n).await;
    // Each side of each row writes documents of its own.
    let [a, b, c, d] = [0, 1, 2, 3].map(|side| side * forms::DOCUMENTS);
    heading("Sandbox, SQLite with full durability", "In the sandbox", "The `put` alone");

    let cold =
        compare(CALLS, async |n| save(&start().await?, a + n).await, async |n| put(b + n).await);
    let cold = cold.await?;
    report("start, then a hook with one `put`", cold);
    let running = start().await?;
    let warm = compare(CALLS, async |n| save(&running, c + n).await, async |n| put(d + n).await);
    report("that hook in a running sandbox", warm.await?);

    let overhead = cold.subject.saturating_sub(cold.reference);
    println!("\nThe start and the hook add {overhead:.2?} to the write.");
    Ok(())
}
