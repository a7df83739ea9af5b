fn main() {
    // Macros read these folders, which Cargo cannot know.
    for folder in ["../migrations", "../configs/demo", ".sqlx"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    // An ambient DATABASE_URL must not turn a build into a database client. Only
    // scripts/prepare-queries says otherwise.
    if std::env::var_os("SQLX_OFFLINE").is_none() {
        println!("cargo::rustc-env=SQLX_OFFLINE=true");
    }
    println!("cargo::rerun-if-env-changed=SQLX_OFFLINE");
}
