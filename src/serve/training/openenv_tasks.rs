//! Which task an OpenEnv client means, and the routes of OpenEnv's Task API that tell it which there are.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use serde_json::{Value, json};
use workbench_core::{excerpt, json};

use super::sessions::{Refusal, TrainingServer};
use super::tasks::{Catalogue, ServedTask};
use super::{error_response, json_response};

const RESET_FIELDS: [&str; 5] = ["task_id", "split", "index", "seed", "episode_id"];

pub fn routes() -> Router<Arc<TrainingServer>> {
    Router::new()
        .route("/list_environments", get(async || json_response(json!(["workbench"]))))
        .route("/workbench/splits", get(splits))
        .route("/workbench/num_tasks", post(num_tasks))
        .route("/workbench/task", post(task))
}

/// The task that a `reset` asks for. Any other field is refused, since the client may have meant it to choose one.
pub async fn chosen(server: &TrainingServer, data: &Value) -> Result<ServedTask, Refusal> {
    if !data.is_object() && !data.is_null() {
        return Err(Refusal::invalid("the `data` of a reset must be an object"));
    }
    for (name, value) in data.as_object().into_iter().flatten() {
        if !value.is_null() && !RESET_FIELDS.contains(&name.as_str()) {
            return Err(Refusal::Invalid(format!(
                "a reset takes no `{}`; it takes `{}`",
                excerpt(name),
                RESET_FIELDS.join("`, `")
            )));
        }
    }
    let catalogue = &server.catalogue;
    check_split(catalogue, data)?;
    let served = match (&data["task_id"], &data["index"], &data["seed"]) {
        (Value::String(id), Value::Null, _) => catalogue.find(id).await,
        (Value::Null, Value::Null, Value::Null) => catalogue.for_seed(server.next_index()).await,
        (Value::Null, Value::Null, Value::Number(seed)) if !seed.is_f64() => {
            let index = seed.as_i128().unwrap_or(0).rem_euclid(catalogue.num_tasks().into());
            catalogue.for_seed(index as u64).await
        }
        (Value::Null, Value::Number(_), _) => catalogue.at(index_in(catalogue, data)?).await,
        _ => {
            return Err(Refusal::invalid(
                "give either a `task_id`, which is a string, or an `index` or a `seed`, which are whole numbers",
            ));
        }
    };
    served.map_err(Refusal::invalid)
}

async fn splits(State(server): State<Arc<TrainingServer>>) -> Response {
    let name = server.catalogue.split();
    let kind = match name {
        "train" => "train",
        "dev" => "validation",
        _ => "test",
    };
    json_response(json!([{"name": name, "type": kind}]))
}

async fn num_tasks(State(server): State<Arc<TrainingServer>>, body: Bytes) -> Response {
    let request = request_in(&server.catalogue, &body);
    respond(request.map(|_| json!({"num_tasks": server.catalogue.num_tasks()})))
}

async fn task(State(server): State<Arc<TrainingServer>>, body: Bytes) -> Response {
    respond(describe_task(&server.catalogue, &body).await)
}

async fn describe_task(catalogue: &Catalogue, body: &[u8]) -> Result<Value, Refusal> {
    let index = index_in(catalogue, &request_in(catalogue, body)?)?;
    let served = catalogue.at(index).await.map_err(Refusal::failed)?;
    Ok(json!({"task": {"id": served.task.assignment().task_id, "index": index}}))
}

fn request_in(catalogue: &Catalogue, body: &[u8]) -> Result<Value, Refusal> {
    let request = json::parse(&String::from_utf8_lossy(body)).map_err(Refusal::invalid)?;
    check_split(catalogue, &request)?;
    Ok(request)
}

/// A server has one split, so a client that names another would get tasks that it did not ask for.
fn check_split(catalogue: &Catalogue, request: &Value) -> Result<(), Refusal> {
    let split = &request["split"];
    if split.is_null() || *split == catalogue.split() {
        return Ok(());
    }
    Err(Refusal::Invalid(format!(
        "the only split served is `{}`, of suite `{}`; start another server for other tasks",
        catalogue.split(),
        catalogue.name()
    )))
}

fn index_in(catalogue: &Catalogue, request: &Value) -> Result<u64, Refusal> {
    let num_tasks = catalogue.num_tasks();
    match request["index"].as_u64() {
        Some(index) if index < num_tasks => Ok(index),
        _ => Err(Refusal::Invalid(format!(
            "`index` must be a whole number from 0 to {}",
            num_tasks.saturating_sub(1)
        ))),
    }
}

fn respond(outcome: Result<Value, Refusal>) -> Response {
    outcome.map(json_response).unwrap_or_else(|refusal| {
        let status = match refusal {
            Refusal::Invalid(_) => StatusCode::BAD_REQUEST,
            Refusal::Failed(_) | Refusal::Full(_) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        error_response(status, refusal)
    })
}
