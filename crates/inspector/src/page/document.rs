//! Commands that a change of document can overtake. Chromium may never answer one that was pending
//! in the old document, so none is waited for once the next has arrived.

use std::time::Duration;

use tokio::time::sleep;

use super::Page;
use crate::devtools::{Error, page::reload};

const RETRY_PAUSE: Duration = Duration::from_millis(20);

impl Page {
    /// Gives `None` if another document arrives before the work is done.
    pub(super) async fn in_this_document<T, E>(
        &self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<Option<T>, E> {
        let document = self.notes.borrow().documents;
        tokio::select! {
            // An answer that came just before the new document counts.
            biased;
            done = work => done.map(Some),
            () = self.wait_for(|notes| notes.documents != document) => Ok(None),
        }
    }

    /// Repeats a command until a document stays long enough to answer it.
    pub(super) async fn in_any_document<T, F: Future<Output = Result<T, Error>>>(
        &self,
        command: impl Fn() -> F,
    ) -> Result<T, Error> {
        loop {
            match self.in_this_document(command()).await {
                Ok(Some(answer)) => return Ok(answer),
                Err(error) if !error.is_document_gone() => return Err(error),
                _ => sleep(RETRY_PAUSE).await,
            }
        }
    }

    /// Not repeated once a document has arrived, since that may be the reload's own doing.
    pub(super) async fn reload(&self) -> Result<(), Error> {
        loop {
            let old = self.notes.borrow().world.clone();
            match self.in_this_document(self.tab.session.ask(reload())).await {
                Err(error) if error.is_document_gone() => sleep(RETRY_PAUSE).await,
                Err(error) => return Err(error),
                Ok(_) => {
                    self.wait_for(|notes| notes.world != old).await;
                    return Ok(());
                }
            }
        }
    }
}
