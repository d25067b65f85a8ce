//! The `calendar` toolkit.

use super::dates::Moment;
use super::records::{self, contains_capitals, try_retain};
use super::table::text;
use super::tool::{Arguments, Handler, Parameter, Reading, Writing, optional, required};
use super::{Cell, Failure, Session, Table, Tool};

const EVENTS: Table = Table::CalendarEvents;
const NAME: usize = 1;
const PARTICIPANT: usize = 2;
const START: usize = 3;
const DURATION: usize = 4;

const EVENT_ID: Parameter = required("event_id", "The event's eight-digit id.");
const FIELD: Parameter = required(
    "field",
    "One of `event_id`, `event_name`, `participant_email`, `event_start`, `duration`.",
);

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "calendar.get_event_information_by_id",
        description: "Reads one field of an event.",
        parameters: &[EVENT_ID, FIELD],
        handler: Handler::Read(|session, arguments| records::get(session, EVENTS, arguments)),
    },
    Tool {
        name: "calendar.search_events",
        description: "Finds events. Only the first 5 matches are returned, so narrow the search \
                      to see the rest.",
        parameters: &[
            optional(
                "query",
                "Text in the event's name or the participant's address, in any case.",
            ),
            optional("time_min", "Keep events that end at or after this `YYYY-MM-DD HH:MM:SS`."),
            optional(
                "time_max",
                "Keep events that start at or before this `YYYY-MM-DD HH:MM:SS`. A date alone \
                 means the midnight that begins it.",
            ),
        ],
        handler: Handler::Read(search),
    },
    Tool {
        name: "calendar.create_event",
        description: "Books an event and returns its id. It does not check for clashes.",
        parameters: &[
            required("event_name", "The title."),
            required("participant_email", "The other person's address."),
            required("event_start", "The start, as `YYYY-MM-DD HH:MM:SS`."),
            required("duration", "The length in whole minutes."),
        ],
        handler: Handler::Write(create),
    },
    Tool {
        name: "calendar.delete_event",
        description: "Deletes an event.",
        parameters: &[EVENT_ID],
        handler: Handler::Write(|session, arguments| records::delete(session, EVENTS, arguments)),
    },
    Tool {
        name: "calendar.update_event",
        description: "Changes one field of an event.",
        parameters: &[EVENT_ID, FIELD, required("new_value", "What the field should hold.")],
        handler: Handler::Write(update),
    },
];

fn search<'a>(session: &'a Session<'a>, arguments: Arguments<'a>) -> Reading<'a> {
    let has_malformed_bound = ["time_min", "time_max"]
        .iter()
        .any(|name| arguments.get(name).is_some_and(|it| !is_time_without_zone(it)));
    records::first_page(session, EVENTS, has_malformed_bound, move || matching(session, arguments))
}

/// Whether the event's start or duration can make a search raise.
pub fn is_malformed(event: &[Cell]) -> bool {
    !is_time_without_zone(text(event, START)) || records::integer(text(event, DURATION)).is_none()
}

fn is_time_without_zone(text: &str) -> bool {
    matches!(Moment::parse(text), Ok(Moment::At { utc_offset_minutes: None, .. }))
}

fn matching<'a>(
    session: &'a Session<'a>,
    arguments: Arguments<'a>,
) -> Result<Vec<&'a [Cell]>, Failure> {
    let query = arguments.text("query").to_uppercase();
    let mut events: Vec<_> = session.rows(EVENTS).collect();
    events.retain(|row| {
        [NAME, PARTICIPANT].iter().any(|at| contains_capitals(text(row, *at), &query))
    });

    // A bad bound raises only if some event is left to compare it with.
    if let Some(bound) = arguments.get("time_min") {
        let bound = Moment::parse(bound);
        try_retain(&mut events, |row| {
            let duration = text(row, DURATION);
            let minutes = records::integer(duration).ok_or_else(|| {
                Failure::Raised(format!("the duration `{duration}` is not a number of minutes"))
            })?;
            bound.clone()?.is_at_or_before(Moment::parse(text(row, START))?.plus_minutes(minutes))
        })?;
    }
    if let Some(bound) = arguments.get("time_max") {
        let bound = Moment::parse(bound);
        try_retain(&mut events, |row| {
            Moment::parse(text(row, START))?.is_at_or_before(bound.clone()?)
        })?;
    }
    Ok(events)
}

fn create(session: &mut Session<'_>, arguments: Arguments<'_>) -> Writing {
    let cells = [
        arguments.text("event_name").to_owned(),
        arguments.text("participant_email").to_lowercase(),
        arguments.text("event_start").to_owned(),
        arguments.text("duration").to_owned(),
    ];
    records::create(session, EVENTS, cells.map(Some))
}

fn update(session: &mut Session<'_>, arguments: Arguments<'_>) -> Writing {
    let field = arguments.text("field");
    let value = arguments.text("new_value");
    records::find(session, EVENTS, arguments.text("event_id"))?;
    // Unlike the other toolkits, upstream's calendar takes an unknown field as a new column.
    if session.columns(EVENTS).all(|column| column != field) {
        session.added_columns.push(field.to_owned());
    }
    let value = if field == "participant_email" { &value.to_lowercase() } else { value };
    records::update(session, EVENTS, arguments, value)
}
