//! Which database a command works on.

use std::fs::DirBuilder;
use std::path::{self, Path, PathBuf};

use cubbydb::{Options, Store};

use crate::failure::{Failure, Result};

#[derive(clap::Args)]
pub(crate) struct Location {
    /// The database: a file's path, sqlite:PATH or memory: [default: data/cubbydb.db in the home]
    #[arg(long, global = true, value_name = "URL", env = "CUBBYDB_URL", hide_env_values = true)]
    db: Option<String>,
    /// CubbyDB's own folder [default: ~/.cubbydb]
    #[arg(long, global = true, value_name = "DIR", env = "CUBBYDB_HOME", hide_env_values = true)]
    home: Option<PathBuf>,
}

impl Location {
    /// Without `create`, no file or folder is made.
    pub(crate) async fn open(&self, create: bool) -> Result<Store> {
        let url = match &self.db {
            Some(url) => url.clone(),
            None => self.url_in_home(create)?,
        };
        Ok(Store::open_with(&url, Options::new().create(create)).await?)
    }

    fn url_in_home(&self, create: bool) -> Result<String> {
        let home = self.home.clone().or_else(|| Some(std::env::home_dir()?.join(".cubbydb")));
        let home = home.ok_or_else(|| {
            Failure::new("this user has no home folder").with_help("pass --home or --db")
        })?;
        let refuse = |cause| Failure::io(format_args!("use the home {}", home.display()), &cause);
        let data = path::absolute(home.join("data")).map_err(refuse)?;
        let file = data.join("cubbydb.db").into_os_string().into_string();
        let file = file.map_err(|_| Failure::new("the home's path is not UTF-8"))?;
        if create {
            create_private(&data).map_err(refuse)?;
        }
        // Settings follow the last `?`, so one in a folder's name stays part of the path.
        Ok(format!("{file}?"))
    }
}

fn create_private(folder: &Path) -> std::io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
