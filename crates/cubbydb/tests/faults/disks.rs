//! A full disk and a read-only file. Each test runs as a process with a small file system of its
//! own, in a Linux user namespace, and is reported as ignored where there can be none.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use cubbydb::{Error, ErrorKind, Options};
use libtest_mimic::Trial;

use crate::backends::Backend;
use crate::ledger::Ledger;
use crate::subject::{Subject, manifest};
use crate::writes::Write;

const ORDERS: &str = "CUBBYDB_TEST_TENANT";
const FULL: &str = "a_full_disk_refuses_writes_loses_none_and_is_left_behind";
const READ_ONLY: &str = "a_read_only_file_refuses_writes_and_loses_none";
/// Root may write any file, but not from a namespace in which it has no name.
const WITHOUT_RIGHTS: &str = "without rights";

fn this_program_as(role: &str, unshare: &[&str], folder: &Path) -> Command {
    let mut command = Command::new("unshare");
    command.args(unshare).arg(std::env::current_exe().unwrap());
    command.env(ORDERS, role).current_dir(folder);
    command
}

pub(crate) fn trials() -> Vec<Trial> {
    const OWN_MOUNTS: &[&str] = &["--user", "--map-root-user", "--mount"];
    let possible = Command::new("unshare").args(OWN_MOUNTS).arg("true").output();
    let possible = possible.is_ok_and(|output| output.status.success());
    let trial = |role| {
        let test = move || {
            let folder = tempfile::tempdir()?;
            succeed(&mut this_program_as(role, OWN_MOUNTS, folder.path()));
            Ok(())
        };
        Trial::test(format!("sqlite::{role}"), test).with_ignored_flag(!possible)
    };
    vec![trial(FULL), trial(READ_ONLY)]
}

fn succeed(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?} failed");
}

fn mount(options: &str) {
    succeed(Command::new("mount").args(["-t", "tmpfs", "-o", options, "tmpfs", "disk"]));
}

const URL: &str = "disk/test.db";

/// Runs a test, if this process was started for one.
pub(crate) fn play_tenant() -> bool {
    let Ok(role) = std::env::var(ORDERS) else { return false };
    if role != WITHOUT_RIGHTS {
        std::fs::create_dir("disk").unwrap();
        mount("size=2m");
    }
    match &*role {
        FULL => crate::run(fill_the_disk()),
        READ_ONLY => crate::run(make_it_read_only()),
        _ => crate::run(assert_refused_as_read_only()),
    }
    true
}

fn assert_names(error: &Error, cause: &str) {
    assert!(error.kind() == ErrorKind::Failure && error.message().contains(cause), "{error:?}");
}

/// Starts a series of each kind, all at once so that they share commits. Gives the errors.
async fn write_each(subject: &Subject, ledger: &mut Ledger, round: &str) -> Vec<Error> {
    let writes = Write::all(Backend::Sqlite).into_iter().map(async |write| {
        let name = format!("{round} {write:?}");
        let result = write.apply(subject, &name, 1).await;
        (write, name, result)
    });
    let mut errors = Vec::new();
    for (write, name, result) in futures_util::future::join_all(writes).await {
        ledger.told(write, &name, 1, &result);
        errors.extend(result.err());
    }
    errors
}

async fn fill_the_disk() {
    let (subject, mut ledger) = (Subject::open(URL).await, Ledger::default());
    let mut errors = Vec::new();
    for round in 0..60 {
        errors.extend(write_each(&subject, &mut ledger, &format!("filling {round}")).await);
    }
    assert!(errors.len() > 100, "the disk did not fill");
    errors.push(subject.store.load(manifest(1)).await.unwrap_err());
    errors.iter().for_each(|error| assert_names(error, "the disk is full"));
    ledger.assert_kept(&subject).await;

    mount("remount,size=64m");
    assert!(write_each(&subject, &mut ledger, "with room").await.is_empty());
    subject.store.close().await.unwrap();
    let reopened = Subject::open(URL).await;
    ledger.assert_kept(&reopened).await;
    reopened.assert_sound().await;
}

async fn make_it_read_only() {
    let (subject, mut ledger) = (Subject::open(URL).await, Ledger::default());
    assert!(write_each(&subject, &mut ledger, "before").await.is_empty());
    subject.store.close().await.unwrap();

    mount("remount,ro");
    assert_refused_as_read_only().await;
    mount("remount,rw");

    let permit = |mode| std::fs::set_permissions(URL, PermissionsExt::from_mode(mode)).unwrap();
    permit(0o444);
    succeed(&mut this_program_as(WITHOUT_RIGHTS, &["--user"], Path::new(".")));
    permit(0o644);

    let reopened = Subject::open(URL).await;
    assert!(write_each(&reopened, &mut ledger, "after").await.is_empty());
    ledger.assert_kept(&reopened).await;
    reopened.assert_sound().await;
}

/// SQLite reads a read-only file only where it can make the files that go beside it.
async fn assert_refused_as_read_only() {
    let errors = match Subject::open_with(URL, Options::new()).await {
        Err(error) => vec![error],
        Ok(subject) => {
            let mut ledger = Ledger::default();
            let errors = write_each(&subject, &mut ledger, "refused").await;
            assert_eq!(errors.len(), Write::all(Backend::Sqlite).len());
            ledger.assert_kept(&subject).await;
            subject.store.close().await.unwrap();
            errors
        }
    };
    errors.iter().for_each(|error| assert_names(error, "read-only"));
}
