//! What the run lends an episode: its prompts, a seed, and other models by their role.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use sha2::{Digest, Sha256};

use super::journal::RoleCall;
use super::meter::Meter;
use super::{Message, Outage, Texts};

/// The role of the model that plays the users of a set's tasks.
pub const USER_ROLE: &str = "user";
/// The tool with which an agent speaks to such a user.
pub const SAY_TOOL: &str = "user.say";

/// A model that an environment asks things of, such as the host of a puzzle.
#[async_trait]
pub trait Role: Send + Sync {
    async fn ask(
        &self,
        role: &str,
        messages: &[Message],
        meter: &Meter,
    ) -> Result<RoleCall, Outage>;
}

/// The model in each role, by the role's name.
pub type Roles = Arc<BTreeMap<String, Arc<dyn Role>>>;

/// What an episode's environment may use.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Services {
    /// The benchmark's prompts, with the user's in place of its own.
    pub texts: Texts,
    /// The episode's seed, which is the same whenever this trial of this task is run with the same `--seed`.
    pub seed: u64,
    pub react_protocol: Arc<str>,
    /// The user's system prompt, which takes the place of any that the environment has.
    pub system_prompt: Option<Arc<str>>,
    pub meter: Meter,
    roles: Roles,
    role_calls: Arc<Mutex<Vec<RoleCall>>>,
}

impl Services {
    pub fn new(roles: Roles, run_seed: u64, task_id: &str, trial: u32) -> Self {
        let digest = Sha256::digest(format!("{run_seed} {task_id} {trial}"));
        let seed = digest.iter().take(8).fold(0, |seed, byte| seed << 8 | u64::from(*byte));
        Services { seed, roles, ..Services::default() }
    }

    /// Asks the model that has this role. The call is retried, costed and journalled like the agent's.
    pub async fn ask(&self, role: &str, messages: &[Message]) -> Result<String, Outage> {
        let model = self
            .roles
            .get(role)
            .ok_or_else(|| Outage::Fatal(format!("no model has the role `{role}`")))?;
        let call = model.ask(role, messages, &self.meter).await?;
        let text = call.text.clone();
        self.role_calls.lock().unwrap_or_else(PoisonError::into_inner).push(call);
        Ok(text)
    }

    pub fn has_role(&self, role: &str) -> bool {
        self.roles.contains_key(role)
    }

    /// The conversation as an agent is given it.
    pub(super) fn as_sent(&self, messages: &[Message]) -> Vec<Message> {
        let Some(text) = &self.system_prompt else { return messages.to_vec() };
        let rest = messages.iter().skip_while(|it| matches!(it, Message::System(_)));
        [Message::System(text.to_string())].into_iter().chain(rest.cloned()).collect()
    }

    pub(super) fn has_roles(&self) -> bool {
        !self.roles.is_empty()
    }

    pub(super) fn take_role_calls(&self) -> Vec<RoleCall> {
        std::mem::take(&mut self.role_calls.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
