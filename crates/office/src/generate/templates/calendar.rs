//! Cancelling, renaming, moving and booking meetings.

use super::KeyKind::{Nothing, One, Otherwise, Several, Then};
use super::{ALWAYS_ACTS, CALENDAR, Template};
use crate::generate::clock::{self, OPENING, TOMORROW};
use crate::generate::company::words::EVENT_NAMES;
use crate::generate::writes::{book, cancel, update_event};

pub const TEMPLATES: &[Template] = &[
    Template {
        name: "cancel_first_on_date",
        toolkits: &[CALENDAR],
        phrasings: [
            "Call off whichever meeting comes first on {date}.",
            "Could you take the earliest meeting on {date} off my calendar?",
            "I'll be at the dentist on {date} and can't make the first meeting of the day. Please cancel it.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let day = draft.date_with_event()?;
            Some(vec![cancel(&draft.events_on(day).next()?.id)])
        },
        solve: |agent| {
            let events = agent.events_on(agent.date("date")?)?;
            agent.act(cancel(events.first()?.id()))
        },
    },
    Template {
        name: "rename_last_on_date",
        toolkits: &[CALENDAR],
        phrasings: [
            "Rename my last meeting on {date} to \"{title}\".",
            "Can you change the title of the final meeting on {date} to \"{title}\"?",
            "We're using my last meeting on {date} for something else. Its title should now be \"{title}\".",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let day = draft.date_with_event()?;
            Some(vec![draft.rename(draft.events_on(day).last()?)?])
        },
        solve: |agent| {
            let events = agent.events_on(agent.date("date")?)?;
            agent.act(update_event(events.last()?.id(), "event_name", agent.text("title")?))
        },
    },
    Template {
        name: "delay_first_with_person",
        toolkits: &[CALENDAR],
        phrasings: [
            "Move my first meeting with {name} on {date} so that it starts {length} later.",
            "Could my first meeting with {name} on {date} start {length} later? Please update the calendar.",
            "{name} needs more time to prepare. Postpone our first meeting on {date} by {length}.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let day = draft.date_with_event()?;
            let delay = draft.length();
            let person = draft.person("name", draft.events_on(day).map(|event| &event.with))?;
            let event = draft.events_on(day).find(|event| event.with == *person)?;
            let moved =
                update_event(&event.id, "event_start", &clock::timestamp(day, event.start + delay));
            draft.is_free(day, event.start + delay, event.length, Some(event)).then(|| vec![moved])
        },
        solve: |agent| {
            let address = agent.address("name")?;
            let day = agent.date("date")?;
            let event = agent.events(&address, day..=day)?.into_iter().next()?;
            let start = clock::timestamp(day, event.start()? + agent.length()?);
            agent.act(update_event(event.id(), "event_start", &start))
        },
    },
    Template {
        name: "cancel_next_named",
        toolkits: &[CALENDAR],
        phrasings: [
            "Take the soonest upcoming \"{event}\" off the calendar.",
            "Would you remove the next \"{event}\" from my calendar?",
            "We have nothing to discuss at the next \"{event}\", so please cancel that one.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| Some(vec![cancel(&draft.future_events_named().first()?.id)]),
        solve: |agent| {
            let events = agent.future_events(agent.text("event")?)?;
            agent.act(cancel(events.first()?.id()))
        },
    },
    Template {
        name: "rename_next_named",
        toolkits: &[CALENDAR],
        phrasings: [
            "Give the soonest upcoming \"{event}\" the new title \"{title}\".",
            "Could you change the title of the next \"{event}\" to \"{title}\"?",
            "The agenda for the next \"{event}\" has changed. Call that one \"{title}\" instead.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let event = *draft.future_events_named().first()?;
            Some(vec![draft.rename(event)?])
        },
        solve: |agent| {
            let events = agent.future_events(agent.text("event")?)?;
            agent.act(update_event(events.first()?.id(), "event_name", agent.text("title")?))
        },
    },
    Template {
        name: "cancel_next_with_person",
        toolkits: &[CALENDAR],
        phrasings: [
            "Call off the next meeting that {name} and I have booked.",
            "Can you drop the next meeting I have with {name}?",
            "{name} and I sorted everything out over lunch, so our next meeting can be cancelled.",
        ],
        plan: &[(Nothing, 1), (One, 9)],
        draw: |draft| {
            Some(draft.future_events_with()?.iter().take(1).map(|it| cancel(&it.id)).collect())
        },
        solve: |agent| {
            let events = agent.future_events_with()?;
            agent.act_on(events.into_iter().take(1), cancel)
        },
    },
    Template {
        name: "book_if_not_met",
        toolkits: &[CALENDAR],
        phrasings: [
            "If I haven't met {name} in the past {days} days, book us 30 minutes called \"{title}\" in my first free slot tomorrow.",
            "Have I had a meeting with {name} in the past {days} days? If not, put a 30-minute \"{title}\" with them in my earliest free slot tomorrow.",
            "I don't want to lose touch with {name}. Unless we've had a meeting in the past {days} days, book us half an hour called \"{title}\" at the first time I'm free tomorrow.",
        ],
        plan: &[(Then, 5), (Otherwise, 5)],
        draw: |draft| {
            let person = draft.colleague()?;
            let days = draft.number("days", 2..=10);
            let meeting = draft.first_free_meeting("Quick check-in", person)?;
            draft.only_if(!draft.meets_within(person, draft.reading.past_days(days)), vec![meeting])
        },
        solve: |agent| {
            let address = agent.address("name")?;
            let meetings = agent.events(&address, agent.past_days()?)?;
            agent.only_if(meetings.is_empty(), |agent| agent.book_first_free(&address))
        },
    },
    Template {
        name: "cancel_part_of_day",
        toolkits: &[CALENDAR],
        phrasings: [
            "Look at this coming {weekday}, and cancel that day's meetings {side} {time}.",
            "Could you clear the part of this coming {weekday} that is {side} {time}? Other days can stay as they are.",
            "This coming {weekday} I'll be out of the office {side} {time}. Please cancel any meetings in that part of that day.",
        ],
        plan: &[(Nothing, 2), (One, 1), (Several, 7)],
        draw: |draft| {
            let day = draft.coming_weekday()?;
            let time = draft.time();
            let side = draft.draw_parameter("side", &["before", "after"]);
            let events = draft
                .events_on(day)
                .filter(|it| draft.reading.is_on_side(&side, time, it.start, it.end()));
            (time > OPENING).then(|| events.map(|it| cancel(&it.id)).collect())
        },
        solve: |agent| {
            let side = agent.text("side")?;
            let time = agent.time()?;
            for event in agent.events_on(agent.weekday_among(TOMORROW..=7)?)? {
                if agent.reading.is_on_side(side, time, event.start()?, event.end()?) {
                    agent.act(cancel(event.id()))?;
                }
            }
            Some(())
        },
    },
    Template {
        name: "cancel_all_with_person",
        toolkits: &[CALENDAR],
        phrasings: [
            "Cancel all my upcoming meetings with {name}.",
            "Can you remove every future meeting with {name} from my calendar?",
            "{name} is going on extended leave from today. Please cancel all the meetings we still have coming up.",
        ],
        plan: &[(Nothing, 1), (One, 2), (Several, 7)],
        draw: |draft| Some(draft.future_events_with()?.iter().map(|it| cancel(&it.id)).collect()),
        solve: |agent| {
            let events = agent.future_events_with()?;
            agent.act_on(events, cancel)
        },
    },
    Template {
        name: "cancel_all_named",
        toolkits: &[CALENDAR],
        phrasings: [
            "Cancel every upcoming \"{event}\" meeting.",
            "Could you delete all future \"{event}\" meetings from my calendar?",
            "We've agreed to stop holding the \"{event}\". Cancel any that are still to come.",
        ],
        plan: &[(Nothing, 3), (One, 5), (Several, 2)],
        draw: |draft| Some(draft.future_events_named().iter().map(|it| cancel(&it.id)).collect()),
        solve: |agent| {
            let events = agent.future_events(agent.text("event")?)?;
            agent.act_on(events, cancel)
        },
    },
    Template {
        name: "create_event",
        toolkits: &[CALENDAR],
        phrasings: [
            "Book a meeting called \"{title}\" with {name} on {date} at {time}, lasting {length}.",
            "Can you put \"{title}\" in my calendar with {name} for {length}, starting at {time} on {date}?",
            "{name} and I have settled on {date} at {time}. Book us {length} then, with the title \"{title}\".",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let title = draft.draw_parameter("title", EVENT_NAMES);
            let person = draft.colleague()?;
            let day = draft.date_with_event()?;
            let length = draft.length();
            Some(vec![draft.meeting(&title, person, day, length)?])
        },
        solve: |agent| {
            let address = agent.address("name")?;
            agent.act(book(
                agent.text("title")?,
                &address,
                agent.date("date")?,
                agent.time()?,
                agent.length()?,
            ))
        },
    },
];
