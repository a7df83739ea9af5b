//! Public JUnit and TAP reports against the counts in their manifest.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
};

use muster_transcript::{
    SNIFF_BYTES, table,
    test_report::{self, Error, Totals},
};

/// Where the manifest counts elements, and Muster gives each case one outcome.
const DIFFERENCES: [(&str, Totals, &str); 3] = [
    (
        "junit/multiresult.xml",
        Totals { total: 4, passed: 1, failed: 2, skipped: 1 },
        "the manifest has six results in four cases; a failure outranks a skip",
    ),
    (
        "junit/node-test.xml",
        Totals { total: 8, passed: 2, failed: 4, skipped: 2 },
        "the manifest counts a failing TODO as failed and as skipped; node does not fail it",
    ),
    (
        "junit/tst-disabled.xml",
        Totals { total: 31, passed: 6, failed: 20, skipped: 5 },
        "five cases say status='disabled'; they did not run, so they did not pass",
    ),
];

fn public() -> PathBuf {
    let data = std::env::var_os("MUSTER_TEST_DATA");
    Path::new(&data.expect("MUSTER_TEST_DATA names the data folder")).join("public")
}

fn files(folder: &Path) -> BTreeSet<PathBuf> {
    let entries = fs::read_dir(folder).expect("the folder is readable");
    let paths = entries.map(|entry| entry.expect("the folder is readable").path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { [path].into() }).collect()
}

fn start(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(SNIFF_BYTES)]
}

#[test]
fn every_public_report_gives_its_counts() {
    let manifest = fs::read_to_string(public().join("MANIFEST.tsv")).unwrap();
    let titles = manifest.lines().next().unwrap().split('\t');
    let mut checked = BTreeSet::new();

    for line in manifest.lines().filter(|line| line.starts_with("junit/")) {
        let entry: HashMap<&str, &str> = titles.clone().zip(line.split('\t')).collect();
        let count = |title| entry[title].parse::<usize>().unwrap_or_default();
        let file = entry["file"];
        let bytes = fs::read(public().join(file)).unwrap();
        checked.insert(public().join(file));

        let is_other_xml = file == "junit/not-junit.xml";
        assert_eq!(test_report::sniff(start(&bytes)), !is_other_xml, "{file}");
        assert!(!table::sniff(start(&bytes)), "{file}");

        let report = match test_report::read(&bytes[..]) {
            Err(Error::InvalidXml { .. }) if entry["format"] == "invalid-xml" => continue,
            Err(Error::NotJunit { .. }) if is_other_xml => continue,
            Err(Error::NoTests) if entry["tests"] == "0" => continue,
            report => report.unwrap_or_else(|error| panic!("{file}: {error}")),
        };
        let totals = report.totals();
        assert_eq!(report.format.as_str(), entry["format"], "{file}");
        assert_eq!(totals.total, count("tests"), "{file}");

        let listed = (count("failures") + count("errors"), count("skipped"));
        match DIFFERENCES.iter().find(|(differing, ..)| *differing == file) {
            Some((_, expected, reason)) => {
                assert_eq!(totals, *expected, "{file}: {reason}");
                assert_ne!((totals.failed, totals.skipped), listed, "{file} does not differ");
            }
            None => assert_eq!((totals.failed, totals.skipped), listed, "{file}"),
        }
    }
    assert_eq!(checked, files(&public().join("junit")));
}

#[test]
fn unrelated_csv_is_not_a_result_table() {
    let histories = files(&public().join("history"));
    assert!(!histories.is_empty());
    for path in histories {
        let bytes = fs::read(&path).unwrap();
        assert!(!table::sniff(start(&bytes)) && !test_report::sniff(start(&bytes)), "{path:?}");
        assert!(
            matches!(table::read(&bytes[..]), Err(table::Error::MissingColumns(_))),
            "{path:?}"
        );
    }
}
