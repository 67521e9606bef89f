//! Finds and reads a manifest on disk.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Manifest, parse};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;

const NAMES: [&str; 3] = ["emdash-plugin.jsonc", "manifest.json", "dist/manifest.json"];

pub(super) fn read(path: &Path) -> Result<Manifest> {
    let path = find(path)?;
    let mut manifest = parse::manifest(&read_text(&path)?, Some(&path))?;
    let package = path.with_file_name("package.json");
    if manifest.version.is_none() && package.is_file() {
        manifest.version = parse::package_version(&read_text(&package)?, &package)?;
    }
    Ok(manifest)
}

fn find(path: &Path) -> Result<PathBuf> {
    if !path.is_dir() {
        return Ok(path.to_owned());
    }
    NAMES.iter().map(|name| path.join(name)).find(|file| file.is_file()).ok_or_else(|| {
        let message = format!("{} holds none of {}", path.display(), NAMES.join(", "));
        Error::new(ErrorKind::InvalidManifest, message)
    })
}

fn read_text(path: &Path) -> Result<String> {
    let refuse = |cause: &dyn std::error::Error| {
        Error::new(ErrorKind::InvalidManifest, format!("cannot read {}: {cause}", path.display()))
    };
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limits::MANIFEST_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| refuse(&cause))?;
    parse::check_size(bytes.len()).map_err(|cause| refuse(&cause))?;
    String::from_utf8(bytes).map_err(|cause| refuse(&cause).with_suggestion("save it as UTF-8"))
}
