//! Answers a page's dialogs as the person would who took its steps.

use std::time::Duration;

use tokio::time::Instant;

use crate::Dialog;

/// How long after a step a dialog is still its doing. For this long, Chromium too takes what a
/// page does for the work of a click.
const AFTERMATH: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Dialogs {
    /// With one more than a receipt lists, to tell that it is cut short.
    pub seen: Vec<Dialog>,
    /// The index of the last step that gave input to this document.
    step: Option<usize>,
    step_ended: Option<Instant>,
}

impl Dialogs {
    pub fn begin_input(&mut self, step: usize) {
        (self.step, self.step_ended) = (Some(step), None);
    }

    pub fn end_input(&mut self) {
        self.step_ended = Some(Instant::now());
    }

    /// What a new document asks by itself, no step has asked for.
    pub(super) fn leave_document(&mut self) {
        self.step = None;
    }

    /// A set-up's steps are in no receipt, so their numbers would mislead.
    pub fn end_setup(&mut self) {
        self.step = None;
        self.seen.iter_mut().for_each(|dialog| dialog.step = None);
    }

    /// Gives whether to accept it.
    pub(super) fn answer(&mut self, kind: String, message: String) -> bool {
        let is_recent = self.step_ended.is_none_or(|ended| ended.elapsed() < AFTERMATH);
        let step = self.step.filter(|_| is_recent);
        let accepted = match &*kind {
            "confirm" => step.is_some(),
            // A page that asks before it is left is left, or no reload could pass.
            "alert" | "beforeunload" => true,
            _ => false,
        };
        if self.seen.len() <= Dialog::MAX_LISTED {
            self.seen.push(Dialog { kind, message, accepted, step });
        }
        accepted
    }

    /// The first prompt that a step raised. What a person would have typed there is not known.
    pub fn unanswered_prompt(&self) -> Option<&Dialog> {
        self.seen.iter().find(|dialog| dialog.kind == "prompt" && dialog.step.is_some())
    }
}
