//! The routes of a NeMo Gym resources server. Gym's agent calls the model, and a cookie names its episode.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::Response;
use axum::routing::{get, post};
use serde_json::{Map, Value, json};
use workbench_agent::rollout::{OUT_OF_STEPS, Rollout, drop_paging, request_of};
use workbench_core::episode::{Ending, Reply, arguments_of};
use workbench_core::{content_hash, json, limits};

use super::live::{LiveEpisode, LoadedEpisode};
use super::sessions::{Refusal, TrainingServer};
use super::tasks::ServedTask;
use super::{error_response, json_response};

const COOKIE: &str = "workbench_session";

pub fn routes() -> Router<Arc<TrainingServer>> {
    let health = || get(async || json_response(json!({"status": "ok"})));
    Router::new()
        .route("/", health())
        .route("/health", health())
        .route("/reverify_mode", get(async || json_response(json!("stateless"))))
        .route("/{name}", post(answer))
}

async fn answer(
    State(server): State<Arc<TrainingServer>>,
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
        ("seed_session", Ok(line)) => seed(&server, &line, &mut id).await,
        ("verify", Ok(line)) => verify(&server, line, &id).await,
        ("aggregate_metrics", Ok(request)) => Ok(metrics(&request)),
        ("close_session", Ok(request)) => {
            server.close_session(&session_id(&request).unwrap_or(id.clone())).await;
            Ok(json!({"resources_session_id": request["resources_session_id"]}))
        }
        ("seed_session" | "verify" | "aggregate_metrics" | "close_session", Err(cause)) => {
            Err(Refusal::Invalid(format!("the body is not JSON: {cause}")))
        }
        (tool, _) => match call(&server, &id, tool, &text).await {
            Some(output) => output.map(|output| json!({"output": output})),
            None => {
                let detail = "there is no session, or it was idle for too long; post the task to /seed_session first";
                return error_response(StatusCode::BAD_REQUEST, detail);
            }
        },
    };
    let mut response = outcome.map(json_response).unwrap_or_else(|refusal| {
        let status = match refusal {
            Refusal::Invalid(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Refusal::Failed(_) => StatusCode::INTERNAL_SERVER_ERROR,
            Refusal::Full(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        error_response(status, refusal)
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
async fn seed(server: &TrainingServer, request: &Value, id: &mut String) -> Result<Value, Refusal> {
    let line = request.get("task_data").filter(|it| it.is_object()).unwrap_or(request);
    let served = task_of(server, line).await?;
    let chosen_id = session_id(request);
    let (mut live, _) = server.start(served).await?;
    live.has_gyms_tools = line["task_id"].is_null();
    let (new_id, session) = server.open_session(chosen_id.as_deref())?;
    session.lock().await.live = Some(live);
    *id = new_id;
    if chosen_id.is_none() {
        return Ok(json!({}));
    }
    Ok(json!({"resources_session_id": request["resources_session_id"]}))
}

/// The id that Gym's newer runner chose for a session. It is hashed, since it need not be fit for a cookie.
fn session_id(request: &Value) -> Option<String> {
    request.get("resources_session_id").filter(|it| !it.is_null()).map(content_hash)
}

/// The task that a line means, by its `task_id` or, for a line of Gym's own, by its request.
async fn task_of(server: &TrainingServer, line: &Value) -> Result<ServedTask, Refusal> {
    let request = request_of(line);
    let name = line["task_id"].as_str().or(request.as_deref());
    let name =
        name.ok_or_else(|| Refusal::invalid("the line has no `task_id`, and no user's message"))?;
    let served = server.catalogue.find(name).await.map_err(Refusal::invalid)?;
    let is_other = match line["suite_hash"].as_str() {
        Some(hash) => hash != served.suite_hash(),
        None => {
            served.answer_keys().is_some()
                && request.as_ref().is_some_and(|it| *it != served.task.assignment().request)
        }
    };
    if is_other {
        let suite = server.catalogue.name();
        return Err(Refusal::Invalid(format!(
            "the line is of another suite than the one served, `{suite}`; export the tasks again"
        )));
    }
    Ok(served)
}

/// Makes a call in a session's episode, and gives its output. `None` if the session has no episode.
async fn call(
    server: &TrainingServer,
    id: &str,
    tool: &str,
    arguments: &str,
) -> Option<Result<String, Refusal>> {
    let session = server.session(id)?;
    let mut session = session.lock().await;
    let live = session.live.as_mut()?;
    let output = match live.resume(&server.catalogue).await {
        Ok(loaded) => Ok(act(live, &loaded, tool, arguments).await),
        Err(refusal) => Err(refusal),
    };
    session.used_at = Instant::now();
    Some(output)
}

async fn act(live: &mut LiveEpisode, loaded: &LoadedEpisode, tool: &str, text: &str) -> String {
    let parsed = if text.trim().is_empty() { Ok(Value::Null) } else { json::parse(text) };
    let mut arguments = parsed.map_err(|_| text.to_owned()).and_then(arguments_of);
    if live.has_gyms_tools
        && let Ok(arguments) = &mut arguments
    {
        drop_paging(tool, arguments);
    }
    live.call(loaded, tool, arguments).await.text
}

/// Adds its reward to a rollout's line. The rollout is played again, unless its session's episode must be used.
async fn verify(server: &TrainingServer, mut line: Value, id: &str) -> Result<Value, Refusal> {
    let ended = server.close_session(id).await;
    let served = task_of(server, &line).await?;
    let mut rollout =
        Rollout::of(&line).ok_or_else(|| Refusal::invalid("the line has no `response.output`"))?;
    // A replay would pay a second model again, and a shell does not give the same output twice.
    let is_judged = served.answer_keys().is_some();
    let is_repeatable = is_judged && served.suite.plan.set_of(&served.task).roles.is_empty();
    let ended = ended.filter(|it| !is_repeatable && it.task_id == served.task.assignment().task_id);
    let (mut live, loaded) = match ended {
        Some(mut live) => {
            let loaded = live.resume(&server.catalogue).await?;
            if is_judged {
                add_remarks_to_last_reply(&mut rollout);
            }
            (live, loaded)
        }
        None => {
            let (mut live, loaded) = server.start_brief(served).await?;
            live.has_gyms_tools = line["task_id"].is_null();
            let calls = rollout.calls.iter().zip(&rollout.remarks);
            for ((tool, arguments), remark) in calls.take(limits::ACTIONS + 1) {
                if is_judged {
                    loaded.episode.remark(remark).await;
                }
                act(&mut live, &loaded, tool, arguments).await;
            }
            (live, loaded)
        }
    };
    if let Some(cause) = rollout.forfeit() {
        live.forfeit = Some(cause);
    }
    let parts = match rollout.last_reply {
        Some(reply) => server.finish_with_reply(live, &loaded, reply).await?,
        None => server.finish(live, &loaded, Ending::Failed(OUT_OF_STEPS.to_owned())).await?,
    };
    for (name, value) in parts {
        line[name] = value;
    }
    Ok(line)
}

/// A session is sent only the calls, so what the model said beside them is heard at the end, where it is still judged.
fn add_remarks_to_last_reply(rollout: &mut Rollout) {
    let remarks = rollout.remarks.join("\n");
    if let Some(last) = &mut rollout.last_reply
        && !remarks.trim().is_empty()
    {
        *last =
            Reply::from_text(&format!("{}\n\n{}", remarks.trim(), last.text)).ended(last.finish);
    }
}

/// The mean of each part of the rewards. Like Gym, it leaves out masked rows, whose rewards measure a fault and not the
/// model.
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
