//! `muster compare`, `muster workspace` and `muster export`.

use axum::{Json, Router, routing::get};
use serde_json::json;
use tar::{EntryType, Header};

use super::Afar;
use crate::{compare, export, harness::*, workspaces};

#[test]
fn a_comparison_is_run_and_read_as_it_is_at_home() {
    let afar = Afar::of(compare::with_cases(compare::SKILLED, 12));

    let compared = document(
        &mut afar.muster(&["compare", "laptop/q2", "laptop/q4", "--scenario", "s*"]),
        QUALIFIED,
    );

    assert_eq!(compared["pairs"][0]["better"], "laptop/q4");
    let stored = ["compare", "laptop/q4", "laptop/q2", "--round", "1", "--margin", "0.2"];
    assert_eq!(succeed(&mut afar.muster(&stored)), afar.home.print(&stored));
    assert_refused(&mut afar.muster(&["compare", "laptop/q4"]), BAD_INPUT, &["takes 2 to 16"]);
    assert_refused(&mut afar.muster(&["compare", "--round", "9"]), BAD_INPUT, &["no round 9"]);
}

#[test]
fn a_workspace_is_written_out_here() {
    let afar = Afar::of(workspaces::coding("rm -r src old.txt; echo new >new.txt"));
    let id = afar.round(&["round"]).attempt("fix@here")["id"].to_string();

    assert_says(&succeed(&mut afar.muster(&["workspace", &id, "out"])), &["removed src/sum.py"]);

    let written = workspaces::content(&afar.away.path("out"));
    assert_eq!(written, json!({ "new.txt": "new\n", "same.txt": "same\n" }));
    assert_refused(&mut afar.muster(&["workspace", "99", "other"]), BAD_INPUT, &["no attempt 99"]);
}

#[test]
fn no_archive_from_a_coordinator_leads_out_of_the_folder() {
    let project = Project::new().with_private_cluster();
    let mut archive = tar::Builder::new(Vec::new());
    for (path, kind, link) in [
        ("../escaped", EntryType::Regular, ""),
        ("aimed", EntryType::Symlink, "../escaped"),
        ("aimed", EntryType::Regular, ""),
        ("up", EntryType::Symlink, ".."),
        ("up/escaped", EntryType::Regular, ""),
    ] {
        // Filled in directly, because the builder refuses such paths.
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_link_name_literal(link).unwrap();
        header.set_entry_type(kind);
        header.set_mode(0o644);
        header.set_size(0);
        header.set_cksum();
        archive.append(&header, std::io::empty()).unwrap();
    }
    let archive = archive.into_inner().unwrap();
    let coordinator = Loopback::serve(
        Router::new()
            .route("/api/v1/attempts/1/changes", get(Json(json!({}))))
            .route("/api/v1/attempts/1/workspace", get(archive)),
    );

    let mut muster = project.muster(&["workspace", "1", "out", "--url", &coordinator.url]);
    assert_refused(&mut muster, BROKEN, &["cannot write the workspace to out"]);

    assert!(project.path("out/up").is_symlink() && !project.path("escaped").exists());
}

#[test]
fn an_export_is_the_same_as_at_home() {
    let afar = Afar::of(export::with_a_round().0);

    for args in [&["export"][..], &["export", "--format", "csv", "--since", "1h 30m"]] {
        let exported = succeed(&mut afar.muster(args));
        assert!(exported.contains("laptop") && exported == afar.home.print(args), "{exported}");
    }
    assert_refused(
        afar.muster(&["export"]).env_remove("MUSTER_TOKEN"),
        BAD_INPUT,
        &["MUSTER_TOKEN"],
    );
}
