//! A web server on loopback, for sites that are inspected by URL.

use std::sync::{Arc, Mutex};

use axum::{Router, extract::Request, middleware::map_request};
use tokio::{net::TcpListener, task::JoinHandle};
use url::Url;

pub struct Server {
    pub url: Url,
    paths: Arc<Mutex<Vec<String>>>,
    task: JoinHandle<()>,
}

impl Server {
    pub async fn start(routes: Router) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap()).parse().unwrap();
        let paths = Arc::<Mutex<Vec<_>>>::default();
        let noted = Arc::clone(&paths);
        let routes = routes.layer(map_request(move |request: Request| {
            noted.lock().unwrap().push(request.uri().path().to_owned());
            async { request }
        }));
        let task = tokio::spawn(async { axum::serve(listener, routes).await.unwrap() });
        Self { url, paths, task }
    }

    pub fn was_asked_for(&self, path: &str) -> bool {
        self.paths.lock().unwrap().iter().any(|asked| asked == path)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}
