//! Notes which turns overlap in time and log to the same place.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

/// Of the whole process, since its hosts share a machine.
static RUNNING: Mutex<Vec<Weak<Running>>> = Mutex::new(Vec::new());

/// A turn, for as long as this is held.
pub struct Running {
    logs: String,
    prompt: String,
    rivals: Mutex<Vec<String>>,
}

impl Running {
    pub fn start(logs: String, prompt: String) -> Arc<Self> {
        let turn = Arc::new(Self { logs, prompt, rivals: Mutex::default() });
        let mut running = RUNNING.lock();
        running.retain(|other| other.strong_count() > 0);
        for other in running.iter().filter_map(Weak::upgrade).filter(|it| it.logs == turn.logs) {
            other.rivals.lock().push(turn.prompt.clone());
            turn.rivals.lock().push(other.prompt.clone());
        }
        running.push(Arc::downgrade(&turn));
        turn
    }

    /// The prompts of the others so far.
    pub fn rivals(&self) -> Vec<String> {
        self.rivals.lock().clone()
    }
}
