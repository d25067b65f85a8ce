//! The `analytics` toolkit.

use std::collections::BTreeMap;

use serde_json::Value;

use super::table::text;
use super::tool::{Arguments, Handler, Parameter, Reading, Writing, one_of, optional, required};
use super::{Cell, Failure, Session, Table, Tool, records};

const DATE: usize = 0;
const VISITOR: usize = 1;
const SECONDS: usize = 3;
const SOURCE: usize = 4;
const ENGAGED: usize = 5;

const PLOT_TYPES: &[&str] = &["bar", "line", "scatter", "histogram"];
const PLOT_VALUES: &[&str] = &[
    "total_visits",
    "session_duration_seconds",
    "user_engaged",
    "visits_direct",
    "visits_referral",
    "visits_search_engine",
    "visits_social_media",
];

const FIRST_DAY: Parameter = optional("time_min", "The first day, as `YYYY-MM-DD`.");
const LAST_DAY: Parameter = optional("time_max", "The last day, as `YYYY-MM-DD`.");

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "analytics.get_visitor_information_by_id",
        description: "Lists one visitor's visits to the website.",
        parameters: &[required("visitor_id", "The visitor's four-digit id.")],
        handler: Handler::Read(visits_by),
    },
    Tool {
        name: "analytics.total_visits_count",
        description: "Counts the visits on each day.",
        parameters: &[FIRST_DAY, LAST_DAY],
        handler: Handler::Read(|session, arguments| count(session, arguments, |_| true)),
    },
    Tool {
        name: "analytics.engaged_users_count",
        description: "Counts the visits by engaged users on each day.",
        parameters: &[FIRST_DAY, LAST_DAY],
        handler: Handler::Read(|session, arguments| count(session, arguments, is_engaged)),
    },
    Tool {
        name: "analytics.traffic_source_count",
        description: "Counts the visits from one traffic source on each day.",
        parameters: &[
            FIRST_DAY,
            LAST_DAY,
            optional(
                "traffic_source",
                "One of `direct`, `referral`, `search engine`, `social media`. Left out, all count.",
            ),
        ],
        handler: Handler::Read(|session, arguments| {
            let source = arguments.get("traffic_source");
            count(session, arguments, move |visit| {
                source.is_none_or(|it| it == text(visit, SOURCE))
            })
        }),
    },
    Tool {
        name: "analytics.get_average_session_duration",
        description: "Gives the mean length of a visit on each day, in seconds.",
        parameters: &[FIRST_DAY, LAST_DAY],
        handler: Handler::Read(|session, arguments| per_day(session, arguments, mean_seconds)),
    },
    Tool {
        name: "analytics.create_plot",
        description: "Makes a chart of one value over a range of days, and returns its path.",
        parameters: &[
            Parameter { is_required: true, ..FIRST_DAY },
            Parameter { is_required: true, ..LAST_DAY },
            required(
                "value_to_plot",
                "One of `total_visits`, `session_duration_seconds`, `user_engaged`, \
                 `visits_direct`, `visits_referral`, `visits_search_engine`, `visits_social_media`.",
            ),
            required("plot_type", "One of `bar`, `line`, `scatter`, `histogram`."),
        ],
        handler: Handler::Write(create_plot),
    },
];

fn visits_by<'a>(session: &'a Session<'a>, arguments: Arguments<'a>) -> Reading<'a> {
    let id = arguments.text("visitor_id");
    let visits: Vec<_> = session.rows(Table::Visits).filter(|it| text(it, VISITOR) == id).collect();
    if visits.is_empty() {
        return Err(Failure::Refused(format!("no visit has the visitor_id `{id}`")));
    }
    let object = |visit| {
        let mut object = records::object(session, Table::Visits, visit);
        object["user_engaged"] = is_engaged(visit).into();
        object
    };
    Ok(Box::new(move || visits.into_iter().map(object).collect()))
}

fn count<'a>(
    session: &'a Session<'a>,
    arguments: Arguments<'a>,
    is_counted: impl Fn(&[Cell]) -> bool + 'a,
) -> Reading<'a> {
    per_day(session, arguments, move |visits| {
        visits.iter().filter(|it| is_counted(it)).count().into()
    })
}

/// One value for each day in range that has a visit. The bounds compare as text.
fn per_day<'a>(
    session: &'a Session<'a>,
    arguments: Arguments<'a>,
    value: impl Fn(&[&[Cell]]) -> Value + 'a,
) -> Reading<'a> {
    Ok(Box::new(move || {
        let first = arguments.text("time_min");
        let last = arguments.get("time_max");
        let mut days = BTreeMap::<&str, Vec<&[Cell]>>::new();
        for visit in session.rows(Table::Visits) {
            let day = text(visit, DATE);
            if first <= day && last.is_none_or(|last| day <= last) {
                days.entry(day).or_default().push(visit);
            }
        }
        days.into_iter().map(|(day, visits)| (day, value(&visits))).collect()
    }))
}

fn is_engaged(visit: &[Cell]) -> bool {
    text(visit, ENGAGED) == "True"
}

fn mean_seconds(visits: &[&[Cell]]) -> Value {
    let seconds: Vec<f64> = visits.iter().filter_map(|it| text(it, SECONDS).parse().ok()).collect();
    (seconds.iter().sum::<f64>() / seconds.len() as f64).into()
}

fn create_plot(session: &mut Session<'_>, arguments: Arguments<'_>) -> Writing {
    let [first, last, value, kind] =
        ["time_min", "time_max", "value_to_plot", "plot_type"].map(|name| arguments.text(name));
    one_of("value_to_plot", value, PLOT_VALUES)?;
    one_of("plot_type", kind, PLOT_TYPES)?;
    let path = format!("plots/{first}_{last}_{value}_{kind}.png");
    session.append(Table::Plots, vec![Some(path.clone())]);
    Ok(path)
}
