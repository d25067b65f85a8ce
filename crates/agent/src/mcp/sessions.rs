//! Works out when an HTTP client has gone for good. A session's end does not say so, since some clients open one for
//! each call, and others never end theirs and only drop its stream.

use std::collections::HashSet;
use std::time::Duration;

use tokio::sync::watch;

/// How long a client that made its calls in its only session is waited for. It has most likely gone.
const SHORT_WAIT: Duration = Duration::from_secs(3);

/// The sessions that clients have opened at one episode's address.
#[derive(Default)]
pub struct Sessions(watch::Sender<State>);

#[derive(Default)]
struct State {
    num_opened: u64,
    open: HashSet<String>,
    has_called: bool,
    is_ended: bool,
}

impl Sessions {
    /// Returns the new session's id.
    pub fn open(&self) -> String {
        let mut id = String::new();
        self.0.send_modify(|state| {
            state.num_opened += 1;
            id = format!("session-{}", state.num_opened);
            state.open.insert(id.clone());
        });
        id
    }

    pub fn record_call(&self) {
        self.0.send_modify(|state| state.has_called = true);
    }

    pub fn set_open(&self, id: &str, is_open: bool) {
        self.0.send_modify(|state| {
            if is_open {
                state.open.insert(id.to_owned());
            } else {
                state.open.remove(id);
            }
        });
    }

    pub fn end(&self) {
        self.0.send_modify(|state| state.is_ended = true);
    }

    /// Waits until the episode is ended outright, or no session has been open for a while.
    pub async fn wait_until_gone(&self, idle_limit: Duration) {
        let mut states = self.0.subscribe();
        loop {
            let wait = match &*states.borrow_and_update() {
                State { is_ended: true, .. } => return,
                State { num_opened, open, .. } if *num_opened == 0 || !open.is_empty() => {
                    Duration::MAX
                }
                State { num_opened: 1, has_called: true, .. } => SHORT_WAIT.min(idle_limit),
                _ => idle_limit,
            };
            if tokio::time::timeout(wait, states.changed()).await.is_err() {
                return;
            }
        }
    }
}
