//! A throwaway folder to run the binary in, which is its user's home folder too.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_cubbydb");
pub(crate) const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
pub(crate) const SECRETS_KEY: (&str, &str) =
    ("CUBBYDB_SECRETS_KEY", "the key that the tests encrypt with");
pub(crate) const MIB: usize = 1024 * 1024;

const SHOP: &str = r#"{
  "slug": "shop",
  "version": "1.0.0",
  "storage": {
    "items": { "indexes": ["n", "kind", ["kind", "n"]], "uniqueIndexes": ["sku"] },
    "copies": {},
  },
}"#;

const LIVE_SHOP: &str = r#"{
  "slug": "shop",
  "version": "1.0.0",
  "storage": { "items": { "changes": true }, "mail": { "queue": { "maxAttempts": 1 } } },
}"#;

const DESK: &str = r#"{
  "slug": "desk",
  "version": "1.0.0",
  "storage": {
    "tickets": {
      "indexes": ["tags", "tags[]", "lower(by.name)"],
      "search": { "fields": ["text"], "language": "english" },
    },
  },
}"#;

const TICKETS: &str = r#"
{"id":"t1","data":{"by":{"name":"Bo","age":30},"tags":["a"],"text":"Late parcel, late again"}}
{"id":"t2","data":{"by":{"name":"al","age":5},"tags":["a","b"],"text":"The parcels were late"}}
{"id":"t3","data":{"by":{"name":"BO","age":12},"tags":[],"text":"Café closed"}}
"#;

pub(crate) struct Sandbox(TempDir);

impl Sandbox {
    /// Holds the manifest `shop.jsonc`. Commands use `test.db`, which is not there yet.
    pub(crate) fn new() -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        sandbox.write("shop.jsonc", SHOP);
        sandbox
    }

    /// With the shop plugin installed.
    pub(crate) fn shop() -> Self {
        let sandbox = Self::new();
        sandbox.run("plugin install shop.jsonc").ok();
        sandbox
    }

    /// With a shop whose `items` have a change feed, and whose queue `mail` makes one attempt.
    pub(crate) fn live() -> Self {
        let sandbox = Self::new();
        sandbox.write("shop.jsonc", LIVE_SHOP);
        sandbox.run("plugin install shop.jsonc").ok();
        sandbox
    }

    /// With `i0`, `i1` and so on in `shop/items`.
    pub(crate) fn stocked(count: usize) -> Self {
        let sandbox = Self::shop();
        sandbox.feed("import shop/items", items(count)).ok();
        sandbox
    }

    /// With `desk/tickets`, which declares terms and a search, and holds `t1`, `t2` and `t3`.
    pub(crate) fn desk() -> Self {
        let sandbox = Self::new();
        sandbox.write("desk.jsonc", DESK);
        sandbox.run("plugin install desk.jsonc").ok();
        sandbox.feed("import desk/tickets", TICKETS).ok();
        sandbox
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Overwrites each page of `test.db` that holds `text`.
    pub(crate) fn damage(&self, text: &str) {
        let mut bytes = fs::read(self.path("test.db")).unwrap();
        let page = u16::from_be_bytes([bytes[16], bytes[17]]).into();
        let holds = |page: &&mut [u8]| page.windows(text.len()).any(|part| part == text.as_bytes());
        let damaged = bytes.chunks_mut(page).filter(holds).map(|page| page.fill(0xAA)).count();
        assert!(damaged > 0);
        self.write("test.db", bytes);
    }

    /// Any program, with nothing of the caller's environment that CubbyDB reads.
    pub(crate) fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.0.path()).env("USERPROFILE", self.0.path());
        command.env("CUBBYDB_URL", "test.db");
        // A bus that does not exist, so that no test finds its user's own keychain.
        command
            .env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", self.path("bus").display()));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The binary, with `arguments` split at spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(arguments.split(' '));
        command
    }

    /// Like [`feed`](Self::feed), in the default home and with these variables.
    pub(crate) fn at_home(
        &self,
        variables: &[(&str, &str)],
        arguments: &str,
        input: &str,
    ) -> Outcome {
        let mut command = self.command(arguments);
        Outcome::of(command.env_remove("CUBBYDB_URL").envs(variables.iter().copied()), input)
    }

    /// Writes the default home's YAML file.
    pub(crate) fn configure(&self, yaml: &str) {
        fs::create_dir_all(self.path(".cubbydb")).unwrap();
        self.write(".cubbydb/cubbydb.yaml", yaml);
    }

    pub(crate) fn run(&self, arguments: &str) -> Outcome {
        self.feed(arguments, "")
    }

    pub(crate) fn feed(&self, arguments: &str, input: impl AsRef<[u8]>) -> Outcome {
        Outcome::of(&mut self.command(arguments), input)
    }
}

/// Lines of `{id, data}`, where `n` counts up and `kind` is even or odd.
pub(crate) fn items(count: usize) -> String {
    let line = |n: usize| {
        let kind = ["even", "odd"][n % 2];
        format!(
            "{{\"id\":\"i{n}\",\"data\":{{\"n\":{n},\"kind\":\"{kind}\",\"sku\":\"sku-{n}\"}}}}\n"
        )
    };
    (0..count).map(line).collect()
}

#[derive(Debug)]
#[must_use]
pub(crate) struct Outcome {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    pub(crate) fn of(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut child = command.spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        std::thread::scope(|scope| {
            // A command that refuses its input stops reading it.
            scope.spawn(move || drop(stdin.write_all(input)));
            Self::wait(child)
        })
    }

    pub(crate) fn wait(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }

    /// What a success without a warning printed.
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!((self.code, self.stderr.as_str()), (Some(0), ""));
        self.stdout
    }

    #[track_caller]
    pub(crate) fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub(crate) fn lines(self) -> Vec<Value> {
        self.ok().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The ids on the page that it printed.
    #[track_caller]
    pub(crate) fn ids(self) -> Vec<String> {
        let id = |item: &Value| item["id"].as_str().unwrap().to_owned();
        self.json()["items"].as_array().unwrap().iter().map(id).collect()
    }

    /// The message of a failure that printed no result and said each of `parts`.
    #[track_caller]
    pub(crate) fn fails(self, parts: &[&str]) -> String {
        assert_eq!((self.code, self.stdout.as_str()), (Some(1), ""), "{}", self.stderr);
        for part in parts {
            assert!(self.stderr.contains(part), "{part:?} is not in:\n{}", self.stderr);
        }
        self.stderr
    }
}
