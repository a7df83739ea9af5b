//! A person at Chromium. Selectors are Playwright's, and each waits for its element.

use std::{
    io::{BufRead, BufReader, Write},
    os::unix::net::UnixStream,
    process::Command,
    sync::{LazyLock, Mutex},
};

use serde_json::{Value, json};

use super::{Server, eventually, word};
use crate::support::companion::Companion;

static DRIVER: LazyLock<Companion> = LazyLock::new(|| {
    Companion::start(
        Command::new("node")
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser.mjs"))
            .arg(muster_inspector::find_chromium().unwrap())
            // As for a project: another could be too long for Chromium's sockets.
            .env("TMPDIR", "/tmp"),
    )
});

/// A page with cookies and storage of its own, in the Chromium that all the tests share.
pub struct Browser {
    driver: BufReader<UnixStream>,
}

impl Server {
    /// Logged in as an operator.
    pub fn browser(&self) -> Browser {
        let mut browser = Browser::at(&self.url);
        let (name, value) = self.cookie.as_ref().and_then(|it| it.split_once('=')).unwrap();
        browser.ask(&["setCookie", name, value]);
        browser
    }
}

impl Browser {
    pub fn at(url: &str) -> Self {
        let mut driver = UnixStream::connect(DRIVER.address()).unwrap();
        writeln!(driver, "{url}").unwrap();
        Self { driver: BufReader::new(driver) }
    }

    /// Gives the answer's status.
    #[track_caller]
    pub fn open(&mut self, address: &str) -> u64 {
        self.ask(&["open", address]).as_u64().expect("opening it got no HTTP answer")
    }

    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        self.ask(&["click", selector]);
    }

    /// Clicks a button that copies, and gives what it copied.
    #[track_caller]
    pub fn copy(&mut self, selector: &str) -> String {
        // All pages share one.
        static CLIPBOARD: Mutex<()> = Mutex::new(());
        let _alone = CLIPBOARD.lock();
        self.evaluate("navigator.clipboard.writeText('')");
        self.click(selector);
        eventually(|| {
            Some(word(&self.evaluate("navigator.clipboard.readText()")).to_owned())
                .filter(|it| !it.is_empty())
        })
    }

    /// Where the last click was, on whatever is there now.
    pub fn click_again(&mut self) {
        self.ask(&["clickAgain"]);
    }

    /// Until the next audit.
    pub fn use_phone(&mut self) {
        self.ask(&["usePhone"]);
    }

    pub fn set_connected(&mut self, is_connected: bool) {
        self.ask(&[if is_connected { "reconnect" } else { "disconnect" }]);
    }

    /// Whether all of the first element that matches this CSS is within the window's width, and
    /// nothing covers its middle.
    #[track_caller]
    pub fn shows_whole(&mut self, css: &str) -> bool {
        let script = format!(
            "(() => {{
                const element = document.querySelector({});
                scrollBy(0, element.getBoundingClientRect().top - innerHeight / 2);
                const {{ left, right, top, bottom }} = element.getBoundingClientRect();
                const seen = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
                return left >= 0 && right <= innerWidth && element.contains(seen);
            }})()",
            json!(css)
        );
        self.evaluate(&script) == true
    }

    #[track_caller]
    pub fn fill(&mut self, selector: &str, text: &str) {
        self.ask(&["fill", selector, text]);
    }

    #[track_caller]
    pub fn choose(&mut self, selector: &str, option: &str) {
        self.ask(&["choose", selector, option]);
    }

    #[track_caller]
    pub fn press(&mut self, key: &str) {
        self.ask(&["press", key]);
    }

    /// With each run of white space as one space.
    #[track_caller]
    pub fn text(&mut self, selector: &str) -> String {
        word(&self.ask(&["text", selector])).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Waits until the page has this.
    #[track_caller]
    pub fn sees(&mut self, selector: &str) {
        self.text(selector);
    }

    /// How many elements match this CSS now.
    #[track_caller]
    pub fn count(&mut self, css: &str) -> u64 {
        self.evaluate(&format!("document.querySelectorAll({}).length", json!(css)))
            .as_u64()
            .unwrap()
    }

    #[track_caller]
    pub fn evaluate(&mut self, expression: &str) -> Value {
        self.ask(&["evaluate", expression])
    }

    /// How many documents it has loaded.
    pub fn loads(&mut self) -> u64 {
        self.ask(&["loads"]).as_u64().unwrap()
    }

    /// Takes what the console has complained of, so that no audit holds it against a page.
    pub fn complaints(&mut self) -> String {
        self.ask(&["complaints"]).to_string()
    }

    /// Asserts that nothing overflows, axe-core finds nothing and the console is clean.
    #[track_caller]
    pub fn audit(&mut self, name: &str) {
        let problems = self.problems(name);
        assert!(problems.is_empty(), "{name}:\n{problems}");
    }

    #[track_caller]
    pub fn problems(&mut self, name: &str) -> String {
        let problems = self.ask(&["audit", name]);
        problems.as_array().unwrap().iter().map(word).collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    fn ask(&mut self, command: &[&str]) -> Value {
        let mut line = String::new();
        writeln!(self.driver.get_mut(), "{}", json!(command)).unwrap();
        self.driver.read_line(&mut line).unwrap();
        let mut answer: Value = serde_json::from_str(&line).expect("the driver hung up");
        assert!(answer["error"].is_null(), "{command:?}: {}", word(&answer["error"]));
        answer["value"].take()
    }
}
