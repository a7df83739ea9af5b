//! A coordinator with a certificate of the user's, and a coordinator or a model behind a proxy.
//! Muster's own certificate is for other addresses than loopback, and so is tested in namespaces.

use std::{net, sync::Arc};

use muster_protocol::Digest;
use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair,
};
use rustls::{ServerConfig, pki_types::PrivatePkcs8KeyDer};
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    runtime::Runtime,
};
use tokio_rustls::TlsAcceptor;

use crate::{
    harness::*,
    tap::{done, tapped},
};

type Authority = CertifiedIssuer<'static, KeyPair>;

fn authority(name: &str) -> Authority {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

fn issue(authority: &Authority) -> (Certificate, KeyPair) {
    let key = KeyPair::generate().unwrap();
    let params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    (params.signed_by(&key, authority).unwrap(), key)
}

/// Gives the URL of what is `behind` it.
fn proxy(runtime: &Runtime, authority: &Authority, behind: &str) -> String {
    let (certificate, key) = issue(authority);
    let chain = vec![certificate.into()];
    let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
    #[expect(deprecated, reason = "it uses the provider that the harness has installed")]
    let config = ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key);
    let acceptor = TlsAcceptor::from(Arc::new(config.unwrap()));

    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = behind.split('/').nth(2).unwrap().to_owned();
    let front = format!("https://{}", listener.local_addr().unwrap());
    let url = behind.replace(&format!("http://{address}"), &front);
    runtime.spawn(async move {
        while let Ok((near, _)) = listener.accept().await {
            let (near, far) = (acceptor.accept(near), TcpStream::connect(address.clone()));
            tokio::spawn(async { copy_bidirectional(&mut near.await?, &mut far.await?).await });
        }
    });
    url
}

#[test]
fn a_runner_and_a_remote_command_trust_the_ca_that_they_are_given_and_no_other() {
    let project = project("hosts.tower = {}\nscenarios = [{ name = 'unit', run = 'echo ok' }]");
    let server = Server::start(project.serving("127.0.0.1:0").arg("--require-token"));
    let (runtime, ours) = (Runtime::new().unwrap(), authority("Ours"));
    let url = proxy(&runtime, &ours, &server.url);
    project.write("ours.pem", &ours.pem());
    project.write("other.pem", &authority("Other").pem());
    let (host_token, token) =
        (project.token("tower"), project.print(&["token", "issue", "ci", "--role", "operator"]));
    let runner =
        |ca| Process::start(project.running("tower", &url, &host_token).args(["--ca-file", ca]));
    let mut round = project.muster(&["round", "--json", "--url", &url]);
    round.env("MUSTER_TOKEN", token);

    runner("other.pem").wait_until_it_says("UnknownIssuer; if its CA is your own");
    assert_refused(round.env("MUSTER_CA_FILE", "other.pem"), BROKEN, &["UnknownIssuer"]);
    assert_refused(round.env("MUSTER_CA_FILE", "muster.toml"), BAD_INPUT, &["no certificate"]);

    let _runner = runner("ours.pem");
    let round = Round::printed_by(Process::start(round.env("MUSTER_CA_FILE", "ours.pem")));
    round.assert(QUALIFIED, "unit@tower passed");
}

#[test]
fn the_tap_reaches_a_model_over_tls_only_if_the_system_trusts_it() {
    let (model, runtime, ours) =
        (Loopback::model(|_| done()), Runtime::new().unwrap(), authority("Ours"));
    let project = tapped(&proxy(&runtime, &ours, &model.url), "", &["note"]);
    let round_trusting = |authority: &Authority| {
        project.write("system.pem", &authority.pem());
        let mut round = project.muster(&["round", "--json"]);
        Round::printed_by(Process::start(round.env("SSL_CERT_FILE", project.path("system.pem"))))
    };

    let refused = round_trusting(&authority("Other"));
    refused.assert(INCONCLUSIVE, "note@here error").assert_reason("note@here", "UnknownIssuer");

    let trusted = round_trusting(&ours);
    let attempt = trusted.assert(QUALIFIED, "note@here passed").attempt("note@here");
    assert_eq!(attempt["measures"]["tokens_out"], 5.0);
}

const TOWER: &str = "hosts.tower = {}\nscenarios = [{ name = 'unit', run = 'echo ok' }]";
const SERVE: [&str; 7] =
    ["serve", "--listen", "127.0.0.1:0", "--cert", "cert.pem", "--key", "key.pem"];

#[test]
fn the_line_of_host_add_joins_a_runner_that_trusts_only_the_users_certificate() {
    let (project, (certificate, key)) = (project(TOWER), issue(&authority("Ours")));
    project.write("cert.pem", &format!("\u{feff}{}", certificate.pem().replace('\n', "\r\n")));
    project.write("key.pem", &key.serialize_pem());
    let server = Process::start(&mut project.muster(&SERVE));
    server.wait_until_it_says("Serving shop at https://");
    let joined = document(&mut project.muster(&["host", "add", "tower"]), 0);
    let [url, pin, line] = ["url", "fingerprint", "command"].map(|field| word(&joined[field]));
    assert_eq!(pin, Digest::of(certificate.der()).to_string());
    // A client that never shakes hands holds up no other.
    let _silent = net::TcpStream::connect(url.trim_start_matches("https://")).unwrap();

    let _runner = Process::start(&mut project.joining(line));
    let mut round = project.muster(&["round", "--json", "--url", url]);
    round.env("MUSTER_TOKEN", project.persons_token("ci", "operator"));
    let ended = Round::printed_by(Process::start(round.env("MUSTER_FINGERPRINT", pin)));
    ended.assert(QUALIFIED, "unit@tower passed");

    let other = Digest::of("another").to_string();
    let refusal = [&format!("not the pinned one, but {pin}"), "muster host add"];
    assert_refused(round.env("MUSTER_FINGERPRINT", &other), BROKEN, &refusal);
    assert_refused(&mut project.joining(&line.replace(pin, &other)), BAD_INPUT, &refusal);
    let plain = line.replace("https:", "http:");
    assert_refused(&mut project.joining(&plain), BAD_INPUT, &["starts with https://"]);
    let unpinned = plain.split(" --fingerprint").next().unwrap();
    assert_refused(&mut project.joining(unpinned), BROKEN, &["speaks TLS; use https://"]);
}

#[test]
fn files_that_are_no_certificate_and_its_key_are_refused() {
    let (project, ours) = (project(TOWER), authority("Ours"));
    let ((certificate, key), (_, other_key)) = (issue(&ours), issue(&ours));

    for (certificate, key, cause) in [
        (key.serialize_pem(), certificate.pem(), "cert.pem: it holds no certificate"),
        (certificate.pem(), certificate.pem(), "key.pem: it holds no unencrypted private key"),
        (certificate.pem(), other_key.serialize_pem(), "it is not the key of cert.pem"),
    ] {
        project.write("cert.pem", &certificate);
        project.write("key.pem", &key);
        assert_refused(&mut project.muster(&SERVE), BAD_INPUT, &[cause]);
    }
    let endless = SERVE.map(|word| word.replace("cert.pem", "/dev/zero"));
    assert_refused(project.muster(&[]).args(endless), BAD_INPUT, &["/dev/zero", "1 MiB"]);
}

#[test]
fn a_host_is_added_before_any_server_has_run_or_through_a_proxy() {
    let project = project(TOWER);
    let add = |args: &[&str]| document(project.muster(&["host", "add", "tower"]).args(args), 0);

    let (first, named) = (add(&[]), add(&["--address", "https://[2001:db8::1]:7421/"]));
    assert!(word(&first["url"]).ends_with(":7420") && first["token"] != named["token"]);
    let pin = word(&first["fingerprint"]);
    assert_says(
        word(&named["command"]),
        &[&format!("--url 'https://[2001:db8::1]:7421' --fingerprint {pin}")],
    );

    let plain = ["host", "add", "tower", "--address", "http://ci.example"];
    assert_refused(&mut project.muster(&plain), BAD_INPUT, &["the coordinator speaks TLS"]);

    let _server = project.serve();
    let proxied = add(&["--address", "https://ci.example"]);
    assert!(word(&proxied["command"]).ends_with("--url https://ci.example"));
    assert_refused(
        &mut project.muster(&["host", "add", "mini"]),
        BAD_INPUT,
        &["add `[hosts.mini]`"],
    );
}
