//! Names elements as the web-platform-tests for accessible names expect.

use std::fs;

use muster_inspector::Site;
use muster_protocol::{Snapshot, browser::Viewport};

use crate::{data, shared::inspector};

const MIN_RIGHT_PERCENT: usize = 95;

#[tokio::test]
async fn nearly_every_expected_label_is_the_name_of_its_element() {
    let inspector = inspector();
    let (mut total, mut misses) = (0, Vec::new());

    for entry in fs::read_dir(data().with_file_name("public").join("aria")).unwrap() {
        let path = entry.unwrap().path();
        let files = [(Snapshot::ENTRY.to_owned(), fs::read(&path).unwrap())];
        let snapshot = Snapshot::new(files.into()).unwrap();
        let mut page =
            inspector.open(Site::snapshot(&snapshot), Viewport::default()).await.unwrap();

        let labelled = page.names_by_attribute("data-expectedlabel").await.unwrap();
        assert!(!labelled.is_empty(), "{}", path.display());
        for (index, (expected, name)) in labelled.into_iter().enumerate() {
            total += 1;
            // Names are matched with their white space collapsed.
            if !expected.split_whitespace().eq(name.split_whitespace()) {
                let file = path.file_name().unwrap().display();
                misses.push(format!("{file} #{index}: expected {expected:?}, named {name:?}"));
            }
        }
    }

    misses.sort();
    let right = total - misses.len();
    println!("{right} of {total} labels match\n{}", misses.join("\n"));
    assert!(total > 0 && right * 100 >= total * MIN_RIGHT_PERCENT);
}
