//! What makes a type a DevTools command.

use serde::{Serialize, de::DeserializeOwned};

/// Its fields are the command's parameters.
pub(crate) trait Command: Serialize {
    const METHOD: &'static str;
    type Reply: DeserializeOwned;
}

/// Gives a type its method, and its reply if anything in that is read.
macro_rules! command {
    ($command:ty, $method:literal) => {
        command!($command, $method -> serde::de::IgnoredAny);
    };
    ($command:ty, $method:literal -> $reply:ty) => {
        impl $crate::devtools::Command for $command {
            const METHOD: &'static str = $method;
            type Reply = $reply;
        }
    };
}

pub(super) use command;
