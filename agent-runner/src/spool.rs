//! A job's lease and unsent evidence, kept on disk so that a restart loses neither.
//!
//! All evidence leaves the host through here, and none is written down with a secret in it.

use std::{
    collections::BTreeSet,
    convert::Infallible,
    fs, future,
    io::{self, Read},
    path::{Path, PathBuf},
    time::Duration,
};

use futures_util::{StreamExt, TryStreamExt, stream};
use muster_protocol::{
    Digest,
    blob::{self, MAX_EVIDENCE_BYTES},
    changes::Changes,
    environment::{Environment, ModelServer},
    evidence::{Ending, Evidence, Execution, Log, Site, Tapped},
    job::Lease,
    wire::{Attempt, Fault, Next, route},
};
use muster_transcript::redact::Redactor;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use tokio::time::sleep;
use tracing::warn;

use crate::{
    client::{Client, Refused},
    files,
    process::Tag,
    runtime::blocking,
};

const LEASE: &str = "lease.json";
const SETUP: &str = "setup.json";
const UNSENT: &str = "unsent.json";
const PARALLEL_UPLOADS: usize = 4;
const PROMPT_DELIVERY: Duration = Duration::from_millis(250);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    Attempt(Box<Attempt>),
    Fault(Fault),
    Sickness(Fault),
}

impl Message {
    pub fn attempt(scenario: &str, evidence: Evidence) -> Self {
        Self::Attempt(Box::new(Attempt::new(scenario, evidence)))
    }

    /// An attempt with no evidence but its ending.
    pub fn bare(scenario: &str, ending: Ending) -> Self {
        let action = Execution { ending, ..Execution::default() };
        Self::attempt(scenario, Evidence { action, ..Evidence::default() })
    }

    fn uploads(&self) -> BTreeSet<Digest> {
        match self {
            Self::Attempt(attempt) => attempt.uploads(),
            Self::Fault(fault) | Self::Sickness(fault) => fault.output.into_iter().collect(),
        }
    }

    /// The texts that came from the host, unlike the templates that the coordinator sent.
    fn texts(&mut self) -> Vec<&mut String> {
        let Evidence {
            action,
            reply: _,
            log,
            sites,
            files,
            commands,
            command_reports,
            reports,
            changes,
            policy: _,
            // Their file was redacted before it was read.
            measures: _,
            tapped,
            environment,
        } = match self {
            Self::Attempt(attempt) => &mut attempt.evidence,
            Self::Fault(fault) | Self::Sickness(fault) => return vec![&mut fault.reason],
        };
        let mut texts = Vec::new();
        for execution in commands.values_mut().chain([action]) {
            if let Ending::Failed { reason } | Ending::Error { reason } = &mut execution.ending {
                texts.push(reason);
            }
        }
        match log {
            Some(Log::Collected { subagents, .. }) => {
                texts.extend(subagents.iter_mut().map(|subagent| &mut subagent.name));
            }
            Some(Log::Missing { reason }) => texts.push(reason),
            None => {}
        }
        texts.extend(sites.values_mut().map(|site| match site {
            Site::Collected { folder, .. } => folder,
            Site::Missing { reason } => reason,
        }));
        let files = files.values_mut().chain(command_reports.values_mut()).flatten();
        texts.extend(files.chain(reports).map(|file| &mut file.path));
        if let Some(Changes { files, unlisted: _, diff: _, undiffed: _, start: _ }) = changes {
            texts.extend(files.iter_mut().flat_map(|it| it.link.iter_mut().chain([&mut it.path])));
        }
        if let Some(Tapped { measures: _, divergence, refusal }) = tapped {
            texts.extend(divergence.iter_mut().map(|at| &mut at.excerpt).chain(refusal));
        }
        // The system and the runner are the runner's own words.
        if let Some(Environment { system: _, runner: _, server: Some(server) }) = environment {
            let ModelServer { build, model, digest, quantisation, template, context_size: _ } =
                server;
            texts.extend([build, model, digest, quantisation, template].into_iter().flatten());
        }
        texts
    }

    /// What to send in its place, so that the job does not end in silence.
    fn after(&self, refused: &Refused) -> Self {
        match self {
            Self::Attempt(attempt) => {
                let reason = format!("its evidence could not be stored: {refused}");
                Self::bare(&attempt.scenario, Ending::Error { reason })
            }
            Self::Fault(fault) => Self::Fault(Fault { output: None, ..fault.clone() }),
            Self::Sickness(fault) => Self::Sickness(Fault { output: None, ..fault.clone() }),
        }
    }
}

/// One job's folder in the spool.
#[derive(Clone)]
pub struct Spool {
    pub lease: Lease,
    pub redactor: Redactor,
    folder: PathBuf,
}

impl Spool {
    pub fn new(root: &Path, lease: Lease, redactor: Redactor) -> Self {
        Self { lease, redactor, folder: root.join(lease.job.to_string()) }
    }

    pub fn create(&self) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        fs::write(self.folder.join(LEASE), serde_json::to_vec(&self.lease)?)
    }

    /// The jobs that an earlier runner left, each with what it had not sent. A file that it wrote
    /// only in part is not JSON, and so counts as missing.
    pub fn left_in(root: &Path) -> Vec<(Self, Option<Message>)> {
        let open = |folder: PathBuf| {
            let Ok(lease) = files::read_json(&folder.join(LEASE)) else {
                // Without the lease, nothing in it can be sent.
                files::remove_folder(&folder);
                return None;
            };
            let unsent = files::read_json(&folder.join(UNSENT)).ok();
            Some((Self { lease, redactor: Redactor::default(), folder }, unsent))
        };
        files::children(root).filter_map(open).collect()
    }

    /// Keeps the tag of a command that may leave services, for as long as it has not exited.
    pub fn note_setup(&self, running: Option<Tag>) -> io::Result<()> {
        let path = self.folder.join(SETUP);
        match running {
            Some(tag) => files::write_json(&path, &tag),
            None => fs::remove_file(path),
        }
    }

    /// Those of the processes that must not outlive the job.
    pub fn tags(&self) -> Vec<Tag> {
        let setup = files::read_json(&self.folder.join(SETUP));
        setup.into_iter().chain([Tag::of_job(self.lease)]).collect()
    }

    /// Redacts and packs a blob for the next message.
    pub fn put(&self, content: impl Read) -> io::Result<Digest> {
        self.put_redacted(self.redactor.reader(content))
    }

    /// For content that had to be redacted before it was cut or measured.
    pub fn put_redacted(&self, content: impl Read) -> io::Result<Digest> {
        let (digest, packed) = pack(&self.folder, content)?;
        packed.persist(self.blob(digest))?;
        Ok(digest)
    }

    /// A blob that has been put, and not yet sent.
    pub fn read(&self, digest: Digest) -> io::Result<Vec<u8>> {
        let mut content = Vec::new();
        blob::unpack(fs::File::open(self.blob(digest))?, &mut content, MAX_EVIDENCE_BYTES)?;
        Ok(content)
    }

    /// Sends redacted content at once, apart from any message.
    pub async fn upload(&self, client: &Client, content: Vec<u8>) -> io::Result<()> {
        let folder = self.folder.clone();
        let (digest, packed) = blocking(move || pack(&folder, &content[..])).await?;
        client.upload(self.lease, digest, packed.path()).await.map_err(io::Error::other)
    }

    /// Writes `message` down, sends it, and forgets it once the coordinator has stored it.
    ///
    /// A message that is refused gives way to a small one that says so. The result is the
    /// message that was stored, with its answer.
    pub async fn deliver(
        &self,
        client: &Client,
        mut message: Message,
    ) -> Result<(Message, Next), Refused> {
        for text in message.texts() {
            *text = self.redactor.text(text);
        }
        let (path, json) = (self.folder.join(UNSENT), serde_json::to_vec(&message));
        if let Err(error) = blocking(move || fs::write(path, json?)).await {
            warn!("sending evidence that could not be spooled: {error}");
        }
        let blobs = message.uploads();
        let sent = tokio::select! {
            sent = self.send(client, &message) => sent,
            never = self.sync_if_delayed() => match never {},
        };
        let next = match sent {
            Err(refused) if !refused.is_about_access() => {
                warn!("evidence was refused: {refused}");
                message = message.after(&refused);
                self.send(client, &message).await?
            }
            answer => answer?,
        };
        let mut sent = vec![self.folder.join(UNSENT)];
        sent.extend(blobs.into_iter().map(|digest| self.blob(digest)));
        // Whatever stays goes with the folder, and sending it again would change nothing.
        let _ = blocking(move || sent.iter().try_for_each(fs::remove_file)).await;
        Ok((message, next))
    }

    pub fn has_unsent(&self) -> bool {
        self.folder.join(UNSENT).exists()
    }

    pub fn remove(&self) {
        files::remove_folder(&self.folder);
    }

    /// Only evidence that has to wait pays for outlasting a power cut.
    async fn sync_if_delayed(&self) -> Infallible {
        sleep(PROMPT_DELIVERY).await;
        let folder = self.folder.clone();
        if let Err(error) = blocking(move || files::sync_folder(&folder)).await {
            warn!("unsent evidence may not outlast a power cut: {error}");
        }
        future::pending().await
    }

    async fn send(&self, client: &Client, message: &Message) -> Result<Next, Refused> {
        let upload = |digest| async move {
            let packed = self.blob(digest);
            client.upload(self.lease, digest, &packed).await
        };
        let blobs = stream::iter(message.uploads()).map(Ok);
        blobs.try_for_each_concurrent(PARALLEL_UPLOADS, upload).await?;
        let (route, fault) = match message {
            Message::Attempt(attempt) => return client.attempt(self.lease, attempt).await,
            Message::Fault(fault) => (route::FAULT, fault),
            Message::Sickness(fault) => (route::SICKNESS, fault),
        };
        client.fault(self.lease, route, fault).await.map(|()| Next::Stop)
    }

    fn blob(&self, digest: Digest) -> PathBuf {
        self.folder.join(digest.to_string())
    }
}

fn pack(folder: &Path, content: impl Read) -> io::Result<(Digest, NamedTempFile)> {
    let mut packed = NamedTempFile::new_in(folder)?;
    Ok((blob::pack(content, &mut packed, MAX_EVIDENCE_BYTES)?.digest, packed))
}
