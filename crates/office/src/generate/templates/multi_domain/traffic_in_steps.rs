//! The website's traffic decides between courses that span three toolkits or more.

use crate::action::Action;
use crate::generate::company::Person;
use crate::generate::company::visits::Metric;
use crate::generate::draft::{BELOW, Draft};
use crate::generate::solver::Solver;
use crate::generate::templates::KeyKind::{Otherwise, Then};
use crate::generate::templates::{ANALYTICS, CALENDAR, CRM, EMAIL, PROJECTS, Template};
use crate::generate::writes::{delete_customer, reassign_customer};

pub const TEMPLATES: &[Template] = &[
    Template {
        name: "task_or_praise",
        toolkits: &[ANALYTICS, EMAIL, PROJECTS],
        phrasings: [
            "If {metric} was {side} {threshold} on any day since {start}, add a task called \"{task}\" to the front-end board's backlog for {name}, due on {deadline}. Otherwise, email them with the subject \"{subject}\" and the body \"{body}\"",
            "Has {metric} been {side} {threshold} on any day since {start}? If it has, create \"{task}\" for {name} in the backlog of the front-end board, due on {deadline}. If not, send them an email titled \"{subject}\" that says \"{body}\"",
            "{name} looks after the website. If there has been a day since {start} with {metric} {side} {threshold}, give them a backlog task called \"{task}\" on the front-end board, due on {deadline}. If there hasn't, email them with the subject \"{subject}\" and the body \"{body}\"",
        ],
        plan: &[(Then, 6), (Otherwise, 4)],
        draw: |draft| {
            let person = draft.front_end_member()?;
            let (metric, holds) = draft.crossed_since(BELOW)?;
            let task = draft.improvement_task(metric, person);
            let mail = praise(draft, metric, person);
            draft.either(holds, vec![task], vec![mail])
        },
        solve: |agent| {
            let holds = agent.crossed_since()?;
            let address = agent.address("name")?;
            if agent.takes_then_branch(holds) {
                agent.add_improvement_task(&address)
            } else {
                agent.send(&address)
            }
        },
    },
    Template {
        name: "task_and_meet_if_outgrew",
        toolkits: &[ANALYTICS, CALENDAR, PROJECTS],
        phrasings: [
            "If {metric} grew by a larger percentage than {other_metric} from {weekday} to yesterday, add a task called \"{task}\" to the front-end board's backlog for {name}, due on {deadline}, and book us 30 minutes called \"{title}\" in my first free slot tomorrow. Otherwise, do neither.",
            "Comparing yesterday with {weekday}, did {metric} grow by a larger percentage than {other_metric}? Only if it did, do two things: create \"{task}\" for {name} in the backlog of the front-end board, due on {deadline}, and put a 30-minute \"{title}\" with them in my earliest free slot tomorrow.",
            "{name} suspects that {metric} grew by a larger percentage than {other_metric} from {weekday} to yesterday. If that's right, give them a backlog task called \"{task}\" on the front-end board, due on {deadline}, and book us half an hour called \"{title}\" at the first time I'm free tomorrow. If it's wrong, leave everything as it is.",
        ],
        plan: &[(Then, 5), (Otherwise, 5)],
        draw: |draft| {
            let person = draft.front_end_member()?;
            let metrics = draft.two_metrics()?;
            let (_, holds) = draft.grew_faster(metrics)?;
            let both = vec![
                draft.improvement_task(metrics[1], person),
                draft.meeting_about(metrics[0], person)?,
            ];
            draft.only_if(holds, both)
        },
        solve: |agent| {
            let holds = agent.grew_faster()?;
            let address = agent.address("name")?;
            agent.only_if(holds, |agent| add_task_and_meet(agent, &address))
        },
    },
    Template {
        name: "purge_and_tell",
        toolkits: &[ANALYTICS, CRM, EMAIL],
        phrasings: [
            "If {metric} was {side} {threshold} on any day since {start}, delete all of {owner}'s customers with the status lead and email {owner} with the subject \"{subject}\" and the body \"{body}\" Otherwise, only email {owner}, with the same subject and the body \"{other_body}\"",
            "Has {metric} been {side} {threshold} on any day since {start}? If it has, remove every CRM record of {owner}'s whose status is lead, and send {owner} an email titled \"{subject}\" that says \"{body}\" If not, just send an email with that title that says \"{other_body}\"",
            "{owner} is waiting for an email from me with the subject \"{subject}\". If there has been a day since {start} with {metric} {side} {threshold}, delete all of their customers whose CRM status is lead, and send it with the body \"{body}\" If there hasn't, delete nothing and send it with the body \"{other_body}\"",
        ],
        plan: &[(Then, 9), (Otherwise, 1)],
        draw: |draft| {
            let owner = draft.owner()?;
            let (metric, holds) = draft.crossed_since(BELOW)?;
            let subject = "Your web leads";
            let topic = metric.topic();
            let cleared = draft.message(
                owner,
                subject,
                &format!("We saw a dip in {topic}, so I have cleared your leads."),
            );
            let kept = draft.other_message(
                owner,
                subject,
                &format!("We saw no dip in {topic}, so your leads stay."),
            );
            draft.either(
                holds,
                [draft.for_each_lead(owner, delete_customer), vec![cleared]].concat(),
                vec![kept],
            )
        },
        solve: |agent| {
            let holds = agent.crossed_since()?;
            let address = agent.address("owner")?;
            if !agent.takes_then_branch(holds) {
                return agent.send_other(&address);
            }
            agent.act_on_leads(&address, delete_customer)?;
            agent.send(&address)
        },
    },
    Template {
        name: "task_and_meet_or_praise",
        toolkits: &[ANALYTICS, CALENDAR, EMAIL, PROJECTS],
        phrasings: [
            "If {metric} was {side} {threshold} on any day since {start}, add a task called \"{task}\" to the front-end board's backlog for {name}, due on {deadline}, and book us 30 minutes called \"{title}\" in my first free slot tomorrow. Otherwise, only email them, with the subject \"{subject}\" and the body \"{body}\"",
            "Has {metric} been {side} {threshold} on any day since {start}? If it has, create \"{task}\" for {name} in the backlog of the front-end board, due on {deadline}, and put a 30-minute \"{title}\" with them in my earliest free slot tomorrow. If not, just send them an email titled \"{subject}\" that says \"{body}\"",
            "I'm reviewing {name}'s work on the website. If there has been a day since {start} with {metric} {side} {threshold}, give them a backlog task called \"{task}\" on the front-end board, due on {deadline}, and book us half an hour called \"{title}\" at the first time I'm free tomorrow. If there hasn't, email them instead, with the subject \"{subject}\" and the body \"{body}\"",
        ],
        plan: &[(Then, 8), (Otherwise, 2)],
        draw: |draft| {
            let person = draft.front_end_member()?;
            let (metric, holds) = draft.crossed_since(BELOW)?;
            let both =
                vec![draft.improvement_task(metric, person), draft.meeting_about(metric, person)?];
            let mail = praise(draft, metric, person);
            draft.either(holds, both, vec![mail])
        },
        solve: |agent| {
            let holds = agent.crossed_since()?;
            let address = agent.address("name")?;
            if agent.takes_then_branch(holds) {
                add_task_and_meet(agent, &address)
            } else {
                agent.send(&address)
            }
        },
    },
    Template {
        name: "task_and_meet_or_give_leads",
        toolkits: &[ANALYTICS, CALENDAR, CRM, EMAIL, PROJECTS],
        phrasings: [
            "If {metric} was {side} {threshold} on any day since {start}, add a task called \"{task}\" to the front-end board's backlog for {name}, due on {deadline}, and book {name} and me 30 minutes called \"{title}\" in my first free slot tomorrow. Otherwise, reassign all of {owner}'s customers with the status lead to {name}, and email {name} with the subject \"{subject}\" and the body \"{body}\"",
            "Has {metric} been {side} {threshold} on any day since {start}? If it has, create \"{task}\" for {name} in the backlog of the front-end board, due on {deadline}, and put a 30-minute \"{title}\" with them in my earliest free slot tomorrow. If not, give {name} every CRM record of {owner}'s whose status is lead, and send {name} an email titled \"{subject}\" that says \"{body}\"",
            "{name} wants to try sales once the website is in good shape. If there has been a day since {start} with {metric} {side} {threshold}, give them a backlog task called \"{task}\" on the front-end board, due on {deadline}, and book us half an hour called \"{title}\" at the first time I'm free tomorrow. If there hasn't, move all of {owner}'s customers whose CRM status is lead to {name}, and email {name} with the subject \"{subject}\" and the body \"{body}\"",
        ],
        plan: &[(Then, 6), (Otherwise, 4)],
        draw: |draft| {
            let person = draft.front_end_member()?;
            let owner = draft.owner()?;
            let (metric, holds) = draft.crossed_since(BELOW)?;
            let both =
                vec![draft.improvement_task(metric, person), draft.meeting_about(metric, person)?];
            let mut handover =
                draft.for_each_lead(owner, |id| reassign_customer(id, &person.address));
            let body =
                format!("With {} holding up, I have passed you some leads to try.", metric.topic());
            handover.push(draft.message(person, "Leads for you", &body));
            draft.either(holds, both, handover)
        },
        solve: |agent| {
            let holds = agent.crossed_since()?;
            let address = agent.address("name")?;
            if agent.takes_then_branch(holds) {
                return add_task_and_meet(agent, &address);
            }
            let owner = agent.address("owner")?;
            agent.act_on_leads(&owner, |id| reassign_customer(id, &address))?;
            agent.send(&address)
        },
    },
];

fn praise(draft: &mut Draft<'_>, metric: Metric, person: &Person) -> Action {
    let topic = metric.topic();
    draft.message(
        person,
        &format!("Good news on {topic}"),
        &format!("We have not had one bad day for {topic}. Well done."),
    )
}

fn add_task_and_meet(agent: &mut Solver<'_>, address: &str) -> Option<()> {
    agent.add_improvement_task(address)?;
    agent.book_first_free(address)
}
