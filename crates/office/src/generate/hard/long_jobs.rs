//! Jobs of many steps, over more rows than a search shows.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::scene::Scene;
use super::world::{BIG_SELLERS, BUSY_SELLERS, FUTURE, SELLERS, TEAM};
use super::{Answers, HardTemplate, answers};
use crate::generate::clock::{Day, THIS_MONDAY};
use crate::generate::company::customers::Customer;
use crate::generate::company::words::EVENT_NAMES;
use crate::generate::solver::Solver;
use crate::generate::templates::{CALENDAR, CRM, EMAIL};
use crate::generate::writes::{cancel, delete_mail, reassign_customer};

const OPEN: [&str; 3] = ["Lead", "Qualified", "Proposal"];

pub const TEMPLATES: [HardTemplate; 4] = [
    HardTemplate {
        id: "HL1",
        toolkits: &[CRM],
        phrasings: [
            "Give each open customer of {owner} (status Lead, Qualified or Proposal) to {first} if they want Software or Hardware, and otherwise to {second}.",
            "Can you split up {owner}'s open customers, meaning those with the status Lead, Qualified or Proposal? Any who want Software or Hardware go to {first}, and the rest to {second}.",
            "{owner} is moving to another team. Of their customers with the status Lead, Qualified or Proposal, reassign those interested in Software or Hardware to {first}, and all the others to {second}.",
        ],
        trap: "read only one page for each status",
        is_planted_last: false,
        plant: plant_split,
        solve: |agent| {
            let first = agent.address("first")?;
            let second = agent.address("second")?;
            for customer in agent.customers_of("owner", "")? {
                if OPEN.contains(&customer.text("status")) {
                    let goes_to_first = customer.text("product_interest").ends_with("ware");
                    let new_owner = if goes_to_first { &first } else { &second };
                    agent.act(reassign_customer(customer.id(), new_owner))?;
                }
            }
            Some(())
        },
    },
    HardTemplate {
        id: "HL2",
        toolkits: &[CALENDAR],
        phrasings: [
            "Cancel my meetings with {first} or {second} from {start} to {end}, both days included, except my first with each of them in every week (Monday to Friday).",
            "Can you thin out my meetings with {first} and with {second} from {start} to {end}, both days included? In each week, Monday to Friday, keep only the earliest with each of them.",
            "I see {first} and {second} too often. From {start} up to and including {end}, leave me the first meeting with each of them in every Monday-to-Friday week, and cancel my others with them.",
        ],
        trap: "read only one page for each person",
        is_planted_last: false,
        plant: plant_thinning,
        solve: |agent| {
            for name in ["first", "second"] {
                let address = agent.address(name)?;
                let mut weeks = HashSet::new();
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
    HardTemplate {
        id: "HL3",
        toolkits: &[EMAIL],
        phrasings: [
            "Delete the {case} reports that {sender} sent me, except the newest of each calendar month.",
            "Can you clear out the {case} reports sent by {sender}? Keep the last one from each calendar month.",
            "My inbox is full of {case} reports from {sender}. I need only each calendar month's latest, so delete their other ones.",
        ],
        trap: "deleted other people's replies too",
        is_planted_last: false,
        plant: plant_reports,
        solve: |agent| {
            let reports = agent.code_word_mails_from("sender")?;
            let mut months = HashSet::new();
            agent.act_on(
                reports.into_iter().rev().filter(|it| {
                    !months.insert(it.text("sent_datetime").get(..7).map(str::to_owned))
                }),
                delete_mail,
            )
        },
    },
    HardTemplate {
        id: "HL4",
        toolkits: &[CRM],
        phrasings: [
            "Deal out {owner}'s leads one at a time, earliest follow-up date first. Each goes to whichever of {first}, {second} and {third} has the fewest leads at that point. A tie goes to the first name that is first in the alphabet.",
            "Can you share {owner}'s leads among {first}, {second} and {third}? Take them in order of follow-up date, earliest first, and give each to the one who then has the fewest leads, breaking ties alphabetically by first name.",
            "{owner} has too many leads. Starting with the earliest follow-up date, hand every one of them to whoever among {first}, {second} and {third} holds the fewest leads just then, counting those already handed over. Settle ties by first name, from A to Z.",
        ],
        trap: "dealt them out in turn",
        is_planted_last: false,
        plant: plant_dealing,
        solve: solve_dealing,
    },
];

fn week_of(day: Day) -> i32 {
    (day - THIS_MONDAY).div_euclid(7)
}

/// How many leads a big seller has. It differs for each, and is more than a search shows.
fn num_leads(big_seller: usize) -> usize {
    6 + big_seller
}

fn plant_split(scene: &mut Scene<'_>) -> Option<Answers> {
    let owner = scene.person("owner", BIG_SELLERS.start + scene.variant);
    let [first, second] = scene.people(["first", "second"], SELLERS);
    let counts = [
        num_leads(scene.variant),
        scene.draw_count(4..=7),
        scene.draw_count(4..=7),
        scene.draw_count(3..=4),
        3,
    ];
    let mut groups = Vec::new();
    for (status, count) in OPEN.into_iter().chain(["Won", "Lost"]).zip(counts) {
        let mut group =
            scene.several(count, |scene, _| scene.customer_of(&owner, status, |_| {}))?;
        group.sort_by_key(|it| (Reverse(it.last_contact), it.id.clone()));
        if OPEN.contains(&status) {
            groups.push(group);
        }
    }
    let give = |it: &Customer| {
        let new_owner =
            if ["Software", "Hardware"].contains(&it.product) { &first } else { &second };
        reassign_customer(&it.id, &new_owner.address)
    };
    answers(
        groups.iter().flatten().map(give),
        groups.iter().flat_map(|it| it.iter().take(5)).map(give),
    )
}

fn plant_thinning(scene: &mut Scene<'_>) -> Option<Answers> {
    let people =
        [scene.person("first", 2 * scene.variant), scene.person("second", 2 * scene.variant + 1)];
    let start = THIS_MONDAY + 7 * (2 + 2 * scene.variant as i32 + scene.dice.within(0..=1));
    scene.date("start", start);
    let end = scene.date("end", start + 25);
    let mut key = Vec::new();
    let mut tempting = Vec::new();
    for person in &people {
        let meetings_per_week = scene.dice.retry(|dice| {
            let counts = [(); 4].map(|()| dice.within(2..=4));
            (9..=13).contains(&counts.iter().sum::<i32>()).then_some(counts)
        })?;
        let inside = (0..).zip(meetings_per_week).flat_map(|(week, count)| {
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
        for (at, pair) in own.windows(2).enumerate() {
            if week_of(pair[0].day) != week_of(pair[1].day) {
                continue;
            }
            key.push(cancel(&pair[1].id));
            // A search's first page has five meetings, and so four pairs.
            if at < 4 {
                tempting.push(cancel(&pair[1].id));
            }
        }
    }
    answers(key, tempting)
}

fn plant_reports(scene: &mut Scene<'_>) -> Option<Answers> {
    let [sender, reader] = scene.people(["sender", "reader"], TEAM);
    let mut older = Vec::new();
    let mut replies = Vec::new();
    let mut number = 0;
    for month in [-90..=-62, -60..=-31, -29..=-2] {
        let count = scene.draw_count(5..=8);
        for (at, day) in scene.days(count, month).into_iter().enumerate() {
            number += 1;
            let line = format!(
                "This is report {number}. We closed {} tickets since the last one.",
                scene.dice.within(2..=40)
            );
            let id = scene.mail(&sender, &format!("report {number}"), day, vec![line.clone()])?;
            if at + 1 < count {
                older.push(id);
            }
            if at == 1 {
                let lines = vec![
                    format!("{} wrote:", sender.name),
                    format!("> {line}"),
                    "That is good going.".to_owned(),
                ];
                replies.push(scene.world.add_mail(
                    &mut scene.dice,
                    &reader,
                    format!("Re: {} report {number}", scene.code_word),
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
    let owner = scene.person("owner", BUSY_SELLERS.start + scene.variant);
    let drawn = scene.dice.shuffled(BIG_SELLERS);
    let takers: Vec<_> = ["first", "second", "third"]
        .into_iter()
        .zip(&drawn)
        .map(|(name, at)| scene.person(name, *at))
        .collect();
    let mut loads = drawn.into_iter().map(num_leads).collect::<Vec<_>>();
    let count = scene.draw_count(10..=16);
    let mut key = Vec::new();
    let mut tempting = Vec::new();
    for (turn, day) in scene.days(count, 1..=60).into_iter().enumerate() {
        let lead = scene.customer_of(&owner, "Lead", |it| it.follow_up = day)?;
        let taker = (0..3).min_by_key(|at| (loads[*at], takers[*at].name))?;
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
