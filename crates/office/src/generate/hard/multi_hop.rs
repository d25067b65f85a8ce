//! Tasks in which each look-up needs the result of the one before.

use std::collections::BTreeSet;

use super::scene::Scene;
use super::solving::lines_of;
use super::wordings::Wordings;
use super::world::{ANYONE, FUTURE, PAST, SELLERS, TEAM, address_at};
use super::{Answers, HardTemplate, answers};
use crate::action::Action;
use crate::generate::clock::{self, HALF_HOUR, iso, with_year};
use crate::generate::company::visits::Metric;
use crate::generate::company::{Person, unique_min_by_key};
use crate::generate::solver::Solver;
use crate::generate::templates::{ANALYTICS, CALENDAR, CRM, EMAIL, PROJECTS};
use crate::generate::writes::{book, cancel, delete_task, send, update_task};

const ENQUIRY: Wordings = Wordings([
    "Could you look into the account of {0}?",
    "{0} has been asking for a call.",
    "I am worried about our customer {0}.",
]);
const ON_CALL: Wordings = Wordings([
    "{0} is on call on {1}.",
    "On {1}, the pager is with {0}.",
    "The shift of {1} goes to {0}.",
]);
const LISTED: Wordings =
    Wordings(["{0} is down as {1}.", "For {0} I have {1}.", "My sheet shows {0} as {1}."]);

pub const TEMPLATES: [HardTemplate; 4] = [
    HardTemplate {
        id: "HM1",
        toolkits: &[CALENDAR, CRM, EMAIL],
        phrasings: [
            "Whoever I meet last on {date} mailed me about a {case} customer. Book 30 minutes called \"{title}\" with that customer's owner, in my first free half-hour on the customer's follow-up date.",
            "Who is my last meeting with on {date}? They wrote to me about a {case} customer. Please put a 30-minute \"{title}\" with the owner of that customer in my earliest free slot on its follow-up date.",
            "The person in my final meeting of {date} raised a {case} customer by mail. On that customer's follow-up date, at the first time I'm free, book me half an hour called \"{title}\" with its owner.",
        ],
        trap: "took the fifth meeting for the last",
        is_planted_last: true,
        plant: plant_chain,
        solve: |agent| {
            let last = agent.events_on(agent.date("date")?)?.pop()?;
            let mails = agent.code_word_mails()?;
            let mail = mails.iter().find(|it| it.sender() == last.text("participant_email"))?;
            let customer = agent.customer_called(ENQUIRY.read_last(&mail.lines("body"))?[0])?;
            agent.book_first_free_on(
                customer.day("follow_up_by")?,
                customer.text("assigned_to_email"),
            )
        },
    },
    HardTemplate {
        id: "HM2",
        toolkits: &[ANALYTICS, EMAIL, PROJECTS],
        phrasings: [
            "Find the day from {start} to {end}, both included, on which engaged users made up the lowest share of website visits. The {case} rota, in my mail, says who was on call then. Move all their In Review tasks to In Progress.",
            "Which day from {start} to {end}, both included, had the lowest share of engaged visits among all visits? Please move every In Review task of whoever the mailed {case} rota had on call that day to In Progress.",
            "I want to know who was on call, by the {case} rota that I was mailed, on the day from {start} up to and including {end} when the smallest fraction of our website's visits were engaged. Put all that person's In Review tasks back to In Progress.",
        ],
        trap: "took the lowest count for the lowest share",
        is_planted_last: true,
        plant: plant_rota,
        solve: solve_rota,
    },
    HardTemplate {
        id: "HM3",
        toolkits: &[CALENDAR, CRM, EMAIL, PROJECTS],
        phrasings: [
            "{sender} mailed me the {case} list of customers. For each of them whom the CRM shows as Lost, delete the project tasks that are not Completed and the future meetings that have the customer's name in their title.",
            "Which customers on the {case} list that {sender} mailed have the status Lost in the CRM? Please delete every future meeting, and every project task that is not Completed, with one of their names in its title.",
            "We should stop spending time on lost customers. Take those on {sender}'s mailed {case} list whose CRM status is Lost, and remove the upcoming meetings and the project tasks, other than Completed ones, whose titles name them.",
        ],
        trap: "trusted the list's own statuses",
        is_planted_last: false,
        plant: plant_lost,
        solve: |agent| {
            for [name, ..] in LISTED.read_all(&lines_of(&agent.code_word_mails_from("sender")?)) {
                if agent.customer_called(name)?.text("status") == "Lost" {
                    let tasks = agent.tasks(&[("task_name", name)])?;
                    let meetings = agent.future_events(name)?;
                    agent.act_on(
                        tasks.into_iter().filter(|it| it.text("list_name") != "Completed"),
                        delete_task,
                    )?;
                    agent.act_on(meetings, cancel)?;
                }
            }
            Some(())
        },
    },
    HardTemplate {
        id: "HM4",
        toolkits: &[CALENDAR, EMAIL, PROJECTS],
        phrasings: [
            "Send a mail with the subject \"{subject}\" and the body \"{body}\" to everyone who has an overdue {case} task (not Completed, and due before today). Skip anyone who has mailed me about {case} on or after {since}, or who has a meeting with me from {start} to {end}, both included. Send them in alphabetical order of address.",
            "Who has a {case} task that is not Completed and was due before today, but has neither mailed me about {case} on or after {since} nor a meeting with me from {start} to {end}, both included? In alphabetical order of address, send each a mail titled \"{subject}\" that says \"{body}\"",
            "Some {case} tasks are overdue, which is to say due before today and not Completed. I needn't chase owners who have written to me about {case} on or after {since}, or whom I meet from {start} up to and including {end}. Mail each of the others, by address from A to Z, with the subject \"{subject}\" and the body \"{body}\"",
        ],
        trap: "missed the excuses beyond each search's first page",
        is_planted_last: true,
        plant: plant_chasing,
        solve: |agent| {
            let mut late: BTreeSet<_> = agent
                .code_word_tasks()?
                .iter()
                .filter(|it| it.is_overdue())
                .map(|it| it.text("assigned_to_email").to_owned())
                .collect();
            let mails = agent.code_word_mails()?;
            let meetings = agent.events("", agent.date("start")?..=agent.date("end")?)?;
            late.retain(|it| {
                !mails.iter().any(|mail| {
                    mail.sender() == it && mail.day("sent_datetime") >= agent.date("since")
                })
            });
            late.retain(|it| {
                meetings.iter().all(|meeting| meeting.text("participant_email") != it)
            });
            late.iter().try_for_each(|address| agent.send(address))
        },
    },
];

fn plant_chain(scene: &mut Scene<'_>) -> Option<Answers> {
    let (day, senders) = scene.dice.retry(|dice| {
        let day = dice.within(FUTURE);
        let third = scene.world.someone(dice, ANYONE);
        let [_, _, _, _, fifth, _, last] = scene.world.meetings_in(day..=day)[..] else {
            return None;
        };
        (fifth.with != last.with && third != fifth.with && third != last.with)
            .then(|| (day, [last.with.clone(), fifth.with.clone(), third]))
    })?;
    scene.date("date", day);
    let title = scene.title();
    let owners = scene.people(["", "", ""], SELLERS);
    let code_word = scene.code_word.clone();
    let free_times = scene.dice.shuffled(scene.world.crowded_days.clone());
    let mut bookings = Vec::new();
    for ((sender, owner), (day, start)) in senders.iter().zip(&owners).zip(free_times) {
        let customer = scene.customer_of(owner, "Qualified", |it| {
            it.follow_up = day;
            it.address = address_at(&it.name, &code_word);
        })?;
        let line = scene.line(&ENQUIRY, &[&customer.name]);
        let sent = scene.dice.within(-20..=-1);
        scene.mail(sender, "customer", sent, vec![line])?;
        bookings.push(book(&title, &owner.address, day, start, HALF_HOUR));
    }
    answers([bookings.first()?.clone()], [bookings.get(1)?.clone()])
}

fn plant_rota(scene: &mut Scene<'_>) -> Option<Answers> {
    let traffic = &scene.world.company.traffic;
    let (days, by_share, by_count) = scene.dice.retry(|dice| {
        let start = dice.within(-60..=-8);
        let days = start..=start + dice.within(4..=6);
        let count = |day, metric| traffic.on(day, metric).map_or(0, |it| it.0);
        // The days' counts are small, so millionths keep unequal shares apart and equal ones equal.
        let by_share = unique_min_by_key(days.clone(), |day| {
            1_000_000 * count(*day, Metric::Engagement) / count(*day, Metric::Visits).max(1)
        })?;
        let by_count = unique_min_by_key(days.clone(), |day| count(*day, Metric::Engagement))?;
        (by_share != by_count).then_some((days, by_share, by_count))
    })?;
    let start = scene.date("start", *days.start());
    scene.date("end", *days.end());
    let able = scene.world.company.staff[TEAM]
        .iter()
        .filter(|it| scene.world.tasks_in_review(it).len() <= 6);
    let rota: Vec<_> = days.clone().zip(scene.dice.shuffled(able.cloned())).collect();
    let lines =
        rota.iter().map(|(day, it)| scene.line(&ON_CALL, &[it.name, &with_year(*day)])).collect();
    let [from] = scene.people([""], TEAM);
    scene.mail(&from, "rota", start - 3, lines)?;
    if rota.len() != days.count() {
        return None;
    }
    let moves = |day| {
        let on_call = rota.iter().filter(move |it| it.0 == day);
        on_call
            .flat_map(|it| scene.world.tasks_in_review(&it.1))
            .map(|id| update_task(&id, "list_name", "In Progress"))
    };
    answers(moves(by_share), moves(by_count))
}

fn solve_rota(agent: &mut Solver<'_>) -> Option<()> {
    let (start, end) = (iso(agent.date("start")?), iso(agent.date("end")?));
    let mut counts =
        |tool| agent.call(Action::new(tool, &[("time_min", &start), ("time_max", &end)]));
    let all = counts("analytics.total_visits_count")?;
    let engaged = counts("analytics.engaged_users_count")?;
    let shares = all
        .as_object()?
        .iter()
        .filter_map(|(day, count)| Some((engaged[day].as_f64()? / count.as_f64()?, day)));
    let worst = clock::read_day(shares.min_by(|left, right| left.0.total_cmp(&right.0))?.1);
    let mails = agent.code_word_mails()?;
    let [name, ..] = ON_CALL
        .read_all(&lines_of(&mails))
        .into_iter()
        .find(|it| clock::read_day(it[1]) == worst)?;
    let address = agent.address_of(name)?;
    let tasks = agent.tasks(&[("assigned_to_email", &address), ("list_name", "In Review")])?;
    agent.act_on(tasks, |id| update_task(id, "list_name", "In Progress"))
}

fn plant_lost(scene: &mut Scene<'_>) -> Option<Answers> {
    let [sender, worker] = scene.people(["sender", ""], TEAM);
    // What the CRM has, and what the list says.
    let statuses = [
        ["Lost", "Lost"],
        ["Lost", "Proposal"],
        ["Lost", "Lead"],
        ["Qualified", "Lost"],
        ["Proposal", "Lost"],
        ["Won", "Proposal"],
        ["Lead", "Lead"],
        ["Qualified", "Lead"],
    ];
    let mut key = Vec::new();
    let mut tempting = Vec::new();
    let mut lines = Vec::new();
    for [status, listed] in scene.dice.shuffled(statuses) {
        let name = scene.customer(status, |_| {})?.name;
        let mut deletions = Vec::new();
        let most = if status == "Lost" { 2 } else { 1 };
        for verb in &["Send the paperwork to", "Prepare a demo for"][..scene.draw_count(1..=most)] {
            let list = scene.dice.one_of(&["Backlog", "In Progress", "In Review"]);
            let due = scene.dice.within(1..=30);
            let title = format!("{verb} {name}");
            let id = scene.world.add_task(&mut scene.dice, &title, &worker, list, due)?;
            deletions.push(delete_task(&id));
        }
        for _ in 0..scene.draw_count(1..=most) {
            let with = scene.world.someone(&mut scene.dice, SELLERS);
            deletions.push(cancel(&scene.meeting(&format!("Call about {name}"), &with, FUTURE)?));
        }
        if status == "Lost" {
            scene.world.add_task(
                &mut scene.dice,
                &format!("Research {name}"),
                &worker,
                "Completed",
                -9,
            )?;
            scene.meeting(&format!("First look at {name}"), &worker, PAST)?;
            key.extend(deletions.clone());
        }
        if listed == "Lost" {
            tempting.extend(deletions);
        }
        lines.push(scene.line(&LISTED, &[&name, listed]));
    }
    let day = scene.dice.within(-34..=-20);
    scene.mail(&sender, "list", day, lines)?;
    answers(key, tempting)
}

fn plant_chasing(scene: &mut Scene<'_>) -> Option<Answers> {
    let team = scene.world.company.staff[TEAM].to_vec();
    let (start, met_early, met_late, unmet) = scene.dice.retry(|dice| {
        let start = dice.within(1..=*FUTURE.end() - 1);
        if !clock::is_workday(start) || !clock::is_workday(start + 1) {
            return None;
        }
        let met: Vec<Person> =
            scene.world.meetings_in(start..=start + 1).iter().map(|it| it.with.clone()).collect();
        let (first_page, rest) = met.split_at_checked(5)?;
        let early = dice.pick(first_page.iter().filter(|it| team.contains(it)))?.clone();
        let late = dice
            .pick(rest.iter().filter(|it| team.contains(it) && !first_page.contains(it)))?
            .clone();
        let unmet = dice.shuffled(team.iter().filter(|it| !met.contains(it)));
        Some((start, early, late, <[&Person; 7]>::try_from(unmet.get(..7)?).ok()?))
    })?;
    let since = scene.dice.within(-30..=-20);
    scene.date("since", since);
    scene.date("start", start);
    scene.date("end", start + 1);
    let [finished, punctual, late @ ..] = unmet;
    let num_silent = scene.draw_count(2..=3);
    let (silent, writers) = late.split_at(num_silent);
    let overdue = late.into_iter().chain([&met_early, &met_late]).map(|it| (it, None, -12..=-2));
    let not_overdue = [(finished, Some("Completed"), -12..=-2), (punctual, None, 2..=9)];
    for (owner, list, due) in overdue.chain(not_overdue) {
        let name = scene.next_task_name()?;
        let due = scene.dice.within(due);
        let unfinished = scene.dice.one_of(&["Backlog", "In Progress"]);
        scene.world.add_task(&mut scene.dice, &name, owner, list.unwrap_or(unfinished), due)?;
    }
    scene.small_talk()?;
    for (writer, day) in
        [silent[0]].into_iter().chain(writers.iter().copied()).zip([since - 4, since + 2, -2, -1])
    {
        scene.mail(
            writer,
            "progress",
            day,
            vec!["My part is running late, and I am on it.".to_owned()],
        )?;
    }
    let subject = scene.set_parameter("subject", "Where do things stand?");
    let body = scene.set_parameter("body", "Please send me a new date for your overdue work.");
    let chase = |people: Vec<&Person>| {
        BTreeSet::from_iter(people.iter().map(|it| &it.address))
            .iter()
            .map(|to| send(to, &subject, &body))
            .collect::<Vec<_>>()
    };
    answers(chase(silent.to_vec()), chase([silent, &[writers[0], &met_late]].concat()))
}
