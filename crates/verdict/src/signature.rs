//! Masks what varies in a failure's message, so that one failure reads the same everywhere.
//!
//! People copy signatures into their configs. A change to what [`mask`] returns makes those entries
//! stop matching, so the table in the tests is a promise.

#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use regex::{Captures, Regex, regex};

/// How much of a message is read, in characters.
const MAX_READ: usize = 4_096;
/// The longest result, in characters.
const MAX_LENGTH: usize = 300;

/// Patterns and their replacements. Each rule sees what the ones before it left.
const RULES: &[(&str, &str)] = &[
    // Terminal colours, then line breaks and other controls.
    (r"\x1b\[[0-9;?]*[A-Za-z]", ""),
    (r"[\s\p{Cc}]+", " "),
    // Timestamps: ISO 8601, as in HTTP and mail, as `date` and syslog print them, clock, Unix.
    (
        r"\d{8}T\d{6}Z?|(?:19|20)\d\d[-/]\d\d[-/]\d\d(?:[T _]\d\d[:-]\d\d(?:[:-]\d\d(?:[.,]\d+)?)?(?:Z| UTC| ?[+-]\d\d:?\d\d)?)?",
        "<time>",
    ),
    (
        r"\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:\d\d? )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) (?:\d+ ){1,2}\d\d:\d\d:\d\d(?: [A-Z]{1,3}[TC]\b)?(?: ?[+-]\d{4}| \d{4}\b)?",
        "<time>",
    ),
    (r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", "<uuid>"),
    // Addresses: hardware, IPv6, IPv4 and memory.
    (r"(?i)\b[0-9a-f]{2}(?::[0-9a-f]{2}){5}\b", "<addr>"),
    (r"(?i)\[[0-9a-f:]*::[0-9a-f:.]*\]|\b(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}\b", "<addr>"),
    (r"\B::1\b|\b[0-9a-f]{4}(?::[0-9a-f]{1,4})*::[0-9][0-9a-f:]*\b", "<addr>"),
    (r"\b\d{1,3}(?:\.\d{1,3}){3}\b|\blocalhost\b", "<addr>"),
    // Eight digits or fewer are more often a code, such as 0xC0000005.
    (r"\b0x[0-9a-fA-F]{9,}\b", "<addr>"),
    (r"(^|[^\w:])\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[AP]M)?\b", "${1}<time>"),
    (r"\b1\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b", "<time>"),
    // Ports.
    (r"(<addr>|://[\w.-]+|::|\.(?:com|net|org|io|local|lan|internal)):\d{1,5}\b", "${1}:<port>"),
    (r"(?i)\b(port[ =:]+)\d+\b", "${1}<port>"),
    // Processes and threads.
    (r"(?i)\b((?:p?pid|tid|process|thread)[ =:#(]+)\d+\b", "${1}<pid>"),
    (r"(\(node:|thread '[^']*' \()\d+\)", "${1}<pid>)"),
    // A name with a random ending, directly in the folder for temporary files.
    (r#"(/tmp/|/T/|\\Temp\\)[\w.-]+[-_][A-Za-z0-9]{6}($|[\s'"`,:)])"#, "${1}<tmp>${2}"),
    // The folders of absolute paths. Only quotes show that a space is part of a Unix path.
    (r"\bfile://(?:/([A-Za-z]:))?", "${1}"),
    (r#"(^|\W)(['"`])(?:~?/|[A-Za-z]:[\\/])(?:[^'"`/\\ ]+(?: [^'"`/\\ ]+)*[\\/]+)+"#, "${1}${2}"),
    (
        r#"(?:\\\\\?\\)?\b[A-Za-z]:\\+(?:(?:Program Files(?: \(x86\))?|Users\\+\w+ \w+|[^\s'"`\\]+)\\+)*"#,
        "",
    ),
    // The path of a request is what failed, so the method takes it out of the next rule's reach.
    (r"\b(GET|HEAD|POST|PUT|PATCH|DELETE) /", "${1} \x00/"),
    (r#"(^|[\s'"`(\[=,]|\w:)(?:~|[A-Za-z]:)?/(?:[^\s'"`/:,()]+/+)+([^\s'"`/])"#, "${1}${2}"),
    (r"\x00", ""),
    // Temporary names, as mktemp, Rust's tempfile and Python's make them.
    (r"\btmp\.[A-Za-z0-9]{6,}\b|\B\.tmp[A-Za-z0-9]{6}\b|\btmp[a-z0-9_]{8}\b", "<tmp>"),
    // Lines and columns.
    (r"(\.[A-Za-z]\w{0,5}|<anonymous>|<tmp>):\d+(?::\d+)?\b", "${1}:<line>"),
    (r"(\.[A-Za-z]\w{0,5})\(\d+, ?\d+\)", "${1}:<line>"),
    (r"(?i)\b(line|column|col) \d+\b", "${1} <line>"),
    (
        r"\b(?:\d+(?:\.\d+)?(?:ns|[uµμ]s|ms|s|m|h) ?)*\d+(?:\.\d+)?(?:[mh]| ?(?:ns|[uµμ]s|ms|s|secs?|mins?|(?:milli)?seconds?|minutes?|hours?))\b",
        "<duration>",
    ),
];

static COMPILED: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let compile = |pattern| {
        Regex::new(pattern).expect("the patterns are constants, and the tests compile them")
    };
    RULES.iter().map(|&(pattern, with)| (compile(pattern), with)).collect()
});

/// The message on one line, with a placeholder such as `<port>` for each part that differs between
/// hosts or rounds. Words, small numbers and error codes stay.
pub fn mask(message: &str) -> String {
    let mut text: String = message.chars().take(MAX_READ).collect();
    for (pattern, with) in COMPILED.iter() {
        text = pattern.replace_all(&text, *with).into_owned();
    }
    // The parts of names: an underscore or a hyphen ends one.
    let text = regex!(r"[\p{L}\p{N}]{7,}").replace_all(&text, |word: &Captures| {
        if is_hex_name(&word[0]) { "<hex>".to_owned() } else { word[0].to_owned() }
    });
    let text: String = text.trim_start().chars().take(MAX_LENGTH).collect();
    text.trim_end().to_owned()
}

/// A hash or a marker. By chance one may have no letter, so long numbers count too. One with no
/// digit counts from eight letters, since words such as "defaced" have seven.
fn is_hex_name(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_hexdigit())
        && (word.len() >= 8 || word.bytes().any(|byte| byte.is_ascii_digit()))
}
