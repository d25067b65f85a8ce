//! Our words for Web Shopping.

use crate::task_sets;

const RULES: &str = "You are shopping in a web shop, for a customer whose instruction is on every page. In each round you are \
    shown the page and the actions that are available. Search with a few well-chosen keywords, open a product, choose its \
    options, and buy it. You can click only what is among the clickables. An action that is not valid does nothing. Your \
    rounds are few, and you score only if you buy.";

pub fn all() -> Vec<(String, String)> {
    task_sets::owned(&[
        ("page", "Observation:\n{observation}\n\nAvailable Actions:\n{actions}"),
        ("fc.system", &format!("{RULES} Always act by calling one tool.")),
        (
            "fc.page",
            "Action: {action}\n\nObservation:\n{observation}\n\nAvailable Actions:\n{actions}",
        ),
        ("fc.tool.search_action", "Searches the shop, and shows the first page of results."),
        ("fc.tool.click_action", "Clicks one of the page's clickables."),
        ("fc.no_call", "Your reply called no tool. Call `search_action` or `click_action`."),
        ("fc.bad_arguments", "The arguments must be a JSON object with the keywords or the value."),
        (
            "v0.2.rules",
            &format!(
                "{RULES}\n\nReply in this form:\nThought:\nyour reasoning\n\nAction:\nsearch[keywords] or click[value]"
            ),
        ),
        ("v0.2.acknowledgement", "Understood."),
        ("v0.2.example", include_str!("starter/example.txt")),
    ])
}
