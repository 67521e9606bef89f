//! Global options, exit codes and pipes.

use std::fs;

use crate::sandbox::{Outcome, Sandbox};

#[test]
fn the_database_option_works_on_either_side_of_the_command_and_beats_the_variable() {
    let sandbox = Sandbox::new();
    sandbox.run("--db a.db plugin install shop.jsonc").ok();
    sandbox.run("put shop/items x 1 --db sqlite:a.db").ok();
    assert_eq!(sandbox.run("plugin --db a.db list --json").json()["id"], "shop");
    assert_eq!(sandbox.files(), ["a.db", "shop.jsonc"]);
}

#[test]
fn without_a_url_the_database_is_in_the_home() {
    for (option, variable, home) in [
        (None, None, ".cubbydb"),
        (None, Some("a?b"), "a?b"),
        (Some("--home=memory:/deep"), Some("unused"), "memory:/deep"),
    ] {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command("plugin install shop.jsonc");
        command.args(option).env_remove("CUBBYDB_URL").envs(variable.map(|v| ("CUBBYDB_HOME", v)));
        Outcome::of(&mut command, "").ok();
        assert!(sandbox.path(home).join("data/cubbydb.db").is_file());
        assert_eq!(sandbox.files().len(), 2);
        #[cfg(unix)]
        for folder in [sandbox.path(home), sandbox.path(home).join("data")] {
            use std::os::unix::fs::MetadataExt;
            assert_eq!(folder.metadata().unwrap().mode() & 0o777, 0o700);
        }
    }
}

#[test]
fn a_command_that_needs_an_installed_plugin_creates_nothing() {
    let sandbox = Sandbox::new();
    for arguments in [
        "plugin list",
        "plugin remove shop",
        "get shop/items a",
        "put shop/items a 1",
        "delete shop/items a",
        "query shop/items",
        "count shop/items",
        "explain shop/items",
        "import shop/items",
        "export shop/items out.jsonl",
    ] {
        sandbox.run(arguments).fails(&["test.db", "no such database"]);
        Outcome::of(sandbox.command(arguments).env_remove("CUBBYDB_URL"), "")
            .fails(&["cubbydb.db", "no such database"]);
        assert_eq!(sandbox.files(), ["shop.jsonc"]);
    }
}

#[test]
fn wrong_usage_exits_with_2() {
    let sandbox = Sandbox::shop();
    for arguments in [
        "frobnicate",
        "plugin",
        "get shop/items",
        "get shop a",
        "get shop/ a",
        "query shop/items --order-by n:DESC",
        "query shop/items --limit 1.5",
        "completions dos",
    ] {
        let outcome = sandbox.run(arguments);
        assert_eq!((outcome.code, outcome.stdout.as_str()), (Some(2), ""), "{arguments}");
        assert!(outcome.stderr.contains("--help"), "{}", outcome.stderr);
    }
}

#[test]
fn a_password_in_the_url_is_never_shown() {
    let sandbox = Sandbox::new();
    for arguments in ["--help", "plugin list"] {
        let mut command = sandbox.command(arguments);
        let outcome = Outcome::of(command.env("CUBBYDB_URL", "unknown://app:hunter2@db/app"), "");
        let shown = outcome.stdout + &outcome.stderr;
        assert!(shown.contains("URL") && !shown.contains("hunter2"), "{shown}");
    }
}

#[test]
fn a_closed_pipe_ends_a_listing_quietly() {
    let sandbox = Sandbox::stocked(3000);
    for arguments in
        ["export shop/items", "query shop/items --all", "count shop/items", "completions zsh", "-h"]
    {
        let (_, closed) = std::io::pipe().unwrap();
        Outcome::of(sandbox.command(arguments).stdout(closed), "").ok();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_a_failure() {
    let (sandbox, full) = (Sandbox::stocked(1), fs::File::create("/dev/full").unwrap());
    Outcome::of(sandbox.command("export shop/items").stdout(full), "").fails(&["No space left"]);
}

#[test]
fn a_damaged_database_is_an_error_and_is_left_as_it_is() {
    let sandbox = Sandbox::stocked(500);
    let whole = fs::read(sandbox.path("test.db")).unwrap();
    for bytes in [&whole[..whole.len() / 2], &whole[..whole.len() - 1], &whole[..1], &whole[7..]] {
        sandbox.write("test.db", bytes);
        for arguments in ["count shop/items", "plugin install shop.jsonc", "bridge shop.jsonc"] {
            sandbox.run(arguments).fails(&["STORAGE_CORRUPT", "damaged"]);
        }
        assert!(fs::read(sandbox.path("test.db")).unwrap() == bytes);
    }
}
