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
    /// When a dialog stops being that step's doing, once it has ended.
    aftermath_ends: Option<Instant>,
    /// The prompt that the last input raised, or this document by itself.
    prompt: Option<Dialog>,
}

impl Dialogs {
    pub fn begin_input(&mut self, step: usize) {
        (self.step, self.aftermath_ends) = (Some(step), None);
        self.prompt.take_if(|prompt| prompt.step.is_some());
    }

    /// With `had_timer`, the page was about to do something of its own before the input.
    pub fn end_input(&mut self, had_timer: bool) {
        let aftermath = if had_timer { Duration::ZERO } else { AFTERMATH };
        self.aftermath_ends = Some(Instant::now() + aftermath);
    }

    /// What a new document asks by itself, no step has asked for.
    pub(super) fn leave_document(&mut self) {
        self.step = None;
        self.prompt.take_if(|prompt| prompt.step.is_none());
    }

    /// A set-up's steps are in no receipt, so their numbers would mislead.
    pub fn end_setup(&mut self) {
        self.step = None;
        self.seen.iter_mut().for_each(|dialog| dialog.step = None);
    }

    /// Gives whether to accept it.
    pub(super) fn answer(&mut self, kind: String, message: String) -> bool {
        let is_recent = self.aftermath_ends.is_none_or(|end| Instant::now() < end);
        let step = self.step.filter(|_| is_recent);
        let accepted = match &*kind {
            "confirm" => step.is_some(),
            // A page that asks before it is left is left, or no reload could pass.
            "alert" | "beforeunload" => true,
            _ => false,
        };
        let dialog = Dialog { kind, message, accepted, step };
        if dialog.kind == "prompt" {
            self.prompt = Some(dialog.clone());
        }
        if self.seen.len() <= Dialog::MAX_LISTED {
            self.seen.push(dialog);
        }
        accepted
    }

    /// What a person would have typed there is not known.
    pub fn unanswered_prompt(&self) -> Option<&Dialog> {
        self.prompt.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_confirm_after_a_step_is_not_its_doing_if_the_page_had_a_timer_running() {
        for had_timer in [false, true] {
            let mut dialogs = Dialogs::default();
            dialogs.begin_input(0);
            assert!(dialogs.answer("confirm".into(), "Sure?".into()));
            dialogs.end_input(had_timer);
            assert_eq!(dialogs.answer("confirm".into(), "Stay?".into()), !had_timer);
        }
    }
}
