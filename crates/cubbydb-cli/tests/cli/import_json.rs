//! `import` of JSON as other programs write it.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::sandbox::{MIB, Sandbox, items};

pub(crate) fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(bytes.as_ref()).unwrap();
    packed.finish().unwrap()
}

pub(crate) fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn packed_indented_and_joined_inputs_give_the_same_documents() {
    let clean = items(3);
    let indent = |line| format!("{:#}\n", serde_json::from_str::<Value>(line).unwrap());
    let (first, rest) = clean.split_at(items(1).len());
    let inputs: [Vec<u8>; _] = [
        gzip(&clean),
        [gzip(first), gzip(rest)].concat(),
        clean.lines().map(indent).collect::<String>().into(),
        clean.replace('\n', "").into(),
        clean.replace('\n', "\r").into(),
        clean.replace("\n{", "\n\u{feff}{").into(),
        format!("\n\u{feff}{clean}").into(),
        utf16(&clean),
        gzip(utf16(&clean)),
    ];
    for input in inputs {
        let sandbox = Sandbox::shop();
        assert_eq!(sandbox.feed("import shop/items", input).json(), json!({ "imported": 3 }));
        assert_eq!(sandbox.run("export shop/items").ok(), clean);
    }
}

#[test]
fn json_that_an_older_export_wrote_under_a_csv_name_is_still_json() {
    let sandbox = Sandbox::shop();
    sandbox.write("old.csv", items(2));
    sandbox.run("import shop/items old.csv").ok();
    assert_eq!(sandbox.run("export shop/items").ok(), items(2));
}

#[test]
fn an_object_id_is_imported_under_its_hex() {
    let sandbox = Sandbox::shop();
    let document = "{\"_id\":{\"$oid\":\"65a1f0c2e4b0a1b2c3d4e5f6\"},\"n\":1}\n";
    sandbox.feed("import shop/items --id-field _id", document).ok();
    assert_eq!(sandbox.run("get shop/items 65a1f0c2e4b0a1b2c3d4e5f6").ok(), document);
    let compound = r#"{"_id":{"$oid":"65a1","part":2}}"#;
    sandbox.feed("import shop/items --id-field _id", compound).fails(&["string or an integer"]);
}

#[test]
fn an_option_names_the_list_and_the_message_names_the_option() {
    let sandbox = Sandbox::shop();
    for (id, list, input) in [
        (
            "a",
            "items",
            r#"{"page":1,"tags":["x"],"items":[{"id":"a"}],"total":-1.5e3,"next":null}"#,
        ),
        ("b", "data", "{\n  \"data\": [\n    {\"id\": \"b\"}\n  ]\n}\n"),
    ] {
        let option = format!("--list \"{list}\"");
        sandbox.feed("import shop/items", input).fails(&[&option]);
        sandbox.feed("import shop/items --id-field id", input).fails(&["no field \"id\"", &option]);
        sandbox.feed(&format!("import shop/items --id-field id --list {list}"), input).ok();
        assert_eq!(sandbox.run(&format!("get shop/items {id}")).json(), json!({ "id": id }));
    }
    let import = |input| sandbox.feed("import shop/copies --id-field id --list a.b", input);
    import(r#"{"a":{"c":[]}}"#).fails(&["no field \"b\""]);
    import(r#"{"a":{"b":1}}"#).fails(&["not an array"]);
    import(r#"{"a":{"b":[{"id":1}]}"#).fails(&["nothing was imported", "expected `,` or `}`"]);
    assert_eq!(import(r#"{"a":{"b":[{"id":1}]},"b":2}"#).json(), json!({ "imported": 1 }));
}

#[test]
fn repeated_ids_are_warned_of_with_their_number() {
    let sandbox = Sandbox::stocked(2);
    let imported = sandbox.feed("import shop/items", items(1).repeat(2) + &items(2));
    assert_eq!((imported.code, imported.stdout.as_str()), (Some(0), "{\"imported\":4}\n"));
    assert!(imported.stderr.contains("2 records replaced an earlier one"), "{imported:?}");
    // Replacing what was stored before is what an import is for.
    sandbox.feed("import shop/items", items(2)).ok();
}

#[test]
fn the_cause_of_a_refusal_is_named() {
    let sandbox = Sandbox::shop();
    for (record, causes) in [
        (r#"{"id":"x","data":NaN}"#, ["line 2: ", "JSON has no NaN"]),
        (r#"{"id":"x","data":[-Infinity]}"#, ["line 2: ", "JSON has no Infinity"]),
        (r#"{"id":1.0,"data":1}"#, ["line 2: ", "\"1.0\" has a decimal point"]),
        ("{'id':'x'}", ["line 2: ", "double quotes"]),
        ("// a note", ["line 2: ", "no comments"]),
        ("{\"id\":\"x\",\n\"data\":nope}", ["line 2: ", "on line 3"]),
    ] {
        for end in ["\n", "\r\n", "\r"] {
            let input = (items(1) + record).replace('\n', end);
            sandbox.feed("import shop/items", input).fails(&causes);
        }
    }
    sandbox.feed("import shop/items", "# a note\n".to_owned() + &items(1)).fails(&["no comments"]);
    sandbox.feed("import shop/items", "```json\n".to_owned() + &items(1)).fails(&["Markdown"]);
    let packed = gzip(items(100));
    sandbox.feed("import shop/items", &packed[..packed.len() - 4]).fails(&["gzip", "cut short"]);
    sandbox.feed("import shop/items --type n=text", items(1)).fails(&["the input is JSON"]);
    assert_eq!(sandbox.run("count shop/items").ok(), "0\n");
}

#[test]
fn gzip_that_unpacks_to_gigabytes_of_nothing_is_refused_at_the_limit() {
    let sandbox = Sandbox::shop();
    let bomb = [gzip(items(1)), gzip(" ".repeat(MIB)).repeat(4096)].concat();
    sandbox.feed("import shop/items", bomb).fails(&["32 MiB without a record"]);
}
