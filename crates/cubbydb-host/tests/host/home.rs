//! The folder's layout.

use std::fs;

use cubbydb::{ErrorKind, Options};
use cubbydb_host::{Folder, Home};
use tempfile::TempDir;

#[tokio::test]
async fn folders_are_made_when_first_used_and_for_the_owner_only() {
    let parent = TempDir::new().unwrap();
    let home = Home::at(parent.path().join(".acme")).unwrap().with_name("acme").unwrap();
    home.open_with(Options::new().create(false)).await.unwrap_err();
    assert!(home.secrets().unwrap().list().await.unwrap().is_empty());
    assert!(!home.root().exists());

    home.open().await.unwrap().close().await.unwrap();
    assert_eq!(fs::read_dir(home.root()).unwrap().count(), 1);
    assert!(home.root().join("data/acme.db").is_file());
    assert_eq!(home.workspace("agent 7").unwrap(), home.root().join("workspace/agent 7"));
    for folder in
        [Folder::Config, Folder::Background, Folder::Skills, Folder::Logs, Folder::Secrets]
    {
        assert!(home.folder(folder).unwrap().is_dir());
    }
    #[cfg(unix)]
    for name in
        ["", "config", "data", "workspace", "workspace/background", "skills", "logs", "secrets"]
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(home.root().join(name).metadata().unwrap().mode() & 0o777, 0o700, "{name}");
    }
    assert_eq!(Home::at(home.root()).unwrap().config_file(), home.root().join("acme.yaml"));
}

#[test]
fn a_host_names_its_own_home() {
    let home = Home::named("triggerfish").unwrap();
    assert!(home.config_file().ends_with(".triggerfish/triggerfish.yaml"));
    assert!(home.database_file().ends_with(".triggerfish/data/triggerfish.db"));
    assert!(Home::named("./x").is_err());
}

#[test]
fn no_agent_id_leaves_the_workspace() {
    let folder = TempDir::new().unwrap();
    let home = Home::at(folder.path().join("home")).unwrap();
    let long = "a".repeat(129);
    for id in
        ["../x", "..", ".", "", "/x", "a/b", "..\\x", "C:x", "a\0", ".. ", "Background", &long]
    {
        assert_eq!(home.workspace(id).expect_err(id).kind(), ErrorKind::InvalidArgument);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&folder, home.workspace("a").unwrap().with_file_name("b"))
            .unwrap();
        assert!(home.workspace("b").unwrap_err().message().contains("link"));
    }
}
