//! What a person sees, through a real pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes};
use serde_json::{Value, json};

use crate::sandbox::{SECRETS_KEY, Sandbox, items};

/// The exit code and all that was shown, after `typed` is typed.
fn on_terminal(sandbox: &Sandbox, arguments: &str, typed: &str) -> (i32, String) {
    let screen = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
    let name = pty::ptsname(&screen, Vec::new()).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let end = || rustix::fs::open(&*name, flags, Mode::empty()).unwrap();
    let mut command = sandbox.command(arguments);
    command.env(SECRETS_KEY.0, SECRETS_KEY.1);
    command.env("NO_COLOR", "1").env("TERM", "xterm").stdin(end()).stdout(end()).stderr(end());
    let mut child = command.spawn().unwrap();
    drop(command);

    let (mut screen, mut shown) = (File::from(screen), Vec::new());
    // What is typed before a hidden prompt is up would be shown, and then thrown away.
    let echoes = || termios::tcgetattr(&screen).unwrap().local_modes.contains(LocalModes::ECHO);
    while arguments.starts_with("secret set") && echoes() && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    screen.write_all(typed.as_bytes()).unwrap();
    // Linux ends the reading with an error once the other side is closed.
    let _ = screen.read_to_end(&mut shown);
    (child.wait().unwrap().code().unwrap(), String::from_utf8(shown).unwrap().replace("\r\n", "\n"))
}

/// The cells of each row of the tables that a command shows.
fn rows(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let (code, shown) = on_terminal(sandbox, arguments, "");
    assert_eq!(code, 0, "{shown}");
    let cells =
        |row: &str| row.replace(['│', '┆'], "").split_whitespace().collect::<Vec<_>>().join(" ");
    shown.lines().filter(|line| line.starts_with('│')).map(cells).collect()
}

#[test]
fn csv_shows_no_control_character_of_a_document() {
    let sandbox = Sandbox::shop();
    let record = r#"{"id":"\u001b[2J","data":{"\u009b":"a\rb\u0007\u202e"}}"#;
    sandbox.feed("import shop/copies", record).ok();
    let shown = r#"id,"""\u009b"""
\u001b[2J,"a\u000db\u0007\u202e"
"#;
    assert_eq!(on_terminal(&sandbox, "export shop/copies --format csv", ""), (0, shown.into()));
}

#[test]
fn results_are_tables_unless_json_is_asked_for() {
    let sandbox = Sandbox::stocked(2);
    let table = |arguments| rows(&sandbox, arguments);
    assert_eq!(table("query shop/items"), ["id n kind sku", "i0 0 even sku-0", "i1 1 odd sku-1"]);
    assert_eq!(table("get shop/items i1")[..3], ["field value", "n 1", "kind \"odd\""]);
    assert_eq!(table("explain shop/items --order-by n")[1], "n no no none");
    assert_eq!(table("plugin list")[1], "shop 1.0.0 installed copies, items");
    assert_eq!(table("plugin check shop.jsonc")[1], r#"items "n", "kind", ["kind","n"] "sku""#);
    assert_eq!(on_terminal(&sandbox, "query shop/items --all --json", ""), (0, items(2)));
}

#[test]
fn tables_show_terms_scores_branches_and_additions() {
    let sandbox = Sandbox::desk();
    let table = |arguments| rows(&sandbox, arguments);
    let ordered = table("query desk/tickets --order-by lower(by.name)");
    assert!(
        ordered[0].starts_with("id by.name ") && ordered[1].starts_with("t2 al "),
        "{ordered:?}"
    );
    let found = table("search desk/tickets cafe");
    assert!(found[0].starts_with("id (score) ") && found[1].starts_with("t3 1."), "{found:?}");
    assert_eq!(
        table(r#"explain desk/tickets --where {"$or":[{"lower(by.name)":"al"},{"tags[]":"a"}]}"#)
            [1..],
        ["lower(by.name) no no none", "tags[] no no none"]
    );
    let (_, shown) = on_terminal(&sandbox, r#"explain desk/tickets --where {"tags":"a"}"#, "");
    assert!(shown.contains("note: \"tags\" holds arrays"), "{shown}");
    assert!(table("plugin check desk.jsonc")[1].ends_with(r#"search of "text" in english"#));
    assert_eq!(
        table(r#"extend desk/tickets {"search":{"fields":["by"]}}"#)[1],
        "tickets built search"
    );
    assert_eq!(table("plugin list")[1], "desk 1.0.0 installed tickets (search) tickets");
}

#[test]
fn a_page_says_how_to_go_on_and_all_shows_every_document() {
    let sandbox = Sandbox::stocked(130);
    let (_, shown) = on_terminal(&sandbox, "query shop/items --limit 1", "");
    let cursor = shown.trim_end().rsplit_once("--cursor ").unwrap().1;
    assert_eq!(rows(&sandbox, &format!("query shop/items --cursor {cursor}"))[1], "i1 1 odd sku-1");
    let all = rows(&sandbox, "query shop/items --all");
    assert_eq!(all.iter().filter(|row| row.contains("sku-")).count(), 130);
}

#[test]
fn a_wide_document_is_cut_to_the_screen_and_says_so() {
    let sandbox = Sandbox::shop();
    let wide: Value = (0..30).map(|n| (format!("f{n}"), "é".repeat(500))).collect();
    sandbox.feed("put shop/items a", wide.to_string()).ok();
    let (_, shown) = on_terminal(&sandbox, "query shop/items", "");
    assert!(shown.contains("é…") && shown.contains("2 of 30 fields fit"), "{shown}");
    assert!(shown.lines().all(|line| line.chars().count() <= 100), "{shown}");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    const EVIL: &str = "\u{1b}]0;x\u{7}\u{9b}2J\u{7f}\r\u{202e}";
    let sandbox = Sandbox::shop();
    let document = json!({ EVIL: EVIL });
    sandbox.feed(&format!("put shop/items {EVIL}"), document.to_string()).ok();
    sandbox.write(&format!("{EVIL}.json"), format!("/* {EVIL} */ {{ \"slug\": 1 }}"));
    for (arguments, expected) in [
        ("query shop/items", 0),
        ("query shop/items --json", 0),
        ("get shop/items EVIL", 0),
        ("export shop/items", 0),
        ("get shop/EVIL a", 1),
        ("get EVIL/items a", 1),
        ("import shop/items EVIL", 1),
        ("plugin check EVIL.json", 1),
        ("plugin check EVIL", 1),
        ("get EVIL a", 2),
        ("delete shop/items xEVIL", 0),
    ] {
        let (code, shown) = on_terminal(&sandbox, &arguments.replace("EVIL", EVIL), "");
        assert_eq!(code, expected, "{arguments}: {shown:?}");
        let raw = |c: char| c != '\n' && (c.is_control() || c == '\u{202e}');
        assert!(shown.contains("2J") && !shown.contains(raw), "{arguments}: {shown:?}");
    }
    let (_, shown) = on_terminal(&sandbox, &format!("get shop/items {EVIL} --json"), "");
    assert_eq!(serde_json::from_str::<Value>(&shown).unwrap(), document);
}

#[test]
fn a_purge_asks_first() {
    let sandbox = Sandbox::stocked(1);
    for (typed, expected, plugins) in [("\n", 1, 1), ("no\n", 1, 1), ("y\n", 0, 0)] {
        let (code, shown) = on_terminal(&sandbox, "plugin remove shop --purge", typed);
        assert!(shown.contains("Go ahead? [y/N]"), "{shown}");
        assert_eq!((code, sandbox.run("plugin list").lines().len()), (expected, plugins));
    }
}

#[test]
fn an_import_shows_its_progress() {
    let sandbox = Sandbox::shop();
    sandbox.write("in.jsonl", items(100));
    let (_, shown) = on_terminal(&sandbox, "import shop/items in.jsonl", "");
    assert!(
        shown.contains(" KiB/") && shown.ends_with("Imported 100 into shop/items\n"),
        "{shown:?}"
    );
}

#[test]
fn a_secret_is_typed_unseen() {
    let sandbox = Sandbox::new();
    assert_eq!(on_terminal(&sandbox, "secret set db", "hunter2\n"), (0, "Value of db: \n".into()));
    assert_eq!(sandbox.at_home(&[SECRETS_KEY], "secret get db --raw", "").ok(), "hunter2");
}

#[test]
fn a_sweep_shows_its_count_and_asks_first() {
    let sandbox = Sandbox::new();
    sandbox.run(r#"keys set notifications:1 {"deliveredAt":"2020-01-01T00:00:00Z"}"#).ok();
    let row = "notifications 7 days from deliveredAt 1 1 0".to_owned();
    assert!(rows(&sandbox, "retention plan").contains(&row));
    let (code, shown) = on_terminal(&sandbox, "retention sweep", "n\n");
    assert!(code == 1 && shown.contains("This will remove 1 record."), "{shown}");
    assert!(on_terminal(&sandbox, "retention sweep", "y\n").1.contains("1 record removed"));
}

#[test]
fn tables_show_queues_and_feeds() {
    let sandbox = crate::queues::with_dead(2);
    let table = |arguments| rows(&sandbox, arguments);
    assert_eq!(table("queue stats shop/mail"), ["ready delayed leased dead", "0 0 0 2"]);
    assert_eq!(table("queue dead shop/mail")[2], r"m1 1 no\u0007 1");
    assert_eq!(table("plugin list")[1], "shop 1.0.0 installed items (changes), mail (queue)");
    assert_eq!(
        table("plugin check shop.jsonc")[1..],
        ["items yes", "queue maxAttempts backoffMs", "mail 1 1000"]
    );
    let stats = table("stats");
    assert!(stats.iter().any(|row| row.starts_with("mail (queue) 2 ")), "{stats:?}");
    assert_eq!(stats.last().unwrap(), "shop/mail 0 0 0 2");
    let (_, shown) = on_terminal(&sandbox, "plugin install shop.jsonc", "");
    assert!(shown.ends_with("Queues: mail\nChange feeds: items\n"), "{shown}");
}

#[test]
fn bulk_changes_and_erasures_say_how_much_and_ask() {
    let sandbox = Sandbox::stocked(3);
    sandbox.feed("put shop/items i1", r#"{"note": "\u001b[2J for Zoe"}"#).ok();
    for (arguments, question, left) in [
        ("erase zoe", "delete 1 record for good", 2),
        (r#"delete shop/items --where {"kind":"even"}"#, "delete 2 documents of shop/items", 0),
    ] {
        let before = sandbox.run("count shop/items").json();
        let (code, shown) = on_terminal(&sandbox, arguments, "n\n");
        assert!(code == 1 && shown.contains(question) && !shown.contains("\u{1b}[2J "), "{shown}");
        assert_eq!(sandbox.run("count shop/items").json(), before);
        assert_eq!(on_terminal(&sandbox, arguments, "y\n").0, 0);
        assert_eq!(sandbox.run("count shop/items").json(), left);
    }
}

#[test]
fn tables_show_chosen_columns_and_pairs() {
    let sandbox = Sandbox::desk();
    let chosen = rows(&sandbox, "query desk/tickets --select by.age,tags[] --all --limit 2");
    assert_eq!(
        chosen,
        ["id by.age tags[]", r#"t1 30 ["a"]"#, r#"t2 5 ["a","b"]"#, "id by.age tags[]", "t3 12 []"]
    );
    sandbox.run("kv set desk k [1]").ok();
    assert_eq!(rows(&sandbox, "kv list desk"), ["key value", "k [1]"]);
}

#[test]
fn a_file_of_chosen_columns_replaces_no_document_unasked() {
    let sandbox = Sandbox::desk();
    sandbox.run("export desk/tickets all.csv").ok();
    sandbox.run("export desk/tickets some.csv --select by.name,tags,text").ok();
    assert!(
        on_terminal(&sandbox, "import desk/tickets all.csv", "")
            .1
            .ends_with("Imported 3 into desk/tickets\n")
    );
    let (code, shown) = on_terminal(&sandbox, "import desk/tickets some.csv", "n\n");
    assert!(code == 1 && shown.contains("no column for their field \"by.age\""), "{shown}");
    assert_eq!(sandbox.run("get desk/tickets t1").json()["by"]["age"], 30);
    assert!(
        sandbox.run("import desk/tickets some.csv").stderr.contains("warning: whole documents")
    );
}
