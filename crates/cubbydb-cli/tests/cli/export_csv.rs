//! `export` as CSV.

use serde_json::{Map, Value, json};

use crate::sandbox::{Sandbox, items};

fn holding(records: &str) -> Sandbox {
    let sandbox = Sandbox::shop();
    sandbox.feed("import shop/items", records).ok();
    sandbox
}

/// The lines after the byte-order mark.
#[track_caller]
fn lines(sandbox: &Sandbox, options: &str) -> Vec<String> {
    let file = sandbox.run(format!("export shop/items --format csv {options}").trim_end()).ok();
    file.strip_prefix('\u{feff}').unwrap().split_terminator("\r\n").map(str::to_owned).collect()
}

#[test]
fn the_name_or_an_option_chooses_the_format() {
    let sandbox = Sandbox::stocked(2);
    let csv = "\u{feff}id,n,kind,sku\r\ni0,0,even,sku-0\r\ni1,1,odd,sku-1\r\n";
    for (arguments, name, expected) in [
        ("out.csv", "out.csv", csv),
        ("OUT.TSV", "OUT.TSV", &csv.replace(',', "\t")),
        ("out.txt --format csv", "out.txt", csv),
        ("out.csv --format jsonl", "out.csv", &items(2)),
    ] {
        assert_eq!(sandbox.run(&format!("export shop/items {arguments}")).json()["exported"], 2);
        assert_eq!(sandbox.read(name), expected);
    }
    assert_eq!(lines(&Sandbox::shop(), ""), ["id"]);
}

#[test]
fn each_path_gets_a_column_even_if_only_the_last_document_has_it() {
    let sandbox = holding(
        r#"{"id":"1","data":{"by":{"name":"Zoë"},"tags":["a"]}}
           {"id":"2","data":"no object"}
           {"id":"3","data":{"id":9,"by.name":"","by":null}}"#,
    );
    let expected = [
        r#"id,by.name,tags,.,.id,"""by.name""",by"#,
        r#"1,Zoë,"[""a""]",,,,"#,
        "2,,,no object,,,",
        r#"3,,,,9,"""""",null"#,
    ];
    assert_eq!(lines(&sandbox, ""), expected);
}

#[test]
fn select_chooses_the_columns_and_where_the_rows() {
    let sandbox = holding(
        r#"{"id":"a","data":{"id":"a","n":1,"by":{"name":"Bo"}}}
           {"id":"b","data":{"id":7,"n":2}}"#,
    );
    let chosen = lines(&sandbox, r#"--select id,by.name,absent,n --where {"n":1}"#);
    assert_eq!(chosen, ["id,by.name,absent,n", "a,Bo,,1"]);
    assert_eq!(lines(&sandbox, "--select n"), ["id,n", "a,1", "b,2"]);
    assert_eq!(lines(&sandbox, "--select id,n"), ["id,n,.id", "a,1,", "b,2,7"]);
}

#[test]
fn text_stays_text_in_cells_ids_and_headers() {
    let marked = ["=1+1", "+1", "-a", "@a", "＝1", "007", "12E3", "1234567890123456", "True"];
    let record = |text: &str| json!({ "id": text, "data": { text: text } }).to_string();
    let lines_of = |text| lines(&holding(&record(text)), "");
    for text in marked {
        assert_eq!(lines_of(text), [format!("id,'{text}"), format!("'{text},'{text}")]);
    }
    for (text, cell) in [
        ("\ta", "'\ta"),
        ("\ra", "\"'\ra\""),
        (" =1", "' =1"),
        ("a;=1", "\"a;=1\""),
        ("a\t=1", r#""json:""a\t=1""""#),
        ("'Tis", "'Tis"),
    ] {
        assert_eq!(lines_of(text)[1], format!("{cell},{cell}"));
    }
    let numbers = holding(r#"{"id":"42","data":{"a":-1.50,"b":"42","c":18446744073709551617}}"#);
    assert_eq!(lines(&numbers, "")[1], "42,-1.50,'42,json:18446744073709551617");
}

#[test]
fn fields_past_the_limits_share_one_column_and_come_back() {
    let mut fields: Map<_, _> = (0..1002).map(|n| (format!("f{n}"), Value::from(n))).collect();
    fields.shift_insert(0, "k".repeat(1025), json!({ "a": 1 }));
    let sandbox = holding(&json!({ "id": "a", "data": fields }).to_string());
    let rows = lines(&sandbox, "");
    assert!(rows[0].ends_with(",f998,f999,.") && rows[0].split(',').count() == 1002);
    sandbox.feed("import shop/copies", rows.join("\n")).ok();
    assert_eq!(sandbox.run("get shop/copies a").json(), Value::Object(fields));
}

#[test]
#[cfg(unix)]
fn an_export_without_a_temporary_folder_says_so_and_keeps_the_old_file() {
    let sandbox = Sandbox::stocked(1);
    sandbox.write("out.csv", "old");
    let mut export = sandbox.command("export shop/items out.csv");
    crate::sandbox::Outcome::of(export.env("TMPDIR", "absent"), "").fails(&["TMPDIR"]);
    assert_eq!(sandbox.read("out.csv"), "old");
}
