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
use crate::serve::play::{Game, Outcome};
use crate::{Action, Explanation, RunOptions};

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
    conditions: EpisodeArgs,
    #[command(flatten)]
    surroundings: EnvironmentArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Jsonl,
}

impl Play {
    pub fn run(self, location: &Location, output: &mut dyn Write) -> Result<()> {
        let mut options = RunOptions {
            task_ids: vec![self.task_id.clone()],
            stops_on_signals: false,
            ..self.conditions.options("you".to_owned(), self.prompts.as_ref())?
        };
        self.surroundings.apply(&mut options, self.base_url.as_deref(), None, &[]);
        let game = Game::start(&mut location.open()?.importer, options)?;
        messages::notice(format!(
            "`{}` of suite `{}`, with at most {} turns",
            self.task_id,
            game.suite,
            game.episode.limits().turns
        ));
        match self.format {
            Format::Text => with_person(game, output),
            Format::Jsonl => with_program(game, output),
        }
    }
}

fn with_program(mut game: Game, output: &mut dyn Write) -> Result<()> {
    let (mut lines, mut num_calls) = (io::stdin().lock().lines().zip(1..), 0);
    while let Some(Turn { messages, tools, .. }) = game.turn() {
        let (messages, tools): (Value, Value) = (
            messages.iter().map(Message::to_chat).collect(),
            tools.iter().map(|it| it.declaration()).collect(),
        );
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
    let last = match game.finish()? {
        Outcome::Graded(grade) => {
            json!({"done": true, "status": grade.status, "reward": grade.reward, "result": grade.result, "cause": grade.cause})
        }
        Outcome::Judged(explanation) => {
            let verdict = explanation.verdict(crate::report::SUITES_OWN_RULES).unwrap_or_default();
            let mut result = json!({"correct": verdict == "correct", "unwanted_side_effects": verdict == "side effect"});
            result["explanation"] = json!(explanation);
            json!({"done": true, "status": explanation.status, "reward": explanation.reward, "result": result})
        }
    };
    Ok(writeln!(output, "{last}")?)
}

fn with_person(mut game: Game, output: &mut dyn Write) -> Result<()> {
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
        [_] => "Type what to give the tool, a line a turn.",
        _ => {
            "Type a call on a line, as `tool(name=\"value\")`, or as `tool value` for its first parameter. Any other line is a reply in words."
        }
    };
    writeln!(output, "\n{how} Ctrl-D gives up.")?;

    let (mut input, mut num_calls) = (io::stdin().lock().lines(), 0);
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
        game.step(reply)
            .text
            .lines()
            .try_for_each(|line| writeln!(output, "{}", printable(line)))?;
    }
    Ok(match game.finish()? {
        Outcome::Judged(explanation) => write_explanation(&explanation, false, output),
        Outcome::Graded(grade) => write_explanation(&Explanation::of_grade(grade), false, output),
    }?)
}

fn parameters(tool: &ToolSpec) -> Vec<&str> {
    tool.schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(Map::keys)
        .map(String::as_str)
        .collect()
}

/// Or why they cannot be read.
type Arguments = Result<Map<String, Value>, String>;

/// A line that looks like a call is one, so that a slip of the pen does not end the episode.
fn call_in(line: &str, tools: &[std::sync::Arc<ToolSpec>]) -> Option<(String, Arguments)> {
    let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
    let with_first = |tool: &ToolSpec, value: &str| {
        let arguments = parameters(tool)
            .first()
            .filter(|_| !value.is_empty())
            .map(|name| (name.to_string(), json!(value)));
        Some((tool.name.clone(), Ok(arguments.into_iter().collect())))
    };
    if let Some(tool) = tools.iter().find(|it| it.name == word || it.native_name == word) {
        return with_first(tool, rest.trim());
    }
    match (regex!(r"^([\w.]+?)(?:\.func)?\(").captures(line).filter(|_| !tools.is_empty()), tools) {
        (Some(found), _) => {
            let arguments = line.parse::<Action>().map(|it| {
                it.arguments.into_iter().map(|(name, value)| (name, json!(value))).collect()
            });
            Some((found[1].to_owned(), arguments.map_err(|_| line.to_owned())))
        }
        (None, [only]) => with_first(only, line),
        (None, _) => None,
    }
}
