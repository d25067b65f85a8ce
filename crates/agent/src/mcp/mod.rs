//! An episode as an MCP server: its tools, and its task as a prompt. It knows of nothing else.

mod command;
pub mod http;
mod process;
mod provider_faults;
mod sessions;

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

pub use command::CommandAgent;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult, ListToolsResult,
    PaginatedRequestParams, Prompt, PromptMessage, ProtocolVersion, Role, ServerCapabilities,
    ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use workbench_core::episode::{Episode, Observation, ToolSpec};
use workbench_core::json::object;

const PROMPT: &str = "task";

/// The MCP server of one episode. Its clones share their state.
#[derive(Clone)]
pub struct Server {
    episode: Episode,
    /// Whether a client must say when it leaves. If so, the protocol of July 2026 is not offered: it has no sessions,
    /// so over HTTP its clients never say so.
    pub needs_session_end: bool,
    /// Whether any client has come.
    was_connected: Arc<AtomicBool>,
    /// Gives the calls that earlier processes made in this episode. It is asked once, if a client calls a tool
    /// without having listed them, as one does that starts a server for each call.
    pub earlier_calls: Option<Arc<dyn Fn() -> Vec<ToolCall> + Send + Sync>>,
    /// Set once the earlier calls have been made again, or are known not to be needed.
    is_caught_up: Arc<tokio::sync::OnceCell<()>>,
    calls: Arc<Mutex<Vec<ToolCall>>>,
}

/// A tool's name and its arguments.
pub type ToolCall = (String, serde_json::Map<String, serde_json::Value>);

impl Server {
    pub fn new(episode: &Episode) -> Self {
        Server {
            episode: episode.clone(),
            needs_session_end: false,
            was_connected: Arc::default(),
            earlier_calls: None,
            is_caught_up: Arc::default(),
            calls: Arc::default(),
        }
    }

    /// All of the episode's calls.
    pub fn calls(&self) -> Vec<ToolCall> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    async fn call(&self, call: ToolCall) -> Observation {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner).push(call.clone());
        self.episode.call_with(&call.0, Ok(call.1)).await
    }

    /// Records that a client has come.
    pub fn visit(&self) {
        self.was_connected.store(true, Ordering::Relaxed);
    }

    pub fn was_connected(&self) -> bool {
        self.was_connected.load(Ordering::Relaxed)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_prompts().build())
            .with_server_info(Implementation::new("workbench", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.episode.system_prompt())
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        let is_usable = |version: &&ProtocolVersion| {
            !self.needs_session_end
                || version.as_str() <= ProtocolVersion::LATEST_WITH_INITIALIZE.as_str()
        };
        ProtocolVersion::KNOWN_VERSIONS.iter().filter(is_usable).cloned().collect()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.is_caught_up.get_or_init(async || {}).await;
        let tool = |spec: &Arc<ToolSpec>| {
            let hints = ToolAnnotations::new()
                .read_only(spec.is_read_only)
                .destructive(spec.is_destructive)
                .open_world(false);
            Tool::new(
                spec.native_name.clone(),
                spec.description.clone(),
                object(spec.schema.clone()),
            )
            .annotate(hints)
        };
        Ok(ListToolsResult::with_all_items(self.episode.tools().iter().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let catch_up = async || {
            for call in self.earlier_calls.iter().flat_map(|it| it()).collect::<Vec<_>>() {
                self.call(call).await;
            }
        };
        self.is_caught_up.get_or_init(catch_up).await;
        let observation =
            self.call((request.name.into_owned(), request.arguments.unwrap_or_default())).await;
        let content = vec![ContentBlock::text(observation.text)];
        Ok(if observation.is_error {
            CallToolResult::error(content)
        } else {
            CallToolResult::success(content)
        }
        .into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(vec![Prompt::new(
            PROMPT,
            Some("The request to carry out."),
            None,
        )]))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        if request.name != PROMPT {
            return Err(ErrorData::invalid_params(format!("the only prompt is `{PROMPT}`"), None));
        }
        // A prompt has no system role, and not every client shows a server's instructions.
        let texts = [self.episode.system_prompt(), &self.episode.task().request];
        Ok(GetPromptResult::new(
            texts.map(|text| PromptMessage::new_text(Role::User, text)).to_vec(),
        )
        .into())
    }
}
