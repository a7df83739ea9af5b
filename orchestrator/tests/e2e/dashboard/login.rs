//! Logging in, under a name that is not loopback's.

use reqwest::Method;

use crate::harness::*;

fn log_in(browser: &mut Browser, token: &str) {
    browser.fill("[name=token]", token);
    browser.press("Enter");
}

#[test]
fn a_viewer_reads_and_an_operator_acts_for_as_long_as_the_token_lasts() {
    let project = project("hosts.tower = {}\nscenarios = [{ name = 'unit', run = 'true' }]");
    let server = Server::start(project.serving("127.0.0.1:0").arg("--require-token"));
    let (viewer, operator) =
        (project.persons_token("wall", "viewer"), project.persons_token("ops", "operator"));
    let browser = &mut Browser::at(&server.url.replace("127.0.0.1", "muster.test"));

    browser.open("/hosts");
    assert_eq!(browser.text("h1"), "Log in");
    assert!(!browser.text("body").contains("shop"));
    browser.audit("login");
    log_in(browser, &project.token("tower"));
    browser.sees("text=no viewer's or operator's token");
    assert_says(&browser.complaints(), &["403"]);
    browser.audit("login-refused");

    log_in(browser, &viewer);
    browser.sees("#host-tower");
    assert_eq!((browser.count("[data-post]"), browser.evaluate("document.cookie")), (0, "".into()));
    let pause =
        "fetch('/api/v1/hosts/tower/pause', { method: 'POST' }).then((answer) => answer.status)";
    assert_eq!(browser.evaluate(pause), 403);
    browser.click("text=Log out");
    browser.sees("h1:text('Log in')");
    assert_eq!(project.sql("select count(*)::text from logins"), ["0"]);

    browser.open("/hosts#host-tower");
    log_in(browser, &operator);
    browser.sees("#host-tower:target");
    browser.click("#pause-tower");
    browser.sees("#resume-tower");
    assert_eq!(project.host("tower")["state"], "paused");

    // The open page finds out by itself.
    project.persons_token("ops", "operator");
    browser.sees("h1:text('Log in')");
}

#[test]
fn a_cookie_is_not_the_token_and_is_no_good_to_another_site() {
    let project = project("hosts.tower = {}\nscenarios = [{ name = 'unit', run = 'true' }]");
    let server = Server::start(project.serving("127.0.0.1:0").arg("--require-token"));
    let token = project.persons_token("ops", "operator");
    let login = (server.request(Method::POST, "/login"))
        .header("content-type", "application/x-www-form-urlencoded")
        .header("origin", "https://ci.example")
        .header("sec-fetch-site", "same-origin")
        .body(format!("token={token}&next=//elsewhere.example"));

    let answer = server.send(login);

    assert_eq!((answer.status, answer.headers["location"].as_bytes()), (303, &b"/"[..]));
    let cookie = answer.headers["set-cookie"].to_str().unwrap();
    assert_says(cookie, &["HttpOnly", "SameSite=Lax", "Secure"]);
    assert!(!cookie.contains(&token));
    let pair = cookie.split(';').next().unwrap();
    let pause = || server.request(Method::POST, "/api/v1/hosts/tower/pause");
    let as_token = pause().bearer_auth(pair.split_once('=').unwrap().1);
    assert_eq!(server.send(as_token).refusal(), "401 unauthorized");
    let forged = pause().header("cookie", pair).header("origin", "https://elsewhere.example");
    assert_eq!(server.send(forged).refusal(), "403 cross_site");
    assert_eq!(server.send(pause().header("cookie", pair)).status, 200);

    project.sql("update logins set expires_at = now() returning digest");
    assert_eq!(server.send(pause().header("cookie", pair)).refusal(), "401 unauthorized");
}

#[test]
fn two_musters_on_one_machine_keep_a_login_each() {
    let projects = [(); 2]
        .map(|()| project("hosts.tower = {}\nscenarios = [{ name = 'unit', run = 'true' }]"));
    let servers = projects.each_ref().map(Project::serve);
    let browser = &mut Browser::at(&servers[0].url);
    for (project, server) in projects.iter().zip(&servers) {
        browser.open(&format!("{}/hosts", server.url));
        log_in(browser, &project.persons_token("ops", "operator"));
        browser.sees("#host-tower");
    }
    let title = |browser: &mut Browser, server: &Server| {
        browser.open(&format!("{}/hosts", server.url));
        browser.text("h1")
    };

    assert_eq!(title(browser, &servers[0]), "Hosts");
    browser.click("text=Log out");
    browser.sees("h1:text('Log in')");
    assert_eq!(servers.each_ref().map(|server| title(browser, server)), ["Log in", "Hosts"]);
}

#[test]
fn over_tls_a_person_logs_in_and_copies_a_report() {
    let project = project("hosts.here.local = true\nscenarios = [{ name = 'unit', run = 'true' }]");
    project.round(&[]);
    let own = rcgen::generate_simple_self_signed(["muster.test".to_owned()]).unwrap();
    project.write("cert.pem", &own.cert.pem());
    project.write("key.pem", &own.signing_key.serialize_pem());
    let tls = ["--cert", "cert.pem", "--key", "key.pem", "--require-token"];
    let server = Server::start(project.serving("127.0.0.1:0").args(tls));
    // Not loopback's name, which a browser trusts with the clipboard over plain HTTP too.
    let browser = &mut Browser::at(&server.url.replace("127.0.0.1", "muster.test"));

    browser.open("/rounds/1");
    log_in(browser, &project.persons_token("wall", "viewer"));
    browser.sees("#copy");
    let copied = browser.copy("#copy");

    assert_eq!(browser.evaluate("location.protocol"), "https:");
    assert_eq!(copied, project.print(&["report", "1", "--format", "markdown"]));
}
