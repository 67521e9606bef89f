//! The examples in the manual, and the example plugin's script.

use std::path::Path;
use std::{env, fs};

use crate::sandbox::{BINARY, Outcome, REPOSITORY, SECRETS_KEY, Sandbox};
use crate::serve::Serving;

/// A page of the manual, and a folder to follow it in.
fn open(page: &str) -> (String, Sandbox) {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(format!("{REPOSITORY}/examples"), sandbox.path("examples")).unwrap();
    (fs::read_to_string(format!("{REPOSITORY}/docs/{page}")).unwrap(), sandbox)
}

/// Whether `text` is `pattern`, where each `…` stands for anything.
fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('…') else { return pattern == text };
    let Some(text) = text.strip_prefix(start) else { return false };
    (0..=text.len()).filter_map(|at| text.get(at..)).any(|tail| fits(rest, tail))
}

#[track_caller]
fn assert_shows(expected: &[&str], shown: &str) {
    let same = expected.len() == shown.lines().count()
        && expected.iter().zip(shown.lines()).all(|(pattern, line)| fits(pattern, line));
    assert!(same, "the manual says:\n{}\nbut it shows:\n{shown}", expected.join("\n"));
}

/// Runs the `$` lines of a page's `console` blocks in turn, in one folder.
fn follow(page: &str) {
    let (mut text, sandbox) = open(page);
    let server = (page == "server.md")
        .then(|| Serving::start(sandbox.command("serve").env_remove("CUBBYDB_URL")));
    if let Some(server) = &server {
        text = text.replace("127.0.0.1:7420", &server.address);
    }
    let path =
        format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), env::var("PATH").unwrap());
    let blocks = text.split("```console").skip(1).map(|rest| rest.split_once("\n```").unwrap().0);
    let examples: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let lines: Vec<_> = example.lines().collect();
        let mut shell = sandbox.program("bash");
        shell.env(SECRETS_KEY.0, SECRETS_KEY.1);
        // The other pages are about the home.
        if !["cli.md", "bridge.md"].contains(&page) {
            shell.env_remove("CUBBYDB_URL");
        }
        shell.env("PATH", &path).arg("-c").arg(format!("exec 2>&1; {}", lines[0]));
        assert_shows(&lines[1..], &Outcome::of(&mut shell, "").stdout);
    }
}

#[test]
fn the_manuals_commands_print_what_it_says() {
    follow("cli.md");
    follow("import-export.md");
    follow("bridge.md");
    follow("configuration.md");
    follow("retention.md");
    follow("sandbox.md");
    follow("server.md");
    follow("upkeep.md");
    follow("backup.md");
    follow("manifest.md");
    follow("search.md");
    follow("erasing.md");
    follow("queues.md");
    follow("changes.md");
}

#[test]
fn the_manuals_messages_get_the_replies_it_shows() {
    let (text, sandbox) = open("bridge.md");
    let marked = |mark| text.lines().filter_map(|line| line.strip_prefix(mark)).collect::<Vec<_>>();
    let (sent, replies) = (marked("→ "), marked("← "));
    assert!(!replies.is_empty());
    assert_shows(&replies, &sandbox.feed("bridge examples/forms", sent.join("\n")).ok());
}

#[test]
fn the_demo_runs_the_main_job_and_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    let mut demo = sandbox.program(format!("{REPOSITORY}/examples/forms/demo"));
    let shown = Outcome::of(demo.env("CUBBYDB", BINARY).env("TMPDIR", sandbox.path("")), "").ok();
    let results: Vec<_> = shown.lines().filter(|line| line.starts_with('{')).collect();
    let expected = [
        r#"{"forms":1}"#,
        r#"{"imported":36}"#,
        r#"{"id":"sub_037","stored":true}"#,
        r#"{"approved":true}"#,
        r#"{"approved":false}"#,
        r#"{"items":[{"id":"sub_037",…"approved"…"reviews":1}}…],"hasMore":true,…}"#,
        r#"{"index":["formId","createdAt"],"scans":false,"sorts":false,"suggestion":null}"#,
    ];
    assert_shows(&expected, &results.join("\n"));
    assert_eq!(sandbox.files(), ["shop.jsonc"]);
}
