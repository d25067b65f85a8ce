//! The kind of thinking that each Claude takes through Messages, and how long its reply may be.

use serde_json::{Map, Value, json};
use workbench_core::json::object;

/// The tokens that a reply has before any room for thinking.
const USUAL_TOKENS: u32 = 32_000;
/// The same for a model that we do not know, which may be on a small server.
const USUAL_TOKENS_OF_OTHERS: u32 = 16_000;

#[derive(Clone, Copy)]
enum Thinking {
    Never,
    /// It is given a number of tokens.
    Budgeted,
    /// It is given an effort.
    Adaptive,
    /// Adaptive, and it cannot be turned off.
    Always,
}

struct Abilities {
    thinking: Thinking,
    usual_tokens: u32,
    max_tokens: u32,
}

/// A request's `max_tokens`, `thinking` and `output_config`, or why the model cannot have that effort.
pub fn thinking_fields(model_id: &str, effort: Option<&str>) -> Result<Map<String, Value>, String> {
    let Abilities { thinking, usual_tokens, max_tokens } = abilities(model_id);
    let with_room = |room: u32| max_tokens.min(usual_tokens + room);
    let fields = match (thinking, effort) {
        (_, None) | (Thinking::Never, Some("none")) => json!({"max_tokens": with_room(0)}),
        (Thinking::Never, Some(_)) => {
            return Err(format!("`{model_id}` cannot think, so leave out `--reasoning-effort`"));
        }
        (Thinking::Always, Some("none")) => {
            return Err(format!(
                "`{model_id}` always thinks, so `--reasoning-effort` cannot be `none`; the least is `low`"
            ));
        }
        (Thinking::Budgeted | Thinking::Adaptive, Some("none")) => {
            json!({"max_tokens": with_room(0), "thinking": {"type": "disabled"}})
        }
        (Thinking::Budgeted, Some(effort)) => {
            let budget = thinking_tokens(effort).ok_or_else(|| {
                format!(
                    "for `{model_id}`, `--reasoning-effort` is `none`, `minimal`, `low`, `medium`, `high`, `xhigh` or `max`"
                )
            })?;
            // A quarter is kept for what follows the thinking.
            let budget = budget.min(max_tokens / 4 * 3);
            json!({"max_tokens": with_room(budget), "thinking": {"type": "enabled", "budget_tokens": budget}})
        }
        (Thinking::Adaptive | Thinking::Always, Some(effort)) => {
            let room = match effort {
                "xhigh" | "max" => max_tokens,
                _ => thinking_tokens(effort).unwrap_or(0),
            };
            json!({"max_tokens": with_room(room), "thinking": {"type": "adaptive"}, "output_config": {"effort": effort}})
        }
    };
    Ok(object(fields))
}

fn thinking_tokens(effort: &str) -> Option<u32> {
    match effort {
        "minimal" => Some(2_000),
        "low" => Some(4_000),
        "medium" => Some(10_000),
        "high" => Some(16_000),
        "xhigh" | "max" => Some(32_000),
        _ => None,
    }
}

fn abilities(model_id: &str) -> Abilities {
    let id = model_id.to_lowercase();
    let Some((line, version)) = line_and_version(&id) else {
        return Abilities {
            thinking: Thinking::Adaptive,
            usual_tokens: USUAL_TOKENS_OF_OTHERS,
            max_tokens: 64_000,
        };
    };
    let (thinking, max_tokens) = match (line, version) {
        (_, (..=2, _) | (3, ..=4)) => (Thinking::Never, 4_096),
        (_, (3, ..=6)) => (Thinking::Never, 8_192),
        ("opus", (4, ..=1)) => (Thinking::Budgeted, 32_000),
        (_, (3, _) | (4, ..=5)) => (Thinking::Budgeted, 64_000),
        ("fable" | "mythos", _) | ("opus" | "sonnet", (5, 5..)) => (Thinking::Always, 128_000),
        // If a later release refuses to stop thinking, its first refusal stops the run.
        _ => (Thinking::Adaptive, 128_000),
    };
    Abilities { thinking, usual_tokens: USUAL_TOKENS, max_tokens }
}

/// The line and version in an id such as `claude-opus-4.5`, `claude-3-7-sonnet` or `us.anthropic.claude-opus-4-20250514-v1:0`.
fn line_and_version(id: &str) -> Option<(&str, (u32, u32))> {
    let found = regex!(r"claude-(?:([a-z]+)-)?([0-9])(?:[-.]([0-9]{1,2}))?\b(?:-([a-z]+))?")
        .captures(id)?;
    let line = found.get(1).or(found.get(4)).map_or("", |it| it.as_str());
    let number = |group: usize| found.get(group).and_then(|it| it.as_str().parse::<u32>().ok());
    Some((line, (number(2)?, number(3).unwrap_or(0))))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    #[test]
    fn each_claude_gets_the_thinking_that_it_takes() {
        for (id, effort, expected) in [
            ("claude-opus-4-8", None, "32000 null null"),
            ("claude-opus-4-8", Some("none"), "32000 disabled null"),
            ("claude-sonnet-4.6", Some("high"), "48000 adaptive null"),
            ("claude-opus-5-6", Some("max"), "128000 adaptive null"),
            ("claude-haiku-5-5", Some("none"), "32000 disabled null"),
            ("claude-haiku-4-5", Some("low"), "36000 enabled 4000"),
            ("claude-sonnet-4-20250514", Some("max"), "64000 enabled 32000"),
            ("us.anthropic.claude-opus-4-1-20250805-v1:0", Some("max"), "32000 enabled 24000"),
            ("claude-3-7-sonnet", Some("high"), "48000 enabled 16000"),
            ("claude-3-5-haiku", None, "8192 null null"),
            ("wren", None, "16000 null null"),
            ("wren", Some("xhigh"), "64000 adaptive null"),
            ("claude-fable-5", Some("none"), "always thinks"),
            ("claude-sonnet-5-5", Some("none"), "always thinks"),
            ("claude-2", Some("low"), "cannot think"),
            ("claude-opus-4-5-20251101", Some("lots"), "`minimal`, `low`"),
        ] {
            let found = match super::thinking_fields(id, effort).map(Value::Object) {
                Ok(fields) => {
                    let thinking = &fields["thinking"];
                    let kind = thinking["type"].as_str().unwrap_or("null");
                    format!("{} {kind} {}", fields["max_tokens"], thinking["budget_tokens"])
                }
                Err(cause) => cause,
            };
            assert!(found.contains(expected), "{id} at {effort:?}: {found}");
        }
    }
}
