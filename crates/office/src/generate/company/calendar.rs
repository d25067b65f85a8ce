//! The user's calendar: 300 events that never overlap.

use std::ops::RangeInclusive;

use super::words::EVENT_NAMES;
use super::{Person, count, shuffled_ids};
use crate::generate::clock::{
    self, Day, HALF_HOUR, LAST_START, LENGTHS, Minutes, OPENING, TODAY, TOMORROW,
};
use crate::generate::dice::Dice;

const NUM_EVENTS: usize = 300;
/// Tomorrow has one event more than a search shows. No other day has as many.
const EVENTS_TOMORROW: usize = 6;
/// The months that events fall in. Each is as likely as another, so the short last one is the busiest.
const MONTHS: [RangeInclusive<Day>; 5] = [-121..=-91, -90..=-61, -60..=-30, -29..=0, 1..=21];

pub struct Event {
    pub id: String,
    pub name: String,
    pub with: Person,
    pub day: Day,
    pub start: Minutes,
    pub length: Minutes,
}

impl Event {
    pub fn end(&self) -> Minutes {
        self.start + self.length
    }

    pub fn overlaps(&self, day: Day, start: Minutes, length: Minutes) -> bool {
        self.day == day && start < self.end() && self.start < start + length
    }

    pub(super) fn cells(&self) -> [String; 5] {
        let start = clock::timestamp(self.day, self.start);
        [
            self.id.clone(),
            self.name.to_owned(),
            self.with.address.clone(),
            start,
            self.length.to_string(),
        ]
    }
}

/// Draws a half-hour at which a meeting may start.
pub fn draw_start(dice: &mut Dice) -> Minutes {
    HALF_HOUR * dice.within(OPENING / HALF_HOUR..=LAST_START / HALF_HOUR)
}

pub(super) fn draw(dice: &mut Dice, staff: &[Person]) -> Option<Vec<Event>> {
    let never_met_again = dice.pick(staff)?;
    let mut crowded = dice.retry(draw_tomorrow)?;
    let mut events: Vec<Event> = Vec::new();
    for id in shuffled_ids(dice, NUM_EVENTS) {
        let planned = crowded.pop();
        let event = dice.retry(|dice| {
            let (day, start, length) = planned.or_else(|| {
                let day = dice.pick(MONTHS).map(|month| dice.within(month))?;
                let has_room = count(&events, |it| it.day == day) < EVENTS_TOMORROW - 1;
                (has_room && clock::is_workday(day))
                    .then(|| (day, draw_start(dice), dice.one_of(&LENGTHS)))
            })?;
            let name = dice.one_of(EVENT_NAMES);
            let with = dice.pick(staff)?;
            let clashes =
                |it: &Event| it.overlaps(day, start, length) || (it.day, &*it.name) == (day, name);
            let fits = !events.iter().any(clashes) && (day < TODAY || with != never_met_again);
            fits.then(|| Event {
                id: id.clone(),
                name: name.to_owned(),
                with: with.clone(),
                day,
                start,
                length,
            })
        })?;
        events.push(event);
    }
    events.sort_by_key(|event| (event.day, event.start));
    staff
        .iter()
        .all(|person| (8..=24).contains(&count(&events, |it| it.with == *person)))
        .then_some(events)
}

/// Draws the day, start and length of tomorrow's events. They are back to back from the opening until a gap of
/// exactly half an hour, with other gaps later.
fn draw_tomorrow(dice: &mut Dice) -> Option<Vec<(Day, Minutes, Minutes)>> {
    let before_gap = dice.within(2..=4) as usize;
    let mut slots = Vec::new();
    let mut end = OPENING;
    for at in 0..EVENTS_TOMORROW {
        let gap = match at.cmp(&before_gap) {
            std::cmp::Ordering::Less => 0,
            std::cmp::Ordering::Equal => HALF_HOUR,
            std::cmp::Ordering::Greater => HALF_HOUR * dice.within(0..=2),
        };
        let start = end + gap;
        let length = dice.one_of(&LENGTHS);
        if start > LAST_START {
            return None;
        }
        slots.push((TOMORROW, start, length));
        end = start + length;
    }
    Some(slots)
}
