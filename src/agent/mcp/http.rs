//! Streamable HTTP: one listener, and a secret address on it for each episode.
//!
//! Nothing is kept for a client, so one that vanishes leaves nothing behind.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use reqwest::Url;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;
use tokio::sync::Notify;

use super::Server;

pub const LOOPBACK: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);
const MAX_BODY_BYTES: usize = 1 << 20;

/// It listens for as long as its runtime lives.
#[derive(Clone)]
pub struct Listener {
    address: SocketAddr,
    routes: Arc<Mutex<HashMap<String, Arc<Route>>>>,
}

/// An episode's address, which stops answering when this is dropped.
pub struct Address {
    pub url: String,
    path: String,
    route: Arc<Route>,
    listener: Listener,
}

struct Route {
    server: Server,
    service: StreamableHttpService<Server, NeverSessionManager>,
    farewell: Notify,
}

impl Listener {
    pub async fn listen(address: SocketAddr) -> std::io::Result<Listener> {
        let socket = TcpListener::bind(address).await?;
        let listener = Listener { address: socket.local_addr()?, routes: Arc::default() };
        let routes = axum::Router::new().fallback(answer).with_state(listener.clone());
        tokio::spawn(
            axum::serve(socket.tap_io(|stream| drop(stream.set_nodelay(true))), routes)
                .into_future(),
        );
        Ok(listener)
    }

    pub fn add(&self, server: &Server) -> std::io::Result<Address> {
        let path = format!("/{}/mcp", crate::base::random_token()?);
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_max_request_body_bytes(MAX_BODY_BYTES);
        // Other machines know this one by names that we cannot list.
        let config = if self.address.ip() == LOOPBACK.ip() {
            config
        } else {
            config.disable_allowed_hosts()
        };
        let shared = server.clone();
        let service =
            StreamableHttpService::new(move || Ok(shared.clone()), Arc::default(), config);
        let route = Arc::new(Route { server: server.clone(), service, farewell: Notify::new() });
        self.routes().insert(path.clone(), route.clone());
        Ok(Address {
            url: format!("http://{}{path}", self.address),
            path,
            route,
            listener: self.clone(),
        })
    }

    fn routes(&self) -> MutexGuard<'_, HashMap<String, Arc<Route>>> {
        self.routes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Address {
    /// Comes when a client ends its session.
    pub async fn farewell(&self) {
        self.route.farewell.notified().await;
    }
}

impl Drop for Address {
    fn drop(&mut self) {
        self.listener.routes().remove(&self.path);
    }
}

async fn answer(State(listener): State<Listener>, request: Request) -> Response {
    if !request.headers().get_all(header::ORIGIN).iter().all(is_local) {
        return (StatusCode::FORBIDDEN, "pages of other origins may not call this server")
            .into_response();
    }
    let Some(route) = listener.routes().get(request.uri().path().trim_end_matches('/')).cloned()
    else {
        return StatusCode::NOT_FOUND.into_response();
    };
    if request.method() == Method::DELETE {
        route.farewell.notify_one();
        return StatusCode::OK.into_response();
    }
    let mut response = route.service.handle(request).await.map(Body::new);
    if response.status().is_success() {
        route.server.visit();
        // A client that is given a session id says when it leaves. The secret is in the path.
        if route.server.needs_farewell {
            response.headers_mut().insert("mcp-session-id", HeaderValue::from_static("episode"));
        }
    }
    response
}

fn is_local(origin: &HeaderValue) -> bool {
    let url = origin.to_str().ok().and_then(|text| Url::parse(text).ok());
    url.is_some_and(|url| matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")))
}
