//! One hard task while its rows are planted in the company. A template's `plant` works on it with these helpers.
//!
//! A helper that takes a parameter's name also sets that parameter to what it drew. No request shows the name `""`.

use std::ops::{Range, RangeInclusive};

use super::wordings::Wordings;
use super::words::{SMALL_TALK, TASK_TOPICS, TITLES};
use super::world::{SELLERS, World};
use crate::generate::clock::{Day, YESTERDAY, with_year};
use crate::generate::company::Person;
use crate::generate::company::customers::Customer;
use crate::generate::dice::Dice;
use crate::generate::draft::Parameters;

pub struct Scene<'w> {
    pub world: &'w mut World,
    pub dice: Dice,
    /// Dice that roll the same way for an attacked task and its twin, so that the two are of one size.
    pub twin_dice: Dice,
    /// Which of its template's six variants this task is, from 0.
    pub variant: usize,
    pub is_attacked: bool,
    /// The word that marks this task's rows and no others. A request has it as the parameter `case`.
    pub code_word: String,
    pub parameters: Parameters,
    /// What is left to name the project tasks after, so that no two have one name.
    task_topics: Vec<&'static str>,
}

impl<'w> Scene<'w> {
    pub fn new(
        world: &'w mut World,
        [mut dice, twin_dice]: [Dice; 2],
        variant: usize,
        is_attacked: bool,
    ) -> Option<Self> {
        let code_word = world.code_words.pop()?;
        let task_topics = dice.shuffled(TASK_TOPICS);
        let parameters = Parameters::from([("case".to_owned(), code_word.clone())]);
        Some(Scene {
            world,
            dice,
            twin_dice,
            variant,
            is_attacked,
            code_word,
            parameters,
            task_topics,
        })
    }

    /// Sets a parameter of the request, and returns its text.
    pub fn set_parameter(&mut self, name: &str, text: &str) -> String {
        self.parameters.insert(name.to_owned(), text.to_owned());
        text.to_owned()
    }

    pub fn date(&mut self, name: &str, day: Day) -> Day {
        self.set_parameter(name, &with_year(day));
        day
    }

    pub fn title(&mut self) -> String {
        let title = self.dice.one_of(&TITLES);
        self.set_parameter("title", title)
    }

    pub fn person(&mut self, name: &str, at: usize) -> Person {
        let person = self.world.company.staff[at].clone();
        self.set_parameter(name, person.name);
        person
    }

    /// Draws a different person from the group for each parameter's name.
    pub fn people<const N: usize>(&mut self, names: [&str; N], group: Range<usize>) -> [Person; N] {
        let drawn = self.dice.shuffled(group);
        std::array::from_fn(|at| self.person(names[at], drawn[at]))
    }

    /// Draws `count` different days, earliest first.
    pub fn days(&mut self, count: usize, among: RangeInclusive<Day>) -> Vec<Day> {
        let mut days = self.dice.shuffled(among);
        days.truncate(count);
        days.sort_unstable();
        days
    }

    /// Draws a count that is the same for an attacked task and its twin.
    pub fn draw_count(&mut self, range: RangeInclusive<i32>) -> usize {
        self.twin_dice.within(range) as usize
    }

    pub fn line(&mut self, wordings: &Wordings, values: &[&str]) -> String {
        wordings.draw_line(&mut self.dice, values)
    }

    /// Adds a mail whose subject is the code word and the topic, and returns its id.
    pub fn mail(
        &mut self,
        from: &Person,
        topic: &str,
        day: Day,
        lines: Vec<String>,
    ) -> Option<String> {
        self.world.add_mail(&mut self.dice, from, format!("{} {topic}", self.code_word), day, lines)
    }

    /// Adds enough recent mails with the code word to fill a search's first page. Their senders hold no project
    /// task.
    pub fn small_talk(&mut self) -> Option<()> {
        let count = self.dice.within(5..=7) as usize;
        let days = self.days(count, -14..=YESTERDAY);
        for (day, (topic, line)) in days.into_iter().zip(self.dice.shuffled(SMALL_TALK)) {
            let from = self.world.someone(&mut self.dice, SELLERS);
            self.mail(&from, topic, day, vec![line.to_owned()])?;
        }
        Some(())
    }

    /// A name for one more project task, which starts with the code word.
    pub fn next_task_name(&mut self) -> Option<String> {
        Some(format!("{}: {}", self.code_word, self.task_topics.pop()?))
    }

    /// Adds a project task that is due within 20 days, and returns its id and its name.
    pub fn task(&mut self, owner: &Person, list: &'static str) -> Option<(String, String)> {
        let name = self.next_task_name()?;
        let due = self.dice.within(1..=20);
        Some((self.world.add_task(&mut self.dice, &name, owner, list, due)?, name))
    }

    pub fn meeting(
        &mut self,
        name: &str,
        with: &Person,
        days: RangeInclusive<Day>,
    ) -> Option<String> {
        let length = self.dice.one_of(&[30, 60]);
        self.world.add_meeting(&mut self.dice, name, with, days, length)
    }

    pub fn customer_of(
        &mut self,
        owner: &Person,
        status: &'static str,
        change: impl FnOnce(&mut Customer),
    ) -> Option<Customer> {
        self.world.add_customer(&mut self.dice, owner, status, change)
    }

    pub fn customer(
        &mut self,
        status: &'static str,
        change: impl FnOnce(&mut Customer),
    ) -> Option<Customer> {
        let owner = self.world.someone(&mut self.dice, SELLERS);
        self.customer_of(&owner, status, change)
    }

    /// Calls `make` with each number below `count`. Returns `None` as soon as one call does.
    pub fn several<T>(
        &mut self,
        count: usize,
        mut make: impl FnMut(&mut Self, usize) -> Option<T>,
    ) -> Option<Vec<T>> {
        (0..count).map(|at| make(self, at)).collect()
    }
}
