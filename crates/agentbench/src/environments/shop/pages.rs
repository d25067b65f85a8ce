//! The shop as one visitor sees it: the page that is open, and what an action does to it.

use duckdb::Connection;
use indexmap::{IndexMap, IndexSet};
use workbench_core::error::Result;
use workbench_core::python::strip;

use super::catalogue::{self, Catalogue};
use super::product::Product;

const PAGE_LENGTH: usize = 10;
const BACK: &str = "back to search";
const PREVIOUS: &str = "< prev";

#[derive(Clone, Default)]
pub struct Visit {
    page: Page,
    hits: Vec<u32>,
    /// Which page of the hits was shown last, counted from 0.
    results_page: usize,
    results: Vec<Product>,
    pub product: Product,
    /// The chosen value of each option, by its name.
    pub choices: IndexMap<String, String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Page {
    #[default]
    Start,
    Results,
    Item,
    Description,
    Features,
    Reviews,
    Attributes,
}

/// Where an action leaves the visitor.
#[derive(PartialEq)]
pub enum Effect {
    Browsing,
    Bought,
    /// The action is one that upstream's server fails on.
    Broken,
}

impl Visit {
    pub fn has_search_bar(&self) -> bool {
        self.page == Page::Start
    }

    pub fn observation(&self, goal: &str) -> String {
        let Product { title, description, bullets, attributes, category, query, path, .. } =
            &self.product;
        let mut pieces = Vec::new();
        let mut show = |texts: &[&str]| {
            pieces.extend(texts.iter().filter(|it| is_shown(it)).map(|it| strip(it).to_owned()))
        };
        match self.page {
            Page::Start => show(&["WebShop", "Instruction:", goal, "Search"]),
            Page::Results => show(&["Instruction:", goal, "Back to Search"]),
            _ => show(&["Instruction:", goal, "Back to Search", "< Prev"]),
        }
        match self.page {
            Page::Start | Page::Reviews => {}
            Page::Results => {
                let heading =
                    format!("Page {} (Total results: {})", self.results_page + 1, self.hits.len());
                show(&[&heading, if self.results_page > 0 { "< Prev" } else { "" }, "Next >"]);
                self.results.iter().for_each(|it| show(&[&it.asin, &it.title, &it.price_text]));
            }
            Page::Item => {
                for (name, values) in &self.product.options {
                    show(&[name]);
                    values.iter().for_each(|it| show(&[it]));
                }
                let price = format!("Price: {}", self.product.price_text);
                show(&[
                    title,
                    &price,
                    "Rating: N.A.",
                    "Description",
                    "Features",
                    "Reviews",
                    "Buy Now",
                ]);
            }
            Page::Description => show(&[description]),
            Page::Features => bullets.iter().for_each(|it| show(&[&format!(" {it}")])),
            Page::Attributes => {
                attributes.iter().for_each(|it| show(&[&format!(" {it}")]));
                show(&[category, query, path]);
            }
        }
        pieces.join(" [SEP] ")
    }

    pub fn clickables(&self) -> IndexSet<String> {
        let (buttons, others): (&[&str], Vec<_>) = match self.page {
            Page::Start => (&["search"], Vec::new()),
            Page::Results => (
                if self.results_page > 0 { &[BACK, PREVIOUS, "next >"] } else { &[BACK, "next >"] },
                self.results.iter().map(|it| it.asin.to_lowercase()).collect(),
            ),
            Page::Item => (
                &[BACK, PREVIOUS, "description", "features", "reviews", "buy now"],
                self.product.options.values().flatten().cloned().collect(),
            ),
            _ => (&[BACK, PREVIOUS], Vec::new()),
        };
        buttons.iter().map(|it| it.to_string()).chain(others).collect()
    }

    /// Carries out `search[…]` or `click[…]`. Upstream's quirk: an action that makes no sense changes nothing, and
    /// the agent is not told.
    pub fn act(
        &mut self,
        catalogue: &Catalogue,
        connection: &Connection,
        action: &str,
        seed: u64,
    ) -> Result<Effect> {
        let Some(parts) = regex!(r"^(.+)\[(.+)\]").captures(action) else {
            return Ok(Effect::Browsing);
        };
        let argument = parts[2].to_lowercase();
        if &parts[1] == "search" {
            let Some(hits) = catalogue.find(connection, &argument, seed)? else {
                return Ok(Effect::Broken);
            };
            *self = Visit { hits, ..Visit::default() };
            self.show_results(connection, 0)?;
        } else if &parts[1] == "click"
            && argument != "search"
            && self.clickables().contains(&argument)
        {
            return self.click(connection, &argument);
        }
        Ok(Effect::Browsing)
    }

    fn click(&mut self, connection: &Connection, target: &str) -> Result<Effect> {
        match (target, self.page) {
            ("buy now", _) => return Ok(Effect::Bought),
            (BACK, _) => *self = Visit::default(),
            ("next >", Page::Results) => self.show_results(connection, self.results_page + 1)?,
            (PREVIOUS, Page::Results) => {
                self.show_results(connection, self.results_page.saturating_sub(1))?
            }
            (PREVIOUS, Page::Item) => {
                self.page = Page::Results;
                self.choices.clear();
            }
            (PREVIOUS, _) => self.page = Page::Item,
            ("description", _) => self.page = Page::Description,
            ("features", _) => self.page = Page::Features,
            ("reviews", _) => self.page = Page::Reviews,
            ("attributes", _) => self.page = Page::Attributes,
            (_, Page::Results) => {
                if let Some(product) =
                    self.results.iter().find(|it| it.asin.to_lowercase() == target)
                {
                    self.product = product.clone();
                    self.page = Page::Item;
                }
            }
            _ => {
                let option = self
                    .product
                    .options
                    .iter()
                    .rfind(|(_, values)| values.iter().any(|it| it == target));
                if let Some((name, _)) = option {
                    self.choices.insert(name.clone(), target.to_owned());
                }
            }
        }
        Ok(Effect::Browsing)
    }

    fn show_results(&mut self, connection: &Connection, page: usize) -> Result<()> {
        let numbers = self.hits.iter().skip(page * PAGE_LENGTH).take(PAGE_LENGTH);
        self.results = catalogue::products(connection, &numbers.copied().collect::<Vec<_>>())?;
        self.page = Page::Results;
        self.results_page = page;
        Ok(())
    }
}

/// Whether a piece of text appears on a page. Upstream reads its pages back from HTML, where a blank with a line feed
/// is only layout.
fn is_shown(piece: &str) -> bool {
    !(piece.is_empty() || (piece.contains('\n') && piece.trim_ascii().is_empty()))
}
