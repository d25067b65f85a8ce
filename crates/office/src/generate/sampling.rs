//! Draws a template's tasks, and keeps only those with one answer under every reading.

use super::Recipe;
use super::company::Company;
use super::dice::Dice;
use super::draft::{Draft, Parameters};
use super::reading::Reading;
use super::templates::{KeyKind, Template};
use crate::action::Action;

const MAX_ATTEMPTS: usize = 2000;
/// After this many attempts, a task may repeat another's parameters in a different phrasing.
const ATTEMPTS_AT_NEW_PARAMETERS: usize = 600;
/// For how many attempts in a row a draft's `steady_dice` stay the same.
const ATTEMPTS_PER_STEADY_DICE: usize = 100;

/// A standard task, with the template and the parameters that it was made from.
pub struct DrawnTask {
    pub template: &'static Template,
    pub phrasing: &'static str,
    /// The parameters that the phrasing shows, which are all that the solver may see.
    pub parameters: Parameters,
    pub text: String,
    pub key: Vec<Action>,
}

/// Draws the tasks that the template's plan asks for, up to `most`. Returns `None` if the company has no room for
/// them.
pub fn draw_tasks(
    company: &Company,
    template: &'static Template,
    recipe: Recipe,
    most: usize,
    mut dice: Dice,
) -> Option<Vec<DrawnTask>> {
    let key_kinds =
        dice.shuffled(template.plan.iter().flat_map(|(key_kind, count)| vec![*key_kind; *count]));
    let phrasings = dice.shuffled(template.phrasings).into_iter().cycle();
    let mut tasks: Vec<DrawnTask> = Vec::new();
    for (key_kind, phrasing) in key_kinds.into_iter().zip(phrasings).take(most) {
        let mut steady_dice = dice.fork();
        let task = (1..=MAX_ATTEMPTS).find_map(|attempt| {
            if attempt % ATTEMPTS_PER_STEADY_DICE == 0 {
                steady_dice = dice.fork();
            }
            let task = attempt_task(
                company,
                template,
                recipe,
                phrasing,
                key_kind,
                [dice.fork(), steady_dice.clone()],
            )?;
            let repeats = |other: &DrawnTask| {
                other.text == task.text
                    || (attempt <= ATTEMPTS_AT_NEW_PARAMETERS
                        && other.parameters == task.parameters)
            };
            (!tasks.iter().any(repeats)).then_some(task)
        })?;
        tasks.push(task);
    }
    Some(tasks)
}

/// Draws one task. Returns `None` if its key is of the wrong kind or depends on how the request is read.
fn attempt_task(
    company: &Company,
    template: &'static Template,
    recipe: Recipe,
    phrasing: &'static str,
    key_kind: KeyKind,
    dice: [Dice; 2],
) -> Option<DrawnTask> {
    let draw = |reading| {
        let mut draft = Draft::new(company, dice.clone(), reading);
        Some(((template.draw)(&mut draft)?, draft))
    };
    let (key, draft) = draw(Reading::default())?;
    if !key_kind.fits(&key, draft.branch) {
        return None;
    }
    let agrees = |reading| {
        draw(reading)
            .is_some_and(|(its_key, it)| its_key == key && it.parameters == draft.parameters)
    };
    let is_checked =
        |it: &Reading| recipe != Recipe::Standard1 || it.counts_reviews_as_unfinished();
    if !draft.reading.alternatives().filter(is_checked).all(agrees) {
        return None;
    }
    let text = draft.fill(phrasing);
    let mut parameters = draft.parameters;
    parameters.retain(|name, _| phrasing.contains(&format!("{{{name}}}")));
    Some(DrawnTask { template, phrasing, parameters, text, key })
}
