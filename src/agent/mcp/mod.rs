//! An episode as an MCP server: its tools, and its task as a prompt. It knows of nothing else.

mod command;
pub mod http;
mod process;

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult, ListToolsResult,
    PaginatedRequestParams, Prompt, PromptMessage, ProtocolVersion, Role, ServerCapabilities,
    ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use crate::base::json::object;
use crate::episode::{Episode, ToolSpec};
pub use command::CommandAgent;

const PROMPT: &str = "task";

#[derive(Clone)]
pub struct Server {
    episode: Episode,
    /// The protocol of July 2026 has no sessions, so over HTTP its clients never say that they are leaving.
    pub needs_farewell: bool,
    /// Whether any client has come.
    is_visited: Arc<AtomicBool>,
}

impl Server {
    pub fn new(episode: &Episode) -> Self {
        Server { episode: episode.clone(), needs_farewell: false, is_visited: Arc::default() }
    }

    pub fn visit(&self) {
        self.is_visited.store(true, Ordering::Relaxed);
    }

    pub fn is_visited(&self) -> bool {
        self.is_visited.load(Ordering::Relaxed)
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
            !self.needs_farewell
                || version.as_str() <= ProtocolVersion::LATEST_WITH_INITIALIZE.as_str()
        };
        ProtocolVersion::KNOWN_VERSIONS.iter().filter(is_usable).cloned().collect()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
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
        let observation =
            self.episode.call_with(&request.name, Ok(request.arguments.unwrap_or_default())).await;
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
