//! Whatever a page does ends in a receipt, and the next check works.

use muster_inspector::ErrorCode;

use crate::*;

#[tokio::test]
async fn an_endless_script_times_out() {
    let inspector = Inspector::new();
    let at_load = card_page(REVEAL, "<script>for (;;);</script>");
    let at_click = card_page("for (;;);", "");
    let plan = reveals_the_card();

    let (at_load, at_click) =
        tokio::join!(receipt(&inspector, &at_load, &plan), receipt(&inspector, &at_click, &plan));

    assert_eq!([at_load.error_code, at_click.error_code], [Some(ErrorCode::Timeout); 2]);
    assert!(at_load.failure().unwrap().starts_with("the page did not load"));
    assert!(at_click.failure().unwrap().contains("stopped responding for 30 seconds in step 2"));
    assert_works(&inspector).await;
    inspector.close().await;
}

#[tokio::test]
async fn a_reload_loop_or_a_crash_fails_its_own_check() {
    let inspector = Inspector::new();
    for (script, code) in [
        ("location.reload()", ErrorCode::Timeout),
        ("for (const all = []; ; ) all.push(Array(1e6).fill(0.5))", ErrorCode::Unavailable),
    ] {
        let page = page(&format!("<script>{script}</script>"));
        assert_eq!(receipt(&inspector, &page, &sees("h1")).await.error_code, Some(code));
        assert_works(&inspector).await;
    }
    inspector.close().await;
}

#[tokio::test]
async fn dialogs_are_dismissed() {
    let inspector = Inspector::new();
    let page =
        card_page(&format!("confirm('Stay hidden?') || ({REVEAL})"), "<script>alert()</script>");

    assert_eq!(receipt(&inspector, &page, &reveals_the_card()).await.failure(), None);
    inspector.close().await;
}

#[tokio::test]
async fn errors_are_kept_short_and_printable_and_do_not_fail_a_check() {
    let inspector = Inspector::new();
    let page = page(
        r#"<h1>Hi</h1><script>throw Error("a\0b\x1b" + "c".repeat(9999))</script>
        <script>throw Error("\ud83d")</script><script>throw 3</script><script>throw 4</script>"#,
    );

    let receipt = receipt(&inspector, &page, &sees("h1")).await;
    assert_eq!(receipt.failure(), None);
    let errors = receipt.page_errors.unwrap();
    assert_eq!((errors.count, errors.messages.len()), (4, 3));
    assert_eq!(errors.messages[0], format!("Error: a b {}…", "c".repeat(188)));
    inspector.close().await;
}
