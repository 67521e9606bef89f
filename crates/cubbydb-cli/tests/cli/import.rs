//! `import`.

use std::io::Write;

use serde_json::{Value, json};

use crate::sandbox::{MIB, Outcome, Sandbox, items};

fn as_array(lines: &str, separator: &str) -> String {
    format!("[{}]", lines.lines().collect::<Vec<_>>().join(separator))
}

#[test]
fn every_layout_gives_the_same_documents() {
    let clean = items(3) + "{\"id\":\"],\\\"\",\"data\":[\"}\\\\\",null]}\n";
    let array = as_array(&clean, ",");
    let pretty = format!("{:#}", serde_json::from_str::<Value>(&array).unwrap());
    for layout in [&clean, clean.trim_end(), &array, &pretty] {
        let windows = format!("\u{feff}\r\n{}", layout.replace('\n', " \r\n\t\r\n"));
        let sandbox = Sandbox::shop();
        sandbox.write("in.json", windows);
        assert_eq!(sandbox.run("import shop/items in.json").json(), json!({ "imported": 4 }));
        assert_eq!(sandbox.feed("import shop/copies -", layout).json(), json!({ "imported": 4 }));
        assert_eq!(sandbox.run("export shop/items").ok(), clean);
        assert_eq!(sandbox.run("export shop/copies").ok(), clean);
    }
}

#[test]
fn an_input_without_records_imports_nothing() {
    let sandbox = Sandbox::shop();
    for input in ["", "\n\n", "\u{feff}", "[]", " [\n]\n"] {
        assert_eq!(sandbox.feed("import shop/items", input).json(), json!({ "imported": 0 }));
    }
}

#[test]
fn plain_documents_are_stored_whole_and_the_later_of_two_wins() {
    let sandbox = Sandbox::shop();
    let input =
        "{\"v\":1,\"key\":\"a\"}\n{\"key\":18446744073709551617}\n{\"v\":2.0,\"key\":\"a\"}";
    let imported = sandbox.feed("import shop/items --id-field key", input);
    assert_eq!(
        imported.stderr,
        "warning: the input repeats ids, so 1 record replaced an earlier one\n"
    );
    assert_eq!(sandbox.run("get shop/items a").ok(), "{\"v\":2.0,\"key\":\"a\"}\n");
    sandbox.run("get shop/items 18446744073709551617").ok();
    sandbox.feed("import shop/items --id-field v", input).fails(&["line 2: ", "no field \"v\""]);
}

#[test]
fn a_bad_record_is_named_by_its_line_and_nothing_is_stored() {
    let sandbox = Sandbox::shop();
    let deep = format!(r#"{{"id":"x","data":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    for (record, cause) in [
        (br#"{"id":"x","data":nope}"#.as_slice(), "not valid JSON"),
        (br#"{"id":"x","data":"open}"#, "not valid JSON"),
        (b"{\"id\":\"x\",\"data\":\"\xe9\"}", "not UTF-8"),
        (br#"["x",1]"#, "must be an object"),
        (b"7", "must be an object"),
        (br#"{"id":"x"}"#, "missing field `data`"),
        (br#"{"id":"x","data":1,"more":2}"#, "--id-field"),
        (br#"{"id":"x","id":"y","data":1}"#, "duplicate field `id`"),
        (br#"{"id":1.5,"data":1}"#, "string or an integer"),
        (br#"{"id":"","data":1}"#, "must not be empty"),
        (br#"{"id":"x","data":"\ud800"}"#, "lone surrogate"),
        (br#"{"id":"x","data":{"sku":"sku-0"}}"#, "unique constraint"),
        (deep.as_bytes(), "nesting"),
    ] {
        let (first, last) = (items(1), br#"{"id":"z","data":1}"#);
        let lines = [b"\n", first.as_bytes(), b"\n", record, b"\n", last].concat();
        sandbox.feed("import shop/items", lines).fails(&["line 4: ", cause]);
        let array = [b"[{\n", &first.as_bytes()[1..], b",\n", record, b"\n,", last, b"]"].concat();
        sandbox.feed("import shop/items", array).fails(&["line 4, record 2: ", cause]);
    }
    assert_eq!(sandbox.run("count shop/items").ok(), "0\n");
}

#[test]
fn a_clash_deep_in_a_large_input_is_named_and_undoes_earlier_replacements() {
    let sandbox = Sandbox::shop();
    sandbox.run("put shop/items i0 \"old\"").ok();
    let lines = items(12_000).replace("\"sku-7000\"", "\"sku-5\"");
    sandbox.feed("import shop/items", &lines).fails(&["line 7001: unique constraint"]);
    let array = as_array(&lines, ",");
    sandbox.feed("import shop/items", array).fails(&["line 1, record 7001: unique constraint"]);
    assert_eq!(sandbox.run("export shop/items").ok(), "{\"id\":\"i0\",\"data\":\"old\"}\n");
}

#[test]
fn a_broken_array_stores_nothing() {
    let sandbox = Sandbox::shop();
    for (layout, cause) in [
        ("[", "ends before the array does"),
        ("[R", "ends before the array does"),
        ("[R,", "ends before the array does"),
        ("[R,{\"id\":", "EOF"),
        ("[R,]", "a comma follows"),
        ("[,R]", "expected value"),
        ("[R R]", "expected `,` or `]`"),
        ("[R]\n[R]", "line 2: not valid JSON: more follows"),
    ] {
        let input = layout.replace('R', items(1).trim_end());
        sandbox.feed("import shop/items", input).fails(&["nothing was imported", cause]);
    }
    assert_eq!(sandbox.run("count shop/items").ok(), "0\n");
}

#[test]
fn an_endless_record_is_refused_at_the_limit() {
    let sandbox = Sandbox::shop();
    for start in ["", "["] {
        let mut child = sandbox.command("import shop/items").spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        write!(stdin, "{start}\n{{\"id\":\"x\",\"data\":\"").unwrap();
        let chunk = vec![b'x'; MIB];
        let taken = (0..64).take_while(|_| stdin.write_all(&chunk).is_ok()).count();
        drop(stdin);
        Outcome::wait(child).fails(&["line 2", "32 MiB"]);
        assert!(taken <= 33, "{taken} MiB were read");
    }
}

#[test]
fn a_killed_import_stores_nothing() {
    let sandbox = Sandbox::stocked(1);
    let mut child = sandbox.command("import shop/items").spawn().unwrap();
    // This is more than a pipe holds, so most of it has been put by the time the write returns.
    child.stdin.as_mut().unwrap().write_all(items(10_000).as_bytes()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(sandbox.run("export shop/items").ok(), items(1));
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let sandbox = Sandbox::shop();
    sandbox.run("import shop/items absent.jsonl").fails(&["cannot read absent.jsonl"]);
    sandbox.feed("import shop/items", b"[\0]\0").fails(&["UTF-16", "--encoding utf-16le"]);
    sandbox.feed("import shop/items", b"PK\x03\x04\x14\0").fails(&["workbook", "as CSV"]);
}
