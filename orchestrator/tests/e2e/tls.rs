//! A coordinator behind a proxy whose certificate is from a private CA.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, pki_types::PrivatePkcs8KeyDer};
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    runtime::Runtime,
};
use tokio_rustls::TlsAcceptor;

use crate::harness::*;

type Authority = CertifiedIssuer<'static, KeyPair>;

fn authority(name: &str) -> Authority {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

/// Gives its address.
fn proxy(runtime: &Runtime, authority: &Authority, server: &Server) -> String {
    let key = KeyPair::generate().unwrap();
    let params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    let chain = vec![params.signed_by(&key, authority).unwrap().into()];
    let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
    #[expect(deprecated, reason = "it uses the provider that the harness has installed")]
    let config = ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key);
    let acceptor = TlsAcceptor::from(Arc::new(config.unwrap()));

    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    let behind = server.url.trim_start_matches("http://").to_owned();
    runtime.spawn(async move {
        while let Ok((near, _)) = listener.accept().await {
            let (near, far) = (acceptor.accept(near), TcpStream::connect(behind.clone()));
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
    let url = proxy(&runtime, &ours, &server);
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
