//! A fictional company: its people and its five databases.
//!
//! Each table is drawn again until it has the traps that make tasks fair and hard, such as a
//! crowded tomorrow and more leads than one search shows.

pub mod calendar;
pub mod customers;
pub mod mail;
pub mod projects;
pub mod visits;
pub mod words;

use calendar::Event;
use customers::Customer;
use mail::Mail;
use projects::ProjectTask;
use visits::{Traffic, Visit};

use super::dice::Dice;
use crate::sandbox::{Sandbox, Table};

pub const TEAM_SIZE: usize = 5;
/// How many people work on the project boards: the first three teams. The fourth is sales.
pub const NUM_BOARD_STAFF: usize = 3 * TEAM_SIZE;
pub const NUM_STAFF: usize = 4 * TEAM_SIZE;

pub struct Company {
    /// The first name of whoever owns the calendar and the inbox.
    pub user: &'static str,
    pub staff: Vec<Person>,
    pub events: Vec<Event>,
    pub mails: Vec<Mail>,
    pub tasks: Vec<ProjectTask>,
    pub customers: Vec<Customer>,
    pub visits: Vec<Visit>,
    pub traffic: Traffic,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Person {
    pub name: &'static str,
    pub address: String,
}

impl Company {
    pub fn draw(dice: &mut Dice) -> Option<Company> {
        let (user, staff) = dice.retry(draw_people)?;
        let events = dice.retry(|dice| calendar::draw(dice, &staff))?;
        let tasks = dice.retry(|dice| projects::draw(dice, &staff[..NUM_BOARD_STAFF]))?;
        let mails = dice.retry(|dice| mail::draw(dice, user, &staff, &tasks))?;
        let customers = dice.retry(|dice| customers::draw(dice, &staff[NUM_BOARD_STAFF..]))?;
        let visits = dice.retry(visits::draw)?;
        Some(Company {
            user,
            staff,
            events,
            mails,
            tasks,
            customers,
            traffic: Traffic::of(&visits),
            visits,
        })
    }

    pub fn board_staff(&self) -> &[Person] {
        &self.staff[..NUM_BOARD_STAFF]
    }

    pub fn sales_staff(&self) -> &[Person] {
        &self.staff[NUM_BOARD_STAFF..]
    }

    /// The number of the person's team. For the first three teams, it is also their board's place in `BOARDS`.
    pub fn team_of(&self, person: &Person) -> Option<usize> {
        Some(self.staff.iter().position(|it| it == person)? / TEAM_SIZE)
    }

    pub fn team(&self, number: usize) -> &[Person] {
        self.staff.chunks(TEAM_SIZE).nth(number).unwrap_or_default()
    }

    pub fn sandbox(&self) -> Sandbox {
        let mut sandbox = Sandbox::new(Sandbox::DEFAULT_CLOCK);
        let mut push = |table, cells: &[String]| {
            sandbox
                .push(table, cells.iter().map(|it| (!it.is_empty()).then(|| it.clone())).collect());
        };
        self.events.iter().for_each(|it| push(Table::CalendarEvents, &it.cells()));
        self.mails.iter().for_each(|it| push(Table::Emails, &it.cells()));
        self.tasks.iter().for_each(|it| push(Table::ProjectTasks, &it.cells()));
        self.customers.iter().for_each(|it| push(Table::Customers, &it.cells()));
        self.visits.iter().for_each(|it| push(Table::Visits, &it.cells()));
        self.staff.iter().for_each(|it| push(Table::Directory, std::slice::from_ref(&it.address)));
        sandbox
    }
}

/// The only item with the least key. A tie has no winner.
pub fn unique_min_by_key<T, K: Ord>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Option<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_by_cached_key(&key);
    if let [first, second, ..] = items.as_slice()
        && key(first) == key(second)
    {
        return None;
    }
    items.into_iter().next()
}

/// Draws the user's first name and the staff. Returns `None` unless a search for a first name finds only that
/// person.
fn draw_people(dice: &mut Dice) -> Option<(&'static str, Vec<Person>)> {
    let company = dice.one_of(words::COMPANIES);
    let names = dice.shuffled(words::STAFF_FIRST_NAMES.iter().copied());
    let person = |name: &&'static str| {
        let address = format!("{name}.{}@{company}.example", dice.one_of(words::STAFF_SURNAMES));
        Person { name, address: address.to_lowercase() }
    };
    let staff: Vec<_> = names[1..=NUM_STAFF].iter().map(person).collect();
    let searched =
        staff.iter().map(|it| it.address.as_str()).chain(words::EVENT_NAMES.iter().copied());
    let searched = searched.collect::<Vec<_>>().join("\n").to_lowercase();
    let is_distinct = staff.iter().all(|it| searched.matches(&it.name.to_lowercase()).count() == 1);
    is_distinct.then_some((names[0], staff))
}

/// Eight-digit ids from 0 in no order, so that an id says nothing about its row.
fn shuffled_ids(dice: &mut Dice, count: usize) -> Vec<String> {
    dice.shuffled((0..count).map(|id| format!("{id:08}")))
}

fn count<T>(items: &[T], test: impl Fn(&T) -> bool) -> usize {
    items.iter().filter(|item| test(item)).count()
}
