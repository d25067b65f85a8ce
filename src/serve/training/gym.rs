//! The routes of a NeMo Gym resources server. Gym's agent calls the model, and a cookie names its episode.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde_json::{Map, Value, json};
use workbench_agent::rollout::{OUT_OF_STEPS, Rollout, drop_paging, request_of};
use workbench_core::episode::{Ending, arguments_of};
use workbench_core::{content_hash, json, limits};

use super::json_response;
use super::live::{Live, Playing};
use super::sessions::{Refusal, Trainer};
use super::tasks::ServedTask;

const COOKIE: &str = "workbench_session";

pub fn routes() -> Router<Arc<Trainer>> {
    let health = || get(async || json_response(json!({"status": "ok"})));
    Router::new()
        .route("/", health())
        .route("/health", health())
        .route("/reverify_mode", get(async || json_response(json!("stateless"))))
        .route("/{name}", post(answer))
}

async fn answer(
    State(trainer): State<Arc<Trainer>>,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let cookies = headers.get_all(header::COOKIE).iter().filter_map(|it| it.to_str().ok());
    let cookie = cookies
        .flat_map(|it| it.split(';'))
        .find_map(|it| it.trim().strip_prefix(COOKIE)?.strip_prefix('='));
    let mut id = cookie.unwrap_or_default().to_owned();
    let text = String::from_utf8_lossy(&body);
    let outcome = match (name.as_str(), json::parse(&text)) {
        ("seed_session", Ok(line)) => seed(&trainer, &line, &mut id).await,
        ("verify", Ok(line)) => verify(&trainer, line, &id).await,
        ("aggregate_metrics", Ok(request)) => Ok(metrics(&request)),
        ("close_session", Ok(request)) => {
            trainer.close_session(&session_id(&request).unwrap_or(id.clone())).await;
            Ok(json!({"resources_session_id": request["resources_session_id"]}))
        }
        ("seed_session" | "verify" | "aggregate_metrics" | "close_session", Err(cause)) => {
            Err(Refusal::Invalid(format!("the body is not JSON: {cause}")))
        }
        (tool, _) => match call(&trainer, &id, tool, &text).await {
            Some(output) => output.map(|output| json!({"output": output})),
            None => {
                let detail = "there is no session, or it was idle for too long; post the task to /seed_session first";
                return (StatusCode::BAD_REQUEST, json_response(json!({"detail": detail})))
                    .into_response();
            }
        },
    };
    let mut response = outcome.map(json_response).unwrap_or_else(|refusal| {
        let status = match refusal {
            Refusal::Invalid(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Refusal::Failed(_) => StatusCode::INTERNAL_SERVER_ERROR,
            Refusal::Full(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        (status, json_response(json!({"detail": refusal.to_string()}))).into_response()
    });
    // Gym's agent keeps only the cookies of the last response.
    if let Ok(cookie) = HeaderValue::from_str(&format!("{COOKIE}={id}; Path=/"))
        && !id.is_empty()
    {
        response.headers_mut().insert(header::SET_COOKIE, cookie);
    }
    response
}

/// Starts an episode of the task in the request. `id` becomes that of the new session.
async fn seed(trainer: &Trainer, request: &Value, id: &mut String) -> Result<Value, Refusal> {
    let line = request.get("task_data").filter(|it| it.is_object()).unwrap_or(request);
    let served = task_of(trainer, line).await?;
    let chosen_id = session_id(request);
    let (mut live, _) = trainer.start(served).await?;
    live.has_gyms_tools = line["task_id"].is_null();
    let (new_id, session) = trainer.open_session(chosen_id.as_deref())?;
    session.lock().await.live = Some(live);
    *id = new_id;
    Ok(chosen_id
        .map_or(json!({}), |_| json!({"resources_session_id": request["resources_session_id"]})))
}

/// Gym's newer runner chooses the id, which need not be fit for a cookie.
fn session_id(request: &Value) -> Option<String> {
    request.get("resources_session_id").filter(|it| !it.is_null()).map(content_hash)
}

/// The task that a line means, by its `task_id` or, for a line of Gym's own, by its request.
async fn task_of(trainer: &Trainer, line: &Value) -> Result<ServedTask, Refusal> {
    let request = request_of(line);
    let name = line["task_id"].as_str().or(request.as_deref());
    let name =
        name.ok_or_else(|| Refusal::invalid("the line has no `task_id`, and no user's message"))?;
    let served = trainer.catalogue.find(name).await.map_err(Refusal::invalid)?;
    let is_other = match line["suite_hash"].as_str() {
        Some(hash) => hash != served.suite_hash(),
        None => {
            served.answer_keys().is_some()
                && request.as_ref().is_some_and(|it| *it != served.task.assignment().request)
        }
    };
    if is_other {
        let suite = trainer.catalogue.name();
        return Err(Refusal::Invalid(format!(
            "the line is of another suite than the one served, `{suite}`; export the tasks again"
        )));
    }
    Ok(served)
}

/// Makes a call in a session's episode, and gives its output. `None` if the session has no episode.
async fn call(
    trainer: &Trainer,
    id: &str,
    tool: &str,
    arguments: &str,
) -> Option<Result<String, Refusal>> {
    let session = trainer.session(id)?;
    let mut session = session.lock().await;
    let live = session.live.as_mut()?;
    let output = match live.resume(&trainer.catalogue).await {
        Ok(playing) => Ok(act(live, &playing, tool, arguments).await),
        Err(refusal) => Err(refusal),
    };
    session.used_at = Instant::now();
    Some(output)
}

async fn act(live: &mut Live, playing: &Playing, tool: &str, text: &str) -> String {
    let parsed = if text.trim().is_empty() { Ok(Value::Null) } else { json::parse(text) };
    let mut arguments = parsed.map_err(|_| text.to_owned()).and_then(arguments_of);
    if live.has_gyms_tools
        && let Ok(arguments) = &mut arguments
    {
        drop_paging(tool, arguments);
    }
    live.call(playing, tool, arguments).await.text
}

async fn verify(trainer: &Trainer, mut line: Value, id: &str) -> Result<Value, Refusal> {
    let ended = trainer.close_session(id).await;
    let served = task_of(trainer, &line).await?;
    let rollout =
        Rollout::of(&line).ok_or_else(|| Refusal::invalid("the line has no `response.output`"))?;
    // A replay would pay a second model again, and a shell does not give the same output twice.
    let ended = ended.filter(|it| {
        served.answer_keys().is_none() && it.task_id == served.task.assignment().task_id
    });
    let (mut live, playing) = match ended {
        Some(mut live) => {
            let playing = live.resume(&trainer.catalogue).await?;
            (live, playing)
        }
        None => {
            let (mut live, playing) = trainer.start_brief(served).await?;
            live.has_gyms_tools = line["task_id"].is_null();
            for (tool, arguments) in rollout.calls.iter().take(limits::ACTIONS + 1) {
                act(&mut live, &playing, tool, arguments).await;
            }
            (live, playing)
        }
    };
    if let Some(cause) = rollout.forfeit() {
        live.forfeit = Some(cause);
    }
    let parts = match rollout.last_reply {
        Some(reply) => trainer.finish_with_reply(live, &playing, reply).await?,
        None => trainer.finish(live, &playing, Ending::Failed(OUT_OF_STEPS.to_owned())).await?,
    };
    for (name, value) in parts {
        line[name] = value;
    }
    Ok(line)
}

/// Like Gym, it leaves out masked rows, whose rewards measure a fault and not the model.
fn metrics(request: &Value) -> Value {
    let mean = |name: &str| {
        let rows = request["verify_responses"].as_array()?.iter();
        let parts = rows.filter(|it| it["mask_sample"] != true).map(|it| &it[name]);
        let values: Vec<_> =
            parts.filter_map(|it| it.as_f64().or(it.as_bool().map(f64::from))).collect();
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        (!values.is_empty()).then(|| (format!("mean/{name}"), json!(mean)))
    };
    let means: Map<_, _> =
        ["reward", "correct", "side_effect", "progress"].into_iter().filter_map(mean).collect();
    json!({"group_level_metrics": [], "agent_metrics": means, "key_metrics": means})
}
