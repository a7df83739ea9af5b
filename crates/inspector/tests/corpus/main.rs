//! Repeats recorded inspections, from the folder that `MUSTER_TEST_DATA` names.

#![cfg(test)]

mod advice;
mod aria;
#[path = "../support/shared.rs"]
mod shared;

use std::{env, fs, path::PathBuf};

use muster_inspector::Site;
use muster_protocol::{Snapshot, browser::Request};
use serde_json::{Value, json};

use crate::shared::inspector;

fn data() -> PathBuf {
    let data = env::var_os("MUSTER_TEST_DATA").expect("MUSTER_TEST_DATA names the data folder");
    PathBuf::from(data).join("ods")
}

fn site(id: &str) -> Snapshot {
    Snapshot::of_folder(&data().join("sites").join(id)).unwrap()
}

/// The recording inspector missed buttons that a style puts in upper case, which spoilt two cases.
fn expectation(case: &Value) -> Value {
    let passed = json!({"status": "passed"});
    let mismatch = json!({"status": "failed", "errorCode": "visibility_mismatch"});
    match case["id"].as_str().unwrap() {
        "laptop-r107-24" => {
            json!({"status": "failed", "steps": [passed, passed, passed, mismatch]})
        }
        "r108-b" => {
            let mut right = case["recorded"].clone();
            right["status"] = json!("passed");
            right["steps"] = json!([passed, passed, passed]);
            right
        }
        _ => case["recorded"].clone(),
    }
}

/// Recordings leave keys out, so only those that are present are compared.
fn assert_agrees(actual: &Value, expected: &Value, path: &str) {
    match (actual, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            for (key, expected) in fields {
                assert_agrees(&actual[key], expected, &format!("{path}.{key}"));
            }
        }
        (Value::Array(actual), Value::Array(expected)) if actual.len() == expected.len() => {
            for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
                assert_agrees(actual, expected, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(actual, expected, "{path}"),
    }
}

#[test]
fn every_site_hashes_to_its_id() {
    let sites: Vec<_> = fs::read_dir(data().join("sites")).unwrap().collect();
    assert!(!sites.is_empty());
    for entry in sites {
        let id = entry.unwrap().file_name().into_string().unwrap();
        assert_eq!(site(&id).site_id(), id);
    }
}

#[tokio::test]
async fn every_recorded_inspection_gives_its_receipt() {
    let cases: Vec<Value> =
        serde_json::from_slice(&fs::read(data().join("inspections.json")).unwrap()).unwrap();
    assert!(!cases.is_empty());
    let inspector = inspector();

    for case in cases {
        let (id, args) = (case["id"].as_str().unwrap(), &case["args"]);
        let receipt = match Request::parse(&args.to_string()) {
            Ok(request) => {
                let site = site(request.site_id.as_ref().unwrap());
                request.check_against(Some(&site)).unwrap();
                json!(
                    inspector.inspect(Site::snapshot(&site), &request.plan).await.unwrap().receipt
                )
            }
            Err(_) => json!({"status": "failed", "errorCode": "invalid_request"}),
        };
        assert_agrees(&receipt, &expectation(&case), id);
    }
}
