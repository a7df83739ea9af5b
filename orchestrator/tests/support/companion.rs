//! A program that all the tests of a binary share, and that ends with them.

use std::{
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
};

/// The program must print its address when it is ready, and clean up when its input ends.
///
/// A static is never dropped, but the kernel closes that input however the tests end.
pub struct Companion {
    /// A failure is kept, so that each test can tell of it.
    address: Result<String, String>,
    _child: Option<Child>,
}

impl Companion {
    pub fn start(command: &mut Command) -> Self {
        // In a group of its own, so that what kills the tests leaves it to clean up.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0);
        let mut child = match command.spawn() {
            Ok(child) => child,
            Err(error) => {
                return Self { address: Err(format!("{command:?}: {error}")), _child: None };
            }
        };
        let address = match BufReader::new(child.stdout.take().expect("a pipe")).lines().next() {
            Some(Ok(address)) => Ok(address),
            _ => Err(format!("{command:?} did not start; its complaint is above")),
        };
        Self { address, _child: Some(child) }
    }

    #[track_caller]
    pub fn address(&self) -> &str {
        self.address.as_deref().unwrap_or_else(|failure| panic!("{failure}"))
    }
}
