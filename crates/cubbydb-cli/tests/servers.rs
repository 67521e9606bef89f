//! The binary against a real keychain, Vault, S3, PostgreSQL and D1. A test whose server is absent
//! is ignored.

#![cfg(test)]

#[allow(dead_code)]
#[path = "cli/sandbox.rs"]
mod sandbox;

use std::env;
use std::process::{Command, ExitCode};

use cubbydb::EncryptionKeys;
use libtest_mimic::{Arguments, Trial};
use sandbox::{Outcome, SECRETS_KEY, Sandbox};

const BUS: &str = "DBUS_SESSION_BUS_ADDRESS";

/// Each test is given the value of its server's variable.
macro_rules! trials {
    ($($variable:literal => $test:ident,)*) => {
        vec![$(Trial::test(stringify!($test), || {
            $test(&Sandbox::new(), &env::var($variable)?);
            Ok(())
        }).with_ignored_flag(env::var_os($variable).is_none())),*]
    };
}

fn main() -> ExitCode {
    let trials = trials! {
        "CUBBYDB_TEST_KEYCHAIN" => the_keychain_holds_one_key_for_a_home_wherever_it_moves,
        "CUBBYDB_TEST_KEYCHAIN_TO_LOCK" => a_locked_keychain_is_an_error_and_replaces_no_key,
        "CUBBYDB_TEST_VAULT" => vault_holds_the_secrets_in_place_of_the_folder,
        "CUBBYDB_TEST_S3" => s3_is_chosen_by_the_configuration_or_by_a_url,
        "CUBBYDB_TEST_POSTGRES" => postgres_gets_its_password_from_the_secrets,
        "CUBBYDB_TEST_D1" => d1_gets_its_token_from_the_secrets,
    };
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn the_keychain_holds_one_key_for_a_home_wherever_it_moves(sandbox: &Sandbox, bus: &str) {
    let run = |arguments: &str, input| sandbox.at_home(&[(BUS, bus)], arguments, input);
    std::thread::scope(|scope| {
        for name in ["a", "b", "c"] {
            scope.spawn(move || run(&format!("secret set {name}"), name).ok());
        }
    });
    run("secret set a --home other", "another home's").ok();
    std::fs::rename(sandbox.path(".cubbydb"), sandbox.path("moved")).unwrap();
    for name in ["a", "b", "c"] {
        assert_eq!(run(&format!("secret get {name} --home moved"), "").json(), name);
    }
    assert_ne!(sandbox.read("moved/secrets/key-id"), sandbox.read("other/secrets/key-id"));

    sandbox.at_home(&[SECRETS_KEY], "secret set a", "x").ok();
    run("secret set b", "x").fails(&["does not have it", SECRETS_KEY.0]);
}

fn a_locked_keychain_is_an_error_and_replaces_no_key(sandbox: &Sandbox, bus: &str) {
    let run = |arguments, input| sandbox.at_home(&[(BUS, bus)], arguments, input);
    run("secret set db", "hunter2").ok();
    let id = sandbox.read(".cubbydb/secrets/key-id");
    let lock = "--session --print-reply --dest=org.freedesktop.secrets /org/freedesktop/secrets \
                org.freedesktop.Secret.Service.Lock array:objpath:/org/freedesktop/secrets/collection/login";
    assert!(
        Command::new("dbus-send")
            .env(BUS, bus)
            .args(lock.split(' '))
            .output()
            .unwrap()
            .status
            .success()
    );
    for arguments in ["secret get db", "secret set other", "secret set db --home new"] {
        run(arguments, "x").fails(&["keychain", "unlock"]);
    }
    assert_eq!(sandbox.read(".cubbydb/secrets/key-id"), id);
}

fn vault_holds_the_secrets_in_place_of_the_folder(sandbox: &Sandbox, url: &str) {
    let (token, path) =
        (env::var("CUBBYDB_TEST_VAULT_TOKEN").unwrap(), EncryptionKeys::generate().unwrap());
    let configure = |more: &str| {
        let vault = format!("{{ url: \"{url}\", path: \"a b/{path}\", {more} }}");
        sandbox.configure(&format!(
            "storage:\n  secrets: {{ vault: {vault} }}\n  encryption: {{ key: secret:key }}"
        ));
    };
    let run = |arguments, input| sandbox.at_home(&[("VAULT_TOKEN", &token)], arguments, input);
    configure("");
    assert_eq!(run("secret list", "").ok(), "");
    run("keys set a 1", "").fails(&["cubbydb secret set key"]);
    run("secret set key --generate", "").ok();
    run("keys set a 1", "").ok();
    assert_eq!(run("keys get a", "").json(), "1");
    run("secret set db", "\"hunter2\"\né").ok();
    assert_eq!(run("secret get db", "").json(), "\"hunter2\"\né");
    assert_eq!(run("secret list", "").lines(), ["db", "key"]);
    assert_eq!(
        [run("secret delete db", "").json(), run("secret delete db", "").json()],
        [true, false]
    );
    assert!(!sandbox.path(".cubbydb/secrets").exists());

    sandbox.at_home(&[], "secret list", "").fails(&["VAULT_TOKEN"]);
    let shown =
        sandbox.at_home(&[("VAULT_TOKEN", "hunter2")], "secret get key", "").fails(&["403"]);
    assert!(!shown.contains("hunter2"));
    configure("mount: absent");
    run("secret get key", "").fails(&["404", "no handler"]);
    configure("tokenFile: token");
    sandbox.write(".cubbydb/token", format!("\u{feff}{token}\r\n"));
    assert_eq!(sandbox.at_home(&[], "secret list", "").lines(), ["key"]);
}

fn s3_is_chosen_by_the_configuration_or_by_a_url(sandbox: &Sandbox, endpoint: &str) {
    let secret = env::var("CUBBYDB_TEST_S3_SECRET").unwrap();
    let url = format!("s3://cubbydb/{}", EncryptionKeys::generate().unwrap());
    let settings =
        format!("endpoint: \"{endpoint}\", accessKeyId: cubbydb, secretAccessKey: secret:s3");
    sandbox.configure(&format!("storage: {{ provider: {{ url: \"{url}\", {settings} }} }}"));
    sandbox.at_home(&[SECRETS_KEY], "secret set s3", &secret).ok();
    sandbox.at_home(&[SECRETS_KEY], "keys set exec:1 done", "").ok();

    let aws = [
        ("AWS_ENDPOINT_URL", endpoint),
        ("AWS_ACCESS_KEY_ID", "cubbydb"),
        ("AWS_SECRET_ACCESS_KEY", &secret),
    ];
    let run = |arguments| sandbox.at_home(&aws, &format!("{arguments} --db {url}"), "");
    assert_eq!(run("keys get exec:1").json(), "done");
    assert_eq!(run("retention plan --keys --as-of +31d").ok(), "exec:1\n");
}

fn postgres_gets_its_password_from_the_secrets(sandbox: &Sandbox, server: &str) {
    let (user, address) = server.split_once('@').unwrap();
    let (user, password) = user.rsplit_once(':').unwrap();
    holds_the_database_or_the_keys(sandbox, &format!("{user}@{address}"), "password", password);
}

fn d1_gets_its_token_from_the_secrets(sandbox: &Sandbox, server: &str) {
    let new = ["--silent", "--fail", "--noproxy", "*", "--data", "", &format!("{server}/new")];
    let name = Outcome::of(sandbox.program("curl").args(new), "").ok();
    let url = format!("d1://account/database?endpoint={server}/worker/{name}");
    holds_the_database_or_the_keys(sandbox, &url, "token", &env::var("CUBBYDB_D1_TOKEN").unwrap());
}

fn holds_the_database_or_the_keys(sandbox: &Sandbox, url: &str, setting: &str, secret: &str) {
    let run = |arguments, input| sandbox.at_home(&[SECRETS_KEY], arguments, input);
    let configure = |section| {
        let backend = format!("{{ url: \"{url}\", {setting}: secret:db }}");
        sandbox.configure(&format!("storage: {{ {section}: {backend} }}"));
    };
    configure("database");
    run("secret set db", "hunter2").ok();
    assert!(!run("keys set exec:1 done", "").fails(&[setting]).contains("hunter2"));
    run("secret set db", secret).ok();
    run("keys set exec:1 done", "").ok();
    run("plugin install shop.jsonc", "").ok();
    run("plugin remove shop --purge --yes", "").ok();
    assert!(!sandbox.path(".cubbydb/data").exists());

    configure("provider");
    run("plugin install shop.jsonc", "").ok();
    assert_eq!(run("keys get exec:1", "").json(), "done");
    configure("database");
    assert!(!run("plugin list", "").ok().contains("shop"));
    run("keys clear --yes", "").ok();
}
