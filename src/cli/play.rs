//! `workbench play`

use std::io::{self, BufRead, IsTerminal, Write};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use serde_json::{Map, Value, json};
use workbench_core::episode::{Message, Reply, ToolSpec, Turn};
use workbench_core::{json, printable};

use super::explanation::{section, write_explanation};
use super::run::{EnvironmentArgs, EpisodeArgs};
use super::{Location, messages};
use crate::serve::play::Game;
use crate::{Action, RunOptions};

#[derive(Args)]
pub struct Play {
    /// Such as calendar-007, hh-0 or dbbench-std-17
    task_id: String,
    /// With `jsonl`, a program is the agent: each line out is a request, and each line in an assistant message
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// The endpoint of the models that --role names
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Replace the prompts with a file like that of `export prompts`, or with a text file
    #[arg(long, value_name = "FILE")]
    prompts: Option<std::path::PathBuf>,
    #[command(flatten)]
    episode_args: EpisodeArgs,
    #[command(flatten)]
    environment_args: EnvironmentArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Jsonl,
}

impl Play {
    pub fn run(
        self,
        location: &Location,
        input: &mut dyn BufRead,
        output: &mut dyn Write,
    ) -> Result<()> {
        let mut options = RunOptions {
            task_ids: vec![self.task_id.clone()],
            stops_on_signals: false,
            ..self.episode_args.options("you".to_owned(), self.prompts.as_ref())?
        };
        self.environment_args.apply(&mut options, self.base_url.as_deref(), None, &[]);
        let game = Game::start(&mut location.open()?.importer, options)?;
        messages::notice(format!(
            "`{}` of suite `{}`, with at most {} turns",
            self.task_id,
            game.suite,
            game.episode.limits().turns
        ));
        match self.format {
            Format::Text => play_with_person(game, input, output),
            Format::Jsonl => play_with_program(game, input, output),
        }
    }
}

fn play_with_program(
    mut game: Game,
    input: &mut dyn BufRead,
    output: &mut dyn Write,
) -> Result<()> {
    let mut lines = input.lines().zip(1..);
    let mut num_calls = 0;
    while let Some(Turn { messages, tools, .. }) = game.turn() {
        let messages: Value = messages.iter().map(Message::to_chat).collect();
        let tools: Value = tools.iter().map(|it| it.declaration()).collect();
        writeln!(output, "{}", json!({"done": false, "messages": messages, "tools": tools}))?;
        output.flush()?;
        let Some((line, number)) =
            lines.find(|(line, _)| !line.as_ref().is_ok_and(|it| it.trim().is_empty()))
        else {
            break;
        };
        let message = json::parse(&line?).and_then(serde_json::from_value);
        let reply = Reply::from_chat(
            message.with_context(|| {
                format!("line {number} of the input is not an assistant message as a JSON object")
            })?,
            num_calls,
        );
        num_calls += reply.calls.len();
        game.step(reply);
    }
    let explanation = game.finish()?;
    let mut last =
        json!({"done": true, "status": explanation.status, "reward": explanation.reward});
    if explanation.replay.is_some() {
        let verdict = explanation.verdict(crate::report::SUITES_OWN_RULES).unwrap_or_default();
        last["result"] = json!({
            "correct": verdict == "correct",
            "unwanted_side_effects": verdict == "side effect",
            "explanation": explanation,
        });
    } else {
        last["result"] = explanation.result;
        last["cause"] = json!(explanation.cause);
    }
    Ok(writeln!(output, "{last}")?)
}

fn play_with_person(mut game: Game, input: &mut dyn BufRead, output: &mut dyn Write) -> Result<()> {
    let Turn { messages, tools, .. } = game.turn().unwrap_or_default();
    let lines = |text: &str| text.lines().map(str::to_owned).collect::<Vec<_>>();
    if let Some(Message::System(rules)) = messages.first() {
        section(output, "Rules", lines(rules), "none")?;
    }
    if !tools.is_empty() {
        section(
            output,
            "Tools",
            tools
                .iter()
                .map(|tool| format!("{}({})", tool.name, parameters(tool).join(", ")))
                .collect(),
            "",
        )?;
    }
    section(output, "Request", lines(&game.episode.task().request), "none")?;
    let how = match tools.as_slice() {
        [] => "Type your reply, and end it with an empty line.",
        [only] if is_sole_move(only) => "Type what to give the tool, a line a turn.",
        _ => {
            "Type a call on a line, as `tool(name=\"value\")`, or as `tool value` for its first parameter. Any other line is a reply in words."
        }
    };
    writeln!(output, "\n{how} Ctrl-D gives up.")?;

    let mut input = input.lines();
    let mut num_calls = 0;
    while game.turn().is_some() {
        write!(output, "\n{}", if io::stdin().is_terminal() { "> " } else { "" })?;
        output.flush()?;
        let mut typed =
            input.by_ref().map_while(Result::ok).skip_while(|line| line.trim().is_empty());
        let text = if tools.is_empty() {
            typed.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
        } else {
            typed.next().unwrap_or_default()
        };
        if text.is_empty() {
            break;
        }
        num_calls += 1;
        let reply = call_in(text.trim(), &tools).map_or_else(
            || Reply::saying(&text),
            |(name, arguments)| Reply::calling(num_calls, &name, arguments),
        );
        for line in game.step(reply).text.lines() {
            writeln!(output, "{}", printable(line))?;
        }
    }
    Ok(write_explanation(&game.finish()?, false, output)?)
}

/// Whether a task's only tool takes every line. That of a toolkit does not, since its task ends with a reply in words.
fn is_sole_move(tool: &ToolSpec) -> bool {
    !tool.name.contains('.')
}

fn parameters(tool: &ToolSpec) -> Vec<&str> {
    tool.schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(Map::keys)
        .map(String::as_str)
        .collect()
}

/// A call's arguments, or its text if they cannot be read.
type Arguments = Result<Map<String, Value>, String>;

/// The call in a typed line. Any line that looks like a call is one, so that a typing mistake does not end the episode.
fn call_in(line: &str, tools: &[std::sync::Arc<ToolSpec>]) -> Option<(String, Arguments)> {
    let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
    let with_first = |tool: &ToolSpec, value: &str| {
        let mut arguments = Map::new();
        if let Some(name) = parameters(tool).first()
            && !value.is_empty()
        {
            arguments.insert(name.to_string(), json!(value));
        }
        Some((tool.name.clone(), Ok(arguments)))
    };
    if let Some(tool) = tools.iter().find(|it| it.name == word || it.native_name == word) {
        return with_first(tool, rest.trim());
    }
    if !tools.is_empty()
        && let Some(found) = regex!(r"^([\w.]+?)(?:\.func)?\(").captures(line)
    {
        let arguments = line
            .parse::<Action>()
            .map(|it| it.arguments.into_iter().map(|(name, value)| (name, json!(value))).collect());
        return Some((found[1].to_owned(), arguments.map_err(|_| line.to_owned())));
    }
    match tools {
        [only] if is_sole_move(only) => with_first(only, line),
        _ => None,
    }
}
