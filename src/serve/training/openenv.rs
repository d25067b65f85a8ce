//! OpenEnv's routes. Its client raises on an error, so a model's mistake is always an observation.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Bytes;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{RawQuery, State};
use axum::response::Response;
use axum::routing::{get, post};
use serde_json::{Map, Value, json};
use workbench_core::episode::{Ending, Observation, Reply, ToolSpec, arguments_of, native_name};
use workbench_core::{json, random_token};

use super::sessions::{Refusal, Session, SharedSession, TrainingServer};
use super::{json_response, openenv_tasks};

const FINISH: &str = "finish";
const MAX_MESSAGE_BYTES: usize = 1 << 20;
/// A message that is too long is still read, up to this size, since the socket could not go on otherwise.
const MAX_READ_BYTES: usize = 16 << 20;
/// The size of each socket's buffer, which would otherwise be 128 kB.
const READ_BUFFER_BYTES: usize = 4096;
const NO_SESSION: &str =
    "there is no such session; it may have been closed, or left idle for too long";

/// What a call gave and, if it ended the episode, the reward with its parts.
struct CallResult {
    observation: Observation,
    /// OpenEnv's name for what was wrong with the call itself. A tool's own refusal is an ordinary result.
    error_type: Option<&'static str>,
    parts: Option<Map<String, Value>>,
}

pub fn routes() -> Router<Arc<TrainingServer>> {
    let fixed = |value: Value| get(async move || json_response(value.clone()));
    let version = env!("CARGO_PKG_VERSION");
    let any = json!({"type": "object"});
    openenv_tasks::routes()
        .route("/ws", get(upgrade))
        .route("/mcp", post(remote_call))
        .route("/health", fixed(json!({"status": "healthy"})))
        .route("/metadata", fixed(json!({"name": "workbench", "description": env!("CARGO_PKG_DESCRIPTION"), "version": version})))
        .route("/schema", fixed(json!({"action": any, "observation": any, "state": any})))
        .route("/openapi.json", fixed(json!({"openapi": "3.1.0", "info": {"title": "workbench", "version": version}, "paths": {"/health": {}, "/metadata": {}, "/schema": {}, "/mcp": {}}})))
}

async fn upgrade(
    State(server): State<Arc<TrainingServer>>,
    RawQuery(query): RawQuery,
    socket: WebSocketUpgrade,
) -> Response {
    let id = query.and_then(|it| {
        Some(it.split('&').find_map(|it| it.strip_prefix("session_id="))?.to_owned())
    });
    let socket = socket.max_message_size(MAX_READ_BYTES).read_buffer_size(READ_BUFFER_BYTES);
    socket.on_upgrade(async move |mut socket| {
        let refusal = match id.map(|id| server.session(&id)) {
            Some(Some(session)) => return converse(&server, &session, &mut socket).await,
            Some(None) => error("SESSION_ERROR", NO_SESSION),
            None => match server.open_session(None) {
                Ok((id, session)) => {
                    converse(&server, &session, &mut socket).await;
                    return drop(server.close_session(&id).await);
                }
                Err(refusal) => refused(refusal),
            },
        };
        drop(socket.send(Message::text(refusal.to_string())).await);
    })
}

async fn converse(server: &TrainingServer, session: &SharedSession, socket: &mut WebSocket) {
    while let Some(received) = socket.recv().await {
        let reply = match received {
            // The socket gives nothing more after this.
            Err(cause) => refused(Refusal::Invalid(format!("the message cannot be read: {cause}"))),
            Ok(Message::Ping(_) | Message::Pong(_) | Message::Close(_)) => continue,
            Ok(Message::Text(text)) if text.len() > MAX_MESSAGE_BYTES => too_long(),
            Ok(Message::Binary(bytes)) if bytes.len() > MAX_MESSAGE_BYTES => too_long(),
            Ok(frame) => match json::parse(frame.to_text().unwrap_or_default()) {
                Ok(message) if message["type"] == "close" => {
                    return drop(socket.send(Message::Close(None)).await);
                }
                Ok(message) => answer(server, &mut *session.lock().await, &message).await,
                Err(cause) => error("INVALID_JSON", cause),
            },
        };
        if socket.send(Message::text(reply.to_string())).await.is_err() {
            return;
        }
    }
}

async fn answer(server: &TrainingServer, session: &mut Session, message: &Value) -> Value {
    let data = match message["type"].as_str() {
        Some("reset") => reset(server, session, &message["data"]).await,
        Some("step") => step(server, session, &message["data"]).await,
        Some("state") => {
            return json!({"type": "state", "data": {"episode_id": session.episode_id, "step_count": session.step_count}});
        }
        _ => return error("UNKNOWN_TYPE", "`type` must be `reset`, `step`, `state` or `close`"),
    };
    session.used_at = Instant::now();
    data.map_or_else(refused, |data| json!({"type": "observation", "data": data}))
}

async fn reset(
    server: &TrainingServer,
    session: &mut Session,
    data: &Value,
) -> Result<Value, Refusal> {
    let served = openenv_tasks::chosen(server, data).await?;
    session.live = None;
    let (live, loaded) = server.start(served).await?;
    let mut observation = json!({"task_id": live.task_id, "messages": loaded.opening()});
    // One of the clients keeps nothing but `metadata`.
    observation["metadata"] = observation.clone();
    session.episode_id =
        data["episode_id"].as_str().map(str::to_owned).or_else(|| random_token().ok());
    session.live = Some(live);
    session.step_count = 0;
    Ok(json!({"observation": observation, "reward": null, "done": false}))
}

async fn step(
    server: &TrainingServer,
    session: &mut Session,
    action: &Value,
) -> Result<Value, Refusal> {
    let name = match (action["type"].as_str(), action["tool_name"].as_str()) {
        (Some("call_tool"), Some(name)) => name,
        (Some("list_tools"), _) => {
            return Ok(
                json!({"observation": tools(server, session).await?, "reward": null, "done": false}),
            );
        }
        _ => {
            return Err(Refusal::invalid(
                "an action is `list_tools`, or `call_tool` with a `tool_name`",
            ));
        }
    };
    let CallResult { observation: Observation { text, is_error }, error_type, parts } =
        call(server, session, name, &action["arguments"]).await?;
    let mut observation = if is_error && error_type.is_some() {
        json!({"tool_name": name, "result": null, "error": {"error_type": error_type, "message": text}})
    } else {
        json!({"tool_name": name, "result": {"data": text}, "error": null})
    };
    let is_done = parts.is_some();
    let parts = json!(parts.unwrap_or_default());
    if is_done {
        observation["metadata"] = parts.clone();
    }
    Ok(json!({"observation": observation, "reward": parts["reward"], "done": is_done}))
}

/// The tools of the session's episode or, before a reset, those of the first task.
async fn tools(server: &TrainingServer, session: &mut Session) -> Result<Value, Refusal> {
    let mut tools = match &mut session.live {
        Some(live) => live.resume(&server.catalogue).await?.episode.tools().to_vec(),
        None => {
            let served = server.catalogue.at(0).await.map_err(Refusal::failed)?;
            let (_live, loaded) = server.start_brief(served).await?;
            loaded.episode.tools().to_vec()
        }
    };
    let mut finish = match server.catalogue.first.plan.first_set().answer_keys {
        Some(_) => ToolSpec::new(
            FINISH,
            "Ends the task. Give `answer` if the user asked a question.",
            &["answer"],
        ),
        // These environments have their own ways to hand in an answer.
        None => ToolSpec::new(FINISH, "Gives up on the task.", &[]),
    };
    finish.schema["required"] = json!([]);
    tools.push(finish.into());
    let listed = |it: &Arc<ToolSpec>| json!({"name": it.native_name, "description": it.description, "input_schema": it.schema});
    Ok(json!({"tools": tools.iter().map(listed).collect::<Value>()}))
}

async fn call(
    server: &TrainingServer,
    session: &mut Session,
    name: &str,
    arguments: &Value,
) -> Result<CallResult, Refusal> {
    let mut live = session.live.take().ok_or_else(|| {
        Refusal::failed("no episode is under way: none was started, it has ended, or it was idle for too long; reset first")
    })?;
    let loaded = live.resume(&server.catalogue).await?;
    session.step_count += 1;
    if name == FINISH {
        let parts = match &arguments["answer"] {
            // The call itself then says that the model has finished.
            Value::Null => server.finish(live, &loaded, Ending::Answered(String::new())).await?,
            answer => {
                let reply = Reply::from_text(&workbench_core::records::cell(answer.clone()));
                server.finish_with_reply(live, &loaded, reply).await?
            }
        };
        let observation = Observation::data(json!(parts).to_string());
        return Ok(CallResult { observation, error_type: None, parts: Some(parts) });
    }
    let wanted = native_name(name);
    let arguments = arguments_of(arguments.clone());
    let error_type = match loaded.episode.tools().iter().find(|it| it.native_name == wanted) {
        None => Some("tool_not_found"),
        Some(tool) if arguments.as_ref().is_ok_and(|it| matches_schema(tool, it)) => None,
        Some(_) => Some("invalid_args"),
    };
    let observation = live.call(&loaded, name, arguments).await;
    if let Some(ending) = live.forced_ending(&loaded).await {
        let parts = Some(server.finish(live, &loaded, ending).await?);
        return Ok(CallResult { observation, error_type, parts });
    }
    session.live = Some(live);
    Ok(CallResult { observation, error_type, parts: None })
}

fn matches_schema(ToolSpec { schema, .. }: &ToolSpec, arguments: &Map<String, Value>) -> bool {
    let mut required =
        schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    required.all(|name| arguments.contains_key(name))
        && arguments.keys().all(|name| schema["properties"].get(name).is_some())
}

/// Answers a request in JSON-RPC, with either a `result` or an `error`.
async fn remote_call(State(server): State<Arc<TrainingServer>>, body: Bytes) -> Response {
    let request = json::parse(&String::from_utf8_lossy(&body));
    let id = request.as_ref().map_or(Value::Null, |it| it["id"].clone());
    let outcome = match request {
        Ok(request) => dispatch(&server, &request).await,
        Err(cause) => Err((-32700, cause.to_string())),
    };
    json_response(match outcome {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err((code, message)) => {
            json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
        }
    })
}

async fn dispatch(server: &TrainingServer, request: &Value) -> Result<Value, (i32, String)> {
    let parameters = &request["params"];
    let failed = |it: Refusal| (-32000, it.to_string());
    let id = parameters["session_id"].as_str().unwrap_or_default();
    let session = || server.session(id).ok_or((-32602, NO_SESSION.to_owned()));
    match request["method"].as_str() {
        Some("openenv/session/create") => {
            Ok(json!({"session_id": server.open_session(None).map_err(failed)?.0}))
        }
        Some("openenv/session/close") => {
            server.close_session(id).await;
            Ok(json!({"session_id": id, "closed": true}))
        }
        Some("tools/list") if id.is_empty() => {
            tools(server, &mut Session::new()).await.map_err(failed)
        }
        Some("tools/list") => tools(server, &mut *session()?.lock().await).await.map_err(failed),
        Some("tools/call") => {
            let session = session()?;
            let name = parameters["name"].as_str().unwrap_or_default();
            let session = &mut *session.lock().await;
            let called = call(server, session, name, &parameters["arguments"]).await;
            session.used_at = Instant::now();
            let CallResult { observation, parts, .. } = called.map_err(failed)?;
            // This route has no other place for the reward of an episode that ended by itself.
            Ok(match parts {
                Some(parts) if name != FINISH => {
                    json!({"data": format!("{}\n\n{}", observation.text, json!(parts))})
                }
                _ => json!({"data": observation.text}),
            })
        }
        Some(_) => Err((-32601, "there is no such method".to_owned())),
        None => Err((-32600, "the request has no `method`".to_owned())),
    }
}

fn too_long() -> Value {
    refused(Refusal::Invalid(format!(
        "a message may have at most {} MiB, so this one was ignored",
        MAX_MESSAGE_BYTES >> 20
    )))
}

fn refused(refusal: Refusal) -> Value {
    let code = match refusal {
        Refusal::Invalid(_) => "VALIDATION_ERROR",
        Refusal::Failed(_) => "EXECUTION_ERROR",
        Refusal::Full(_) => "CAPACITY_REACHED",
    };
    error(code, refusal)
}

fn error(code: &str, message: impl ToString) -> Value {
    json!({"type": "error", "data": {"message": message.to_string(), "code": code}})
}
