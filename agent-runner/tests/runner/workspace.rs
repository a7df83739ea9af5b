//! What is collected from a workspace: only what the job changed, and nothing from outside.

use std::fs;

use muster_protocol::{
    Snapshot,
    evidence::{Ending, Evidence, File, Site},
    job::{Collect, Job, NEWEST_SITE, Step},
    template::Template,
};

use crate::support::{Rig, error, failure, run};

fn write(line: &str, sites: &[&str], files: &[&str]) -> Step {
    let templates = |texts: &[&str]| texts.iter().copied().map(Template::from).collect();
    let collect =
        Collect { sites: templates(sites), files: templates(files), ..Collect::default() };
    Step { collect, ..run(&format!("cd {{{{ workspace }}}}; {line}")) }
}

/// The site's folder, or why there is none.
fn site<'a>(evidence: &'a Evidence, pattern: &str) -> &'a str {
    match &evidence.sites[&pattern.into()] {
        Site::Collected { folder, .. } => folder,
        Site::Missing { reason } => reason,
    }
}

fn paths<'a>(evidence: &'a Evidence, pattern: &str) -> Vec<&'a str> {
    evidence.files[&pattern.into()].iter().map(|file| file.path.as_str()).collect()
}

#[tokio::test]
async fn a_snapshot_holds_the_sites_own_plain_files() {
    let rig = Rig::start().await;
    let line = "mkdir -p s-m1/css s-m1/.git s-m1/node_modules/x; cd s-m1; echo page >index.html; \
                echo rule >css/a.css; echo >.git/HEAD; echo >node_modules/x/index.html; \
                ln -s {{ tree }}/agent.sh leak; ln -s {{ tree }}/seed ../s-link; mkfifo pipe; exit 1";
    let sites = ["s-{{ marker }}", NEWEST_SITE, "s-link"];
    let evidence = rig.attempt(write(line, &sites, &["*/leak", "s-link/*"])).await;

    let files = [("index.html", "page\n"), ("css/a.css", "rule\n")];
    let snapshot = Snapshot::new(files.map(|(path, text)| (path.into(), text.into())).into());
    let expected = Site::Collected { folder: "s-m1".into(), snapshot: snapshot.unwrap().digest() };
    assert_eq!(evidence.sites[&sites[0].into()], expected);
    assert_eq!(evidence.sites[&NEWEST_SITE.into()], expected);
    assert!(site(&evidence, "s-link").starts_with("no folder matching s-link"));
    assert_eq!(evidence.files.values().flatten().count(), 0);
}

#[tokio::test]
async fn yesterdays_site_does_not_count_until_the_job_changes_it() {
    let rig = Rig::start().await;
    fs::create_dir_all(rig.path("shared/old")).unwrap();
    fs::write(rig.path("shared/old/index.html"), "old").unwrap();
    let sites = ["old", "new", "site-{{ marker }}", NEWEST_SITE, "*"];
    let steps = vec![
        write("mkdir new; echo >new/index.htm", &sites, &[]),
        write("echo >new/index.html; sleep 0.05; echo >old/style.css", &sites, &[]),
    ];
    let shared = |job: &mut Job| job.workspace = Some("{{ host.vars.dir }}/shared".into());
    let evidence = rig.job(steps, shared).await;

    let problems = [
        "the site in old was not changed by this job",
        "the folder new has no index.html",
        "no folder matching site-m1 was written by this job",
        "this job wrote no index.html",
    ];
    for (pattern, problem) in sites.iter().zip(problems) {
        assert_eq!(site(&evidence[0], pattern), format!("{problem}; it wrote: new/index.htm"));
    }
    assert_eq!(["old", NEWEST_SITE, "*"].map(|p| site(&evidence[1], p)), ["old", "new", "old"]);
    assert!(rig.path("shared/old/index.html").exists());
}

#[tokio::test]
async fn a_workspace_starts_from_the_tree_and_only_changes_match() {
    let rig = Rig::start().await;
    let absolute = "{{ workspace }}/*.txt";
    let step = write("printf bbbb >notes.txt", &["."], &["*", absolute]);
    let evidence = rig.job(vec![step], |job| job.workspace_from = Some("seed".into())).await;

    assert_eq!([paths(&evidence[0], "*"), paths(&evidence[0], absolute)], [["notes.txt"]; 2]);
    assert_eq!(rig.text(evidence[0].files[&"*".into()][0].content), "bbbb");
    assert_eq!(site(&evidence[0], "."), ".");
}

#[tokio::test]
async fn a_start_that_is_not_in_the_tree_runs_no_step() {
    let rig = Rig::start().await;
    let steps = || vec![run("true"), run("true")];

    let missing = rig.job(steps(), |job| job.workspace_from = Some("sede".into())).await;
    let reason = "the commit has no folder sede, which workspace_from names";
    assert_eq!(missing.iter().map(failure).collect::<Vec<_>>(), [reason; 2]);

    let outside = rig.job(steps(), |job| job.workspace_from = Some("../..".into())).await;
    assert!(error(&outside[0]).starts_with("workspace_from leads out of the commit's tree"));
}

#[tokio::test]
async fn what_is_past_a_limit_is_named_and_not_sent() {
    let rig = Rig::start().await;
    let line = "mkdir many big; for n in $(seq 140); do echo >many/$n; done; \
                echo >many/index.html; head -c 4194305 /dev/zero >big/index.html";
    let evidence = rig.attempt(write(line, &["many", "big"], &["many/*", "big/*"])).await;

    assert_eq!(site(&evidence, "many"), "the site has more than 128 files (in many)");
    assert_eq!(site(&evidence, "big"), "index.html is larger than 4 MiB (in big)");
    let many = &evidence.files[&"many/*".into()];
    let sent = many.iter().filter(|file| file.content.is_some()).count();
    assert_eq!((sent, many.len()), (File::MAX_PER_PATTERN, File::MAX_PER_PATTERN + 1));
    let big = File { path: "big/index.html".to_owned(), content: None };
    assert_eq!(evidence.files[&"big/*".into()], [big]);
}

#[tokio::test]
async fn commands_check_the_workspace_only_after_an_action_that_completed() {
    let rig = Rig::start().await;
    let steps = ["echo made >thing", "false"].map(|line| {
        let mut step = write(line, &[], &[]);
        step.collect.commands.push("cat thing".into());
        step
    });
    let evidence = rig.job(steps.into(), |_| {}).await;

    let check = &evidence[0].commands[&"cat thing".into()];
    assert_eq!((&check.ending, rig.text(check.output).as_str()), (&Ending::Completed, "made\n"));
    assert!(evidence[1].commands.is_empty());
}

#[tokio::test]
async fn a_command_fails_in_a_workspace_that_was_deleted() {
    let rig = Rig::start().await;
    let mut step = run("rmdir {{ workspace }}");
    step.collect.commands.push("true".into());
    let evidence = rig.attempt(step).await;

    assert_eq!(evidence.action.ending, Ending::Completed);
    let reason = "the workspace was deleted during the job".to_owned();
    assert_eq!(evidence.commands[&"true".into()].ending, Ending::Failed { reason });
}
