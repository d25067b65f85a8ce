//! Draws a template's tasks, and keeps only those with one answer under every reading.

use super::Recipe;
use super::company::Company;
use super::dice::Dice;
use super::draft::{Draft, Parameters};
use super::reading::Reading;
use super::templates::{Answer, Template};
use crate::action::Action;

const MAX_ATTEMPTS: usize = 2000;
/// After these, a task may repeat another's parameters in other words.
const ATTEMPTS_AT_NEW_PARAMETERS: usize = 600;
/// How long a draft's `steady` dice stay the same.
const ATTEMPTS_PER_CHOICE: usize = 100;

pub struct DrawnTask {
    pub template: &'static Template,
    pub phrasing: &'static str,
    /// Only those that the phrasing shows.
    pub parameters: Parameters,
    pub text: String,
    pub key: Vec<Action>,
}

/// The template's plan, or the first `most` tasks of it. `None` if the company has no room for them.
pub fn draw_tasks(
    company: &Company,
    template: &'static Template,
    recipe: Recipe,
    most: usize,
    mut dice: Dice,
) -> Option<Vec<DrawnTask>> {
    let answers =
        dice.shuffled(template.plan.iter().flat_map(|(answer, count)| vec![*answer; *count]));
    let phrasings = dice.shuffled(template.phrasings).into_iter().cycle();
    let mut tasks: Vec<DrawnTask> = Vec::new();
    for (answer, phrasing) in answers.into_iter().zip(phrasings).take(most) {
        let mut steady = dice.fork();
        let task = (1..=MAX_ATTEMPTS).find_map(|attempt| {
            if attempt % ATTEMPTS_PER_CHOICE == 0 {
                steady = dice.fork();
            }
            let task = attempt_task(
                company,
                template,
                recipe,
                phrasing,
                answer,
                [dice.fork(), steady.clone()],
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

fn attempt_task(
    company: &Company,
    template: &'static Template,
    recipe: Recipe,
    phrasing: &'static str,
    answer: Answer,
    dice: [Dice; 2],
) -> Option<DrawnTask> {
    let draw = |reading| {
        let mut draft = Draft::new(company, dice.clone(), reading);
        Some(((template.draw)(&mut draft)?, draft))
    };
    let (key, draft) =
        draw(Reading::default()).filter(|(key, draft)| answer.fits(key, draft.branch))?;
    let agrees = |reading| {
        draw(reading)
            .is_some_and(|(its_key, it)| its_key == key && it.parameters == draft.parameters)
    };
    if !draft
        .reading
        .rivals()
        .filter(|it| recipe != Recipe::Standard1 || it.counts_reviews_as_unfinished())
        .all(agrees)
    {
        return None;
    }
    let (text, mut parameters) = (draft.fill(phrasing), draft.parameters);
    parameters.retain(|name, _| phrasing.contains(&format!("{{{name}}}")));
    Some(DrawnTask { template, phrasing, parameters, text, key })
}
