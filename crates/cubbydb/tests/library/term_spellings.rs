//! Terms and searches that a manifest may not declare.

use cubbydb::{Error, ErrorKind, Manifest};

/// The error of a manifest whose third line declares this.
fn refusal(declaration: &str) -> Error {
    let text = format!("{{\"slug\": \"a\", \"storage\": {{\n\"docs\": {{\n{declaration}\n}}}}}}");
    let error = Manifest::parse(&text).expect_err(declaration);
    assert_eq!(error.kind(), ErrorKind::InvalidManifest);
    assert!(error.to_string().contains("3:") || error.to_string().contains("line 3"), "{error}");
    error
}

#[test]
fn a_malformed_term_is_refused_with_its_line_and_the_right_spelling() {
    for (written, meant) in [
        ("$.data.email", "data.email"),
        ("data->email", "data.email"),
        ("data->>'email'", "data.email"),
        ("data/email", "data.email"),
        ("data['email']", "data.email"),
        ("data..email", "data.email"),
        ("tags[*]", "tags[]"),
        ("tags[0]", "tags[]"),
        ("tags.*", "tags[]"),
        ("items[*].sku", "items[].sku"),
        ("items[]sku", "items[].sku"),
        ("LOWER(email)", "lower(email)"),
        ("lower( email )", "lower(email)"),
        ("lower(email", "lower(email)"),
        ("lower(tags)[]", "lower(tags[])"),
        ("email.toLowerCase()", "lower(email)"),
    ] {
        let error = refusal(&format!(r#""indexes": ["{written}"]"#));
        assert_eq!(error.suggestion(), Some(&*format!("write \"{meant}\"")), "{written}");
    }
}

#[test]
fn what_no_index_or_search_can_be_is_refused_with_its_line_and_the_rule() {
    for (declaration, rule) in [
        (r#""indexes": ["a[].b[]"]"#, "only one []"),
        (r#""indexes": [["a[]", "b[]"]]"#, "[]"),
        (r#""indexes": ["upper(a)"]"#, "lower(email)"),
        (r#""uniqueIndexes": ["a[]"]"#, "unique"),
        (r#""search": {"fields": []}"#, "at least one field"),
        (r#""search": {"fields": ["lower(a)"]}"#, "ignores case"),
        (r#""search": {"fields": ["a"], "language": "English"}"#, "english"),
    ] {
        let error = refusal(declaration);
        let says = format!("{error} {:?}", error.suggestion());
        assert!(says.contains(rule), "{says}");
    }
}
