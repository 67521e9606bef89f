//! `get`, `put` and `delete`.

use crate::sandbox::{MIB, Sandbox};

#[test]
fn a_document_keeps_its_key_order_and_its_numbers() {
    let sandbox = Sandbox::shop();
    for document in [r#"{"z":1.50,"a":[1e400,18446744073709551617,-0]}"#, "-1", "null", r#""é""#] {
        assert_eq!(sandbox.run(&format!("put shop/items -7 {document}")).ok(), "");
        assert_eq!(sandbox.run("get shop/items -7").ok(), format!("{document}\n"));
    }
}

#[test]
fn put_reads_standard_input_as_editors_save_it() {
    let sandbox = Sandbox::shop();
    for (id, arguments) in [("a", "put shop/items a"), ("b", "put shop/items b -")] {
        sandbox.feed(arguments, "\u{feff}{\r\n  \"a b\": 1\r\n}\r\n").ok();
        assert_eq!(sandbox.run(&format!("get shop/items {id}")).ok(), "{\"a b\":1}\n");
    }
}

#[test]
fn a_refused_put_keeps_the_old_document() {
    let sandbox = Sandbox::stocked(2);
    let before = sandbox.run("get shop/items i0").ok();
    for (input, cause) in [
        (b"{\"n\":".to_vec(), "not valid JSON"),
        (Vec::new(), "not valid JSON"),
        (b"\"\xff\"".to_vec(), "not UTF-8"),
        (br#"{"sku":"sku-1"}"#.to_vec(), "unique constraint"),
        (vec![b'1'; 33 * MIB], "32 MiB"),
    ] {
        sandbox.feed("put shop/items i0", input).fails(&[cause]);
    }
    assert_eq!(sandbox.run("get shop/items i0").ok(), before);
}

#[test]
fn delete_says_whether_the_document_existed_and_get_then_fails() {
    let sandbox = Sandbox::stocked(1);
    assert_eq!(sandbox.run("delete shop/items i0").ok(), "true\n");
    assert_eq!(sandbox.run("delete shop/items i0").ok(), "false\n");
    sandbox.run("get shop/items i0").fails(&["shop/items has no document \"i0\""]);
}

#[test]
fn an_undeclared_collection_is_refused() {
    Sandbox::shop().run("put shop/other a 1").fails(&["STORAGE_ACCESS_DENIED", "\"other\""]);
}
