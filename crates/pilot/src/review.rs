//! The pilot's part: it is shown what was measured, and answers until a verdict stands.

use muster_chat::{Message, Reply};
use muster_protocol::prose::excerpt;
use muster_transcript::without_reasoning;

use crate::{
    Decision, Journey, Review,
    brakes::{MAX_IDLE, MAX_ITERATIONS, ReviewCause},
    record::{Record, Status},
    report::Ending,
    rules::{self, Objection, Ruling},
    stage::JourneyPage,
    verdict::Verdict,
    view,
};

const INSTRUCTIONS: &str = include_str!("../prompts/pilot.md");
/// It follows the instructions, whoever wrote those.
const ANSWER_FORMAT: &str = include_str!("../prompts/answer.md");

/// How many of one review's verdicts may be rejected before it ends. A doubt, which is raised only
/// once, is not counted.
const MAX_REJECTIONS: usize = 3;
const MAX_ANSWER_CHARS: usize = 1000;

/// The ruling, and the pilot's reason for it.
pub(crate) async fn review(
    journey: &Journey<'_>,
    halt: ReviewCause,
    stage: &mut JourneyPage<'_>,
    record: &mut Record,
) -> Result<(Ruling, String), Ending> {
    stage.look().await?;
    let instructions = journey.pilot_prompt.unwrap_or(INSTRUCTIONS).trim_end();
    let mut chat = ReviewChat {
        journey,
        messages: vec![Message::System(format!("{instructions}\n\n{ANSWER_FORMAT}"))],
    };
    let mut prompt = briefing(journey, halt, stage, &record.reviews);
    let mut objections = Vec::new();

    loop {
        let shown = stage.trail.now().state();
        let verdict = chat.verdict(prompt, record).await?;
        let ruling = match rules::apply(&verdict, &stage.trail, &objections) {
            Ok(Ruling::Pass(proof)) => match stage.prove(&proof).await? {
                Ok(()) => Ok(Ruling::Pass(proof)),
                Err(flaw) => Err(Objection::Unproven(proof.claim, flaw)),
            },
            // The last step's result may still be on its way.
            Ok(Ruling::Fail)
                if !objections.contains(&Objection::Outdated)
                    && stage.wait_for(|page| page.state() != shown).await? =>
            {
                Err(Objection::Outdated)
            }
            ruling => ruling,
        };
        record.reviews.push(noted(&verdict, &ruling));
        let objection = match ruling {
            Ok(ruling) => return Ok((ruling, verdict.reason)),
            Err(objection) => objections.push_mut(objection),
        };
        prompt = format!("That verdict does not stand: {objection}. Decide again.");
        let ending = objection.ending(&stage.trail);
        if objections.iter().filter(|each| !each.is_doubt()).count() == MAX_REJECTIONS {
            return Err(ending);
        }

        // A message that fades may not outlast the pilot's thinking.
        stage.look().await?;
        if stage.trail.now().state() != shown {
            let page = view::page(stage.trail.now(), stage.trail.start());
            prompt += &format!("\n\nThe page has changed since. The page now:\n{page}");
        }
    }
}

/// One review's conversation. The next review starts afresh.
struct ReviewChat<'a> {
    journey: &'a Journey<'a>,
    messages: Vec<Message>,
}

impl ReviewChat<'_> {
    /// An answer that cannot be read has one chance to be mended.
    async fn verdict(&mut self, prompt: String, record: &mut Record) -> Result<Verdict, Ending> {
        let problem = match Verdict::read(&self.ask(prompt, record).await?) {
            Ok(verdict) => return Ok(verdict),
            Err(problem) => problem,
        };
        let prompt = format!("Your answer cannot be read: {problem}. Give the JSON object alone.");
        Verdict::read(&self.ask(prompt, record).await?).map_err(|problem| {
            Ending::error(format!(
                "the pilot's answer could not be read, twice: {problem}; try another model"
            ))
        })
    }

    async fn ask(&mut self, prompt: String, record: &mut Record) -> Result<Reply, Ending> {
        record.begin_turn(&prompt);
        self.messages.push(Message::User(prompt));
        let reply = record.ask("pilot", self.journey.pilot, &self.messages, &[]).await?;
        record.log.reply(&reply);
        for call in &reply.calls {
            record.result(call, "Taken as the answer.", Status::Passed, None);
        }

        // It was offered no tool, so a call goes back as the text that it stood for.
        let spoken = without_reasoning(&reply.text);
        let said = reply.calls.first().map_or(&*spoken, |call| &call.arguments);
        self.messages
            .push(Message::Assistant { text: excerpt(said, MAX_ANSWER_CHARS), calls: Vec::new() });
        Ok(reply)
    }
}

/// Nothing in it is the tester's own account.
fn briefing(
    journey: &Journey<'_>,
    halt: ReviewCause,
    stage: &JourneyPage<'_>,
    earlier: &[Review],
) -> String {
    let occasion = match halt {
        ReviewCause::Finished => "the tester has finished".to_owned(),
        ReviewCause::Stalled => format!("the tester made no progress in {MAX_IDLE} iterations"),
        ReviewCause::Spent => format!("the tester has used its {MAX_ITERATIONS} iterations"),
    };
    let (start, now) = (stage.trail.start(), stage.trail.now());
    let mut text = format!(
        "Review the journey: {occasion}.\n\nGoal: {}\n\nThe page at the start:\n{}\n\nThe steps taken:\n{}\n\n",
        journey.goal,
        view::earlier_page(start, now),
        view::fence(&(stage.trail.account() + &stage.troubles())),
    );
    let given = earlier.iter().filter(|review| review.rejected.is_none());
    if let Some(guidance) = given.filter_map(|review| review.guidance.as_ref()).next_back() {
        text += &format!("At the last review you told the tester: {guidance}\n\n");
    }
    text + &format!("The page now:\n{}", view::page(now, start))
}

fn noted(verdict: &Verdict, ruling: &Result<Ruling, Objection>) -> Review {
    let guidance = match ruling {
        Ok(Ruling::Continue(guidance)) => guidance,
        _ => &verdict.guidance,
    };
    Review {
        decision: verdict.decision,
        reason: verdict.reason.clone(),
        guidance: (verdict.decision == Decision::Continue).then(|| guidance.clone()),
        rejected: ruling.as_ref().err().map(Objection::to_string),
    }
}
