//! Tasks that need several toolkits.

mod people;
mod traffic;
mod traffic_in_steps;

use super::Template;

pub const TEMPLATES: &[&[Template]] =
    &[people::TEMPLATES, traffic::TEMPLATES, traffic_in_steps::TEMPLATES];
