//! Whatever a page does ends in a receipt, and the next check works.

use muster_inspector::ErrorCode;

use crate::{support::hang, *};

/// Why the check of a page that hangs timed out.
async fn timeout_of(html: String) -> String {
    let check = async |html, plan| {
        let url = hang::serve(html).await;
        inspector().inspect(Site::url(&url), &plan).await.unwrap().receipt
    };
    let hung = check(html, plan([visible(css("button")), click(css("button"))])).await;
    assert_eq!(hung.error_code, Some(ErrorCode::Timeout));

    let next = check("<button>Go</button>".into(), plan([click(css("button"))])).await;
    assert_eq!(next.failure(), None);
    hung.failure().unwrap()
}

#[tokio::test]
async fn an_endless_script_at_load_times_out() {
    let failure = timeout_of(format!("<script>{}</script>", hang::SCRIPT)).await;
    assert!(failure.starts_with("the page did not load"), "{failure}");
}

#[tokio::test]
async fn an_endless_script_at_a_click_times_out() {
    let failure = timeout_of(format!(r#"<button onclick="{}">Go</button>"#, hang::SCRIPT)).await;
    assert!(failure.contains("stopped responding for 30 seconds in step 2"), "{failure}");
}

#[tokio::test]
async fn a_reload_loop_or_a_crash_fails_its_own_check() {
    for (script, code) in [
        ("location.reload()", ErrorCode::Timeout),
        ("for (const all = []; ; ) all.push(Array(1e6).fill(0.5))", ErrorCode::Unavailable),
    ] {
        let page = page(&format!("<script>{script}</script>"));
        assert_eq!(receipt(&page, &sees("h1")).await.error_code, Some(code));
        assert_works(inspector()).await;
    }
}

#[tokio::test]
async fn errors_are_kept_short_and_printable_and_do_not_fail_a_check() {
    let page = page(
        r#"<h1>Hi</h1><script>throw Error("a\0b\x1b" + "c".repeat(9999))</script>
        <script>throw Error("\ud83d")</script><script>throw 3</script><script>throw 4</script>"#,
    );

    let receipt = receipt(&page, &sees("h1")).await;
    assert_eq!(receipt.failure(), None);
    let errors = receipt.page_errors.unwrap();
    assert_eq!((errors.count, errors.messages.len()), (4, 3));
    assert_eq!(errors.messages[0], format!("Error: a b {}…", "c".repeat(188)));
}
