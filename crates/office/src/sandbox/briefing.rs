//! What an agent is told about the company, beside its task and its tools.

use jiff::civil::DateTime;

/// The start of an agent's system prompt. [`with_clock`] fills in the time.
pub const BRIEFING: &str = "It is now {now}. Work out every date and time from that. Meetings cannot start \
                            before 09:00 or end after 18:00.";

/// The text that follows the briefing, for an agent that is to act without asking.
pub const AUTONOMY: &str = "Nobody is there to approve anything, so never ask: act at once. Carry on until the \
                            whole task is done. Looking something up does not finish it.";

/// The prompt with the sandbox's time in place of `{now}`.
pub fn with_clock(prompt: &str, clock: DateTime) -> String {
    prompt.replace("{now}", &clock.strftime("%A, %Y-%m-%d, at %H:%M:%S").to_string())
}
