//! Whether an agent that is a server could take a prompt now.

use super::{openclaw, portal, server::Server};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ServerKind {
    Openclaw,
    Portal,
    Model,
}

impl ServerKind {
    /// An error is the reason why it could not.
    pub async fn probe_at(self, url: String, token: Option<String>) -> Result<(), String> {
        self.probe(&Server::new(url, token).await?).await
    }

    pub(super) async fn probe(self, server: &Server) -> Result<(), String> {
        match self {
            Self::Openclaw => openclaw::probe(server).await,
            Self::Portal => portal::probe(server).await,
            Self::Model => server.get("/models").await?.check_alive(),
        }
    }
}
