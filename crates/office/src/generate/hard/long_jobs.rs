//! Jobs of many steps, over more rows than a search shows.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::scene::Scene;
use super::world::{BIG_SELLERS, BUSY_SELLERS, FUTURE, SELLERS, TEAM};
use super::{Answers, Template, answers};
use crate::generate::clock::{Day, THIS_MONDAY};
use crate::generate::company::customers::Customer;
use crate::generate::company::words::EVENT_NAMES;
use crate::generate::solver::Solver;
use crate::generate::templates::{CALENDAR, CRM, EMAIL};
use crate::generate::writes::{cancel, delete_mail, reassign_customer};

const OPEN: [&str; 3] = ["Lead", "Qualified", "Proposal"];

pub const TEMPLATES: [Template; 4] = [
    Template {
        id: "HL1",
        toolkits: &[CRM],
        phrasings: [
            "Give each open customer of {owner} (status Lead, Qualified or Proposal) to {first} if they want Software or Hardware, and otherwise to {second}.",
            "Can you split up {owner}'s open customers, meaning those with the status Lead, Qualified or Proposal? Any who want Software or Hardware go to {first}, and the rest to {second}.",
            "{owner} is moving to another team. Of their customers with the status Lead, Qualified or Proposal, reassign those interested in Software or Hardware to {first}, and all the others to {second}.",
        ],
        trap: "read only one page for each status",
        is_late: false,
        plant: plant_split,
        solve: |agent| {
            let (first, second) = (agent.address("first")?, agent.address("second")?);
            for it in agent
                .customers_of("owner", "")?
                .iter()
                .filter(|it| OPEN.contains(&it.text("status")))
            {
                agent.act(reassign_customer(
                    it.id(),
                    if it.text("product_interest").ends_with("ware") { &first } else { &second },
                ))?;
            }
            Some(())
        },
    },
    Template {
        id: "HL2",
        toolkits: &[CALENDAR],
        phrasings: [
            "Cancel my meetings with {first} or {second} from {start} to {end}, both days included, except my first with each of them in every week (Monday to Friday).",
            "Can you thin out my meetings with {first} and with {second} from {start} to {end}, both days included? In each week, Monday to Friday, keep only the earliest with each of them.",
            "I see {first} and {second} too often. From {start} up to and including {end}, leave me the first meeting with each of them in every Monday-to-Friday week, and cancel my others with them.",
        ],
        trap: "read only one page for each person",
        is_late: false,
        plant: plant_thinning,
        solve: |agent| {
            for name in ["first", "second"] {
                let (address, mut weeks) = (agent.address(name)?, HashSet::new());
                let meetings = agent.events(&address, agent.date("start")?..=agent.date("end")?)?;
                agent.act_on(
                    meetings
                        .into_iter()
                        .filter(|it| !weeks.insert(it.day("event_start").map(week_of))),
                    cancel,
                )?;
            }
            Some(())
        },
    },
    Template {
        id: "HL3",
        toolkits: &[EMAIL],
        phrasings: [
            "Delete the {case} reports that {sender} sent me, except the newest of each calendar month.",
            "Can you clear out the {case} reports sent by {sender}? Keep the last one from each calendar month.",
            "My inbox is full of {case} reports from {sender}. I need only each calendar month's latest, so delete their other ones.",
        ],
        trap: "deleted other people's replies too",
        is_late: false,
        plant: plant_reports,
        solve: |agent| {
            let (reports, mut months) = (agent.case_mails_from("sender")?, HashSet::new());
            agent.act_on(
                reports.into_iter().rev().filter(|it| {
                    !months.insert(it.text("sent_datetime").get(..7).map(str::to_owned))
                }),
                delete_mail,
            )
        },
    },
    Template {
        id: "HL4",
        toolkits: &[CRM],
        phrasings: [
            "Deal out {owner}'s leads one at a time, earliest follow-up date first. Each goes to whichever of {first}, {second} and {third} has the fewest leads at that point. A tie goes to the first name that is first in the alphabet.",
            "Can you share {owner}'s leads among {first}, {second} and {third}? Take them in order of follow-up date, earliest first, and give each to the one who then has the fewest leads, breaking ties alphabetically by first name.",
            "{owner} has too many leads. Starting with the earliest follow-up date, hand every one of them to whoever among {first}, {second} and {third} holds the fewest leads just then, counting those already handed over. Settle ties by first name, from A to Z.",
        ],
        trap: "dealt them out in turn",
        is_late: false,
        plant: plant_dealing,
        solve: solve_dealing,
    },
];

fn week_of(day: Day) -> i32 {
    (day - THIS_MONDAY).div_euclid(7)
}

/// Unequal, and more than a search shows.
fn num_leads(big_seller: usize) -> usize {
    6 + big_seller
}

fn plant_split(scene: &mut Scene<'_>) -> Option<Answers> {
    let (owner, [first, second]) = (
        scene.person("owner", BIG_SELLERS.start + scene.nth),
        scene.people(["first", "second"], SELLERS),
    );
    let counts =
        [num_leads(scene.nth), scene.count(4..=7), scene.count(4..=7), scene.count(3..=4), 3];
    let mut groups = Vec::new();
    for (status, count) in OPEN.into_iter().chain(["Won", "Lost"]).zip(counts) {
        let mut group =
            scene.several(count, |scene, _| scene.customer_of(&owner, status, |_| {}))?;
        group.sort_by_key(|it| (Reverse(it.last_contact), it.id.clone()));
        groups.extend(OPEN.contains(&status).then_some(group));
    }
    let give = |it: &Customer| {
        reassign_customer(
            &it.id,
            &if ["Software", "Hardware"].contains(&it.product) { &first } else { &second }.address,
        )
    };
    answers(
        groups.iter().flatten().map(give),
        groups.iter().flat_map(|it| it.iter().take(5)).map(give),
    )
}

fn plant_thinning(scene: &mut Scene<'_>) -> Option<Answers> {
    let people = [scene.person("first", 2 * scene.nth), scene.person("second", 2 * scene.nth + 1)];
    let start = THIS_MONDAY + 7 * (2 + 2 * scene.nth as i32 + scene.dice.within(0..=1));
    let (start, end) = (scene.date("start", start), scene.date("end", start + 25));
    let (mut key, mut tempting) = (Vec::new(), Vec::new());
    for person in &people {
        let weeks = scene.dice.until(|dice| {
            Some([(); 4].map(|()| dice.within(2..=4)))
                .filter(|it| (9..=13).contains(&it.iter().sum::<i32>()))
        })?;
        let inside = (0..).zip(weeks).flat_map(|(week, count)| {
            vec![start + 7 * week..=start + 7 * week + 4; count as usize]
        });
        for days in inside.chain([start - 7..=start - 1, end + 1..=*FUTURE.end()]) {
            let name = scene.dice.one_of(EVENT_NAMES);
            scene.meeting(name, person, days)?;
        }
        let own: Vec<_> = scene
            .world
            .meetings_in(start..=end)
            .into_iter()
            .filter(|it| it.with == *person)
            .collect();
        for (at, pair) in own
            .windows(2)
            .enumerate()
            .filter(|(_, pair)| week_of(pair[0].day) == week_of(pair[1].day))
        {
            key.push(cancel(&pair[1].id));
            tempting.extend((at < 4).then(|| cancel(&pair[1].id)));
        }
    }
    answers(key, tempting)
}

fn plant_reports(scene: &mut Scene<'_>) -> Option<Answers> {
    let [sender, reader] = scene.people(["sender", "reader"], TEAM);
    let (mut older, mut replies, mut number) = (Vec::new(), Vec::new(), 0);
    for month in [-90..=-62, -60..=-31, -29..=-2] {
        let count = scene.count(5..=8);
        for (at, day) in scene.days(count, month).into_iter().enumerate() {
            number += 1;
            let line = format!(
                "This is report {number}. We closed {} tickets since the last one.",
                scene.dice.within(2..=40)
            );
            let id = scene.mail(&sender, &format!("report {number}"), day, vec![line.clone()])?;
            older.extend((at + 1 < count).then_some(id));
            if at == 1 {
                let lines = vec![
                    format!("{} wrote:", sender.name),
                    format!("> {line}"),
                    "That is good going.".to_owned(),
                ];
                replies.push(scene.world.add_mail(
                    &mut scene.dice,
                    &reader,
                    format!("Re: {} report {number}", scene.case),
                    day + 1,
                    lines,
                )?);
            }
        }
    }
    answers(
        older.iter().map(|id| delete_mail(id)),
        older.iter().chain(&replies).map(|id| delete_mail(id)),
    )
}

fn plant_dealing(scene: &mut Scene<'_>) -> Option<Answers> {
    let (owner, drawn) =
        (scene.person("owner", BUSY_SELLERS.start + scene.nth), scene.dice.shuffled(BIG_SELLERS));
    let takers: Vec<_> = ["first", "second", "third"]
        .into_iter()
        .zip(&drawn)
        .map(|(name, at)| scene.person(name, *at))
        .collect();
    let (mut loads, count) =
        (drawn.into_iter().map(num_leads).collect::<Vec<_>>(), scene.count(10..=16));
    let (mut key, mut tempting) = (Vec::new(), Vec::new());
    for (turn, day) in scene.days(count, 1..=60).into_iter().enumerate() {
        let (lead, taker) = (
            scene.customer_of(&owner, "Lead", |it| it.follow_up = day)?,
            (0..3).min_by_key(|at| (loads[*at], takers[*at].name))?,
        );
        loads[taker] += 1;
        key.push(reassign_customer(&lead.id, &takers[taker].address));
        tempting.push(reassign_customer(&lead.id, &takers[turn % 3].address));
    }
    answers(key, tempting)
}

fn solve_dealing(agent: &mut Solver<'_>) -> Option<()> {
    let mut takers = Vec::new();
    for name in ["first", "second", "third"] {
        let address = agent.address(name)?;
        takers.push((
            agent.customers(&[("assigned_to_email", &address), ("status", "Lead")])?.len(),
            address,
        ));
    }
    let mut leads = agent.customers_of("owner", "Lead")?;
    leads.sort_by_key(|it| it.day("follow_up_by"));
    for lead in leads {
        let (load, address) = takers.iter_mut().min()?;
        *load += 1;
        agent.act(reassign_customer(lead.id(), address))?;
    }
    Some(())
}
