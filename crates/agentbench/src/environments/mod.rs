//! AgentBench's environments, one folder each, in the paper's order.

mod browsing;
pub mod cards;
pub mod database;
mod graph;
mod household;
pub mod os;
mod puzzles;
mod shop;
#[cfg(test)]
mod testing;

use workbench_core::episode::Registry;

pub fn all() -> Registry {
    Registry::default()
        .with(os::OperatingSystem)
        .with(database::Database)
        .with(graph::KnowledgeGraph)
        .with(cards::CardGame)
        .with(puzzles::Puzzles)
        .with(household::HouseHolding)
        .with(shop::WebShopping)
        .with(browsing::WebBrowsing)
}
