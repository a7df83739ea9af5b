//! What a job's commands print, passed on to the coordinator while they run.
//!
//! Evidence is redacted in windows too long to wait for, so this is redacted line by line.

use std::{convert::Infallible, mem, sync::Arc, time::Duration};

use muster_protocol::{
    job::{Job, Lease},
    wire::LiveOutput,
};
use muster_transcript::redact::{REDACTED, Redactor};
use parking_lot::Mutex;
use tokio::{sync::Notify, time::sleep};

use crate::client::Client;

/// A job that is over by then sends nothing but its evidence.
const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Live(Arc<Shared>);

struct Shared {
    redactor: Redactor,
    tail: Mutex<Tail>,
    grown: Notify,
}

#[derive(Default)]
struct Tail {
    /// Whole lines, which are only redacted if they are still there when it is next read.
    unseen: String,
    /// The bytes of those that were not.
    skipped: u64,
    /// The line that has not ended, if it has changed since it was last read.
    unfinished: Option<Vec<u8>>,
    seen: LiveOutput,
}

impl Live {
    pub fn new(redactor: Redactor) -> Self {
        Self(Arc::new(Shared { redactor, tail: Mutex::default(), grown: Notify::new() }))
    }

    pub fn feed(&self) -> Feed {
        Feed { live: self.clone(), unfinished: Vec::new(), is_overlong: false, is_in_key: false }
    }

    pub async fn relay(&self, client: &Client, lease: Lease) -> Infallible {
        loop {
            self.0.grown.notified().await;
            sleep(INTERVAL).await;
            if let Some(output) = self.unsent_output() {
                client.output(lease, &output).await;
            }
        }
    }

    /// Gives a follower the last lines of a step. Unless the job says that it has one, it may have
    /// only if it has sent lines before them.
    pub async fn catch_up(&self, client: &Client, job: &Job) {
        let is_followed = job.is_followed || self.0.tail.lock().seen != LiveOutput::default();
        if is_followed && let Some(output) = self.unsent_output() {
            client.output(job.lease, &output).await;
        }
    }

    fn unsent_output(&self) -> Option<LiveOutput> {
        let Tail { unseen, skipped, unfinished, seen } = &mut *self.0.tail.lock();
        if unseen.is_empty() && unfinished.is_none() {
            return None;
        }
        if let Some(line) = unfinished.take() {
            seen.unfinished = self.0.redactor.unfinished_line(&String::from_utf8_lossy(&line));
            seen.unfinished.truncate(seen.unfinished.floor_char_boundary(LiveOutput::MAX_BYTES));
        }
        if *skipped > 0 {
            seen.start += mem::take(&mut seen.text).len() as u64 + mem::take(skipped);
        }
        seen.text += &self.0.redactor.text(&mem::take(unseen));
        seen.start += drop_first_lines(&mut seen.text);
        Some(seen.clone())
    }

    fn add(&self, lines: &str) {
        let Tail { unseen, skipped, .. } = &mut *self.0.tail.lock();
        unseen.push_str(lines);
        *skipped += drop_first_lines(unseen);
        self.0.grown.notify_one();
    }

    fn set_unfinished(&self, line: &[u8]) {
        self.0.tail.lock().unfinished = Some(line.into());
        self.0.grown.notify_one();
    }
}

/// As many as it takes to be within the limit. Gives their length.
fn drop_first_lines(text: &mut String) -> u64 {
    let Some(excess) = text.len().checked_sub(LiveOutput::MAX_BYTES + 1) else { return 0 };
    let end = text.as_bytes()[excess..].iter().position(ends_line);
    let dropped = end.map_or(text.len(), |end| excess + end + 1);
    text.drain(..dropped);
    dropped as u64
}

/// A progress bar ends its lines with a carriage return.
fn ends_line(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// One stream's way into the live output.
pub struct Feed {
    live: Live,
    unfinished: Vec<u8>,
    /// Such a line is left out whole, since half of a secret cannot be recognised.
    is_overlong: bool,
    is_in_key: bool,
}

impl Feed {
    pub fn push(&mut self, mut bytes: &[u8]) {
        if self.is_overlong {
            let Some(end) = bytes.iter().position(ends_line) else { return };
            (self.is_overlong, bytes) = (false, &bytes[end..]);
        }
        let was_unfinished = !self.unfinished.is_empty();
        let whole = bytes.iter().rposition(ends_line).map_or(0, |end| end + 1);
        if whole > 0 {
            let lines = [&mem::take(&mut self.unfinished), &bytes[..whole]].concat();
            self.pass_on(&String::from_utf8_lossy(&lines));
        }
        self.unfinished.extend(&bytes[whole..]);
        if self.unfinished.len() > LiveOutput::MAX_BYTES {
            (self.is_overlong, self.unfinished) = (true, b"[a line too long to follow]".into());
        }
        if !bytes.is_empty() && (was_unfinished || !self.unfinished.is_empty()) {
            let may_be_key = self.is_in_key || self.unfinished.windows(5).any(|it| it == b"BEGIN");
            self.live.set_unfinished(if may_be_key { &[] } else { &self.unfinished });
        }
    }

    pub fn finish(mut self, rest: &[u8]) {
        self.push(rest);
        if !self.unfinished.is_empty() {
            self.push(b"\n");
        }
    }

    /// No single line of a private key looks like a secret.
    fn pass_on(&mut self, lines: &str) {
        const KEY: &str = "PRIVATE KEY";
        if !self.is_in_key && !lines.contains(KEY) {
            return self.live.add(lines);
        }
        for line in lines.split_inclusive(['\n', '\r']) {
            let begins = line.contains("-----BEGIN") && line.contains(KEY);
            if begins {
                self.live.add(&format!("{REDACTED}\n"));
            } else if !self.is_in_key {
                self.live.add(line);
            }
            self.is_in_key = (self.is_in_key || begins) && !line.contains("-----END");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Redactors;

    /// What a follower has been sent, if it asks after every byte but the first `at_once`.
    fn followed(secrets: &[String], printed: &str, at_once: usize) -> String {
        let live = Live::new(Redactors::new(secrets.to_vec()).by_line);
        let (mut feed, mut last) = (live.feed(), LiveOutput::default());
        feed.push(&printed.as_bytes()[..at_once]);
        for byte in printed.bytes().skip(at_once) {
            feed.push(&[byte]);
            last = live.unsent_output().unwrap_or(last);
            let parts = ["first", "second", "MHc"];
            assert!(!parts.iter().any(|part| last.unfinished.contains(part)), "{last:?}");
        }
        feed.finish(&[]);
        live.unsent_output().unwrap_or(last).text
    }

    #[test]
    fn no_part_of_a_secret_shows_however_slowly_it_is_printed() {
        let secrets = ["first-half\nsecond-half".to_owned()];
        let key = ["-----BEGIN EC PRIVATE", " KEY-----\nMHcCAQEE\n-----END EC PRIVATE KEY-----"];
        let printed = format!("é first-half\nsecond-half!\n{}\nlast", key.concat());

        assert_eq!(
            followed(&secrets, &printed, 0),
            "é [REDACTED]\n[REDACTED]!\n[REDACTED]\nlast\n"
        );
    }

    #[test]
    fn a_line_is_shown_before_it_ends_and_only_once_afterwards() {
        let live = Live::new(Redactor::default());
        let mut feed = live.feed();
        let mut after = |printed: &str| {
            feed.push(printed.as_bytes());
            live.unsent_output().map(|output| [output.text, output.unfinished])
        };
        assert_eq!(after("one\nLoading.."), Some(["one\n".into(), "Loading..".into()]));
        assert_eq!(after(". done\n"), Some(["one\nLoading... done\n".into(), String::new()]));
    }

    #[test]
    fn a_line_past_the_limit_is_left_out_whole() {
        let printed = format!("one\n{}\ntwo\n", "x".repeat(LiveOutput::MAX_BYTES + 9));
        assert_eq!(
            followed(&[], &printed, LiveOutput::MAX_BYTES - 9),
            "one\n[a line too long to follow]\ntwo\n"
        );
    }

    #[test]
    fn a_flood_leaves_its_last_lines_and_counts_the_rest() {
        let live = Live::new(Redactor::default());
        let mut feed = live.feed();
        feed.push(b"first\n");
        live.unsent_output();
        (0..30_000).for_each(|number| feed.push(format!("{number:05}\n").as_bytes()));

        let LiveOutput { start, text, .. } = live.unsent_output().unwrap();
        assert_eq!(start + text.len() as u64, 6 * 30_001);
        assert!(text.len() <= LiveOutput::MAX_BYTES && text.len().is_multiple_of(6));
        assert!(text.ends_with("29998\n29999\n"));
    }
}
