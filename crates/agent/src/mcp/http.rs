//! Streamable HTTP: one listener, and a secret address on it for each episode.
//!
//! The episode belongs to the address, and not to a session.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use reqwest::Url;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;

use super::Server;
use super::sessions::Sessions;

pub const LOOPBACK: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);
const MAX_BODY_BYTES: usize = 1 << 20;
const SESSION_HEADER: &str = "mcp-session-id";

/// An HTTP server for any number of episodes. It listens for as long as its runtime lives.
#[derive(Clone)]
pub struct Listener {
    address: SocketAddr,
    routes: Arc<Mutex<HashMap<String, Arc<EpisodeService>>>>,
}

/// An episode's address, which stops answering when this is dropped.
pub struct Address {
    pub url: String,
    path: String,
    route: Arc<EpisodeService>,
    listener: Listener,
}

/// What answers at one episode's address.
struct EpisodeService {
    server: Server,
    service: StreamableHttpService<Server, NeverSessionManager>,
    sessions: Sessions,
}

/// Closes the session with this id when it is dropped.
struct SessionGuard(Arc<EpisodeService>, String);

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
        let path = format!("/{}/mcp", workbench_core::random_token()?);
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
        let route = Arc::new(EpisodeService {
            server: server.clone(),
            service,
            sessions: Sessions::default(),
        });
        self.routes().insert(path.clone(), route.clone());
        Ok(Address {
            url: format!("http://{}{path}", self.address),
            path,
            route,
            listener: self.clone(),
        })
    }

    fn routes(&self) -> MutexGuard<'_, HashMap<String, Arc<EpisodeService>>> {
        self.routes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Address {
    /// Waits until the client has gone, or has stayed away for `idle_limit`.
    pub async fn wait_until_gone(&self, idle_limit: Duration) {
        self.route.sessions.wait_until_gone(idle_limit).await;
    }
}

impl Drop for SessionGuard {
    fn drop(&mut self) {
        self.0.sessions.set_open(&self.1, false);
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
    let session =
        request.headers().get(SESSION_HEADER).and_then(|it| it.to_str().ok()).map(str::to_owned);
    match (request.method(), &session) {
        (&Method::DELETE, Some(id)) => route.sessions.set_open(id, false),
        (&Method::DELETE, None) => route.sessions.end(),
        (&Method::GET, Some(id)) if route.server.needs_session_end => {
            return keep_alive_stream(route, id);
        }
        _ => return forward_to_service(&route, request, session).await,
    }
    StatusCode::OK.into_response()
}

async fn forward_to_service(
    route: &EpisodeService,
    request: Request,
    session: Option<String>,
) -> Response {
    let (head, body) = request.into_parts();
    let Ok(body) = axum::body::to_bytes(body, MAX_BODY_BYTES).await else {
        return StatusCode::PAYLOAD_TOO_LARGE.into_response();
    };
    let message: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
    let mut response =
        route.service.handle(Request::from_parts(head, Body::from(body))).await.map(Body::new);
    if !response.status().is_success() {
        return response;
    }
    route.server.visit();
    if message["method"] == "tools/call" {
        route.sessions.record_call();
        if let Some(id) = &session {
            route.sessions.set_open(id, true);
        }
    }
    // A client that is given a session id says when it leaves. The secret is in the path.
    if message["method"] == "initialize"
        && route.server.needs_session_end
        && let Ok(id) = HeaderValue::from_str(&route.sessions.open())
    {
        response.headers_mut().insert(SESSION_HEADER, id);
    }
    response
}

/// A session's stream of notifications, of which there are none. It only shows whether the client is still there.
fn keep_alive_stream(route: Arc<EpisodeService>, session: &str) -> Response {
    let beats = futures::stream::unfold(
        (SessionGuard(route, session.to_owned()), Duration::ZERO),
        async |(guard, wait)| {
            tokio::time::sleep(wait).await;
            Some((Ok::<_, std::convert::Infallible>(":\n\n"), (guard, Duration::from_secs(1))))
        },
    );
    ([(header::CONTENT_TYPE, "text/event-stream")], Body::from_stream(beats)).into_response()
}

/// Whether an `Origin` header names this machine.
pub fn is_local(origin: &HeaderValue) -> bool {
    let url = origin.to_str().ok().and_then(|text| Url::parse(text).ok());
    url.is_some_and(|url| matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")))
}
