//! Tells from the end of a failed command's output whether its model's provider failed, which is not the agent's fault.

use workbench_core::episode::Outage;

/// How many of an output's last lines are read. Earlier ones may tell of errors that the program got over.
const NUM_LAST_LINES: usize = 3;

/// `outputs` are the ends of what the command printed, and `cause` describes its failure.
pub fn provider_outage(outputs: &[String], cause: &str) -> Option<Outage> {
    let fatal = regex!(
        r"(?xi) credit\ balance\ is\ too\ low | insufficient[\ _](quota|credits|balance)
        | (invalid|incorrect)[\ _](x-)?api[\ _-]key | authentication_?error | hit\ your\ usage\ limit"
    );
    let transient = regex!(
        r"(?xi) rate[\ _]?limit | too\ many\ requests | overloaded | service\ unavailable | bad\ gateway
        | internal\ ?server\ ?error | (api\ error|error\ code|status(\ code)?):?\ (408|429|5\d\d)\b
        | api(connection|timeout)error | api\ error:\ (connection|request\ timed\ out) | stream\ disconnected
        | exceeded\ your\ current\ quota"
    );
    let says = |pattern: &regex::Regex| {
        outputs
            .iter()
            .flat_map(|text| text.lines().rev().take(NUM_LAST_LINES))
            .any(|line| pattern.is_match(line))
    };
    let cause = format!("the command's provider failed, and it ended with {cause}");
    if says(fatal) {
        Some(Outage::Fatal(cause))
    } else if says(transient) {
        Some(Outage::Passing(cause))
    } else {
        None
    }
}
