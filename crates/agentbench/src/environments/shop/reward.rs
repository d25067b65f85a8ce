//! What a purchase is worth: the share of the shopper's wishes that it meets, less if it is the wrong kind of thing.

use std::collections::HashSet;
use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Serialize;
use workbench_core::python::strip;

use super::product::{Goal, Product};
use super::similarity::ratio;

/// The words that WebShop takes for colours.
const COLOURS: &str = "alabaster apricot aqua ash asphalt azure banana beige black blue blush bordeaux bronze brown burgundy camel camo \
    caramel champagne charcoal cheetah chestnut chocolate christmas coffee cognac copper coral cranberry cream crystal \
    dark denim eggplant elephant espresso fuchsia gold granite grape graphite grass gray green grey heather indigo ivory \
    ivy khaki lavender lemon leopard light lilac lime magenta maroon mauve merlot midnight mint mocha multicolor mushroom \
    mustard natural navy nude olive orange peach pewter pink plum purple rainbow red rose royal rust sand sapphire \
    seashell silver skull slate steel stone stonewash sunflower tan taupe teal tiger turquoise violet walnut wheat white \
    wine yellow";
/// The least [`ratio`] at which two phrases count as the same.
const LEAST_RATIO: u32 = 86;

/// How well a purchase meets a goal.
#[derive(Serialize)]
pub struct Purchase {
    asin: String,
    options: IndexMap<String, String>,
    attributes_met: usize,
    options_met: usize,
    price_met: bool,
    query_match: bool,
    category_match: bool,
    title_score: f64,
    type_factor: f64,
    #[serde(skip)]
    pub reward: f64,
    /// What was bought, and each way in which it falls short.
    #[serde(skip)]
    pub explanation: Vec<String>,
}

pub fn purchase(
    goal: &Goal,
    wanted: &Product,
    bought: &Product,
    choices: &IndexMap<String, String>,
) -> Purchase {
    let texts =
        [&bought.title, &bought.description, &bought.bullets.join(" ")].map(|it| it.to_lowercase());
    let has = |attribute: &String| {
        bought.attributes.iter().any(|it| ratio(it, attribute) >= LEAST_RATIO)
            || texts.iter().any(|it| it.contains(attribute))
    };
    let is_chosen = |option: &String| {
        choices.values().any(|it| ratio(as_colour(it), as_colour(option)) >= LEAST_RATIO)
    };
    let lacking: Vec<_> = goal.attributes.iter().filter(|it| !has(it)).collect();
    let unchosen: Vec<_> = goal.options.iter().filter(|it| !is_chosen(it)).collect();
    let attributes_met = goal.attributes.len() - lacking.len();
    let options_met = goal.options.len() - unchosen.len();
    let price_met = bought.price <= goal.price_limit;
    let query_match = bought.query == wanted.query;
    let [parts, wanted_parts] =
        [bought, wanted].map(|it| it.path.split('›').map(strip).collect::<HashSet<_>>());
    let category_match = parts.intersection(&wanted_parts).count() >= 2;
    let [nouns, wanted_nouns] =
        [bought, wanted].map(|it| it.nouns.clone().unwrap_or_else(|| nouns(&it.title)));
    let title_score = title_score(&nouns, &wanted_nouns);
    let type_factor = type_factor(title_score, query_match || category_match);

    let mut explanation = vec![format!("Bought {}: {}", bought.asin, bought.title)];
    explanation.extend(lacking.iter().map(|it| format!("Not met: the attribute `{it}`")));
    explanation.extend(unchosen.iter().map(|it| format!("Not met: the option `{it}`")));
    if !price_met {
        explanation.push(format!(
            "Not met: it costs ${:.2}, and the limit is ${:.2}",
            bought.price, goal.price_limit
        ));
    }
    if type_factor < 1.0 {
        explanation.push(format!(
            "Multiplied by {type_factor}, since its title is unlike that of the product meant: {}",
            wanted.title
        ));
    }
    let share = (attributes_met + options_met + usize::from(price_met)) as f64
        / (goal.attributes.len() + goal.options.len() + 1) as f64;
    Purchase {
        asin: bought.asin.clone(),
        options: choices.clone(),
        attributes_met,
        options_met,
        price_met,
        query_match,
        category_match,
        title_score,
        type_factor,
        reward: share * type_factor,
        explanation,
    }
}

/// The first colour that an option names, or else the option. Upstream's quirk: a colour counts even inside a word,
/// so `titanium` is `tan`.
pub fn as_colour(option: &str) -> &str {
    COLOURS.split(' ').find(|colour| option.contains(colour)).unwrap_or(option)
}

/// The share of the wanted title's nouns that the bought title has.
pub fn title_score(nouns: &[String], wanted: &[String]) -> f64 {
    let shared: HashSet<_> = nouns.iter().filter(|it| wanted.contains(it)).collect();
    if wanted.is_empty() { 0.2 } else { shared.len() as f64 / wanted.len() as f64 }
}

/// What the reward is multiplied by, which is below 1 if the product seems to be the wrong kind of thing.
pub fn type_factor(title_score: f64, is_same_kind: bool) -> f64 {
    match title_score {
        0.0 => 0.0,
        ..0.1 => 0.1,
        _ if title_score > 0.2 || is_same_kind => 1.0,
        _ => 0.5,
    }
}

/// Stands in for upstream's tagger, spaCy. A word is a noun unless it starts with a digit or is in `not_nouns.txt`,
/// where a star marks the words that count in any case.
pub fn nouns(title: &str) -> Vec<String> {
    static NOT_NOUNS: LazyLock<HashSet<&str>> =
        LazyLock::new(|| include_str!("not_nouns.txt").split_whitespace().collect());
    let title = regex!(r"([\p{L}\p{N}])['’][sS]\b").replace_all(title, "$1");
    let words = regex!(r"(?:\d[.,/-]\d(?:[.,/-]\d)*|[\p{L}\p{N}])+")
        .find_iter(&title)
        .map(|it| it.as_str());
    let words = words
        .filter(|it| !it.starts_with(char::is_numeric) && !NOT_NOUNS.contains(it))
        .map(str::to_lowercase);
    words.filter(|it| !NOT_NOUNS.contains(format!("*{it}").as_str())).collect()
}
