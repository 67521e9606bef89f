//! HTTP/1.1 by hand, so that a test can stop halfway. The benchmark uses it too.

use std::io;
use std::net::SocketAddr;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

pub(crate) struct Client(BufReader<TcpStream>);

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) head: String,
    pub(crate) body: String,
}

pub(crate) fn get(path: &str) -> String {
    format!("GET {path} HTTP/1.1\r\nHost: test\r\n\r\n")
}

pub(crate) fn post(token: &str, body: &str) -> String {
    let headers = format!("Authorization: Bearer {token}\r\nContent-Length: {}", body.len());
    format!("POST /rpc HTTP/1.1\r\nHost: test\r\n{headers}\r\n\r\n{body}")
}

pub(crate) fn call(token: &str, method: &str, params: &str) -> String {
    post(token, &format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{params}}}"#))
}

impl Client {
    pub(crate) async fn connect(address: SocketAddr) -> io::Result<Self> {
        Ok(Self(BufReader::new(TcpStream::connect(address).await?)))
    }

    pub(crate) async fn send(&mut self, text: &str) -> io::Result<()> {
        self.0.write_all(text.as_bytes()).await
    }

    /// Fails when the server closes the connection before the reply's end.
    pub(crate) async fn reply(&mut self) -> io::Result<Reply> {
        let mut head = String::with_capacity(256);
        while !head.ends_with("\r\n\r\n") {
            if self.0.read_line(&mut head).await? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.and_then(|length| length.parse().ok()).unwrap_or(0)];
        self.0.read_exact(&mut body).await?;
        Ok(Reply { head, body: String::from_utf8(body).map_err(io::Error::other)? })
    }
}

impl Reply {
    pub(crate) fn status(&self) -> &str {
        &self.head[9..12]
    }
}
