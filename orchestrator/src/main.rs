//! The `muster` command.

use std::process::ExitCode;

/// Reading logs allocates a great deal, on every core at once.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    muster::run()
}
