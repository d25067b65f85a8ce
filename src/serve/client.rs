//! Serves one episode to whoever comes, until they leave.

use std::net::SocketAddr;
use std::time::Duration;

use rmcp::ServiceExt;
use workbench_agent::mcp::Server;
use workbench_agent::mcp::http::Listener;
use workbench_core::episode::{Ending, Episode};
use workbench_core::error::{Error, Result};

/// How a client reaches a served task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Transport {
    /// This process's standard input and output.
    Stdio,
    /// Streamable HTTP. Port 0 takes any that is free.
    Http(SocketAddr),
}

/// Waits until the client has left. `announce` is told an HTTP server's URL. It gives `None` if no client came.
pub async fn await_client(
    episode: &Episode,
    mut server: Server,
    transport: Transport,
    idle_limit: Duration,
    announce: impl FnOnce(&str),
    interrupt: impl Future<Output = ()>,
) -> Result<Option<Ending>> {
    server.needs_session_end = transport != Transport::Stdio;
    let visit = async {
        match transport {
            Transport::Stdio => {
                let (streams, printing) = super::stdio::streams();
                if let Ok(running) = server.clone().serve(streams).await {
                    server.visit();
                    // However the connection ends, the client has left.
                    drop(running.waiting().await);
                    // Its last answers may still be on their way out.
                    drop(tokio::time::timeout(Duration::from_secs(2), printing).await);
                }
            }
            Transport::Http(address) => {
                let added =
                    Listener::listen(address).await.and_then(|listener| listener.add(&server));
                let secret = added.map_err(|cause| {
                    Error::Setting(format!("cannot listen on {address}: {cause}"))
                })?;
                announce(&secret.url);
                secret.wait_until_gone(idle_limit).await;
                // Lets the answer to that last request leave.
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        }
        Ok::<_, Error>(())
    };
    let left = Ending::Answered(String::new());
    let ending = tokio::select! {
        visited = tokio::time::timeout(episode.time_limit(), visit) => match visited {
            Ok(outcome) => outcome.map(|()| left.clone())?,
            Err(_) => episode.out_of_time(),
        },
        () = interrupt => left.clone(),
    };
    Ok(server.was_connected().then_some(ending))
}
