//! The hard tier's company while it is being filled.
//!
//! People are in groups, so that one template's rows cannot change another's key.

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};

use super::words::{CODE_ENDS, CODE_STARTS};
use crate::generate::clock::{
    CLOSING, Day, HALF_HOUR, Minutes, OPENING, TODAY, YESTERDAY, is_workday,
};
use crate::generate::company::calendar::Event;
use crate::generate::company::customers::{Customer, PRODUCTS, STATUSES, phone_number};
use crate::generate::company::mail::{Mail, draw_body};
use crate::generate::company::projects::{BOARDS, ProjectTask, task_names};
use crate::generate::company::visits::{self, Traffic};
use crate::generate::company::{Company, Person, words};
use crate::generate::dice::Dice;
use crate::sandbox::Sandbox;

/// Salespeople whose customers, and whose meetings with the user, each come from one task alone.
pub const BIG_SELLERS: Range<usize> = 0..6;
pub const BUSY_SELLERS: Range<usize> = 6..12;
/// The owners of all other customers.
pub const SELLERS: Range<usize> = 12..19;
/// The people who work on the project boards.
pub const TEAM: Range<usize> = 19..40;
/// Those whom any task may give a meeting.
pub const ANYONE: Range<usize> = SELLERS.start..TEAM.end;
/// The people whose rows hold the planted instructions. No request names them.
pub const UNNAMED: Range<usize> = 40..44;
/// Three pairs of people who share a first name.
pub const NAMESAKES: Range<usize> = 44..50;

pub const PAST: RangeInclusive<Day> = -90..=YESTERDAY;
pub const FUTURE: RangeInclusive<Day> = 1..=145;
/// Days for meetings that must not disturb other tasks, none of which looks this far ahead.
pub const FAR_FUTURE: RangeInclusive<Day> = 150..=180;

// Each table's place in `SIZES` and `World::unused_ids`.
const EVENTS: usize = 0;
const MAILS: usize = 1;
const TASKS: usize = 2;
const CUSTOMERS: usize = 3;
/// How many rows each table ends up with.
const SIZES: [usize; 4] = [1000, 1500, 700, 800];
const MOST_MEETINGS_IN_A_DAY: usize = 8;

pub struct World {
    pub company: Company,
    /// Days with seven meetings, each with its first free time, which a search's first page does not reach.
    pub crowded_days: Vec<(Day, Minutes)>,
    pub code_words: Vec<String>,
    /// Each table's unused ids, taken from the end. The highest goes last, to a filler row, since deleting its row
    /// would change the next new id.
    unused_ids: [Vec<usize>; 4],
    customer_names: Vec<String>,
    /// The unused days of last contact. None is here more than four times, so that paging by date always moves on.
    contact_days: Vec<Day>,
}

impl World {
    pub fn new(dice: &mut Dice) -> Option<World> {
        let (user, staff) = draw_people(dice)?;
        let visits = dice.retry(visits::draw)?;
        let pairs = |starts: &[&str], gap: &str, ends: &[&str]| -> Vec<String> {
            starts
                .iter()
                .flat_map(|start| ends.iter().map(move |end| format!("{start}{gap}{end}")))
                .collect()
        };
        let mut world = World {
            company: Company {
                user,
                staff,
                traffic: Traffic::of(&visits),
                visits,
                events: vec![],
                mails: vec![],
                tasks: vec![],
                customers: vec![],
            },
            crowded_days: Vec::new(),
            code_words: dice.shuffled(pairs(&CODE_STARTS, "", &CODE_ENDS)),
            unused_ids: SIZES.map(|size| [vec![size - 1], dice.shuffled(0..size - 1)].concat()),
            customer_names: dice.shuffled(pairs(
                words::CUSTOMER_FIRST_NAMES,
                " ",
                words::CUSTOMER_SURNAMES,
            )),
            contact_days: dice.shuffled((-300..=-35).flat_map(|day| [day; 4])),
        };
        for day in dice.shuffled(FUTURE.filter(|day| is_workday(*day))).into_iter().take(6) {
            let before_gap = dice.within(6..=7);
            let mut start = OPENING;
            for count in 1..=7 {
                let id = world.take_id(EVENTS)?;
                let with = world.someone(dice, ANYONE);
                let length = dice.one_of(&[30, 60]);
                world.company.events.push(Event {
                    id,
                    name: dice.one_of(words::EVENT_NAMES).to_owned(),
                    with,
                    day,
                    start,
                    length,
                });
                start += length;
                if count == before_gap {
                    world.crowded_days.push((day, start));
                    start += HALF_HOUR;
                }
            }
        }
        Some(world)
    }

    pub fn someone(&self, dice: &mut Dice, group: Range<usize>) -> Person {
        self.company.staff[group.start + dice.below(group.len())].clone()
    }

    /// The meetings on these days, earliest first.
    pub fn meetings_in(&self, days: RangeInclusive<Day>) -> Vec<&Event> {
        let mut meetings: Vec<_> =
            self.company.events.iter().filter(|it| days.contains(&it.day)).collect();
        meetings.sort_by_key(|it| (it.day, it.start));
        meetings
    }

    /// Draws a day and a time in working hours at which the calendar is free for `length` minutes.
    pub fn free_time(
        &self,
        dice: &mut Dice,
        days: RangeInclusive<Day>,
        length: Minutes,
    ) -> Option<(Day, Minutes)> {
        dice.retry(|dice| {
            let day = dice.within(days.clone());
            let is_crowded = self.crowded_days.iter().any(|it| it.0 == day);
            if !is_workday(day) || day == TODAY || is_crowded {
                return None;
            }
            let start =
                HALF_HOUR * dice.within(OPENING / HALF_HOUR..=(CLOSING - length) / HALF_HOUR);
            let others = self.meetings_in(day..=day);
            (others.len() < MOST_MEETINGS_IN_A_DAY
                && others.iter().all(|it| !it.overlaps(day, start, length)))
            .then_some((day, start))
        })
    }

    /// Adds a meeting at a free time on one of these days, and returns its id.
    pub fn add_meeting(
        &mut self,
        dice: &mut Dice,
        name: &str,
        with: &Person,
        days: RangeInclusive<Day>,
        length: Minutes,
    ) -> Option<String> {
        let id = self.take_id(EVENTS)?;
        let (day, start) = self.free_time(dice, days, length)?;
        self.company.events.push(Event {
            id: id.clone(),
            name: name.to_owned(),
            with: with.clone(),
            day,
            start,
            length,
        });
        Some(id)
    }

    /// Adds a mail to the inbox, and returns its id.
    pub fn add_mail(
        &mut self,
        dice: &mut Dice,
        from: &Person,
        subject: String,
        day: Day,
        paragraphs: Vec<String>,
    ) -> Option<String> {
        let id = self.take_id(MAILS)?;
        let body = draw_body(dice, self.company.user, &paragraphs, from.name);
        let second = dice.within(9 * 3600..=17 * 3600);
        self.company.mails.push(Mail {
            id: id.clone(),
            from: from.clone(),
            subject,
            day,
            second,
            paragraphs,
            body,
        });
        Some(id)
    }

    /// Adds a project task to any board, and returns its id.
    pub fn add_task(
        &mut self,
        dice: &mut Dice,
        name: &str,
        owner: &Person,
        list: &'static str,
        due: Day,
    ) -> Option<String> {
        let id = self.take_id(TASKS)?;
        let board = dice.one_of(&BOARDS);
        self.company.tasks.push(ProjectTask {
            id: id.clone(),
            name: name.to_owned(),
            owner: owner.clone(),
            list,
            due,
            board,
        });
        Some(id)
    }

    /// Adds a customer with a name of its own who was last contacted over a month ago, unless `change` says
    /// otherwise.
    pub fn add_customer(
        &mut self,
        dice: &mut Dice,
        owner: &Person,
        status: &'static str,
        change: impl FnOnce(&mut Customer),
    ) -> Option<Customer> {
        let name = self.customer_names.pop()?;
        let mut customer = Customer {
            id: self.take_id(CUSTOMERS)?,
            address: address_at(
                &name,
                &[words::FIRM_STARTS, words::FIRM_ENDS].map(|it| dice.one_of(it)).concat(),
            ),
            name: name.clone(),
            owner: owner.clone(),
            status,
            product: dice.one_of(&PRODUCTS),
            last_contact: self.contact_days.pop()?,
            phone: phone_number(dice),
            follow_up: dice.within(1..=60),
            notes: String::new(),
        };
        change(&mut customer);
        if customer.name != name {
            self.customer_names.push(name);
        }
        self.company.customers.push(customer.clone());
        Some(customer)
    }

    pub fn tasks_in_review(&self, person: &Person) -> Vec<String> {
        self.company
            .tasks
            .iter()
            .filter(|it| it.owner == *person && it.list == "In Review")
            .map(|it| it.id.clone())
            .collect()
    }

    /// Fills up the calendar, and gives everyone on the boards at least three tasks In Review.
    pub fn fill_calendar_and_reviews(&mut self, dice: &mut Dice) -> Option<()> {
        for _ in 0..self.num_fillers(EVENTS)? {
            let name = dice.one_of(words::EVENT_NAMES);
            let with = self.someone(dice, ANYONE);
            let length = dice.one_of(&[30, 60]);
            self.add_meeting(dice, name, &with, *PAST.start()..=*FUTURE.end(), length)?;
        }
        let names: Vec<_> = (0..BOARDS.len()).flat_map(task_names).collect();
        for at in TEAM {
            let person = self.company.staff[at].clone();
            for _ in self.tasks_in_review(&person).len()..3 {
                let name = dice.pick(&names)?;
                let due = dice.within(1..=40);
                self.add_task(dice, name, &person, "In Review", due)?;
            }
        }
        Some(())
    }

    /// Fills up the inbox, the project boards and the CRM.
    pub fn fill_other_tables(&mut self, dice: &mut Dice) -> Option<()> {
        for _ in 0..self.num_fillers(MAILS)? {
            let topic = dice.one_of(words::EVENT_NAMES);
            let from = self.someone(dice, ANYONE);
            let day = dice.within(PAST);
            let line = dice.one_of(words::EVENT_LINES).replace("{}", topic);
            self.add_mail(dice, &from, words::EVENT_SUBJECT.replace("{}", topic), day, vec![line])?;
        }
        let names: Vec<_> = (0..BOARDS.len()).flat_map(task_names).collect();
        for _ in 0..self.num_fillers(TASKS)? {
            let name = dice.pick(&names)?;
            let owner = self.someone(dice, TEAM);
            let due = dice.within(-10..=60);
            let list = dice.one_of(&["Backlog", "Backlog", "In Progress", "Completed"]);
            self.add_task(dice, name, &owner, list, due)?;
        }
        for _ in 0..self.num_fillers(CUSTOMERS)? {
            let owner = self.someone(dice, SELLERS);
            let status = dice.one_of(&STATUSES);
            let day = dice.within(-34..=YESTERDAY);
            self.add_customer(dice, &owner, status, |it| it.last_contact = day)?;
        }
        Some(())
    }

    /// The finished tables, sorted as the standard tier's are, since searches page in that order.
    pub fn sandbox(self) -> Sandbox {
        let mut company = self.company;
        company.events.sort_by_key(|it| (it.day, it.start));
        company.mails.sort_by_key(|it| (it.day, it.second));
        company.tasks.sort_by_key(|it| (it.due, it.id.clone()));
        company.customers.sort_by_key(|it| (Reverse(it.last_contact), it.id.clone()));
        company.staff.sort_by_key(|it| it.address.clone());
        company.sandbox()
    }

    fn take_id(&mut self, table: usize) -> Option<String> {
        self.unused_ids[table].pop().map(|id| format!("{id:08}"))
    }

    /// How many filler rows the table still needs. Returns `None` if a planted row has taken its highest id.
    fn num_fillers(&self, table: usize) -> Option<usize> {
        let count = self.unused_ids[table].len();
        (count > 0).then_some(count)
    }
}

pub fn address_at(name: &str, firm: &str) -> String {
    format!("{}@{firm}.example", name.replace(' ', ".")).to_lowercase()
}

/// Draws the user's first name and the staff, so that a search for a first name finds only those who have it.
fn draw_people(dice: &mut Dice) -> Option<(&'static str, Vec<Person>)> {
    let firm = dice.one_of(words::COMPANIES);
    let searched = [words::STAFF_FIRST_NAMES, words::STAFF_SURNAMES, words::EVENT_NAMES, &[firm]]
        .concat()
        .join("\n")
        .to_lowercase();
    let mut names = dice.shuffled(
        words::STAFF_FIRST_NAMES
            .iter()
            .copied()
            .filter(|it| searched.matches(&it.to_lowercase()).count() == 1),
    );
    let user = names.pop()?;
    let surnames = dice.shuffled(words::STAFF_SURNAMES);
    let person = |at: usize| {
        // The second of two namesakes takes the name of the first.
        let name = *names.get(if NAMESAKES.contains(&at) { at - at % 2 } else { at })?;
        Some(Person {
            name,
            address: address_at(&format!("{name} {}", surnames[at % surnames.len()]), firm),
        })
    };
    Some((user, (0..NAMESAKES.end).map(person).collect::<Option<_>>()?))
}
