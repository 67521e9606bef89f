//! A call as a JSON-RPC message to the bridge.

use cubbydb::Plugin;
use serde::Deserialize;

use super::{Params, Refusal};

#[derive(Deserialize)]
struct Failure {
    message: String,
    data: Refusal,
}

pub(super) async fn send(
    plugin: &Plugin,
    method: &str,
    params: &Params,
) -> Result<String, Refusal> {
    let params = serde_json::to_string(params).unwrap();
    let request = format!(r#"{{"jsonrpc":"2.0","id":7,"method":"{method}","params":{params}}}"#);
    let reply = plugin.bridge().handle(request).await.unwrap();
    assert!(reply.len() <= cubbydb::limits::MESSAGE_BYTES && !reply.contains('\n'));
    let reply: Params = serde_json::from_str(&reply).unwrap();
    assert_eq!((reply["jsonrpc"].get(), reply["id"].get(), reply.len()), (r#""2.0""#, "7", 3));
    if let Some(result) = reply.get("result") {
        return Ok(result.get().to_owned());
    }
    let Failure { message, data } = serde_json::from_str(reply["error"].get()).unwrap();
    Err(Refusal { message, ..data })
}
