//! Each task has one answer, which is stated, real and within reach of the tools.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::tables::{Rows, day, rows, span, tally};
use crate::action::Action;
use crate::generate::Generated;
use crate::generate::clock::{spoken, weekday};
use crate::generate::reading::Reading;
use crate::generate::sampling::DrawnTask;
use crate::generate::solver::Solver;
use crate::sandbox::{Sandbox, Session, Table, Tool};

pub fn check(generated: &Generated) {
    let suite = generated.suite().unwrap();
    let tasks = generated.drawn.iter().collect::<Vec<_>>();
    assert_eq!(tally(tasks.iter().map(|it| it.phrasing)).len(), 69 * 3);
    for tasks in tasks.chunks(10) {
        assert!(tasks.iter().all(|it| it.template.name == tasks[0].template.name));
        check_both_branches_occur(tasks);
    }
    let tables = Table::ALL.map(|table| rows(&suite.sandbox, table));
    tasks.par_iter().for_each(|task| {
        check_solved_under_every_reading(&suite.sandbox, task);
        check_strict_winners(&tables, task);
        check_arguments_are_stated(&tables, task);
        check_writes(&suite.sandbox, &tables, task);
    });
}

fn argument<'a>(action: &'a Action, name: &str) -> Option<&'a str> {
    action.arguments.iter().find(|it| it.0 == name).map(|it| it.1.as_str())
}

/// Checks that a conditional template's tasks take both branches, which differ in their tools or in which of two
/// bodies they send.
fn check_both_branches_occur(tasks: &[&DrawnTask]) {
    let shape = |task: &&DrawnTask| {
        let is_other = |it: &Action| {
            argument(it, "body")
                .is_some_and(|body| task.parameters.get("other_body").is_some_and(|it| it == body))
        };
        task.key.iter().map(|it| (it.tool.clone(), is_other(it))).collect::<BTreeSet<_>>()
    };
    let template = tasks[0].template;
    assert!(
        !template.phrasings[0].starts_with("If ") || tally(tasks.iter().map(shape)).len() == 2,
        "{}",
        template.name
    );
}

fn check_solved_under_every_reading(sandbox: &Sandbox, task: &DrawnTask) {
    let solve = |reading| {
        let mut solver = Solver::new(sandbox, &task.parameters, None);
        solver.reading = reading;
        assert!((task.template.solve)(&mut solver).is_some(), "{}", task.text);
        let tools: Vec<_> =
            solver.actions.iter().map(|it| Tool::named(&it.tool).unwrap()).collect();
        let toolkits: BTreeSet<_> =
            tools.iter().map(|it| it.toolkit()).filter(|it| *it != "company_directory").collect();
        assert!(toolkits.iter().all(|it| task.template.toolkits.contains(it)), "{}", task.text);
        let writes = solver.actions.iter().zip(tools).filter(|(_, tool)| tool.is_write());
        assert_eq!(
            tally(writes.map(|it| it.0.to_string())),
            tally(task.key.iter().map(Action::to_string)),
            "{}",
            task.text
        );
        solver.reading
    };
    for alternative in solve(Reading::default()).alternatives() {
        solve(alternative);
    }
}

/// Checks that no comparison in the task ends in a tie. The tables already rule out ties between events, mails and
/// people.
fn check_strict_winners(tables: &[Rows<'_>], task: &DrawnTask) {
    let parameter = |name: &str| task.parameters.get(name).map(String::as_str);
    let number = |name| {
        parameter(name).map(|it| it.split(' ').next().unwrap().parse::<f64>().unwrap_or(1.0))
    };
    let visits = &tables[Table::Visits as usize];
    let value = |name, on: i32| {
        let date = crate::generate::clock::iso(on);
        let visits: Vec<_> = visits.iter().filter(|it| it[0] == date).collect();
        match parameter(name).unwrap() {
            "the number of website visits" => visits.len() as f64,
            "the number of engaged users" => {
                visits.iter().filter(|it| it[5] == "True").count() as f64
            }
            _ => {
                visits.iter().map(|it| it[3].parse::<f64>().unwrap()).sum::<f64>()
                    / visits.len() as f64
            }
        }
    };
    let start = parameter("start")
        .map(day)
        .or_else(|| (-6..0).find(|it| parameter("weekday") == Some(weekday(*it))));
    let start = start.unwrap_or_default();
    let end = parameter("end").map_or(-1, day);
    let growth = |name| {
        assert!(start < end && value(name, start) > 0.0, "{}", task.text);
        value(name, end) / value(name, start) - 1.0
    };
    let by_source = || tally(visits.iter().filter(|it| day(it[0]) >= start).map(|it| it[4]));

    let is_strict = if let Some(threshold) = number("threshold") {
        (start..=end).all(|on| value("metric", on) != threshold)
    } else if let Some(percent) = number("percent") {
        let sign = if parameter("direction") == Some("higher") { 100.0 } else { -100.0 };
        (growth("metric") * sign - percent).abs() > 1e-9
    } else if task.template.name.ends_with("outgrew") {
        let first = growth("metric");
        let second = growth("other_metric");
        first < second || first > second.max(0.0)
    } else if task.template.name == "plot_top_source" {
        tally(by_source().into_values()).pop_last().unwrap().1 == 1
    } else if let Some(other) = parameter("other_source") {
        by_source().get(other) != by_source().get(parameter("source").unwrap())
    } else if task.template.name == "hand_over_most_urgent" {
        let name = parameter("name").unwrap().to_lowercase();
        let own = tables[Table::ProjectTasks as usize]
            .iter()
            .filter(|it| it[2].starts_with(&name) && it[3] != "Completed");
        tally(own.map(|it| it[4])).pop_first().unwrap().1 == 1
    } else {
        true
    };
    assert!(is_strict, "{}", task.text);
}

fn check_arguments_are_stated(tables: &[Rows<'_>], task: &DrawnTask) {
    let text = &task.text;
    assert!(
        text.matches('"').count().is_multiple_of(2)
            && !text.contains(['{', '}'])
            && !text.contains("  "),
        "{text}"
    );
    for (name, value) in task.key.iter().flat_map(|action| &action.arguments) {
        let is_stated = match name.as_str() {
            "event_name" | "task_name" | "subject" | "body" => {
                text.contains(&format!("\"{value}\""))
                    || tables[Table::CalendarEvents as usize].iter().any(|it| it[1] == value)
            }
            "time_min" | "time_max" | "due_date" => {
                text.contains(value) || text.contains(&spoken(day(value)))
            }
            "event_start" => {
                [spoken(day(value)), weekday(day(value)).to_owned(), "tomorrow".to_owned()]
                    .iter()
                    .any(|it| text.contains(it))
            }
            "plot_type" | "customer_name" => text.contains(value),
            "status" | "list_name" | "board" => {
                text.to_lowercase().replace('-', " ").contains(&value.to_lowercase())
            }
            // The solver finds the rest from the request's words alone.
            _ => true,
        };
        assert!(is_stated, "{name} in {text}");
    }
}

fn check_writes(sandbox: &Sandbox, tables: &[Rows<'_>], task: &DrawnTask) {
    let mut session = Session::new(sandbox);
    for (done, action) in task.key.iter().enumerate() {
        action.call(&mut session).unwrap();
        assert!(session.row_changes().len() > done, "{}", task.text);
    }
    for change in session.row_changes().iter().filter(|it| it.sign > 0) {
        let new: Vec<_> =
            change.cells.iter().map(|it| it.1.as_deref().unwrap_or_default()).collect();
        let mut others = tables[change.table as usize].iter().filter(|it| it[0] != new[0]);
        let is_sensible = match (change.table, change.origin) {
            (Table::CalendarEvents, _) => {
                let own = span(new[3], new[4]);
                let is_in_hours =
                    own.start.rem_euclid(1440) >= 540 && own.end.rem_euclid(1440) <= 1080;
                let that_day = others.filter(|it| it[3][..10] == new[3][..10]);
                is_in_hours
                    && that_day
                        .map(|it| span(it[3], it[4]))
                        .all(|it| it.end <= own.start || own.end <= it.start)
            }
            (Table::Customers, None) => others.all(|it| it[2] != new[2]),
            (Table::ProjectTasks, None) => {
                others.clone().any(|it| (it[2], it[5]) == (new[2], new[5]))
                    && others.all(|it| it[1..3] != new[1..3])
            }
            _ => true,
        };
        assert!(is_sensible, "{}", task.text);
    }
}
