//! Charts of the website's traffic. Every request states its chart's kind and dates.

use std::cmp::Reverse;

use super::KeyKind::{Otherwise, Then};
use super::{ALWAYS_ACTS, ANALYTICS, Template};
use crate::generate::clock::{self, YESTERDAY};
use crate::generate::company::unique_min_by_key;
use crate::generate::company::visits::{FIRST_DAY, Metric, SOURCES, plotted_source};
use crate::generate::draft::EITHER_SIDE;
use crate::generate::writes;

const KINDS: &[&str] = &["line chart", "bar chart", "scatter plot", "histogram"];

pub const TEMPLATES: &[Template] = &[
    Template {
        name: "plot_since",
        toolkits: &[ANALYTICS],
        phrasings: [
            "Make a {kind} of {metric} from {start} to {end}.",
            "Could you draw me a {kind} of {metric}, starting on {start} and ending on {end}?",
            "The board pack is missing a figure. I need a {kind} of {metric} that runs from {start} to {end}.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let metric = draft.metric();
            let start = draft.start();
            let kind = draft.draw_parameter("kind", KINDS);
            Some(draft.charts(&[metric.plotted()], kind.split(' ').next()?, start, YESTERDAY))
        },
        solve: |agent| agent.chart(&["metric"], agent.text("kind")?.split(' ').next()?),
    },
    Template {
        name: "histogram_day",
        toolkits: &[ANALYTICS],
        phrasings: [
            "Make a histogram of {metric} for the single day of {date}.",
            "Can I get a histogram of {metric} on {date}, just that one day?",
            "Someone asked me what happened on {date}. Please draw a histogram of {metric} for that day alone.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let metric = draft.metric();
            let day = draft.date_in("date", FIRST_DAY..=YESTERDAY);
            Some(vec![writes::plot(day, day, metric.plotted(), "histogram")])
        },
        solve: |agent| {
            let day = agent.date("date")?;
            agent.act(writes::plot(day, day, agent.metric("metric")?.plotted(), "histogram"))
        },
    },
    Template {
        name: "histogram_pair",
        toolkits: &[ANALYTICS],
        phrasings: [
            "Make two histograms covering {start} to {end}: one of {metric} and one of {other_metric}.",
            "Could you draw a histogram of {metric} and another of {other_metric}, both from {start} to {end}?",
            "I'm writing up the period from {start} to {end}. For those dates I need one histogram of {metric} and one of {other_metric}.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let metrics = draft.two_metrics()?;
            let start = draft.start();
            let end = draft.dice.within(start + 1..=YESTERDAY);
            Some(draft.charts(&metrics.map(Metric::plotted), "histogram", start, end))
        },
        solve: |agent| agent.chart(&["metric", "other_metric"], "histogram"),
    },
    Template {
        name: "plot_if_crossed",
        toolkits: &[ANALYTICS],
        phrasings: [
            "If {metric} was {side} {threshold} on any day since {start}, make a line chart of it from {start} to {end}.",
            "Has {metric} been {side} {threshold} on any day since {start}? If it has, draw it as a line chart from {start} to {end}.",
            "I only want a chart if there's something to see. If there has been a day since {start} with {metric} {side} {threshold}, make a line chart of that metric from {start} to {end}.",
        ],
        plan: &[(Then, 8), (Otherwise, 2)],
        draw: |draft| {
            let metric = draft.metric();
            let start = draft.start();
            let holds = draft.crossed_threshold(metric, EITHER_SIDE, draft.reading.since(start))?;
            let charts = draft.charts(&[metric.plotted()], "line", start, YESTERDAY);
            draft.only_if(holds, charts)
        },
        solve: |agent| {
            let holds = agent.crossed_since()?;
            agent.only_if(holds, |agent| agent.chart(&["metric"], "line"))
        },
    },
    Template {
        name: "bar_pair",
        toolkits: &[ANALYTICS],
        phrasings: [
            "Make a bar chart of {metric} and another of {other_metric}, each from {start} to {end}.",
            "Can you give me two bar charts for {start} to {end}, one of {metric} and one of {other_metric}?",
            "Finance prefers bar charts. Please make one of {metric} and one of {other_metric}, both running from {start} to {end}.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let metrics = draft.two_metrics()?;
            let start = draft.start();
            let charts = draft.charts(&metrics.map(Metric::plotted), "bar", start, YESTERDAY);
            draft.set_parameter("start", clock::iso(start));
            draft.set_parameter("end", clock::iso(YESTERDAY));
            Some(charts)
        },
        solve: |agent| agent.chart(&["metric", "other_metric"], "bar"),
    },
    Template {
        name: "plot_if_crossed_weeks",
        toolkits: &[ANALYTICS],
        phrasings: [
            "If {metric} was {side} {threshold} on any day in the past {weeks}, make a line chart of it from {start} to {end}.",
            "Was there a day in the past {weeks} when {metric} was {side} {threshold}? If so, please draw it as a line chart from {start} to {end}.",
            "I'm looking for unusual days. If {metric} has been {side} {threshold} on any day in the past {weeks}, I'd like a line chart of it from {start} to {end}.",
        ],
        plan: &[(Then, 4), (Otherwise, 6)],
        draw: |draft| {
            let metric = draft.metric();
            let weeks = draft.weeks(1..=6);
            let holds =
                draft.crossed_threshold(metric, EITHER_SIDE, draft.reading.past_weeks(weeks))?;
            let charts = draft.charts(&[metric.plotted()], "line", -7 * weeks, YESTERDAY);
            draft.only_if(holds, charts)
        },
        solve: |agent| {
            let holds = agent.crossed_threshold(agent.past_weeks()?)?;
            agent.only_if(holds, |agent| agent.chart(&["metric"], "line"))
        },
    },
    Template {
        name: "plot_if_moved_date",
        toolkits: &[ANALYTICS],
        phrasings: [
            "If {metric} was more than {percent}% {direction} yesterday than on {start}, make a line chart of it from {start} to {end}.",
            "Was {metric} more than {percent}% {direction} yesterday than it was on {start}? If so, draw it as a line chart from {start} to {end}.",
            "We changed the home page on {start}. If {metric} yesterday was more than {percent}% {direction} than on that day, I need a line chart of it from {start} to {end}.",
        ],
        plan: &[(Then, 5), (Otherwise, 5)],
        draw: |draft| {
            let metric = draft.metric();
            let start = draft.start();
            let holds = draft.changed_by_percent(metric, start, YESTERDAY)?;
            let charts = draft.charts(&[metric.plotted()], "line", start, YESTERDAY);
            draft.only_if(holds, charts)
        },
        solve: |agent| {
            let holds = agent.changed_by_percent(agent.date("start")?, YESTERDAY)?;
            agent.only_if(holds, |agent| agent.chart(&["metric"], "line"))
        },
    },
    Template {
        name: "plot_if_moved_weekday",
        toolkits: &[ANALYTICS],
        phrasings: [
            "If {metric} was more than {percent}% {direction} yesterday than on {weekday}, make a line chart of it from {start} to {end}.",
            "Was {metric} more than {percent}% {direction} yesterday than it was on {weekday}? If it was, can you draw it as a line chart from {start} to {end}?",
            "The newsletter went out on {weekday}. If {metric} yesterday was more than {percent}% {direction} than on that day, make me a line chart of it from {start} to {end}.",
        ],
        plan: &[(Then, 2), (Otherwise, 8)],
        draw: |draft| {
            let metric = draft.metric();
            let day = draft.recent_weekday(YESTERDAY - 1);
            let holds = draft.changed_by_percent(metric, day, YESTERDAY)?;
            let charts = draft.charts(&[metric.plotted()], "line", day, YESTERDAY);
            draft.only_if(holds, charts)
        },
        solve: |agent| {
            let holds = agent.changed_by_percent(agent.recent_weekday()?, YESTERDAY)?;
            agent.only_if(holds, |agent| agent.chart(&["metric"], "line"))
        },
    },
    Template {
        name: "plot_if_week_on_week",
        toolkits: &[ANALYTICS],
        phrasings: [
            "If {metric} on the most recent {weekday} was more than {percent}% {direction} than on the {weekday} before, make a line chart of it from {start} to {end}.",
            "Was {metric} more than {percent}% {direction} on the most recent {weekday} than a week earlier? If so, draw it as a line chart from {start} to {end}.",
            "I like to compare one {weekday} with the next. If {metric} was more than {percent}% {direction} on the latest one than on the one before it, make a line chart of that metric from {start} to {end}.",
        ],
        plan: &[(Then, 5), (Otherwise, 5)],
        draw: |draft| {
            let metric = draft.metric();
            let day = draft.recent_weekday(YESTERDAY);
            let holds = draft.changed_by_percent(metric, day - 7, day)?;
            let charts = draft.charts(&[metric.plotted()], "line", day - 7, day);
            draft.only_if(holds, charts)
        },
        solve: |agent| {
            let day = agent.recent_weekday()?;
            let holds = agent.changed_by_percent(day - 7, day)?;
            agent.only_if(holds, |agent| agent.chart(&["metric"], "line"))
        },
    },
    Template {
        name: "plot_if_outgrew",
        toolkits: &[ANALYTICS],
        phrasings: [
            "If {metric} grew by a larger percentage than {other_metric} from {weekday} to yesterday, make a line chart of each from {start} to {end}.",
            "Comparing yesterday with {weekday}, did {metric} grow by a larger percentage than {other_metric}? If it did, draw one line chart for each, from {start} to {end}.",
            "I have a hunch that {metric} grew by a larger percentage than {other_metric} from {weekday} to yesterday. If I'm right, make a line chart of each from {start} to {end}.",
        ],
        plan: &[(Then, 2), (Otherwise, 8)],
        draw: |draft| {
            let metrics = draft.two_metrics()?;
            let (day, holds) = draft.grew_faster(metrics)?;
            let charts = draft.charts(&metrics.map(Metric::plotted), "line", day, YESTERDAY);
            draft.only_if(holds, charts)
        },
        solve: |agent| {
            let holds = agent.grew_faster()?;
            agent.only_if(holds, |agent| agent.chart(&["metric", "other_metric"], "line"))
        },
    },
    Template {
        name: "plot_top_source",
        toolkits: &[ANALYTICS],
        phrasings: [
            "Find the traffic source that brought the most visits from {start} to {end}, and make a line chart of its visits over those dates.",
            "Which traffic source sent us the most visits from {start} to {end}? Draw its visits for those dates as a line chart.",
            "Marketing wants to back our best channel. Make a line chart, from {start} to {end}, of the visits from whichever traffic source brought the most in that period.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let start = draft.start();
            let visits = |source: &&str| Reverse(draft.visits_from(source, start..=YESTERDAY));
            let top = unique_min_by_key(SOURCES.map(|(source, _)| source), visits)?;
            // Left to chance, the answer would nearly always be the same.
            let is_wanted = draft.steady_dice.chance(400) != (top == "direct");
            is_wanted.then(|| draft.charts(&[&plotted_source(top)], "line", start, YESTERDAY))
        },
        solve: |agent| {
            let days = agent.date("start")?..=agent.date("end")?;
            let counts =
                SOURCES.map(|(source, _)| (agent.visits_from(source, days.clone()), source));
            agent.chart_value(&plotted_source(counts.iter().max()?.1), "line")
        },
    },
    Template {
        name: "bars_if_source_leads",
        toolkits: &[ANALYTICS],
        phrasings: [
            "If we had more {source} visits than {other_source} visits over the past {weeks}, make a bar chart of each from {start} to {end}.",
            "Did {source} traffic bring more visits than {other_source} traffic in the past {weeks}? If so, draw one bar chart for each source, from {start} to {end}.",
            "We're arguing about the ad budget. If {source} visits outnumbered {other_source} visits over the past {weeks}, give me a bar chart of each from {start} to {end}.",
        ],
        plan: &[(Then, 4), (Otherwise, 6)],
        draw: |draft| {
            let names = SOURCES.map(|(source, _)| source);
            let sources = ["source", "other_source"].map(|name| draft.draw_parameter(name, &names));
            let weeks = draft.weeks(2..=6);
            let [first, second] =
                sources.each_ref().map(|it| draft.visits_from(it, draft.reading.past_weeks(weeks)));
            let values = sources.map(|it| plotted_source(&it));
            let charts = draft.charts(&[&values[0], &values[1]], "bar", -7 * weeks, YESTERDAY);
            if first == second {
                return None;
            }
            draft.only_if(first > second, charts)
        },
        solve: |agent| {
            let sources = [agent.text("source")?, agent.text("other_source")?];
            let days = agent.past_weeks()?;
            let holds = agent.visits_from(sources[0], days.clone())?
                > agent.visits_from(sources[1], days)?;
            agent.only_if(holds, |agent| {
                sources.iter().try_for_each(|it| agent.chart_value(&plotted_source(it), "bar"))
            })
        },
    },
];
