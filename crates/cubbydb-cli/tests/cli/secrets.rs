//! `secret`, with the key in the environment.

use crate::sandbox::{SECRETS_KEY, Sandbox};

#[test]
fn a_secret_comes_from_standard_input_and_never_from_an_argument() {
    let sandbox = Sandbox::new();
    let run = |arguments, input| sandbox.at_home(&[SECRETS_KEY], arguments, input);
    let refused = run("secret set db hunter2", "x");
    assert!(refused.code == Some(2) && !refused.stderr.contains("hunter2"), "{refused:?}");
    run("secret set db", "\n").fails(&["1 to"]);
    for typed in ["a\n b ", "a\n b \n", "\u{feff}a\n b \r\n\r\n"] {
        run("secret set db", typed).ok();
        assert_eq!(run("secret get db", "").json(), "a\n b ");
    }
    run("secret set db --generate", "").fails(&["exists"]);
    assert_eq!(run("secret list", "").lines(), ["db"]);
    assert_eq!(run("secret delete db", "").json(), true);
    run("secret get db", "").fails(&["no secret \"db\""]);
}

#[test]
fn a_password_in_clear_is_refused_with_a_command_that_works_and_is_not_shown() {
    let sandbox = Sandbox::new();
    sandbox
        .configure("storage:\n  database: { url: \"postgres://app@db/app\", password: hunter2 }\n");
    let shown =
        sandbox.at_home(&[], "keys list", "").fails(&["cubbydb.yaml:2:", "cubbydb secret set db"]);
    assert!(!shown.contains("hunter2"), "{shown}");
    sandbox.at_home(&[SECRETS_KEY], "secret set db", "hunter2").ok();
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_keychain_or_with_the_wrong_key_the_error_names_the_variable() {
    let sandbox = Sandbox::new();
    sandbox.at_home(&[], "secret set db", "x").fails(&["keychain", SECRETS_KEY.0]);
    sandbox.at_home(&[SECRETS_KEY], "secret set db", "x").ok();
    sandbox.at_home(&[], "secret get db", "").fails(&["keychain", SECRETS_KEY.0]);
    for (key, problem) in [("short".to_owned(), "32 characters"), ("k".repeat(32), "wrong key")] {
        sandbox
            .at_home(&[(SECRETS_KEY.0, &key)], "secret get db", "")
            .fails(&[problem, SECRETS_KEY.0]);
    }
}
