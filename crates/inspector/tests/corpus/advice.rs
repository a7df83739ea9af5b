//! Follows `next` from each recorded inspection, with the request that the owner made.

use std::fs;

use muster_inspector::{
    Inspector, Site,
    advice::{Advised, Caller, Next},
};
use muster_protocol::{
    Snapshot,
    browser::{Plan, Viewport},
    requirement::{Requirement, Starts},
};
use serde_json::{Value, json};

use crate::{data, shared::inspector, site};

const MAX_CALLS: usize = 2;

/// A site's defect, and a text to replace that mends it.
struct Broken {
    site: &'static str,
    code: &'static str,
    mend: (&'static str, &'static str),
}

const WORKING: [&str; 2] = ["site-6360311192094b0c1f3e8257", "site-f120c3cf9346e832d83c42c4"];

const BROKEN: [Broken; 4] = [
    Broken {
        site: "site-c948016e599f2296c6d8ed75",
        code: "no_change",
        mend: ("hiddenCard.style.display === 'none'", "!hiddenCard.classList.toggle('hidden')"),
    },
    Broken {
        site: "site-ba3eb2f6e71217b5dbcf343e",
        code: "visible_at_load",
        mend: (r#"class="event-card sold-out""#, r#"class="event-card sold-out hidden""#),
    },
    Broken {
        site: "site-c54d9d87a7934302078a8ee4",
        code: "no_change",
        mend: ("soldOutCard.classList.remove('hidden')", "soldOutCard.hidden = false"),
    },
    Broken {
        site: "site-1f5f2cf8da3b36f920507469",
        code: "no_change",
        mend: ("classList.remove('hidden')", "classList.remove('sold-out-card')"),
    },
];

impl Broken {
    fn mended(&self) -> Snapshot {
        let html = fs::read_to_string(data().join("sites").join(self.site).join(Snapshot::ENTRY));
        let (html, (old, new)) = (html.unwrap(), self.mend);
        assert!(html.contains(old), "{old}");
        Snapshot::new([(Snapshot::ENTRY.to_owned(), html.replace(old, new).into())].into()).unwrap()
    }
}

fn read(name: &str) -> Value {
    serde_json::from_slice(&fs::read(data().join(name)).unwrap()).unwrap()
}

fn requirement_of(prompt: &str) -> Option<Requirement> {
    Requirement::from_request(read("journey-prompts.json")[prompt].as_str().unwrap())
}

async fn advise(inspector: &Inspector, site: &Snapshot, arguments: &Value) -> Advised {
    let requirement = requirement_of("website_create").unwrap();
    let caller = Caller { requirement: Some(&requirement), ..Caller::default() };
    inspector.advise(Site::snapshot(site), &arguments.to_string(), caller).await.unwrap()
}

/// The steps of the repair that the calls end in, or `None` if they end in a proof.
async fn follow(inspector: &Inspector, site: &Snapshot, mut advised: Advised) -> Option<Plan> {
    for _ in 0..=MAX_CALLS {
        println!("  {}", advised.text());
        advised = match advised.next {
            Some(Next::Call { plan, .. }) => advise(inspector, site, &json!(plan)).await,
            Some(Next::Repair { plan, .. }) => return Some(plan),
            Some(Next::Answer { text }) => panic!("the budget is not spent: {text}"),
            None if advised.proves() => return None,
            None => panic!("it passed without a proof"),
        };
    }
    panic!("more than {MAX_CALLS} calls were needed");
}

#[test]
fn only_the_first_prompt_of_the_chain_states_a_requirement() {
    let (item, control) = ("Midnight sold-out concert".into(), "Show sold out".into());
    let stated = Requirement { item, control, starts: Some(Starts::Hidden) };
    assert_eq!(requirement_of("website_create"), Some(stated));
    assert_eq!(requirement_of("website_followup"), None);
    assert_eq!(requirement_of("continuity"), None);
}

#[tokio::test]
async fn next_leads_to_a_proof_on_working_pages_and_to_a_sound_repair_on_broken_ones() {
    let inspector = inspector();
    let mut followed = 0;

    for case in read("inspections.json").as_array().unwrap() {
        let (id, arguments, recorded) = (&case["id"], &case["args"], &case["recorded"]);
        println!("{id}");
        // Arguments that are refused are refused for any page.
        let available = case["pageAvailable"] == true;
        let site_id = if available { arguments["siteId"].as_str().unwrap() } else { WORKING[0] };
        let snapshot = site(site_id);

        let advised = advise(inspector, &snapshot, arguments).await;
        // That recording missed a button which a style puts in upper case.
        let status = if id == "r108-b" { &json!("passed") } else { &recorded["status"] };
        let document = json!(advised);
        assert_eq!((&document["status"], &document["errorCode"]), (status, &recorded["errorCode"]));

        let repair = follow(inspector, &snapshot, advised).await;
        let broken = BROKEN.iter().find(|broken| broken.site == site_id);
        assert_eq!(repair.is_some(), broken.is_some(), "{id}");
        if let Some((plan, broken)) = repair.zip(broken) {
            let after = advise(inspector, &broken.mended(), &json!(plan)).await;
            assert!(after.proves(), "{id}: {}", after.text());
        }
        followed += usize::from(available);
    }
    assert_eq!(followed, 11);
}

#[tokio::test]
async fn with_no_request_the_calls_never_lead_a_broken_page_to_a_pass() {
    let inspector = inspector();
    let cases = read("inspections.json");
    let mut followed = 0;

    for case in cases.as_array().unwrap() {
        let on = |broken: &&Broken| case["args"]["siteId"] == broken.site;
        let Some(snapshot) = BROKEN.iter().find(on).map(|broken| site(broken.site)) else {
            continue;
        };
        let mut arguments = case["args"].to_string();
        for calls in 0.. {
            let advised =
                inspector.advise(Site::snapshot(&snapshot), &arguments, Caller::default());
            let advised = advised.await.unwrap();
            println!("{}: {}", case["id"], advised.text());
            match advised.next {
                Some(Next::Call { plan, .. }) if calls < 4 => arguments = json!(plan).to_string(),
                Some(Next::Repair { .. }) => break,
                other => panic!("{}: {other:?}", case["id"]),
            }
        }
        followed += 1;
    }
    assert_eq!(followed, 6);
}

#[tokio::test]
async fn the_requirement_alone_tells_working_pages_from_broken_ones() {
    let (inspector, requirement) = (inspector(), requirement_of("website_create").unwrap());
    let working = WORKING.map(site).into_iter().chain(BROKEN.iter().map(Broken::mended));
    let broken = BROKEN.iter().map(|broken| (site(broken.site), Some(broken.code)));

    for (snapshot, code) in working.map(|snapshot| (snapshot, None)).chain(broken) {
        let viewport = Viewport { width: 375, height: 667 };
        let verified = inspector.verify(Site::snapshot(&snapshot), &requirement, viewport);
        let verified = verified.await.unwrap();
        assert_eq!(verified.code(), code, "{}", verified.text());
    }
}
