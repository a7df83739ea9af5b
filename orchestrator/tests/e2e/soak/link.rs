//! What lies between a runner and the coordinators: a wire that can be cut, and a balancer that
//! notes which evidence was acknowledged and can repeat it.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
};

use axum::{
    Router,
    body::{Bytes, to_bytes},
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header::CONTENT_TYPE, request::Parts},
};
use serde_json::Value;
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    runtime::Runtime,
    sync::watch,
};

use crate::harness::client;

type Passed = (StatusCode, HeaderMap, Bytes);

#[derive(Default)]
pub struct Network {
    pub coordinators: Mutex<[String; 2]>,
    /// Each as its job's id and the body that was sent.
    pub acknowledged: Mutex<Vec<(String, Value)>>,
}

pub struct Link {
    pub url: String,
    /// The coordinator that it tries first.
    pub side: usize,
    pub is_cut: watch::Sender<bool>,
    pub severed: AtomicUsize,
    /// The next evidence goes to both coordinators at once, and their answers are lost.
    pub doubles: AtomicBool,
    pub doubled: AtomicUsize,
    network: Arc<Network>,
    client: reqwest::Client,
}

impl Link {
    pub fn open(runtime: &Runtime, network: &Arc<Network>, side: usize) -> Arc<Self> {
        let [wire, balancer] =
            [(); 2].map(|()| runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap());
        let behind = balancer.local_addr().unwrap();
        let link = Arc::new(Self {
            url: format!("http://{}", wire.local_addr().unwrap()),
            side,
            is_cut: watch::Sender::new(false),
            severed: AtomicUsize::new(0),
            doubles: AtomicBool::new(false),
            doubled: AtomicUsize::new(0),
            network: Arc::clone(network),
            client: client(),
        });
        let routes = Router::new().fallback(balance).with_state(Arc::clone(&link));
        runtime.spawn(axum::serve(balancer, routes).into_future());

        let shared = Arc::clone(&link);
        runtime.spawn(async move {
            while let Ok((mut near, _)) = wire.accept().await {
                let link = Arc::clone(&shared);
                tokio::spawn(async move {
                    let (mut far, mut is_cut) = (TcpStream::connect(behind).await.unwrap(), link.is_cut.subscribe());
                    tokio::select! {
                        biased;
                        _ = is_cut.wait_for(|is_cut| *is_cut) => drop(link.severed.fetch_add(1, SeqCst)),
                        _ = copy_bidirectional(&mut near, &mut far) => {}
                    }
                });
            }
        });
        link
    }

    async fn forward(&self, side: usize, head: &Parts, body: &Bytes) -> reqwest::Result<Passed> {
        let url = format!("{}{}", self.network.coordinators.lock().unwrap()[side], head.uri);
        let request = self.client.request(head.method.clone(), url).headers(head.headers.clone());
        let answer = request.body(body.clone()).send().await?;
        if let Some(job) = job_of_evidence(head).filter(|_| answer.status().is_success()) {
            let sent = serde_json::from_slice(body).unwrap();
            self.network.acknowledged.lock().unwrap().push((job.to_owned(), sent));
        }
        let kind = answer.headers().get(CONTENT_TYPE).map(|kind| (CONTENT_TYPE, kind.clone()));
        Ok((answer.status(), kind.into_iter().collect(), answer.bytes().await?))
    }
}

async fn balance(State(link): State<Arc<Link>>, request: Request) -> Result<Passed, StatusCode> {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, usize::MAX).await.map_err(|_| StatusCode::BAD_GATEWAY)?;
    if job_of_evidence(&head).is_some() && link.doubles.swap(false, SeqCst) {
        let _lost = tokio::join!(link.forward(0, &head, &body), link.forward(1, &head, &body));
        link.doubled.fetch_add(1, SeqCst);
        return Err(StatusCode::BAD_GATEWAY);
    }
    match link.forward(link.side, &head, &body).await {
        Err(error) if error.is_connect() => link.forward(1 - link.side, &head, &body).await,
        answer => answer,
    }
    .map_err(|_| StatusCode::BAD_GATEWAY)
}

fn job_of_evidence(head: &Parts) -> Option<&str> {
    head.uri.path().strip_suffix("/attempts")?.rsplit('/').next()
}
