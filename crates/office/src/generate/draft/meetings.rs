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
    /// The events still to come, in order of start. Today's are among them, since now is midnight.
    pub fn future_events(&self) -> impl Iterator<Item = &'c Event> + use<'c> {
        self.company.events.iter().filter(|event| event.day >= TODAY)
    }

    /// Draws an event's name, as `event`, and returns the future events that have it.
    pub fn future_events_named(&mut self) -> Vec<&'c Event> {
        let name = self.draw_parameter("event", EVENT_NAMES);
        self.future_events().filter(|event| event.name == name).collect()
    }

    /// Draws a colleague, as `name`, and returns the future events with them.
    pub fn future_events_with(&mut self) -> Option<Vec<&'c Event>> {
        let person = self.colleague()?;
        Some(self.future_events().filter(|event| event.with == *person).collect())
    }

    /// Draws a new `title` for the event. Returns `None` if an event of that day has it already.
    pub fn rename(&mut self, event: &Event) -> Option<Action> {
        let title = self.draw_parameter("title", EVENT_NAMES);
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

    /// Draws a day to come, as `date`. Returns `None` if it has no event.
    pub fn date_with_event(&mut self) -> Option<Day> {
        let day = self.dice.within(TODAY..=21);
        self.events_on(day).next()?;
        Some(self.date("date", day))
    }

    /// Draws a working day within the next six, as `weekday`. The seventh would have today's name.
    pub fn coming_weekday(&mut self) -> Option<Day> {
        let day = self.dice.within(TOMORROW..=6);
        self.set_parameter("weekday", clock::weekday(day));
        clock::is_workday(day).then_some(day)
    }

    pub fn time(&mut self) -> Minutes {
        let time = draw_start(&mut self.dice);
        self.set_parameter("time", clock::spoken_time(time));
        time
    }

    pub fn length(&mut self) -> Minutes {
        let length = self.dice.one_of(&LENGTHS);
        self.set_parameter("length", clock::spoken_length(length));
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

    /// Draws a `time` and books a meeting then. Returns `None` if the time or the title is taken on that day.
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

    /// Books tomorrow's first free half-hour, under a `title` that the request dictates.
    pub fn first_free_meeting(&mut self, title: &str, with: &Person) -> Option<Action> {
        let mut starts = (OPENING..CLOSING).step_by(HALF_HOUR as usize);
        let start = starts.find(|start| self.is_free(TOMORROW, *start, HALF_HOUR, None))?;
        Some(writes::book(
            &self.set_parameter("title", title),
            &with.address,
            TOMORROW,
            start,
            HALF_HOUR,
        ))
    }
}
