//! `muster host follow`.

use crate::harness::*;

#[test]
fn a_deployment_and_a_command_can_be_followed_while_they_run() {
    let project = project(
        "hosts.here.local = true
        deploy.run = 'echo installing; sh hold.sh deploy'
        scenarios = [{ name = 'unit', run = 'echo testing; sh hold.sh unit; echo done' }]",
    );
    let round = project.start_round(&[]);
    let follower = Process::start(&mut project.muster(&["host", "follow", "here"]));
    let shows = |text: &str| eventually(|| (follower.stdout() == text.as_bytes()).then_some(()));

    shows("installing\n");
    project.config("half = [edited");
    project.release("deploy");
    shows("installing\ntesting\n");
    project.release("unit");
    shows("installing\ntesting\ndone\n");
    Round::printed_by(round).assert(QUALIFIED, "unit@here passed");
}
