//! What the host is made of. It names neither the machine nor its user.

use std::{sync::LazyLock, thread};

use muster_protocol::{
    environment::{Environment, ModelServer},
    prose,
};

static SYSTEM: LazyLock<String> = LazyLock::new(|| {
    let uname = rustix::system::uname();
    let names = [uname.sysname(), uname.release(), uname.machine()].map(|it| it.to_string_lossy());
    match thread::available_parallelism() {
        Ok(cores) => format!("{}, {}", names.join(" "), prose::count(cores, "core")),
        Err(_) => names.join(" "),
    }
});

pub fn with_server(server: Option<ModelServer>) -> Environment {
    let runner = concat!("muster-runner ", env!("CARGO_PKG_VERSION")).to_owned();
    Environment { system: SYSTEM.clone(), runner, server }
}
