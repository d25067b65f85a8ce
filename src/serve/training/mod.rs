//! Offers a whole suite, or a training set, as an environment for a trainer.

mod access;
mod capacity;
mod connections;
mod gym;
mod gym_files;
mod live;
mod openenv;
mod openenv_tasks;
mod rewards;
mod sessions;
mod task_source;
mod tasks;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::extract::DefaultBodyLimit;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use capacity::Capacity;
use connections::BoundedListener;
pub use gym_files::write_gym_files;
use rewards::Rewards;
use serde_json::{Value, json};
use sessions::TrainingServer;
pub use task_source::{MadeSuite, TaskSource};
use tasks::Catalogue;
use workbench_agent::signals::interrupt;
use workbench_core::error::{Error, Result};
use workbench_core::{counted, limits};

use crate::import::Importer;
use crate::run::plan::AgentSpec;
use crate::run::training_log::TrainingLog;
use crate::run::{self, RunOptions};

/// By default, the largest share of training data that doing nothing may pass.
pub const DEFAULT_MAX_IDLE_SHARE: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Protocol {
    /// OpenEnv's WebSocket and JSON-RPC routes
    Openenv,
    /// A resources server for NeMo Gym
    NemoGym,
}

/// How a trainer's server listens, gives rewards and limits its episodes.
pub struct TrainingOptions {
    pub protocol: Protocol,
    pub address: SocketAddr,
    /// What every request must show.
    pub token: Option<String>,
    /// The name of a rule set, if not the default.
    pub rules: Option<String>,
    /// A select that shapes the reward.
    pub reward_file: Option<PathBuf>,
    /// How many episodes may be live at once. By default, as many as fit the machine.
    pub max_episodes: Option<usize>,
    /// The largest share of a training set's seeds that may give a task which doing nothing passes.
    pub max_idle_share: f64,
    /// An episode is freed after so long without a call.
    pub idle_limit: Duration,
    pub is_journalled: bool,
}

/// Serves until it is interrupted, or a journal cannot be written. `announce` is told the URL.
pub fn serve(
    importer: &mut Importer,
    options: &RunOptions,
    training: &TrainingOptions,
    announce: impl FnOnce(&str) + Send,
) -> Result<()> {
    let catalogue = Catalogue::load(importer, options, training.protocol, training.max_idle_share)?;
    let plan = &catalogue.first.plan;
    let rewards = Rewards::start(&importer.store, plan, training)?;
    let log =
        if training.is_journalled { Some(TrainingLog::new(&importer.root, plan)?) } else { None };
    let capacity = Capacity::claim(plan, training.max_episodes);
    importer.notice(format!(
        "serving the {} tasks of suite `{}`, with room for {} and {}",
        catalogue.num_tasks(),
        catalogue.name(),
        counted(capacity.max_episodes as u64, "live episode"),
        counted(capacity.max_connections as u64, "connection")
    ));
    let server =
        Arc::new(TrainingServer::new(catalogue, rewards, log, capacity, training.idle_limit));
    importer.store.detach()?;
    run::block_on(async {
        let stop = interrupt(options.stops_on_signals);
        let failed =
            |cause| Error::Setting(format!("cannot listen on {}: {cause}", training.address));
        let socket = tokio::net::TcpListener::bind(training.address).await.map_err(failed)?;
        let (routes, prefix) = match training.protocol {
            Protocol::Openenv => (openenv::routes(), training.token.as_deref()),
            Protocol::NemoGym => (gym::routes(), None),
        };
        let routes = routes.layer(DefaultBodyLimit::max(limits::DOCUMENT_BYTES as usize));
        let routes = access::guarded(routes.with_state(server.clone()), training.token.as_deref());
        let path: String = prefix.iter().map(|it| format!("/{it}")).collect();
        announce(&format!("http://{}{path}", socket.local_addr().map_err(failed)?));
        let socket = BoundedListener::new(socket, capacity.max_connections);
        tokio::select! {
            served = axum::serve(socket, routes).into_future() => served.map_err(failed),
            failure = server.free_abandoned_episodes() => Err(failure),
            () = stop => Ok(()),
        }
    })?
}

impl Protocol {
    fn agent(self) -> AgentSpec {
        let name = if self == Protocol::Openenv { "openenv" } else { "nemo-gym" };
        let settings = json!({"served": true, "trainer_protocol": name});
        AgentSpec::with_settings(workbench_core::json::object(settings))
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn json_response(value: Value) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], value.to_string()).into_response()
}

/// An error in the form that both protocols' clients expect, which is FastAPI's.
fn error_response(status: StatusCode, cause: impl ToString) -> Response {
    (status, json_response(json!({"detail": cause.to_string()}))).into_response()
}
