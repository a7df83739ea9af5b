//! A dialog is answered as the person would who took the steps, and is in the receipt.

use crate::*;

#[tokio::test]
async fn a_confirm_is_accepted_only_if_a_step_raised_it() {
    let index = r#"<script>alert("Welcome \ud83d"); document.title = confirm("Cookies?")</script>
        <button onclick="setTimeout(() => confirm('Later?') && (document.title = 'later'), 700)">Wait</button>
        <form onsubmit="return confirm('Send?')" action="sent.html"><input></form>"#;
    let sent = r#"<script>document.title = confirm("Subscribe?")</script>"#;
    let title = |text: &str| Step::AssertTitle { expected_text: text.into() };
    let enter = Step::Press { locator: Some(css("input")), key: "Enter".into() };
    let plan = plan([title("false"), click(css("button")), title("later"), enter, title("false")]);

    let receipt = receipt(&site(&[("index.html", index), ("sent.html", sent)]), &plan).await;

    assert_eq!(receipt.failure(), None);
    assert!(receipt.dialogs[0].message.contains("Welcome"));
    assert_eq!(
        json!(receipt.dialogs[1..]),
        json!([
            {"type": "confirm", "message": "Cookies?", "accepted": false},
            {"type": "confirm", "message": "Later?", "accepted": true, "step": 1},
            {"type": "confirm", "message": "Send?", "accepted": true, "step": 3},
            {"type": "confirm", "message": "Subscribe?", "accepted": false},
        ])
    );
}

#[tokio::test]
async fn a_flood_of_dialogs_is_cut_short_and_the_receipt_says_so() {
    let page = page("<h1>Hi</h1><script>for (let n = 0; n < 70; n++) alert(n)</script>");
    let receipt = receipt(&page, &sees("h1")).await;
    assert_eq!((receipt.failure(), receipt.dialogs.len(), receipt.truncated), (None, 64, true));
}
