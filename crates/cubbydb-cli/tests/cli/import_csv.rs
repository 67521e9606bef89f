//! `import` of CSV as spreadsheets save it.

use std::io::Write;

use serde_json::json;

use crate::import_json::{gzip, utf16};
use crate::sandbox::{MIB, Outcome, Sandbox};

/// What a collection holds after an import that warned of nothing.
#[track_caller]
fn imported(options: &str, input: impl AsRef<[u8]>) -> String {
    let sandbox = Sandbox::shop();
    sandbox.feed(format!("import shop/copies {options}").trim_end(), input).ok();
    sandbox.run("export shop/copies").ok()
}

/// Holds each cell, in a column of its own, to the JSON that it should become.
#[track_caller]
fn assert_cells(option: impl Fn(usize) -> String, cells: &[(&str, &str)]) {
    let (mut header, mut row, mut options) = ("id".to_owned(), "a".to_owned(), Vec::new());
    let mut fields = Vec::new();
    for (n, (cell, json)) in cells.iter().enumerate() {
        header += &format!(";c{n}");
        row += &format!(";{cell}");
        fields.push(format!("\"c{n}\":{json}"));
        options.push(option(n));
    }
    options.dedup();
    let expected = format!("{{\"id\":\"a\",\"data\":{{{}}}}}\n", fields.join(","));
    assert_eq!(imported(&options.join(" "), format!("{header}\n{row}\n")), expected);
}

#[test]
fn every_way_to_save_a_sheet_gives_the_same_documents() {
    let clean = "id,name,home.city,n\na,Zoë,\"St. \"\"X\"\"\",1.5\nb,Bo,,2\n";
    let expected = r#"{"id":"a","data":{"name":"Zoë","home":{"city":"St. \"X\""},"n":1.5}}
{"id":"b","data":{"name":"Bo","n":2}}
"#;
    let semicolons = clean.replace(',', ";");
    let inputs: [Vec<u8>; _] = [
        clean.into(),
        clean.trim_end().into(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        clean.replace('\n', "\r").into(),
        semicolons.clone().into(),
        clean.replace(',', "\t").into(),
        format!("\u{feff}sep=;\r\n{semicolons}").into(),
        format!("\n,,,\n{}", clean.replace('\n', "\n,,,\n \n\n")).into(),
        format!("People, by city\n;;;\nMade on;1 May;;\n{semicolons}").into(),
        clean.replace('\n', ",,\n").into(),
        clean.replace(',', ", ").into(),
        clean.replacen("id", "ID", 1).into(),
        clean.replace("\nb", "\n\u{feff}id,name,home.city,n\nb").into(),
        utf16(&clean.replace(',', "\t")),
        gzip(clean),
    ];
    for input in inputs {
        assert_eq!(imported("", &input), expected, "{:?}", String::from_utf8_lossy(&input));
    }
    let (western, ..) = encoding_rs::WINDOWS_1252.encode(clean);
    assert_eq!(imported("--encoding windows-1252", western), expected);
}

#[test]
fn a_name_or_an_option_says_that_it_is_csv() {
    let (sandbox, input) = (Sandbox::shop(), "[draft]\nid\tn\na\t1\n");
    sandbox.feed("import shop/items", input).fails(&["not valid JSON"]);
    sandbox.feed("import shop/items --format csv", input).ok();
    for name in ["in.csv", "IN.TSV"] {
        sandbox.write(name, input);
        assert_eq!(sandbox.run(&format!("import shop/items {name}")).json()["imported"], 1);
    }
    for empty in ["", "\u{feff}", ",,\n\n", "id,n\n"] {
        assert_eq!(sandbox.feed("import shop/items --format csv", empty).json()["imported"], 0);
    }
}

#[test]
fn any_column_can_hold_the_id_and_is_then_kept() {
    assert_eq!(
        imported("--id-field sku", "Order no.,id,sku\n1,2,007\n"),
        "{\"id\":\"007\",\"data\":{\"Order no.\":1,\"id\":2,\"sku\":\"007\"}}\n"
    );
}

#[test]
fn a_cell_becomes_a_number_or_a_boolean_only_when_nothing_is_lost() {
    let same = ["0", "-12", "1.50", "0.30000000000000004", "1e-7", "true", "null", "[1]", "{}"];
    assert_cells(|_| String::new(), &same.map(|cell| (cell, cell)));
    assert_cells(|_| String::new(), &[("TRUE", "true"), ("FALSE", "false"), ("'=A1", "\"=A1\"")]);
    let text = [
        "01234",
        "+4912345",
        "4111111111111111",
        "0.12345678901234567890",
        "12E3",
        "1e+999",
        ".5",
        "1.",
        " 1",
        "NaN",
        "0x1F",
        "True",
        "NULL",
        "yes",
        "2027-01-29",
        "'Tis",
        "[draft]",
        "1,2,3",
    ];
    let quoted = text.map(|cell| json!(cell).to_string());
    let cells: Vec<_> = text.into_iter().zip(quoted.iter().map(String::as_str)).collect();
    assert_cells(|_| String::new(), &cells);
}

#[test]
fn options_set_a_columns_type_and_the_decimal_sign() {
    let kind = |kind| move |n| format!("--type c{n}={kind}");
    assert_cells(kind("text"), &[("12", "\"12\""), ("TRUE", "\"TRUE\""), ("1,5", "\"1,5\"")]);
    let long = "18446744073709551617";
    assert_cells(kind("number"), &[("007", "7"), ("+.50", "0.50"), ("-00", "-0"), (long, long)]);
    assert_cells(kind("boolean"), &[("Yes", "true"), ("0", "false"), ("null", "null")]);
    assert_cells(kind("json"), &[("\"\"\"a\"\"\"", "\"a\""), ("12E3", "12E3")]);
    let decimal = |sign| move |_| format!("--decimal {sign}");
    assert_cells(decimal("comma"), &[("-1,50", "-1.50"), ("1.234,5", "1234.5"), ("1.234", "1234")]);
    assert_cells(
        decimal("point"),
        &[("1,234.5", "1234.5"), ("1.234", "1.234"), ("1,5", "\"1,5\"")],
    );
}

#[test]
fn text_among_numbers_and_a_total_are_warned_of() {
    let sandbox = Sandbox::shop();
    for cell in ["01234", "$4", "(4)", "−4", "1 234", "#DIV/0!"] {
        let outcome = sandbox.feed("import shop/items", format!("id,n\na,1\nb,{cell}\nTotal,5"));
        let kept = format!("\"{cell}\", which stayed text");
        for part in [&kept, "--type \"n=text\"", "line 4 looks like a total"] {
            assert!(outcome.stderr.contains(part), "{outcome:?}");
        }
        assert_eq!(sandbox.run("get shop/items b").json(), json!({ "n": cell }));
    }
}

#[test]
fn what_is_ambiguous_is_named_and_nothing_is_stored() {
    let sandbox = Sandbox::shop();
    let deep = format!("id,{}a\n", "a.".repeat(100_000));
    let wide = format!("id,n\na,1{}", ",".repeat(20_000));
    for (input, causes) in [
        (b"id;n\nz;1\na;1,5\n".as_slice(), ["line 3: column \"n\": \"1,5\"", "--decimal comma"]),
        (b"id,n\na,\"1,234\"\n", ["thousands", "--type \"n=text\""]),
        (b"id,name\na,Zo\xeb\n", ["line 2: the text is not UTF-8", "--encoding"]),
        (b"id,n,n\n", ["line 1: ", "two columns are named \"n\""]),
        (b"id,n,id\n", ["line 1: ", "two columns are named \"id\""]),
        (b"id,a,a.b\nx,1,\ny,,2\nz,1,2\n", ["line 4: ", "\"a\" and \"a.b\" both have a value"]),
        (b"id,a.b,a\nz,1,2\n", ["line 2: ", "\"a.b\" and \"a\" both have a value"]),
        (b"id,n\r\na,\"x\r\ny\"\r\n\r\nb,1,2\r\n", ["line 5: ", "3 cells, and the header 2"]),
        (b"id,n\ra,1\rTotal\r", ["line 3: ", "1 cell, and the header 2"]),
        (b",id\n0,a\n", ["line 2: ", "column 1 has a value and no name"]),
        (b"id,n\n,1\n", ["line 2: ", "the id in column 1 is empty"]),
        (b"id,n\na,\"open\nb,2\n", ["line 2: ", "opens cell 2 is not closed"]),
        (b"id,n\na,\"open\nb,\"again\"\n", ["line 2: ", "opens cell 2 is not closed"]),
        (b"name,language\nBo,en\nAyu,id\n", ["but has \"name\", \"language\"", "--id-field"]),
        (deep.as_bytes(), ["line 1: ", "100 levels"]),
        (wide.as_bytes(), ["line 2: ", "16384 cells"]),
    ] {
        sandbox.feed("import shop/items", input).fails(&causes);
    }
    for (option, cause) in [
        ("--type n=number", "line 2: column \"n\": \"x\" is not a number"),
        ("--type n=boolean", "is not true, false"),
        ("--type m=text", "no column \"m\""),
        ("--list items", "--list is for JSON"),
    ] {
        sandbox.feed(&format!("import shop/items {option}"), "id,n\na,x\n").fails(&[cause]);
    }
    assert_eq!(sandbox.run("count shop/items").ok(), "0\n");
}

#[test]
fn a_quote_that_is_never_closed_is_refused_at_the_limit() {
    let sandbox = Sandbox::shop();
    let mut child = sandbox.command("import shop/items").spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    write!(stdin, "id,n\na,\"").unwrap();
    let chunk = "b,2\n".repeat(MIB / 4);
    let taken = (0..64).take_while(|_| stdin.write_all(chunk.as_bytes()).is_ok()).count();
    drop(stdin);
    Outcome::wait(child).fails(&["line 2", "32 MiB", "never closed"]);
    assert!(taken <= 33, "{taken} MiB were read");
}

#[test]
fn a_point_between_semicolons_may_group_thousands() {
    let sandbox = Sandbox::shop();
    let warned = sandbox.feed("import shop/copies", "id;fee\na;0.125\nb;12.500\n");
    assert!(
        warned.stderr.contains("\"12.500\"") && warned.stderr.contains("--decimal comma"),
        "{warned:?}"
    );
    assert_eq!(
        imported("--decimal comma", "id;fee\nb;12.500\n"),
        imported("", "id,fee\nb,12500\n")
    );
    assert_eq!(imported("", "sep=\nid\nb\n"), imported("", "id\nb\n"));
}
