//! Plays the demo's history: its rounds, its changes, and the search for what broke last.

use std::time::Duration;

use indicatif::ProgressBar;
use muster_protocol::{Class, Outcome, RoundNumber, RoundState, Trigger, Verdict, prose};
use muster_verdict::{Cost, Finding};

use super::history::{self, Checkout};
use crate::{
    cli::{
        Foreground,
        output::{self, LIVE, note},
    },
    engine::{self, Coordinator},
    model::{
        plan::{Plan, Selection},
        round::NewRound,
    },
    ops::{
        self, Error, Project, Result,
        bisect::Question,
        compare::CompareRequest,
        start::{Draft, QualificationRequest},
    },
    report::Report,
    store::{bisections, rounds},
};

/// What a change must pass.
const CHANGE_SUITE: &str = "quick";
const TASK_SET: &str = "ticket_prices";

const SPINNER_TICK: Duration = Duration::from_millis(120);

/// One coordinator sees all the rounds through, so the hosts start only once.
pub(super) struct Tour<'a> {
    pub project: &'a Project,
    pub coordinator: &'a Coordinator,
    pub foreground: &'a Foreground,
    pub prints_lines: bool,
}

impl Tour<'_> {
    /// Gives the rounds that were asked for in their own right, in order.
    pub(super) async fn play_history(&self, mut checkout: Checkout) -> Result<Vec<Report>> {
        let mut numbers = Vec::new();
        for step in history::steps() {
            if let Some(branch) = &step.branch {
                checkout.propose(&step, branch)?;
                let number = self.play(&self.change(branch, step.prove.clone()).await?).await?;
                numbers.push(number);
                if self.report(number).await?.round.verdict != Some(Verdict::Qualified) {
                    continue;
                }
            }
            checkout.commit(&step)?;
            for suite in &step.suites {
                numbers.push(self.play(&self.round_at_tip(suite).await?).await?);
            }
            if !step.compare.is_empty() {
                numbers.push(self.compare(step.compare).await?);
            }
        }
        if let Some(&last) = numbers.last() {
            self.bisect(last).await?;
        }

        let mut reports = Vec::new();
        for number in numbers {
            reports.push(self.report(number).await?);
        }
        Ok(reports)
    }

    async fn round_at_tip(&self, suite: &str) -> Result<NewRound> {
        let selection = Selection { suite: Some(suite.into()), ..Selection::default() };
        let project = self.project.snapshot().await?;
        let (tip, plan) = (project.tip()?, Plan::new(&project.config, &selection)?);
        Draft::of_commit(project, plan, tip).store(self.coordinator.pool(), Trigger::Manual).await
    }

    async fn change(&self, branch: &str, prove: Vec<String>) -> Result<NewRound> {
        let request = QualificationRequest {
            head: branch.into(),
            suite: Some(CHANGE_SUITE.into()),
            prove,
            ..QualificationRequest::default()
        };
        let draft = Draft::qualification(self.project, request).await?;
        draft.store(self.coordinator.pool(), Trigger::Manual).await
    }

    async fn compare(&self, contenders: Vec<String>) -> Result<RoundNumber> {
        let (pool, scenarios) = (self.coordinator.pool(), vec![TASK_SET.into()]);
        let request = CompareRequest { contenders, scenarios, ..CompareRequest::default() };
        let draft = Draft::compare(self.project, request).await?;
        let number = self.play(&draft.store(pool, Trigger::Manual).await?).await?;
        if self.prints_lines {
            let comparison = ops::compare::of_round(pool, number, &[], None).await?;
            output::print(&format!("{:16}{}\n", "", comparison.sentence))?;
        }
        Ok(number)
    }

    /// As a schedule would, but on one host for each regression, which takes fewer runs.
    async fn bisect(&self, round: RoundNumber) -> Result<()> {
        let (pool, Report { findings, regressions, .. }) =
            (self.coordinator.pool(), self.report(round).await?);
        let play = async |probe: &NewRound| {
            let number = self.play(probe).await?;
            bisections::note_probe(&mut *pool.acquire().await?, round, number).await?;
            Ok(number)
        };
        for regression in regressions {
            let finding =
                findings.iter().find(|it| it.scenario.as_ref() == Some(&regression.scenario));
            let Some(host) = finding.and_then(|finding| finding.hosts.last()) else { continue };
            let question =
                Question::about(self.project.snapshot().await?, regression, vec![host.clone()])?;
            let found = question.answer(pool, Trigger::Manual, &play).await?;
            bisections::insert(&mut *pool.acquire().await?, Some(round), &found).await?;
        }
        Ok(())
    }

    async fn play(&self, round: &NewRound) -> Result<RoundNumber> {
        let Self { coordinator, foreground, .. } = *self;
        foreground.unless_interrupted()?;
        let number = engine::submit(coordinator.pool(), round).await?;

        let spinner = LIVE.add(ProgressBar::new_spinner());
        spinner.set_message(format!("Round {number}: {}", round.planned.plan.describe()));
        spinner.enable_steady_tick(SPINNER_TICK);
        let ended = foreground.interrupted.run_until_cancelled(coordinator.ended(number)).await;
        spinner.finish_and_clear();
        if ended.is_none() {
            // Before the runners stop, so that their jobs end as cancelled and not as lost.
            note(format_args!("Cancelling round {number}."));
            engine::cancel(coordinator.pool(), number).await?;
        }

        let report = self.report(number).await?;
        if self.prints_lines {
            output::print(&line(&report))?;
            let sub_rounds = rounds::sub_rounds(&mut *coordinator.db().await?, number).await?;
            for (_, sub_round) in sub_rounds {
                output::print(&line(&self.report(sub_round).await?))?;
            }
        }
        if report.round.state == RoundState::Cancelled {
            return Err(Error::Interrupted);
        }
        Ok(number)
    }

    async fn report(&self, number: RoundNumber) -> Result<Report> {
        ops::rounds::report(self.coordinator.pool(), number).await
    }
}

fn line(report: &Report) -> String {
    let round = &report.round;
    let kind = match (&report.change, &round.suite) {
        _ if round.serves.is_some() => round.purpose,
        (Some(_), _) => "change",
        (None, Some(suite)) => suite,
        (None, None) => round.purpose,
    };
    let (commit, subject) = (round.short_commit(), round.subject.as_deref().unwrap_or_default());
    format!("{:>3}  {kind:9}  {commit} {subject:40}  {}\n", round.name(), outcome(report))
}

/// A probe or a proof is meant to fail at times, so it has no verdict worth telling.
fn outcome(report: &Report) -> String {
    if let [probe] = &report.cells[..] {
        return format!("{} on {}", probe.outcome.map_or("not run", Outcome::as_str), probe.host);
    }
    if report.round.serves.is_some() {
        return report.tally();
    }
    if report.round.is_comparison() {
        return prose::list(report.hosts.iter().map(|host| &host.name));
    }
    let found = report.findings.iter().filter(|finding| finding.class != Class::Flaky);
    let found = found.map(|Finding { class, cost, .. }| match cost {
        Some(Cost { measure, ratio: Some(ratio), .. }) => {
            format!("{class}: {ratio:.1} times the {measure}")
        }
        _ => class.to_string(),
    });
    let news = Vec::from_iter(found.chain(report.mends.iter().map(|_| "mended".to_owned())));
    let news = if news.is_empty() { String::new() } else { format!(" ({})", news.join(", ")) };
    format!("{}: {}{news}", report.round.status().to_uppercase(), report.tally())
}
