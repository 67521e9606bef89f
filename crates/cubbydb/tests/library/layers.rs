//! The library's modules form layers, and none imports from one above it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// From the bottom up, as `docs/design.md` draws them.
const LAYERS: &str = "error limits blocking timer backoff clock json key locator manifest text feed message query quota setup \
                      write backend sql provider encryption retention commits shares database catalog \
                      table plugin bridge upkeep store archive operator";

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// A file's code, without comments and without `pub use`, which only gives a name its public path.
fn code(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    let is_code =
        |line: &&str| !["//", "pub use "].iter().any(|s| line.trim_start().starts_with(s));
    text.lines().filter(is_code).collect::<Vec<_>>().join("\n")
}

/// The first name of each path from the crate's root. `depth` is how many `super`s lead there.
fn imports(code: &str, depth: usize) -> Vec<&str> {
    let mut names = Vec::new();
    for root in ["crate::".to_owned(), "super::".repeat(depth)] {
        for path in code.split(&root).skip(1) {
            match path.strip_prefix('{').and_then(|list| list.split_once('}')) {
                Some((list, _)) => names.extend(list.split(',').filter_map(|p| words(p).next())),
                None => names.extend(words(path).next()),
            }
        }
    }
    names
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

#[test]
fn no_module_imports_from_a_layer_above_it() {
    let mut layers: BTreeMap<_, _> = words(LAYERS).zip(0..).collect();
    // A name that the root exports belongs to the layer that it comes from.
    let root = fs::read_to_string(source().join("lib.rs")).unwrap();
    for export in root.split("\npub use ").skip(1).filter_map(|rest| rest.split(';').next()) {
        let layer = layers[words(export).next().unwrap()];
        layers.extend(words(export).skip(1).map(|name| (name, layer)));
    }
    let (mut upward, mut seen) = (Vec::new(), 0);
    for file in files(source()) {
        let name = file.strip_prefix(source()).unwrap().to_str().unwrap().replace('\\', "/");
        if name == "lib.rs" || !name.ends_with(".rs") || name.ends_with("tests.rs") {
            continue;
        }
        let layer =
            |module| *layers.get(module).unwrap_or_else(|| panic!("{name}: {module} has no layer"));
        let (own, code) = (layer(words(&name).next().unwrap()), code(&file));
        let depth = name.trim_end_matches("/mod.rs").split('/').count();
        // A test module at the end of a file may use anything.
        for import in imports(code.split("#[cfg(test)]\nmod tests").next().unwrap(), depth) {
            seen += 1;
            if layer(import) > own {
                upward.push(format!("{name} imports {import}"));
            }
        }
    }
    assert!(seen > 300, "only {seen} imports were found");
    assert_eq!(upward, [""; 0]);
}
