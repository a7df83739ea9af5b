//! Tables as people save them, and the ones that must be refused.

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::encoding::tests::{mutated, resaved};

const HEADER: &str = "round,commit,host,scenario,outcome";

const SAMPLE: &str = "round,commit,host,scenario,outcome,started_at
107,9C1E07B,büro,create,passed,2026-02-01T09:30:00.5+01:00

108,v1.2.3,laptop,edit,blocked,13/02/2026 1:05 PM
";

fn rows(table: &str) -> Vec<Row> {
    read(table.as_bytes()).unwrap_or_else(|error| panic!("{table}: {error}"))
}

fn refusal(table: &str) -> String {
    read(table.as_bytes()).unwrap_err().to_string()
}

/// A table whose rows differ only in the cells given for one column.
fn column(name: &str, cells: &[&str]) -> Result<Vec<Row>, (u64, Fault)> {
    let titles = ["round", "commit", "host", "scenario", "outcome", "started_at"];
    let mut table = titles.join(";");
    for cell in cells {
        let mut row = ["1", "9c1e07b", "laptop", "create", "passed", ""];
        row[titles.iter().position(|title| *title == name).unwrap()] = cell;
        table += &format!("\n{}", row.join(";"));
    }
    read(table.as_bytes()).map_err(|error| match error {
        Error::Cell { line, column, fault, .. } if column == name => (line, fault),
        error => panic!("{error}"),
    })
}

fn row(name: &str, cell: &str) -> Row {
    column(name, &[cell]).unwrap_or_else(|(_, fault)| panic!("{cell} {fault}")).remove(0)
}

fn assert_refused(name: &str, cells: &[&str], fault: &Fault) {
    for cell in cells {
        assert_eq!(column(name, &[cell]).as_ref().err().map(|(_, f)| f), Some(fault), "{cell}");
    }
}

fn dates(cells: &[&str]) -> Result<Vec<String>, (u64, Fault)> {
    let date = |row: Row| row.started_at.map(|at| at.naive_utc().to_string()).unwrap_or_default();
    Ok(column("started_at", cells)?.into_iter().map(date).collect())
}

#[test]
fn a_row_holds_its_line_and_its_cells() {
    let expected = Row {
        line: 4,
        round: "108".into(),
        commit: "v1.2.3".into(),
        host: "laptop".into(),
        scenario: "edit".into(),
        outcome: Outcome::Blocked,
        started_at: "2026-02-13T13:05:00Z".parse().ok(),
    };
    assert_eq!(rows(SAMPLE)[1..], [expected]);
}

#[test]
fn separator_encoding_and_line_ends_change_nothing() {
    for separator in [",", ";", "\t", " , "] {
        for (form, bytes) in resaved(&SAMPLE.replace(',', separator)) {
            assert!(sniff(&bytes), "{form}");
            assert_eq!(read(&bytes[..]).unwrap(), rows(SAMPLE), "{form}");
        }
    }
}

#[test]
fn what_surrounds_the_results_is_passed_over() {
    let plain = rows(&format!("{HEADER}\n1,abc,mé,a,pass\n2,abd,mé,b,fail"));
    for (table, lines) in [
        ("sep=|\nround|commit|host|scenario|outcome\n1|abc|mé|a|pass\n2|abd|mé|b|fail", [3, 4]),
        (
            "\"May\nHost,all\n\nROUND #, Commit ,Host,Scenario,Outcome:\n1,abc,mé,a,pass\n,,,,\n \n2,abd,mé,b,fail",
            [5, 8],
        ),
        (
            ",outcome,notes,scenario,host,commit,round,\n0,pass,\"x,\ny\",a,mé,abc,1,\n1,fail,,b,me\u{301},abd,2",
            [2, 4],
        ),
        (
            "round,commit,host,scenario,outcome\n1,abc,mé,a,pass\noutcome,round,commit,host,scenario\nfail,2,abd,mé,b",
            [2, 4],
        ),
        (
            "```csv\nround,commit,host,scenario,outcome\n1,=\"abc\",mé,a,pass\n2,'abd,mé,b,**fail**\n```",
            [3, 4],
        ),
        (
            "round,commit,host,scenario,outcome\n1,abc,mé,a,pass\n2,abd,mé,b,fail\nTotal,,,2,1 passed\nSum:,2",
            [2, 3],
        ),
    ] {
        let expected = plain.iter().zip(lines).map(|(row, line)| Row { line, ..row.clone() });
        assert!(sniff(table.as_bytes()), "{table}");
        assert_eq!(rows(table), expected.collect::<Vec<_>>(), "{table}");
    }
}

#[test]
fn a_row_that_only_looks_like_totals_is_not_passed_over() {
    assert_eq!(
        rows("scenario,round,commit,host,outcome\ntotal,1,1234567,2,0")[0].scenario,
        "total"
    );
    assert!(refusal(&format!("{HEADER}\nTotal,,laptop,,failed")).starts_with("line 2:"));
}

#[test]
fn outcomes_are_read_in_their_common_spellings() {
    for (outcome, words) in [
        (Outcome::Passed, &["pass", "PASS", "Ok.", "TRUE", "yes", "1", "✓", "✔️", "✅ Passed"][..]),
        (Outcome::Failed, &["fail", "not ok", "False", "no", "0", "✗", "❌", "FALSCH"]),
        (Outcome::Error, &["error"]),
        (Outcome::Skipped, &["skip"]),
        (Outcome::Cancelled, &["canceled"]),
    ] {
        for word in words {
            assert_eq!(row("outcome", word).outcome, outcome, "{word}");
        }
    }
    let unknown = ["flaky", "x", "2", "not passed", "✓ failed", "pass?"];
    assert_refused("outcome", &unknown, &Fault::UnknownOutcome);
    assert_refused("outcome", &[" "], &Fault::Empty);
}

#[test]
fn a_round_is_a_plain_number_or_a_label() {
    for cell in
        ["107.0", "107,00", "round-107", "Round 107", "r107", "#107", "0107", "1.07E+02", "１０７"]
    {
        assert_eq!(row("round", cell).round, "107", "{cell}");
    }
    for cell in ["1,000", "1\u{a0}000", "1'000", "1,000.00"] {
        assert_eq!(row("round", cell).round, "1000", "{cell}");
    }
    for label in ["Nightly-7", "rc1", "1.10", "107b", "2026-02-01", "-1", "0"] {
        assert_eq!(row("round", label).round, label);
    }
    assert_refused("round", &["1.107", "1.11E+03"], &Fault::AmbiguousNumber);
    assert_refused("round", &["#REF!", "NaN", "####"], &Fault::Placeholder);
}

#[test]
fn a_hash_that_became_a_number_is_refused() {
    let numbers =
        ["1.23E+45", "1,23E+45", "1e+30", "1,234,567", "1234567.0", "123450000000000000000000"];
    assert_refused("commit", &numbers, &Fault::HashAsNumber);
    assert_refused("commit", &["9c1e07b (main)"], &Fault::NotACommit);
    for (cell, commit) in [("1234E56", "1234e56"), ("0123456", "0123456"), ("Main", "Main")] {
        assert_eq!(row("commit", cell).commit, commit);
    }
}

#[test]
fn a_name_that_may_be_misread_is_refused() {
    let respelled = Fault::Respelled { other: "laptop".into(), line: 2 };
    assert_eq!(column("host", &["laptop", "tower", "Laptop"]), Err((4, respelled)));
    assert_refused("scenario", &[&"x".repeat(MAX_NAME_CHARS + 1)], &Fault::TooLong);

    let table = format!("{HEADER}\n1,abc,башня,a,pass");
    let cyrillic = read(&encoding_rs::WINDOWS_1251.encode(&table).0[..]);
    assert!(matches!(cyrillic, Err(Error::Cell { fault: Fault::Encoding, .. })));
}

#[test]
fn a_date_with_one_meaning_is_read_in_any_spelling() {
    for cell in [
        "2026-02-01T14:30:00Z",
        "2026-02-01 20:00:00.000+05:30",
        "2026-02-01 09:30:00 -0500",
        "2026/2/1 14:30",
        "20260201T143000Z",
        "01.02.2026 14:30",
        "1-Feb-26 2:30 PM",
        "February 1st, 2026 at 2:30 p.m.",
        "Sun, 01 Feb 2026 14:30:00 GMT",
        "Sun Feb  1 14:30:00 UTC 2026",
        "1769956200",
        "1769956200000",
        "46054,604167",
    ] {
        assert_eq!(dates(&[cell]).unwrap_or_default(), ["2026-02-01 14:30:00"], "{cell}");
    }
    assert_eq!(dates(&["2/2/26 12:00 AM", "", "n/a"]).unwrap(), ["2026-02-02 00:00:00", "", ""]);
    let unknown = ["yesterday", "2026-02-30", "2026-02-01 14:30 CST", "14:30", "1 Feb", "#####"];
    assert_refused("started_at", &unknown, &Fault::UnknownDate);
}

#[test]
fn the_order_of_day_and_month_is_settled_by_the_column_or_refused() {
    assert_eq!(dates(&["01/02/2026", "13/02/2026"]).unwrap()[0], "2026-02-01 00:00:00");
    assert_eq!(dates(&["1/2/26", "2/13/26"]).unwrap()[0], "2026-01-02 00:00:00");
    assert_eq!(dates(&["26/02/21", "26/02/01"]).unwrap()[0], "2026-02-21 00:00:00");
    assert_eq!(dates(&["2026-02-13", "01/02/2026"]), Err((3, Fault::AmbiguousDate)));
    assert_eq!(dates(&["13/02/2026", "02/13/2026"]), Err((3, Fault::MixedDates { line: 2 })));
}

#[test]
fn a_refusal_gives_line_value_cause_and_remedy() {
    assert_eq!(
        refusal(&format!("May\r\n{HEADER}\r\n\r\n1,abc,laptop,a,meh\r\n")),
        "line 4: the outcome \"meh\" is not a known word; write passed, failed, blocked, error, \
         skipped or cancelled"
    );
}

#[test]
fn cells_that_may_have_slipped_are_refused() {
    for (table, expected) in [
        (format!("{HEADER}\n1,abc,a,pass"), "line 2: the row \"1,abc,a,pass\" has 4 cells where"),
        (format!("{HEADER}\n1,107,abc,h,a,pass"), "has 6 cells where the header has 5"),
        (format!("{HEADER},note\n1,abc,h,a,pass,\"so\n2,abc,h,a,fail,"), "line 2: a quote is not"),
        (
            format!("{HEADER},Host\n1,abc,h,a,pass,i"),
            "line 1: the header has two columns named host",
        ),
        (format!("{HEADER}\n"), "no results"),
    ] {
        assert!(refusal(&table).contains(expected), "{}", refusal(&table));
    }
}

#[test]
fn a_table_with_most_columns_is_recognised_and_told_what_it_lacks() {
    let table = "round,host,scenario,result\n1,laptop,a,pass\n";
    assert!(sniff(table.as_bytes()));
    assert!(refusal(table).starts_with("the table has no column for commit and outcome;"));

    for other in
        ["host,load\nlaptop,3\n", "Give the round, commit, host, scenario, please.\nThanks", ""]
    {
        assert!(!sniff(other.as_bytes()), "{other}");
        assert!(refusal(other).starts_with("the table has no column for round"), "{other}");
    }
}

#[test]
fn each_limit_is_named() {
    assert!(read(io::repeat(b',')).unwrap_err().to_string().contains("limit of 32 MiB"));
    let many = format!("{HEADER}\n{}", "1,a,h,s,y\n".repeat(MAX_ROWS));
    assert!(refusal(&many).contains("limit of 250000 rows"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_mutated_table_is_refused_or_has_printable_names(bytes in mutated(SAMPLE)) {
        sniff(&bytes);
        match read(&bytes[..]) {
            Ok(rows) => for row in rows {
                for name in [row.round, row.commit, row.host, row.scenario] {
                    prop_assert!(!name.is_empty() && !name.contains(char::is_control));
                }
            },
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
        }
    }

    #[test]
    fn any_moment_reads_back_as_it_was_written(seconds in 0..4_000_000_000_i64) {
        let moment = DateTime::from_timestamp(seconds, 0).unwrap();
        for cell in [format!("{moment:?}"), moment.to_string()] {
            prop_assert_eq!(row("started_at", &cell).started_at, Some(moment));
        }
    }
}

#[test]
fn a_table_with_neither_scenarios_nor_outcomes_is_unrelated() {
    assert!(!sniff(b"host,commit,round,owner\nlaptop,abcdef1,1,lab\n"));
    assert!(sniff(b"host,commit,round,outcome\nlaptop,abcdef1,1,pass\n"));
}
