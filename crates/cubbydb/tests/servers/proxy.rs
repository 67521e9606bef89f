//! A loopback proxy in front of a test server, to watch and to break its connections.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

#[derive(Default)]
pub(crate) struct Traffic {
    pub(crate) sent: String,
    pub(crate) received: String,
    /// The next request with this text reaches the server, and the connection is cut in place of its reply.
    pub(crate) cut_after: Option<&'static str>,
    /// HTTP replies to give to the next requests, which then never reach the server.
    pub(crate) replies: Vec<&'static str>,
}

pub(crate) struct Proxy {
    /// The URL that was given, leading through the proxy.
    pub(crate) url: String,
    pub(crate) traffic: Arc<Mutex<Traffic>>,
}

impl Proxy {
    pub(crate) async fn before(url: &str) -> Self {
        let start = url.find("127.0.0.1:").unwrap();
        let server = url[start..].split('/').next().unwrap().to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let proxy = Self {
            url: url.replace(&server, &listener.local_addr().unwrap().to_string()),
            traffic: Arc::default(),
        };
        let traffic = Arc::clone(&proxy.traffic);
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(
                    client,
                    TcpStream::connect(&server).await.unwrap(),
                    Arc::clone(&traffic),
                ));
            }
        });
        proxy
    }

    pub(crate) fn take(&self) -> Traffic {
        std::mem::take(&mut self.traffic.lock())
    }
}

async fn relay(
    mut client: TcpStream,
    mut server: TcpStream,
    traffic: Arc<Mutex<Traffic>>,
) -> std::io::Result<()> {
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let (mut request, mut reply, mut cut) = (vec![0; 1 << 16], vec![0; 1 << 16], false);
    loop {
        tokio::select! {
            read = client.read(&mut request) => {
                let bytes = &request[..read?];
                if bytes.is_empty() {
                    return Ok(());
                }
                let canned = {
                    let (text, mut traffic) = (String::from_utf8_lossy(bytes), traffic.lock());
                    traffic.sent += &text;
                    cut |= traffic.cut_after.take_if(|mark| text.contains(*mark)).is_some();
                    traffic.replies.pop()
                };
                if let Some(head) = canned {
                    client.write_all(format!("HTTP/1.1 {head}\r\ncontent-length: 0\r\nconnection: close\r\n\r\n").as_bytes()).await?;
                    return tokio::io::copy(&mut client, &mut tokio::io::sink()).await.map(drop);
                }
                server.write_all(bytes).await?;
            }
            read = server.read(&mut reply) => {
                let bytes = &reply[..read?];
                if bytes.is_empty() || cut {
                    return Ok(());
                }
                traffic.lock().received += &String::from_utf8_lossy(bytes);
                client.write_all(bytes).await?;
            }
        }
    }
}

/// A loopback port that accepts connections and says nothing while the listener lives.
pub(crate) async fn silent_port() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}
