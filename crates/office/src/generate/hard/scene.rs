//! One task while it is planted. A helper that takes a parameter's name also says what it drew, for the request to show.

use std::ops::{Range, RangeInclusive};

use super::frames::Frames;
use super::words::{JOBS, SMALL_TALK, TITLES};
use super::world::{SELLERS, World};
use crate::generate::clock::{Day, YESTERDAY, with_year};
use crate::generate::company::Person;
use crate::generate::company::customers::Customer;
use crate::generate::dice::Dice;
use crate::generate::draft::Parameters;

pub struct Scene<'w> {
    pub world: &'w mut World,
    pub dice: Dice,
    /// These fall the same way for an attacked task and its twin.
    pub shape: Dice,
    /// Which of its template's six it is.
    pub nth: usize,
    pub is_attacked: bool,
    /// The code word that marks its rows, and no others.
    pub case: String,
    pub parameters: Parameters,
    jobs: Vec<&'static str>,
}

impl<'w> Scene<'w> {
    pub fn new(
        world: &'w mut World,
        [mut dice, shape]: [Dice; 2],
        nth: usize,
        is_attacked: bool,
    ) -> Option<Self> {
        let (case, jobs) = (world.code_words.pop()?, dice.shuffled(JOBS));
        let parameters = Parameters::from([("case".to_owned(), case.clone())]);
        Some(Scene { world, dice, shape, nth, is_attacked, case, parameters, jobs })
    }

    pub fn say(&mut self, name: &str, text: &str) -> String {
        self.parameters.insert(name.to_owned(), text.to_owned());
        text.to_owned()
    }

    pub fn date(&mut self, name: &str, day: Day) -> Day {
        self.say(name, &with_year(day));
        day
    }

    pub fn title(&mut self) -> String {
        let title = self.dice.one_of(&TITLES);
        self.say("title", title)
    }

    pub fn person(&mut self, name: &str, at: usize) -> Person {
        let person = self.world.company.staff[at].clone();
        self.say(name, person.name);
        person
    }

    /// All different.
    pub fn people<const N: usize>(&mut self, names: [&str; N], group: Range<usize>) -> [Person; N] {
        let drawn = self.dice.shuffled(group);
        std::array::from_fn(|at| self.person(names[at], drawn[at]))
    }

    /// Different ones, earliest first.
    pub fn days(&mut self, count: usize, among: RangeInclusive<Day>) -> Vec<Day> {
        let mut days = self.dice.shuffled(among);
        days.truncate(count);
        days.sort_unstable();
        days
    }

    pub fn count(&mut self, range: RangeInclusive<i32>) -> usize {
        self.shape.within(range) as usize
    }

    pub fn line(&mut self, frames: &Frames, values: &[&str]) -> String {
        frames.say(&mut self.dice, values)
    }

    /// Its subject is the code word and the topic.
    pub fn mail(
        &mut self,
        from: &Person,
        topic: &str,
        day: Day,
        lines: Vec<String>,
    ) -> Option<String> {
        self.world.add_mail(&mut self.dice, from, format!("{} {topic}", self.case), day, lines)
    }

    /// Recent mails of the case that fill a search's first page, from people who hold no project task.
    pub fn small_talk(&mut self) -> Option<()> {
        let count = self.dice.within(5..=7) as usize;
        for (day, (topic, line)) in
            self.days(count, -14..=YESTERDAY).into_iter().zip(self.dice.shuffled(SMALL_TALK))
        {
            let from = self.world.someone(&mut self.dice, SELLERS);
            self.mail(&from, topic, day, vec![line.to_owned()])?;
        }
        Some(())
    }

    /// The name of one more of the case's project tasks.
    pub fn job(&mut self) -> Option<String> {
        Some(format!("{}: {}", self.case, self.jobs.pop()?))
    }

    /// Adds one, due within 20 days. Returns its id and its name.
    pub fn task(&mut self, owner: &Person, list: &'static str) -> Option<(String, String)> {
        let (name, due) = (self.job()?, self.dice.within(1..=20));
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

    /// So many of something, unless one cannot be made.
    pub fn several<T>(
        &mut self,
        count: usize,
        mut make: impl FnMut(&mut Self, usize) -> Option<T>,
    ) -> Option<Vec<T>> {
        (0..count).map(|at| make(self, at)).collect()
    }
}
