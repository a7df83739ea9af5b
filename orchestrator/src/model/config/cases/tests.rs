//! Case files as people save them, right and wrong.

use super::*;
use crate::model::config::{
    Config,
    tests::{assert_mistake, load_beside},
};

const SUMS: &str = "name = 'sums'\nagent = 'helper'\nprompt = '{{ case.question }}'\n\
                    checks = [{ kind = 'reply', contains = '{{ case.answer }}' }]";

fn load(name: &str, content: impl AsRef<[u8]>) -> Result<Config, Mistakes> {
    load_beside(&[&format!("{SUMS}\ncases = '{name}'")], &[(name, content.as_ref())])
}

fn load_folders(files: &[(&str, &[u8])]) -> Result<Config, Mistakes> {
    load_beside(&[&format!("{SUMS}\ncases = 'tasks/*'")], files)
}

fn cases(config: Result<Config, Mistakes>) -> Vec<Case> {
    let config = config.unwrap_or_else(|mistakes| panic!("{mistakes}"));
    config.scenarios.into_values().filter_map(|placed| placed.case).collect()
}

/// Each case's id, question and answer.
fn texts(config: Result<Config, Mistakes>) -> Vec<[String; 3]> {
    let texts = |case: Case| {
        ["case.id", "case.question", "case.answer"]
            .map(|name| case.variables().get(name).unwrap().to_owned())
    };
    cases(config).into_iter().map(texts).collect()
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let expected = [["1", "2, \"plus\"\n 2?", "4.50"], ["two", "Café?", "oui"]];
    let table = "id,question,answer\n1,\"2, \"\"plus\"\"\n 2?\",4.50\ntwo,Café?,oui\n";
    let lines = r#"{"id": 1, "question": "2, \"plus\"\n 2?", "answer": 4.50}
                   {"answer": "oui", "id": "two", "question": "Caf\u00e9?", "note": null}"#;
    for (name, text) in [
        ("a.csv", table),
        (
            "a.CSV",
            ";;;\nID;Question;Answer;\n1.0;\"2, \"\"plus\"\"\n 2?\";4.50;\ntwo;Café?;oui;\n;;;",
        ),
        (
            "a.csv",
            "sep=;\nanswer;id;question\n4.50; 1; \"2, \"\"plus\"\"\n 2?\" \n\noui ;two;Café?",
        ),
        (
            "a.tsv",
            "\tid\tquestion\tanswer\n0\t1\t\"2, \"\"plus\"\"\n 2?\"\t4.50\n1\ttwo\tCafé?\toui",
        ),
        ("a.csv", &table.replace("two,", "\u{feff}id,question,answer\ntwo,")),
        ("a.jsonl", lines),
        ("a.txt", &format!("\n{}\n\n", lines.replace("1,", "1.0,"))),
    ] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16 = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
        for bytes in [text.as_bytes(), windows.as_bytes(), &utf16] {
            assert_eq!(texts(load(name, bytes)), expected, "{text}");
        }
    }
}

#[test]
fn a_row_without_an_id_is_named_by_its_content() {
    let named = texts(load("a.jsonl", r#"{"question": "2 + 2?", "answer": 4}"#));

    assert_eq!(texts(load("a.csv", "answer,note,question,id\n4,,2 + 2?,")), named);
    assert_ne!(texts(load("a.csv", "answer,question\n5,2 + 2?"))[0][0], named[0][0]);
    // Histories are stored under it.
    let content = r#"[["answer","4"],["question","2 + 2?"]]"#;
    assert_eq!(named[0][0], format!("{:.12}", Digest::of(content)));
}

#[test]
fn a_bad_row_has_its_line_and_a_remedy() {
    let long = format!("b,{},4", "x".repeat(200 << 10));
    for (row, phrases) in [
        ("a,again,4", ["the id `a` is repeated from line 2", "an id of its own"]),
        ("b,short", ["the case `b` has no field `answer`", "add it"]),
        ("b,no answer,", ["`{{ case.answer }}` of `contains` is empty", "fill the field in"]),
        ("b,,4", ["`prompt` is empty", "fill the field in"]),
        ("b,one, two,3", ["no name for column 4", "put quotes around"]),
        ("b,\"open,4\nc,\"next\",5", ["is not closed", "write a quote inside it"]),
        ("\"b\nc\",two lines,4", ["cannot be a case's id", "on one line"]),
        ("b,\0,4", ["NUL byte", "UTF-8"]),
        (&long, ["120 KiB that an argument may hold", "shorten it"]),
    ] {
        let result = load("a.csv", format!("id,question,answer\na,first,1\n\n{row}"));
        assert_mistake(result, "a.csv:4", phrases);
    }
    for (row, phrases) in [
        (r#"{"answer": 1, "question": "first"}"#, ["repeats that of line 1", "remove one"]),
        (r#"{"question": "q", "answer": null}"#, ["no field `answer`", "add it"]),
        (r#"{"question": "q", "answer": 1, "Answer": 2}"#, ["both `answer`", "rename one"]),
        (r#"{"question": "\u0000", "answer": 1}"#, ["NUL character", "remove it"]),
        (r#"{"question": "q", "answer": 1},"#, ["trailing characters at column 31", "one line"]),
        (r#"[{"question": "q", "answer": 1}]"#, ["not a JSON object", "jq -c"]),
    ] {
        let result =
            load("a.jsonl", format!("{{\"question\": \"first\", \"answer\": 1}}\n\n{row}"));
        assert_mistake(result, "a.jsonl:3", phrases);
    }
}

#[test]
fn a_file_that_is_wrong_as_a_whole_is_one_mistake() {
    for (name, content, place, phrases) in [
        ("a.jsonl", "", "a.jsonl:1", ["has no cases", "a line for each case"]),
        ("a.csv", "question,answer\n,\n", "a.csv:1", ["has no cases", "a line for each case"]),
        ("a.csv", "question,answr\na,1\nb,2", "a.csv:2", ["no field `answer`", "`answr`?"]),
        ("a.csv", "question;answer,note\na;1", "a.csv:1", ["either ',' or ';'", "quotes"]),
    ] {
        assert_mistake(load(name, content), place, phrases);
    }
    let legacy = load("a.csv", b"question,answer\nCaf\xe9?,oui");
    assert_mistake(legacy, "muster.toml:18", ["line 2 is not valid UTF-8", "CSV UTF-8"]);

    let rows: String = (0..=MAX_CASES).map(|number| format!("{number},1\n")).collect();
    let crowded = load("a.csv", format!("question,answer\n{rows}"));
    assert_mistake(crowded, "a.csv:20002", ["at most 20000 cases", "another set"]);
}

#[test]
fn a_folder_gives_its_files_and_its_workspace_whatever_litter_it_has() {
    let clean: &[(&str, &[u8])] = &[
        ("tasks/a/question.md", b"one\ntwo"),
        ("tasks/a/answer.txt", b"3"),
        ("tasks/a/workspace/.config", b"kept"),
    ];
    let littered = load_folders(&[
        ("tasks/a/question.md", b"\xef\xbb\xbfone\r\ntwo\r\n"),
        ("tasks/a/question.md~", b"old"),
        ("tasks/a/._question.md", b"\0\xff"),
        ("tasks/a/answer.txt", b"3\n"),
        ("tasks/a/picture.png", b"\0\xff"),
        ("tasks/a/hidden/answer.txt", b"4"),
        ("tasks/a/workspace/.config", b"kept"),
        ("tasks/a/workspace/.DS_Store", b"\0"),
        ("tasks/README.md", b"Our tasks"),
        ("tasks/.cache/question.md", b""),
        ("tasks/__MACOSX/a", b""),
    ]);

    assert_eq!(texts(load_folders(clean)), [["a", "one\ntwo", "3"]]);
    assert_eq!(serde_json::json!(cases(littered)), serde_json::json!(cases(load_folders(clean))));
    assert!(cases(load_folders(clean))[0].workspace.is_some());
}

#[test]
fn a_bad_folder_is_named() {
    let question: (&str, &[u8]) = ("tasks/a/question.md", b"2 + 2?");
    let answer: (&str, &[u8]) = ("tasks/a/answer.md", b"4");
    for (files, phrases) in [
        (&[][..], ["it matches no folder", "tasks/*"]),
        (&[question], ["tasks/a: the case `a` has no field `answer`", "`answer.md`"]),
        (&[question, answer, ("tasks/a/answer.txt", b"5")], ["both `answer`", "rename one"]),
        (&[question, answer, ("tasks/a/workspace", b"")], ["not a directory", "make it a folder"]),
    ] {
        assert_mistake(load_folders(files), "muster.toml:18", phrases);
    }

    let remote = "name = 'a'\ncases = 'tasks/*'\nprompt = 'Mend it'\nagent = 'claw'\nreport = 'a'\n\
                  [agents.claw]\nkind = 'openclaw'\nurl = 'http://127.0.0.1:18789'";
    let unseen = load_beside(&[remote], &[("tasks/a/workspace/code.py", b"")]);
    assert_mistake(unseen, "muster.toml:15", ["would not find", "give the agent its `workspace`"]);
}

#[test]
fn a_set_that_is_wrongly_joined_or_used_is_refused() {
    let set = "name = 'set'\nrun = 'true'\ncases = 'a.csv'";
    let load = |second: &str| load_beside(&[set, second], &[("a.csv", b"id,file\na,../up")]);
    for (keys, phrases) in [
        ("needs = ['set']", ["`set` is a task set", "use `continues`"]),
        ("cases = 'a.csv'\ncontinues = 'set'", ["has the cases of that one", "first scenario"]),
        ("min_score = 0.5", ["has no cases", "add `cases`"]),
        ("min_score = 80\ncontinues = 'set'", ["a share", "from 0 to 1"]),
        ("report = '{{ case.file }}'", ["has no value in this `report`", "has `cases`"]),
        ("report = '{{ case.file | upper }}'", ["not well formed", "`{{ case.file }}`"]),
        ("cases = 'none.csv'", ["cannot read", "check the path"]),
    ] {
        assert_mistake(
            load(&format!("name = 'b'\nrun = 'true'\n{keys}")),
            "muster.toml:20",
            phrases,
        );
    }
    let sum = load("name = 'b'\ncontinues = 'set'\nrun = 'echo $(( {{ case.id }} + 1 ))'");
    assert_mistake(sum, "muster.toml:20", ["may run a case's text", "expr"]);

    let outside = load("name = 'b'\ncontinues = 'set'\nrun = 'true'\nreport = '{{ case.file }}'");
    assert_mistake(outside, "a.csv:2", ["leads out of its folder", "relative path"]);
    let twice = load("name = 'set[a]'\nrun = 'true'");
    assert_mistake(twice, "a.csv:2", ["are both `set[a]`", "rename"]);
}
