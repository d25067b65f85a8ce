//! What an agent is told about the company, beside its task and its tools.

use jiff::civil::DateTime;

/// Follows the briefing, for an agent that is to act without asking.
pub const AUTONOMY: &str = " Nobody is there to approve anything, so never ask: act at once. Carry on until the \
                            whole task is done. Looking something up does not finish it.";

pub fn briefing(clock: DateTime) -> String {
    format!(
        "It is now {}. Work out every date and time from that. Meetings cannot start before 09:00 or end after 18:00.",
        clock.strftime("%A, %Y-%m-%d, at %H:%M:%S")
    )
}
