//! Products and goals, as upstream makes them from the entries of WebShop's files.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use workbench_core::python::{Literal, Random, strip};

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Product {
    pub asin: String,
    pub title: String,
    pub description: String,
    pub bullets: Vec<String>,
    pub category: String,
    pub query: String,
    pub path: String,
    pub price_text: String,
    /// The price that is graded. The agent sees only the range that it was drawn from.
    pub price: f64,
    pub options: IndexMap<String, Vec<String>>,
    pub attributes: Vec<String>,
    /// The title's nouns, if the user gave a table of them.
    pub nouns: Option<Vec<String>>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Goal {
    /// The number of the product that the shopper had in mind.
    pub product: u32,
    pub text: String,
    pub attributes: Vec<String>,
    pub options: Vec<String>,
    pub price_limit: f64,
}

/// An entry of `items_shuffle.json`.
#[derive(Deserialize)]
pub struct Listing {
    pub asin: String,
    name: String,
    full_description: String,
    small_description: Value,
    category: String,
    query: String,
    product_category: String,
    #[serde(default)]
    pricing: Value,
    #[serde(default)]
    customization_options: Value,
}

/// An entry of a product's list in `items_human_ins.json`.
#[derive(Deserialize)]
pub struct Instruction {
    instruction: String,
    pub instruction_attributes: Vec<String>,
    instruction_options: Vec<String>,
}

impl Listing {
    /// The product at its lowest price, and its highest price if it has a range.
    pub fn into_product(self) -> Result<(Product, Option<f64>), String> {
        let pricing = self.pricing.as_str().filter(|it| !it.is_empty()).unwrap_or("$100");
        let amount = |piece: &str| {
            piece.replace(|it: char| !it.is_ascii_digit() && it != '.', "").parse::<f64>().ok()
        };
        let amounts = pricing.split('$').skip(1).take(2).map(amount).collect::<Option<Vec<_>>>();
        let amounts = amounts
            .filter(|it| !it.is_empty())
            .ok_or_else(|| format!("its `pricing`, `{pricing}`, is not in dollars"))?;
        let texts: Vec<_> = amounts.iter().map(|it| format!("${}", Literal::float(*it))).collect();
        let values = |list: &[Value]| {
            list.iter()
                .filter_map(|it| it["value"].as_str())
                .map(|it| strip(it).replace('/', " | ").to_lowercase())
                .collect()
        };
        let options = self.customization_options.as_object().into_iter().flatten();
        let bullets = self
            .small_description
            .as_array()
            .map_or(std::slice::from_ref(&self.small_description), Vec::as_slice);
        let product = Product {
            asin: self.asin,
            title: self.name,
            description: self.full_description,
            bullets: bullets.iter().map(|it| it.as_str().unwrap_or_default().to_owned()).collect(),
            category: self.category,
            query: strip(&self.query.to_lowercase()).to_owned(),
            path: self.product_category,
            price_text: texts.join(" to "),
            price: amounts[0],
            options: options
                .filter_map(|(name, list)| Some((name.to_lowercase(), values(list.as_array()?))))
                .collect(),
            ..Product::default()
        };
        Ok((product, amounts.get(1).copied()))
    }
}

impl Product {
    /// The text that a search can find it by. Upstream's quirk: that has only the first of the bullets.
    pub fn indexed_text(&self) -> String {
        let options: Vec<_> = self
            .options
            .iter()
            .map(|(name, values)| format!("{name}: {}", values.join(", ")))
            .collect();
        let bullet = self.bullets.first().map_or("", String::as_str);
        [&self.title, &self.description, bullet, &options.join(", and ")].join(" ")
    }
}

impl Instruction {
    /// Makes a goal, whose price limit is the larger of two drawn from the next four tens above the product's price.
    pub fn into_goal(self, product: u32, price: f64, random: &mut Random) -> Goal {
        let mut text = self.instruction.trim_matches('.').to_owned();
        let mut tens: Vec<_> =
            (1..100).map(|it| f64::from(it * 10)).filter(|it| *it > price).take(4).collect();
        let mut price_limit = 1_000_000.0;
        if tens.len() >= 2 {
            let first = tens.swap_remove(random.below(tens.len()));
            price_limit = first.max(tens[random.below(tens.len())]);
            text += &format!(", and price lower than {price_limit:.2} dollars");
        }
        Goal {
            product,
            text,
            attributes: self.instruction_attributes,
            options: self.instruction_options,
            price_limit,
        }
    }
}
