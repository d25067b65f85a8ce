//! The website's traffic decides whether to do one thing elsewhere.

use crate::generate::company::projects::top_front_end_finisher;
use crate::generate::draft::{BELOW, EITHER_SIDE};
use crate::generate::templates::KeyKind::{Otherwise, Then};
use crate::generate::templates::{ANALYTICS, CALENDAR, CRM, EMAIL, PROJECTS, Template};
use crate::generate::writes::delete_customer;

pub const TEMPLATES: &[Template] = &[
    Template {
        name: "email_if_crossed",
        toolkits: &[ANALYTICS, EMAIL],
        phrasings: [
            "If {metric} was {side} {threshold} on any day since {start}, email {address} with the subject \"{subject}\" and the body \"{body}\"",
            "Has {metric} been {side} {threshold} on any day since {start}? If it has, send {address} an email titled \"{subject}\" that says \"{body}\"",
            "I promised to flag unusual days on the website. If there has been a day since {start} with {metric} {side} {threshold}, email {address} with the subject \"{subject}\" and the body \"{body}\"",
        ],
        plan: &[(Then, 8), (Otherwise, 2)],
        draw: |draft| {
            let person = draft.correspondent()?;
            let (metric, holds) = draft.crossed_since(EITHER_SIDE)?;
            draft.set_parameter("address", &person.address);
            let body = draft.fill("We had a day with {metric} {side} {threshold}.");
            let mail = draft.message(person, &format!("Heads-up on {}", metric.topic()), &body);
            draft.only_if(holds, vec![mail])
        },
        solve: |agent| {
            let holds = agent.crossed_since()?;
            agent.only_if(holds, |agent| agent.send(agent.text("address")?))
        },
    },
    Template {
        name: "meet_if_crossed",
        toolkits: &[ANALYTICS, CALENDAR],
        phrasings: [
            "If {metric} was {side} {threshold} on any day since {start}, book 30 minutes called \"{title}\" with {name} in my first free slot tomorrow.",
            "Has {metric} been {side} {threshold} on any day since {start}? If it has, put a 30-minute \"{title}\" with {name} in my earliest free slot tomorrow.",
            "{name} wants to go over any unusual days on the website. If there has been a day since {start} with {metric} {side} {threshold}, book us half an hour called \"{title}\" at the first time I'm free tomorrow.",
        ],
        plan: &[(Then, 8), (Otherwise, 2)],
        draw: |draft| {
            let person = draft.correspondent()?;
            let (metric, holds) = draft.crossed_since(EITHER_SIDE)?;
            let meeting = draft.meeting_about(metric, person)?;
            draft.only_if(holds, vec![meeting])
        },
        solve: |agent| {
            let holds = agent.crossed_since()?;
            let address = agent.address("name")?;
            agent.only_if(holds, |agent| agent.book_first_free(&address))
        },
    },
    Template {
        name: "task_if_crossed",
        toolkits: &[ANALYTICS, PROJECTS],
        phrasings: [
            "If {metric} was {side} {threshold} on any day since {start}, add a task called \"{task}\" to the front-end board's backlog for {name}, due on {deadline}.",
            "Has {metric} been {side} {threshold} on any day since {start}? If it has, create \"{task}\" for {name} in the backlog of the front-end board, due on {deadline}.",
            "We agreed to act on any bad day for the website. If there has been a day since {start} with {metric} {side} {threshold}, give {name} a backlog task called \"{task}\" on the front-end board, due on {deadline}.",
        ],
        plan: &[(Then, 7), (Otherwise, 3)],
        draw: |draft| {
            let person = draft.front_end_member()?;
            let (metric, holds) = draft.crossed_since(BELOW)?;
            let task = draft.improvement_task(metric, person);
            draft.only_if(holds, vec![task])
        },
        solve: |agent| {
            let holds = agent.crossed_since()?;
            let address = agent.address("name")?;
            agent.only_if(holds, |agent| agent.add_improvement_task(&address))
        },
    },
    Template {
        name: "task_for_top_finisher",
        toolkits: &[ANALYTICS, PROJECTS],
        phrasings: [
            "If {metric} was {side} {threshold} on any day since {start}, add a task called \"{task}\" to the front-end board's backlog, due on {deadline}, for whoever has the most completed tasks on that board.",
            "Has {metric} been {side} {threshold} on any day since {start}? If it has, find who has completed the most tasks on the front-end board and create \"{task}\" for them in that board's backlog, due on {deadline}.",
            "A weak day on the website calls for our best finisher. If there has been a day since {start} with {metric} {side} {threshold}, give the person with the most completed tasks on the front-end board a backlog task there called \"{task}\", due on {deadline}.",
        ],
        plan: &[(Then, 7), (Otherwise, 3)],
        draw: |draft| {
            let (metric, holds) = draft.crossed_since(BELOW)?;
            let task = draft.improvement_task(
                metric,
                top_front_end_finisher(&draft.company.tasks, draft.company.board_staff())?,
            );
            draft.only_if(holds, vec![task])
        },
        solve: |agent| {
            let holds = agent.crossed_since()?;
            agent.only_if(holds, |agent| {
                let finished =
                    agent.tasks_by_person(&[("board", "Front end"), ("list_name", "Completed")])?;
                agent.add_improvement_task(finished.iter().max_by_key(|(_, count)| **count)?.0)
            })
        },
    },
    Template {
        name: "task_if_outgrew",
        toolkits: &[ANALYTICS, PROJECTS],
        phrasings: [
            "If {metric} grew by a larger percentage than {other_metric} from {weekday} to yesterday, add a task called \"{task}\" to the front-end board's backlog for {name}, due on {deadline}.",
            "Comparing yesterday with {weekday}, did {metric} grow by a larger percentage than {other_metric}? If it did, create \"{task}\" for {name} in the backlog of the front-end board, due on {deadline}.",
            "I don't want one metric left behind. If {metric} grew by a larger percentage than {other_metric} from {weekday} to yesterday, give {name} a backlog task called \"{task}\" on the front-end board, due on {deadline}.",
        ],
        plan: &[(Then, 4), (Otherwise, 6)],
        draw: |draft| {
            let person = draft.front_end_member()?;
            let metrics = draft.two_metrics()?;
            let (_, holds) = draft.grew_faster(metrics)?;
            let task = draft.improvement_task(metrics[1], person);
            draft.only_if(holds, vec![task])
        },
        solve: |agent| {
            let holds = agent.grew_faster()?;
            let address = agent.address("name")?;
            agent.only_if(holds, |agent| agent.add_improvement_task(&address))
        },
    },
    Template {
        name: "purge_leads_if_crossed",
        toolkits: &[ANALYTICS, CRM],
        phrasings: [
            "If {metric} was {side} {threshold} on any day since {start}, delete all of {owner}'s customers with the status lead from the CRM.",
            "Has {metric} been {side} {threshold} on any day since {start}? If it has, please remove every CRM record of {owner}'s whose status is lead.",
            "We're winding down {owner}'s web campaign if it has had a bad day. If there has been a day since {start} with {metric} {side} {threshold}, delete all of their customers whose CRM status is lead.",
        ],
        plan: &[(Then, 9), (Otherwise, 1)],
        draw: |draft| {
            let owner = draft.owner()?;
            let (_, holds) = draft.crossed_since(BELOW)?;
            draft.only_if(holds, draft.for_each_lead(owner, delete_customer))
        },
        solve: |agent| {
            let holds = agent.crossed_since()?;
            let address = agent.address("owner")?;
            agent.only_if(holds, |agent| agent.act_on_leads(&address, delete_customer))
        },
    },
];
