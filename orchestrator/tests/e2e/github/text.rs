//! What a change can make Muster write on GitHub.

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::shop::*;

/// Git takes this as the name of a branch.
const MARKUP: &str = "<img/src=x>`|</details>_@octocat_#77&amp;-->";
const MORE_MARKUP: &str =
    "[b](//evil.example) ![c](d) @octocat https://evil.example www.evil.example";

/// Asserts that only Muster's own markup is there, and gives the text.
#[track_caller]
fn inert_text(markdown: &str) -> String {
    let (mut all, mut prose) = (String::new(), String::new());
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Text(text) => [&mut all, &mut prose].into_iter().for_each(|it| *it += &text),
            Event::Code(code) => all += &code,
            Event::Html(html) | Event::InlineHtml(html) => {
                assert!(
                    !html.contains("<img") && !html.contains("octocat"),
                    "{html} in {markdown}"
                );
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                assert!(dest_url.starts_with("https://ci.example/"), "{dest_url} in {markdown}");
            }
            _ => {}
        }
    }
    // GitHub makes links of these in any text that is not code.
    for live in ["@octocat", "#77", "https://evil", "www.evil"] {
        assert!(!prose.contains(live), "{live} in {markdown}");
    }
    all.replace('\u{200b}', "")
}

#[test]
fn names_and_output_stay_text_and_a_branch_is_never_an_option() {
    let fleet = "hosts.here.local = true
        scenarios = [{ name = 'unit', run = 'sh test.sh', report = '*.tap' }]";
    let shop = Shop::new(fleet, POLLING);
    let file = format!("{MARKUP}\n\n# {MORE_MARKUP}").replace('/', "∕");
    let report = |line: &str| format!("cat >out.tap <<'END'\n1..1\n{line}\nEND");
    let clash = shop.commit(&[(&file, "ours")]);
    shop.move_main(&[(&file, "theirs"), ("test.sh", &report("ok 1 totals"))]);
    let name = format!("{} {MORE_MARKUP}", MARKUP.replace('#', "\\#"));
    let failing = shop.commit(&[("test.sh", &report(&format!("not ok 1 {name}")))]);
    shop.github.set_ref(&format!("refs/heads/{MARKUP}"), "main");
    let trap = "--upload-pack=touch${IFS}$TMPDIR/sprung";
    shop.github.set_ref(&format!("refs/heads/{trap}"), "main");
    let plain = shop.commit(&[("feature", "")]);
    let _server = shop.serve();

    let title = format!("{MARKUP} {MORE_MARKUP} \0🦀");
    let pull = Pull { title, branch: format!("x{MARKUP}"), base: MARKUP, ..Pull::of(&clash) };
    let number = shop.github.open(pull);
    shop.expect_statuses(&clash, "failure");
    assert_says(
        &inert_text(&shop.expect_comment(number, &["conflict"]).body),
        &[MARKUP, "![c](d)"],
    );

    shop.github.push(number, &failing);
    shop.expect_statuses(&failing, "pending failure");
    assert_says(
        &inert_text(&shop.expect_comment(number, &["failed"]).body),
        &[MARKUP, MORE_MARKUP],
    );

    shop.github.comment(number, WRITER, &format!("/muster run {MARKUP}"));
    inert_text(&eventually(|| shop.github.posted(number).get(1).cloned()).body);

    shop.github.open(Pull { branch: format!("{trap}-too"), base: trap, ..Pull::of(&plain) });
    shop.expect_statuses(&plain, "pending success");
    assert!(["tmp/sprung", "tmp/sprung-too"].iter().all(|name| !shop.project.path(name).exists()));
}

#[test]
fn five_hundred_failures_with_long_names_and_emoji_fit_githubs_limits() {
    let scenario = |letter| {
        let name = format!("🦀{letter}").repeat(100);
        format!("{{ name = '{name}', run = 'cp all.txt {letter}.tap', report = '{letter}.tap' }}")
    };
    let scenarios = ['a', 'b', 'c', 'd', 'e', 'f'].map(scenario).join(", ");
    let fleet = format!("hosts.here.local = true\nscenarios = [{scenarios}]");
    let shop = Shop::new(&fleet, POLLING);
    let report = |result: &str| {
        let line = |number| format!("{result} {number} 🦀{number} {}\n", "é*🦀".repeat(66));
        format!("1..500\n{}", (1..=500).map(line).collect::<String>())
    };
    shop.move_main(&[("all.txt", &report("ok"))]);
    let base = "🦀".repeat(50).leak();
    shop.github.set_ref(&format!("refs/heads/{base}"), "main");
    let head = shop.commit(&[("all.txt", &report("not ok"))]);
    let _server = shop.serve();

    let number = shop.github.open(Pull { base, ..Pull::of(&head) });

    shop.expect_statuses(&head, "pending failure");
    let comment = shop.expect_comment(number, &["failed", "500", "🦀"]).body;
    assert_says(&comment, &["… and ", "https://ci.example/rounds/1"]);
}

#[test]
fn a_sanitized_pull_request_tells_nothing_of_the_fleet() {
    let fleet =
        "hosts.basement-tower = { local = true, labels = { gpu = 'rtx-4090', owner = 'mira' } }
        scenarios = [{ name = 'unit', run = 'sh test.sh' }]";
    let shop = Shop::new(fleet, &format!("{POLLING}\nsanitize = true"));
    let head = shop.commit(&[("test.sh", "echo /home/mira at 10.1.2.3; sh hold.sh unit; false")]);
    let number = shop.github.open(Pull::of(&head));
    let _server = shop.serve();
    let running = shop.expect_comment(number, &[]);
    shop.project.release("unit");

    shop.expect_statuses(&head, "pending failure");
    let judged = shop.expect_comment(number, &["failed", "unit", "rtx-4090"]);
    let written = format!("{running:?} {judged:?} {:?}", shop.github.statuses(&head));
    for private in ["basement", "mira", "10.1.2.3", "ci.example"] {
        assert!(!written.contains(private), "{private} is in {written}");
    }
}

#[test]
fn the_comment_has_the_scores_and_what_the_round_would_have_caught() {
    let shop = Shop::new(&UNIT.replace("run =", "noisy = true, run ="), POLLING);
    let number = shop.github.open(Pull::of(&shop.noting("scored")));

    let _server = shop.serve();

    shop.expect_qualified(
        number,
        &["| Would have caught |", "| noisy scenarios on here | 100% (1/1) |"],
    );
}
