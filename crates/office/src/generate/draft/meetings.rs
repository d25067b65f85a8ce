//! Drawing from the calendar, and booking into it without a clash.

use super::Draft;
use crate::action::Action;
use crate::generate::clock::{
    self, CLOSING, Day, HALF_HOUR, LENGTHS, Minutes, OPENING, TODAY, TOMORROW,
};
use crate::generate::company::Person;
use crate::generate::company::calendar::{Event, draw_start};
use crate::generate::company::words::EVENT_NAMES;
use crate::generate::writes;

impl<'c> Draft<'c> {
    /// In order of start. Today's count, since now is midnight.
    pub fn future_events(&self) -> impl Iterator<Item = &'c Event> + use<'c> {
        self.company.events.iter().filter(|event| event.day >= TODAY)
    }

    /// Those with a name that is said as `event`.
    pub fn future_events_named(&mut self) -> Vec<&'c Event> {
        let name = self.say_one_of("event", EVENT_NAMES);
        self.future_events().filter(|event| event.name == name).collect()
    }

    /// Those with a colleague who is said as `name`.
    pub fn future_events_with(&mut self) -> Option<Vec<&'c Event>> {
        let person = self.colleague()?;
        Some(self.future_events().filter(|event| event.with == *person).collect())
    }

    /// Gives the event a `title` that none has on its day.
    pub fn rename(&mut self, event: &Event) -> Option<Action> {
        let title = self.say_one_of("title", EVENT_NAMES);
        self.events_on(event.day)
            .all(|it| it.name != title)
            .then(|| writes::update_event(&event.id, "event_name", &title))
    }

    pub fn events_on(&self, day: Day) -> impl Iterator<Item = &'c Event> + use<'c> {
        self.company.events.iter().filter(move |event| event.day == day)
    }

    pub fn meets_within(&self, person: &Person, days: std::ops::RangeInclusive<Day>) -> bool {
        self.company.events.iter().any(|event| days.contains(&event.day) && event.with == *person)
    }

    /// A day to come that has an event, as `date`.
    pub fn busy_date(&mut self) -> Option<Day> {
        let day = self.dice.within(TODAY..=21);
        self.events_on(day).next().map(|_| self.date("date", day))
    }

    /// A working day within the next six, as `weekday`. The seventh would have today's name.
    pub fn coming_weekday(&mut self) -> Option<Day> {
        let day = self.dice.within(TOMORROW..=6);
        self.say("weekday", clock::weekday(day));
        clock::is_workday(day).then_some(day)
    }

    pub fn time(&mut self) -> Minutes {
        let time = draw_start(&mut self.dice);
        self.say("time", clock::spoken_time(time));
        time
    }

    pub fn length(&mut self) -> Minutes {
        let length = self.dice.one_of(&LENGTHS);
        self.say("length", clock::spoken_length(length));
        length
    }

    /// Whether the span lies in working hours and overlaps no event, other than one being moved.
    pub fn is_free(
        &self,
        day: Day,
        start: Minutes,
        length: Minutes,
        moved: Option<&Event>,
    ) -> bool {
        let mut others =
            self.events_on(day).filter(|event| moved.is_none_or(|moved| moved.id != event.id));
        start + length <= CLOSING && !others.any(|event| event.overlaps(day, start, length))
    }

    /// A meeting at a free `time` of that day.
    pub fn meeting(
        &mut self,
        title: &str,
        with: &Person,
        day: Day,
        length: Minutes,
    ) -> Option<Action> {
        let start = self.time();
        let fits = self.is_free(day, start, length, None)
            && self.events_on(day).all(|it| it.name != title);
        fits.then(|| writes::book(title, &with.address, day, start, length))
    }

    /// Tomorrow's first free half-hour, under the `title` that the request dictates.
    pub fn first_free_meeting(&mut self, title: &str, with: &Person) -> Option<Action> {
        let mut starts = (OPENING..CLOSING).step_by(HALF_HOUR as usize);
        let start = starts.find(|start| self.is_free(TOMORROW, *start, HALF_HOUR, None))?;
        Some(writes::book(&self.say("title", title), &with.address, TOMORROW, start, HALF_HOUR))
    }
}
