//! The `rubric` check: a model answers yes or no to each criterion, and must quote its evidence.

mod interview;
mod work;

use muster_protocol::{
    prose,
    template::{Template, Variables, var},
};
use muster_transcript::redact::Redactor;

use self::{interview::Interview, work::Work};
use super::{Attachments, Checked, Grader, Objection};
use crate::{
    model::{config::Scenario, grade::Answer},
    store::{self, sessions},
};

impl Grader<'_> {
    pub(super) async fn rubric(
        &self,
        scenario: &Scenario,
        criteria: &[Template],
        min: f64,
        attachments: &mut Attachments,
    ) -> Checked {
        let grader = self.plan.grader.as_ref().ok_or("the config has no `[grader]`");
        let grader = grader.map_err(Objection::error)?;
        let model = grader.endpoint().client().map_err(Objection::Error)?;
        let rendered = criteria.iter().map(|criterion| criterion.render(&self.variables));
        let rendered: Vec<String> = rendered.collect::<Result<_, _>>()?;
        let work = self.work(scenario).await?;
        let task = scenario.prompt.as_ref().map(|prompt| prompt.render(&self.with_folders()));
        let task = task.transpose()?;

        let instructions = grader.instructions.as_deref();
        let mut interview = Interview::new(model, instructions, task.as_deref(), &work);
        let mut asked = Ok(());
        for criterion in &rendered {
            match interview.ask(criterion, scenario.timeout()).await {
                Ok(answer) => attachments.answers.push(answer),
                Err(cause) => {
                    asked = Err(Objection::Error(format!("the rubric was not graded: {cause}")));
                    break;
                }
            }
        }
        let log = Redactor::from_environment(&self.plan.secrets).bytes(interview.log());
        let mut tx = store::begin(self.pool).await?;
        attachments.session = Some(sessions::insert_log(&mut tx, &log).await?);
        tx.commit().await?;
        asked?;

        let unmet = criteria.iter().zip(&attachments.answers).filter(|(_, answer)| !answer.met);
        let (unmet, all) = (Vec::from_iter(unmet), criteria.len());
        let met = all - unmet.len();
        let first = unmet.first().filter(|_| (met as f64 / all as f64) < min);
        let Some((written, Answer { criterion, reason, .. })) = first else { return Ok(()) };
        // A model words the same failure differently each time.
        attachments.parts.message = Some(written.to_string());
        Err(Objection::Failed(format!(
            "it meets {met} of {all} criteria, and not \"{}\": {reason}",
            prose::excerpt(criterion, 120)
        )))
    }

    async fn work(&self, scenario: &Scenario) -> Checked<Work> {
        let changes = self.evidence.changes.as_ref().ok_or_else(|| {
            Objection::error("the attempt's changed files were not kept; run it again")
        })?;
        Work::new(&self.reply(scenario).await?, changes, &self.bytes(changes.diff).await?)
    }

    /// With words in place of what only the runner knew.
    fn with_folders(&self) -> Variables {
        let names = [var::TREE, var::WORKSPACE, var::MODEL_URL].into_iter();
        names.fold(self.variables.clone(), |all, name| all.with(name, format_args!("<{name}>")))
    }
}
