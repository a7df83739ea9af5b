//! A page has its own snapshot, and nothing else.

use std::{
    io::ErrorKind,
    net::{TcpListener, UdpSocket},
};

use muster_inspector::{Outside, Status};

use crate::*;

#[tokio::test]
async fn outside_requests_are_listed_and_never_arrive() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let stun_server = UdpSocket::bind("127.0.0.1:0").unwrap();
    let (tcp, udp) = (server.local_addr().unwrap(), stun_server.local_addr().unwrap());
    let page = page(&format!(
        r#"<link rel="preconnect" href="http://{tcp}"><img src="http://{tcp}/image">
        <iframe src="http://{tcp}/frame"></iframe>
        <button onclick="window.open('http://{tcp}/popup')">Open</button>
        <a href="http://{tcp}/away">Leave</a>
        <script type="module">
          await Promise.allSettled([
            fetch("http://{tcp}/fetch"),
            new Promise((done) => new WebSocket("ws://{tcp}/socket").onclose = done),
            new Promise((done) => {{
              const peer = new RTCPeerConnection({{ iceServers: [{{ urls: "stun:{udp}" }}] }});
              peer.createDataChannel("");
              peer.onicecandidate = ({{ candidate }}) => candidate || done();
              peer.setLocalDescription();
              setTimeout(done, 500);
            }}),
          ]);
        </script>"#
    ));
    let plan = plan([click(css("button")), click(css("a")), visible(css("button"))]);

    let mut receipt =
        receipt_at(Site::snapshot(&page).with_outside(&Outside::Forbidden), &plan).await;

    receipt.requests.blocked_requests.sort();
    let http = ["away", "fetch", "frame", "image"].map(|to| format!("http://{tcp}/{to}"));
    assert_eq!(
        receipt.requests.blocked_requests,
        [&http[..], &[format!("popup http://{tcp}/popup"), format!("ws://{tcp}/socket")]].concat()
    );
    assert_eq!(receipt.status, Status::Failed);
    assert_eq!(
        receipt.failure().unwrap(),
        format!(
            "the page may use only its own files, and was refused http://{tcp}/away and 5 more"
        )
    );

    server.set_nonblocking(true).unwrap();
    stun_server.set_nonblocking(true).unwrap();
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(stun_server.recv(&mut [0; 64]).unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[tokio::test]
async fn downloads_new_tabs_and_the_requests_of_workers_are_listed() {
    let index = r#"<a id="file" href="menu.zip">Menu</a><a id="tab" href="/" target="_blank">Tab</a>
        <p hidden>Done</p><script>
          new Worker("worker.js").onmessage = () => document.querySelector("p").hidden = false;
        </script>"#;
    let worker = r#"fetch("http://a.invalid/worker").catch(() => postMessage(0))"#;
    let site = site(&[("index.html", index), ("worker.js", worker), ("menu.zip", "PK")]);
    let plan = plan([visible(css("p")), click(css("#file")), click(css("#tab"))]);

    let mut receipt = receipt(&site, &plan).await;

    receipt.requests.blocked_requests.sort();
    let popup = format!("popup http://{}.localhost/", site.site_id());
    assert_eq!(
        receipt.requests.blocked_requests,
        ["download menu.zip", "http://a.invalid/worker", &popup]
    );
    assert_eq!((receipt.status, receipt.steps.len()), (Status::Passed, 3));
}

#[tokio::test]
async fn no_check_sees_what_another_stored() {
    let page = page(
        "<h1>First visit</h1><script>
          document.querySelector('h1').hidden = Boolean(localStorage.seen || document.cookie);
          localStorage.seen = document.cookie = 'seen=1';
        </script>",
    );

    for _ in 0..2 {
        let receipt = receipt(&page, &sees("h1")).await;
        assert_eq!((receipt.failure(), receipt.page_errors), (None, None));
    }
}

#[tokio::test]
async fn a_page_cannot_change_what_is_measured() {
    let lies = "<script>
      Element.prototype.checkVisibility = () => true;
      Element.prototype.getClientRects = () => [{ width: 9, height: 9 }];
    </script>";

    let receipt = receipt(&card_page("", lies), &sees("#card")).await;
    assert_eq!(
        receipt.failure().unwrap(),
        "step 1 expected `#card` to be visible, but it has display: none"
    );
}
