//! Offers a whole suite, or a training set, as an environment for a trainer.

mod access;
mod gym;
mod gym_files;
mod openenv;
mod rewards;
mod sessions;
mod tasks;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::DefaultBodyLimit;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use serde_json::{Value, json};

pub use gym_files::write_gym_files;

use crate::agent::signals::interrupt;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::import::Importer;
use crate::run::training_log::TrainingLog;
use crate::run::{self, RunOptions};
use sessions::Trainer;
use tasks::Catalogue;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Protocol {
    /// OpenEnv's WebSocket and JSON-RPC routes
    Openenv,
    /// A resources server for NeMo Gym
    NemoGym,
}

pub struct TrainingOptions {
    pub protocol: Protocol,
    pub address: SocketAddr,
    /// What every request must show.
    pub token: Option<String>,
    /// The name of a rule set, if not the default.
    pub rules: Option<String>,
    /// A select that shapes the reward.
    pub reward_file: Option<PathBuf>,
    pub max_episodes: usize,
    /// An episode is freed after so long without a call.
    pub idle_limit: Duration,
    pub is_journalled: bool,
}

/// Blocks until it is interrupted, or a journal cannot be written. `announce` is told the URL.
pub fn serve(
    importer: &mut Importer,
    options: &RunOptions,
    training: &TrainingOptions,
    announce: impl FnOnce(&str) + Send,
) -> Result<()> {
    let catalogue = Catalogue::load(importer, options, training.protocol)?;
    let rewards =
        rewards::Rewards::start(importer, training, catalogue.first.plan.suite.office.as_ref())?;
    let log =
        training.is_journalled.then(|| TrainingLog::new(&importer.root, &catalogue.first.plan));
    let trainer = Arc::new(Trainer::new(catalogue, rewards, log.transpose()?, training));
    importer.notice(format!(
        "serving the {} tasks of suite `{}`",
        trainer.catalogue.num_tasks(),
        trainer.catalogue.name()
    ));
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
        let routes = access::guarded(routes.with_state(trainer.clone()), training.token.as_deref());
        let path: String = prefix.iter().map(|it| format!("/{it}")).collect();
        announce(&format!("http://{}{path}", socket.local_addr().map_err(failed)?));
        let socket = socket.tap_io(|stream| drop(stream.set_nodelay(true)));
        tokio::select! {
            served = axum::serve(socket, routes).into_future() => served.map_err(failed),
            failure = trainer.keep_house() => Err(failure),
            () = stop => Ok(()),
        }
    })?
}

impl Protocol {
    fn settings(self) -> crate::run::plan::Fields {
        let name = if self == Protocol::Openenv { "openenv" } else { "nemo-gym" };
        crate::base::json::object(json!({"served": true, "trainer_protocol": name}))
    }
}

fn json_response(value: Value) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], value.to_string()).into_response()
}
