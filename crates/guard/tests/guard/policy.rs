//! The policy file.

use muster_guard::Policy;

/// The first TOML block of the manual's page.
fn documented() -> &'static str {
    let page = include_str!("../../../../docs/guard-and-replay/README.md");
    page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap()
}

#[test]
fn the_manual_shows_the_live_defaults() {
    assert_eq!(Policy::parse(documented()), Ok(Policy::default().live()));
    assert_eq!(Policy::parse(""), Ok(Policy::default()));
}

#[test]
fn a_policy_comes_back_from_json_as_it_was() {
    let policy = "[lanes]\nworkspace = ['write']\n[[excuses]]\ntool = 'exec'\ncommand = '^rg '";
    let policy = Policy::parse(policy).unwrap();
    let stored = serde_json::to_string(&policy).unwrap();
    assert_eq!(serde_json::from_str::<Policy>(&stored).unwrap(), policy);
}

#[test]
fn a_mistake_is_given_with_its_line_and_cause() {
    for (policy, line, cause) in [
        ("[budget]\nconsecutiv = 4", 2, "expected one of `consecutive`"),
        ("[budget]\n\ntotal = 0", 3, "1 or more"),
        ("[budget]\ntotal = -3", 2, "1 or more"),
        ("[budget]\ntotal = '12'", 2, "whole number"),
        ("[budget]\ncorrections = ['typo']", 2, "`idle_process`"),
        ("[routing]\nenabled = 'yes'", 2, "boolean"),
        ("[[excuses]]\ntool = 'exec'\ncommand = '(rg'", 3, "unclosed group"),
        ("\n[[excuses]]\nexit_code = 1", 2, "`tool`"),
        ("[lanes]\nworkspace = ['exec']\nextension = ['exec']", 1, "in both lanes"),
        ("[budget\n", 1, "`]`"),
    ] {
        let error = Policy::parse(policy).unwrap_err();
        assert!(error.line == line && error.cause.contains(cause), "{policy}: {error}");
    }
}
