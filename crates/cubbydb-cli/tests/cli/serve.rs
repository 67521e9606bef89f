//! `serve` and `token`. The server itself is tested in its crate.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command};
use std::time::Duration;

use serde_json::{Value, json};

use crate::sandbox::{Outcome, Sandbox};

const PUT: &str = r#"{"jsonrpc":"2.0","id":1,"method":"storage.put","params":{"collection":"items","id":"private-id","data":"private-text"}}"#;

/// A server on a free port, which does not outlive its test.
pub(crate) struct Serving {
    child: Option<Child>,
    pub(crate) address: String,
}

impl Serving {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut child = command.args(["--listen", "127.0.0.1:0"]).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let started: Value = serde_json::from_str(&line).unwrap();
        Self {
            child: Some(child),
            address: started["url"].as_str().unwrap().replace("http://", ""),
        }
    }

    /// Sends the head of a request for [`PUT`].
    fn begin(&self, token: &str, header: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let (token, length) = (token.trim(), PUT.len());
        let headers =
            format!("Authorization: Bearer {token}\r\nContent-Length: {length}\r\n{header}");
        write!(stream, "POST /rpc HTTP/1.1\r\nHost: test\r\n{headers}\r\n\r\n").unwrap();
        stream
    }

    fn put(&self, token: &str) -> String {
        finish(self.begin(token, "Connection: close"))
    }

    fn signal(&self, name: &str) {
        signal(self.child.as_ref().unwrap(), name);
    }

    fn wait(mut self) -> Outcome {
        Outcome::wait(self.child.take().unwrap())
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            child.kill().and_then(|()| child.wait()).unwrap();
        }
    }
}

pub(crate) fn signal(child: &Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

/// Sends the body, and gives the reply's status.
fn finish(mut stream: TcpStream) -> String {
    stream.write_all(PUT.as_bytes()).unwrap();
    let mut status = [0; 12];
    stream.read_exact(&mut status).unwrap();
    String::from_utf8_lossy(&status[9..]).into()
}

fn eventually(holds: impl Fn() -> bool) {
    let pause = || std::thread::sleep(Duration::from_millis(20));
    assert!((0..1000).inspect(|_| pause()).any(|_| holds()));
}

#[test]
fn a_signal_lets_a_request_finish_and_closes_the_database() {
    for signal in ["TERM", "INT"] {
        let sandbox = Sandbox::shop();
        let token = sandbox.run("token create shop").ok();
        let mut server = Serving::start(&mut sandbox.command("serve"));
        // The server asks for the body once it has taken the request on.
        let mut stream = server.begin(&token, "Expect: 100-continue");
        stream.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();

        server.signal(signal);
        let mut log =
            BufReader::new(server.child.as_mut().unwrap().stderr.as_mut().unwrap()).lines();
        assert!(log.any(|line| line.unwrap().contains("stopping")));
        assert_eq!(finish(stream), "200");
        assert_eq!(server.wait().code, Some(0));
        assert_eq!(sandbox.files(), ["shop.jsonc", "test.db"]);
        assert_eq!(sandbox.run("get shop/items private-id").json(), "private-text");
    }
}

#[test]
fn a_revoked_token_is_refused_and_the_log_holds_no_secret() {
    let sandbox = Sandbox::shop();
    let token = sandbox.run("token create shop").ok();
    let [_, id, secret] = token.trim().splitn(3, '_').collect::<Vec<_>>()[..] else { panic!() };
    let server = Serving::start(&mut sandbox.command("serve --log trace"));
    assert_eq!(server.put(&token), "200");
    let revoked = sandbox.run(&format!("token revoke {id}")).json();
    assert_eq!(revoked, json!({ "id": id, "revoked": true }));
    eventually(|| server.put(&token) == "401");

    server.signal("TERM");
    let log = server.wait().stderr;
    assert!(log.contains(&format!("status=200 token=\"{id}\" scope=plugin shop")), "{log}");
    assert!(
        log.contains("status=401") && !log.contains("private") && !log.contains(secret),
        "{log}"
    );
}

#[test]
fn expired_records_are_removed_and_no_retention_rule_is_applied() {
    let sandbox = Sandbox::shop();
    (0..11).for_each(|version| drop(sandbox.run(&format!("keys set config:v{version} x")).ok()));
    let _server = Serving::start(&mut sandbox.command("serve --expire-every 1s"));
    sandbox.feed("bridge shop.jsonc", PUT.replace("}}", r#","ttlMs":1}}"#)).ok();
    eventually(|| {
        let stats = sandbox.run("stats").json();
        (&stats["records"], &stats["expired"]) == (&json!(11), &json!(0))
    });
}

#[test]
fn tokens_are_listed_without_their_secrets() {
    let sandbox = Sandbox::shop();
    let tokens = ["shop", "--host"].map(|scope| sandbox.run(&format!("token create {scope}")).ok());
    let listed = sandbox.run("token list").lines();
    assert_eq!([&listed[0]["plugin"], &listed[1]["scope"]], ["shop", "host"]);
    for (token, listed) in tokens.iter().zip(listed) {
        let secret =
            token.trim().strip_prefix(&format!("cubby_{}_", listed["id"].as_str().unwrap()));
        assert!(!listed.to_string().contains(secret.unwrap()));
        let refusal = sandbox.run(&format!("token revoke {}", token.trim())).fails(&["no token"]);
        assert!(!refusal.contains(secret.unwrap()));
    }
}

#[test]
fn purging_a_plugin_revokes_its_tokens_alone() {
    let sandbox = Sandbox::shop();
    for command in ["token create shop", "token create --host", "plugin remove shop --purge --yes"]
    {
        sandbox.run(command).ok();
    }
    assert_eq!(sandbox.run("token list").json()["scope"], "host");
}

#[test]
fn a_token_needs_one_scope_that_exists() {
    let sandbox = Sandbox::shop();
    sandbox.run("token create absent").fails(&["\"absent\""]);
    for wrong in ["token create", "token create shop --host"] {
        assert_eq!(sandbox.run(wrong).code, Some(2));
    }
    assert_eq!(sandbox.run("token list").ok(), "");
}

#[test]
fn it_listens_on_loopback_by_default_and_names_an_address_that_it_cannot_have() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run("serve --help").ok().contains("[default: 127.0.0.1:7420]"));
    let server = Serving::start(&mut sandbox.command("serve"));
    sandbox.run(&format!("serve --listen {}", server.address)).fails(&[&server.address]);
}
