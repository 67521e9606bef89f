//! Finding and reading a manifest on disk.

use std::fs;

use cubbydb::{ErrorKind, Manifest};
use tempfile::TempDir;

const FORMS: &str = r#"// The forms plugin.
{
  "slug": "forms", /* its namespace */
  "version": "1.0.0",
  "storage": {
    "submissions": { "indexes": ["status", ["formId", "createdAt"],], },
  },
}
"#;

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("dist")).unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

/// The same text as editors save it.
fn saved(text: &str) -> [String; 4] {
    let crlf = text.replace('\n', "\r\n");
    [text.to_owned(), format!("\u{feff}{text}"), format!("\u{feff}{crlf}\r\n\r\n"), crlf]
}

#[test]
fn a_file_declares_the_same_as_code_however_it_was_saved() {
    let indexes = |c: cubbydb::Indexes| c.index(["status"]).index(["formId", "createdAt"]);
    let built = Manifest::builder("forms").collection("submissions", indexes).build().unwrap();
    for text in saved(FORMS) {
        let read = Manifest::read(folder(&[("any name", &text)]).path().join("any name")).unwrap();
        assert_eq!((read.id(), read.version().as_deref()), ("forms", Some("1.0.0")));
        assert_eq!(read.collections(), built.collections());
    }
}

#[test]
fn an_error_names_the_file_line_and_column_however_it_was_saved() {
    for text in saved(&FORMS.replace(r#"{ "indexes""#, r#"{ /* é😀 */ "indices""#)) {
        let folder = folder(&[("emdash-plugin.jsonc", &text)]);
        let error = Manifest::read(folder.path()).unwrap_err();
        let place = format!("{}:6:31: ", folder.path().join("emdash-plugin.jsonc").display());
        assert!(error.to_string().starts_with(&place), "{error}");
        assert!(error.message().contains("indices"), "{error}");
    }
}

#[test]
fn a_folder_gives_the_first_manifest_that_it_holds() {
    let files = [
        ("emdash-plugin.jsonc", r#"{"slug":"a0"}"#),
        ("manifest.json", r#"{"id":"a1"}"#),
        ("dist/manifest.json", r#"{"id":"a2"}"#),
    ];
    for first in 0..3 {
        assert_eq!(
            Manifest::read(folder(&files[first..]).path()).unwrap().id(),
            format!("a{first}")
        );
    }
}

#[test]
fn the_version_falls_back_to_the_package_beside_the_manifest() {
    for (manifest, package, version) in [
        (r#"{"slug":"a"}"#, "\u{feff}{\"version\":\"2.1.0-beta.1\"}\r\n", Some("2.1.0-beta.1")),
        (r#"{"slug":"a"}"#, r#"{"private":true}"#, None),
        (r#"{"slug":"a","version":"1.0.0"}"#, "not read", Some("1.0.0")),
    ] {
        let folder = folder(&[("manifest.json", manifest), ("package.json", package)]);
        assert_eq!(Manifest::read(folder.path()).unwrap().version().as_deref(), version);
    }
    let folder =
        folder(&[("manifest.json", r#"{"slug":"a"}"#), ("package.json", r#"{"version":2}"#)]);
    assert!(Manifest::read(folder.path()).unwrap_err().to_string().contains("package.json:1:12"));
}

#[test]
fn a_file_that_cannot_be_read_is_named_with_the_cause() {
    let folder = folder(&[("empty", "")]);
    let utf16: Vec<_> = "\u{feff}{}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(folder.path().join("utf16"), utf16).unwrap();
    fs::File::create(folder.path().join("huge")).unwrap().set_len(64 << 20).unwrap();
    for (name, cause) in [
        ("dist", "emdash-plugin.jsonc"),
        ("absent", "cannot read"),
        ("empty", "JSON object"),
        ("utf16", "UTF-8"),
        ("huge", "8 MiB"),
    ] {
        let error = Manifest::read(folder.path().join(name)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidManifest);
        assert!(error.to_string().contains(name) && error.to_string().contains(cause), "{error}");
    }
}
