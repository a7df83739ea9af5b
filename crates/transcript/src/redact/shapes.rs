//! The secrets that can be told by their shape.

use std::sync::{Arc, LazyLock};

use super::{MAX_TOKEN_BYTES, pass::Finder};

/// Tokens go first, or one that is the user name in a URL would be passed over.
pub static FINDERS: LazyLock<[Arc<Finder>; 2]> = LazyLock::new(|| {
    let tokens = format!("{WORD_START}({})|{}", TOKENS.join("|"), private_key());
    let credentials = format!("{}|{}", bearer(), password_in_url());
    [tokens, credentials].map(|pattern| Arc::new(Finder::new(pattern, MAX_TOKEN_BYTES)))
});

/// Escapes of JSON and of URLs, and a terminal's colours, end in a letter but are not in the word.
const WORD_START: &str = r"(?:\b|\\[bfnrt]|\\u[[:xdigit:]]{4}|%[[:xdigit:]]{2}|\[[0-9;]{0,16}[mK])";

/// Each runs to the end of a word, so that replacing one never uncovers another.
const TOKENS: [&str; 13] = [
    // GitHub
    r"gh[oprsu]_[[:alnum:]]{36}\w*",
    r"github_pat_\w{50,}",
    // OpenAI, and Anthropic and OpenRouter after it
    r"sk-(?:proj|svcacct|admin|ant|or)-[\w-]{20,}",
    r"sk-[[:alnum:]]{32}\w*",
    // Slack
    r"(?:xox[abeoprs]|xapp)-[0-9][\w-]{16,}",
    // AWS
    r"A[KS]IA[A-Z0-9]{16}\b",
    // Google
    r"AIza[\w-]{35,}",
    r"(?:ya29\.|GOCSPX-)[\w-]{24,}",
    // Hugging Face and npm
    r"(?:hf|npm)_[[:alnum:]]{34}\w*",
    // GitLab
    r"gl(?:pat|dt|rt|ptt|cbt)-[\w-]{20,}(?:\.\w{2}\.\w+)?",
    // JSON Web Tokens, signed and encrypted
    r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*",
    r"eyJ[\w-]{8,}\.[\w-]*(?:\.[\w-]{8,}){3}",
    // Muster
    r"muster_[[:xdigit:]]{64}\w*",
];

/// A whole PEM block, even with its lines numbered, or the full lines of one that was cut short.
fn private_key() -> String {
    let label = "[A-Z0-9 ]{0,16}PRIVATE KEY(?: BLOCK)?-----";
    let gap = r"(?:\s|\\+[nrt]|&#(?:10|13|x[AaDd]);)";
    let digit = r"(?:[[:alnum:]+/=]|\\+/|\\+u00(?:2[Bb]|3[Dd]))";
    let header = r"(?:Proc-Type|DEK-Info|Version): [\w ,.-]+";
    let body = format!("(?:{gap}|{digit}|→)*");
    let (whole, cut) = (
        format!("{body}{digit}{{16}}{body}-----END {label}"),
        format!("(?:{gap}*{digit}{{16,}})+"),
    );
    format!("-----BEGIN {label}(?:{gap}+{header})*(?:{whole}|{cut})")
}

/// Outside a header, "bearer" is also a word, so what follows must be longer than words are.
fn bearer() -> String {
    let digit = r"(?:[\w.~+/-]|\\+/)";
    let header = r#"(?:uthorization|UTHORIZATION)[\\"':= ]{1,12}"#;
    format!("{header}[Bb]earer +({digit}{{8,}}=*)|[Bb]earer +({digit}{{24,}}=*)")
}

/// `$PASSWORD` and `{password}` are names, and are left alone.
fn password_in_url() -> String {
    let character = r#"(?:&amp;|[^\x00-\x20"'`<>{}|\\/?#,;])"#;
    let first = r#"[^\x00-\x20"'`<>{}|\\/?#,;@$]"#;
    let user = r#"[^\x00-\x20"'`<>|\\/?#,;:]*"#;
    format!(r"(?:://|:\\/\\/){user}:({first}{character}*)@")
}
