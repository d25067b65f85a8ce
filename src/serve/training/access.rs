//! Who may call a training server.

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use workbench_agent::mcp::http::is_local;
use workbench_core::content_hash;

/// Refuses pages of other origins. With a token, a request must also have it as its bearer token or as the first part
/// of its path.
pub fn guarded(routes: Router, token: Option<&str>) -> Router {
    // Hashes are compared, so that the time of a refusal tells nothing of the token.
    let hash = token.map(|it| content_hash(&it));
    Router::new().fallback_service(routes).layer(from_fn_with_state(hash, check))
}

async fn check(State(hash): State<Option<String>>, mut request: Request, next: Next) -> Response {
    if !request.headers().get_all(header::ORIGIN).iter().all(is_local) {
        return (StatusCode::FORBIDDEN, "pages of other origins may not call this server")
            .into_response();
    }
    let Some(hash) = hash else { return next.run(request).await };
    let is_token = |text: &str| content_hash(&text) == hash;
    let bearer = request.headers().get(header::AUTHORIZATION);
    let has_bearer =
        bearer.and_then(|it| it.to_str().ok()?.strip_prefix("Bearer ")).is_some_and(is_token);
    let rest = request.uri().path_and_query().and_then(|path| {
        let (first, rest) = path.as_str().get(1..)?.split_once('/')?;
        if is_token(first) { format!("/{rest}").parse().ok() } else { None }
    });
    match rest {
        Some(rest) => *request.uri_mut() = rest,
        None if has_bearer => {}
        None => return (StatusCode::UNAUTHORIZED, "this server needs its token").into_response(),
    }
    next.run(request).await
}
