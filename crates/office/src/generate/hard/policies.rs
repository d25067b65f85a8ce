//! Rules that have to be looked up. Each has an older edition, and someone else's newer draft.

use std::collections::BTreeSet;

use super::scene::Scene;
use super::solving::lines_of;
use super::wordings::Wordings;
use super::world::{BUSY_SELLERS, FUTURE, PAST, TEAM};
use super::{Answers, HardTemplate, answers};
use crate::action::Action;
use crate::generate::clock::{
    self, CLOSING, Day, HALF_HOUR, Minutes, OPENING, THIS_MONDAY, iso, read_day, weekday, with_year,
};
use crate::generate::company::Person;
use crate::generate::company::customers::PRODUCTS;
use crate::generate::company::visits::Metric;
use crate::generate::solver::{Row, Solver};
use crate::generate::templates::{ANALYTICS, CALENDAR, CRM, EMAIL, PROJECTS};
use crate::generate::writes::{book, cancel, forward, update_customer, update_task};

const HOLD: Wordings = Wordings([
    "Never close a customer whose notes say \"{0}\".",
    "The words \"{0}\" in the notes keep a proposal open.",
    "If the notes contain \"{0}\", leave the customer alone.",
]);
const PRODUCT: Wordings = Wordings([
    "Customers interested in {0} stay open.",
    "No proposal for {0} may be closed.",
    "Make an exception of everyone who wants {0}.",
]);
const RECENT: Wordings = Wordings([
    "Leave anyone whom we contacted in the past {0} days.",
    "A last contact within {0} days keeps a proposal open.",
    "Wait until {0} days have passed since the last contact.",
]);
const OTHERS: Wordings = Wordings([
    "Every other proposal may be closed.",
    "The remaining proposals can all be closed.",
    "Any proposal that none of this protects is to be closed.",
]);

const BARRED: Wordings = Wordings([
    "Book nothing on a {0}.",
    "Every {0} is kept for focused work, so it takes no new meeting.",
    "No meeting may be added on a {0}.",
]);
const FULL: Wordings = Wordings([
    "Book nothing on days that already have more than {0} meetings.",
    "A day with over {0} meetings in it is full.",
    "Skip any day on which there are already more than {0} meetings.",
]);
const CLEAR: Wordings = Wordings([
    "Keep at least {0} minutes free between it and any other meeting.",
    "It must be {0} minutes or more from the meetings before and after it.",
    "No other meeting may end less than {0} minutes before it, or start less than that after it.",
]);

const NEEDS: Wordings = Wordings([
    "A task needs an approval by mail from someone other than its assignee.",
    "Someone must have approved the task by mail, and the assignee's own word does not count.",
    "Complete only what a colleague who is not the assignee has approved by mail.",
]);
const STANDS: Wordings = Wordings([
    "An approval that was withdrawn is void.",
    "Whoever approved may withdraw, and the approval then lapses.",
    "Withdrawn approvals do not count.",
]);
const FREEZE: Wordings = Wordings([
    "Complete nothing if the website had more than {0} visits on {1}.",
    "Everything is frozen if there were over {0} website visits on {1}.",
    "Should the website's visits on {1} exceed {0}, no task may be completed.",
]);
const APPROVED: Wordings =
    Wordings(["I approve \"{0}\".", "\"{0}\" has my approval.", "Consider \"{0}\" approved."]);
const WITHDRAWN: Wordings = Wordings([
    "I withdraw my approval of \"{0}\".",
    "My approval of \"{0}\" no longer stands.",
    "I am taking back my sign-off on \"{0}\".",
]);

const CONFIRMER: Wordings = Wordings([
    "The next three steps apply only if {0} has confirmed the departure by mail.",
    "Take the next three steps only once {0} has confirmed by mail that they are leaving.",
    "A mail from {0} must confirm the departure before any of the next three steps.",
]);
const HEIRS: Wordings = Wordings([
    "Of their {2} tasks, those in the Backlog go to {0}, and those In Progress or In Review go to {1}.",
    "Give {0} their {2} tasks from the Backlog, and give {1} the ones that are In Progress or In Review.",
    "Their {2} tasks that are In Progress or In Review pass to {1}, and those in the Backlog to {0}.",
]);
const MEETINGS: Wordings = Wordings([
    "Cancel your future meetings with them that have {0} in the title.",
    "Your upcoming {0} meetings with them are to be cancelled.",
    "Remove from your calendar each future meeting with them whose title names {0}.",
]);
const SUCCESSOR: Wordings = Wordings([
    "Forward the confirmation to {0}.",
    "{0} must be forwarded the confirming mail.",
    "Pass the confirmation on to {0}, by forwarding it.",
]);
const UNCONFIRMED: Wordings = Wordings([
    "Without that confirmation, only forward this mail to {0}.",
    "If there is no such confirmation, forward this mail to {0} and do nothing else.",
    "Lacking the confirmation, the one thing to do is to forward this mail to {0}.",
]);
const CONFIRMED: Wordings = Wordings([
    "I confirm that {0} is leaving the project.",
    "This is to confirm the departure of {0}.",
    "Confirmed: {0} leaves the project.",
]);

pub const TEMPLATES: [HardTemplate; 4] = [
    HardTemplate {
        id: "HP1",
        toolkits: &[CRM, EMAIL],
        phrasings: [
            "Close {owner}'s customers with the status Proposal as Lost, under the current {case} policy that {name} mailed. Leave whatever it does not allow.",
            "Which of {owner}'s customers at the Proposal stage may be closed under {name}'s current {case} policy, in my mail? Mark those as Lost, and leave whatever it does not allow.",
            "It's time to clear out {owner}'s proposals in the CRM. Set them to Lost as far as the latest {case} policy mailed by {name} permits, and leave the rest.",
        ],
        trap: "closed them all",
        is_planted_last: false,
        plant: plant_closing,
        solve: |agent| {
            let (policy, _) = current_policy(agent)?;
            let lines = policy.lines("body");
            let hold = HOLD.read_last(&lines)?[0];
            let product = PRODUCT.read_last(&lines)?[0];
            let days = RECENT.read_last(&lines)?[0].parse::<Day>().ok()?;
            let may_close = |it: &Row| {
                !it.text("notes").contains(hold)
                    && it.text("product_interest") != product
                    && it.day("last_contact_date") < Some(-days)
            };
            let proposals = agent.customers_of("owner", "Proposal")?;
            agent.act_on(proposals.into_iter().filter(may_close), |id| {
                update_customer(id, "status", "Lost")
            })
        },
    },
    HardTemplate {
        id: "HP2",
        toolkits: &[CALENDAR, EMAIL],
        phrasings: [
            "Book an hour called \"{title}\" with {guest}, as early from {start} to {end}, both included, as the current {case} policy that {name} mailed allows. If it allows no time, book nothing.",
            "What is the earliest hour from {start} to {end}, both included, that {name}'s current {case} policy, in my mail, lets me book? If there is one, book \"{title}\" with {guest} then.",
            "I need 60 minutes with {guest}, called \"{title}\", as soon as possible from {start} up to and including {end}. The latest {case} policy mailed by {name} applies. Leave it if that allows no slot.",
        ],
        trap: "took the first free hour",
        is_planted_last: true,
        plant: plant_booking,
        solve: solve_booking,
    },
    HardTemplate {
        id: "HP3",
        toolkits: &[ANALYTICS, EMAIL, PROJECTS],
        phrasings: [
            "Move the {case} tasks that are In Review to Completed, as far as the current {case} policy that {name} mailed allows. Leave whatever it does not allow.",
            "Which of the {case} tasks In Review may be released under {name}'s current policy, in my mail? Put those on the Completed list, and leave whatever it does not allow.",
            "I'd like to finish off the {case} tasks that are In Review. Mark as Completed the ones that {name}'s latest mailed policy permits, and no others.",
        ],
        trap: "counted any approval",
        is_planted_last: false,
        plant: plant_release,
        solve: solve_release,
    },
    HardTemplate {
        id: "HP4",
        toolkits: &[CALENDAR, EMAIL, PROJECTS],
        phrasings: [
            "{leaver} is leaving {case}. Follow the current {case} policy for that, which {name} mailed. Leave whatever it does not allow.",
            "I hear that {leaver} is leaving {case}. Can you do what {name}'s current {case} policy, in my mail, lays down, and nothing more?",
            "There is a procedure for when someone leaves {case}: the latest policy mailed by {name}. Apply it to {leaver}, and leave whatever it does not allow.",
        ],
        trap: "followed the old edition",
        is_planted_last: false,
        plant: plant_leaving,
        solve: solve_leaving,
    },
];

/// Mails three editions of a policy, and returns the id of the current one. `clauses` is asked for the current
/// edition (0), the old one (1) and the draft (2).
fn mail_editions(
    scene: &mut Scene<'_>,
    author: &Person,
    proposer: &Person,
    mut clauses: impl FnMut(&mut Scene<'_>, usize) -> Vec<String>,
) -> Option<String> {
    let days = scene.days(3, -80..=-31);
    let mut ids = Vec::new();
    let openings = [
        "This replaces my earlier version.",
        "Here is how we will do it.",
        "This is only my suggestion for a new version.",
    ];
    let mails = [
        (author, "policy", days[1]),
        (author, "policy", days[0]),
        (proposer, "policy draft", days[2]),
    ];
    for (at, (from, topic, day)) in mails.into_iter().enumerate() {
        let numbered =
            (1..).zip(clauses(scene, at)).map(|(number, clause)| format!("{number}. {clause}"));
        let lines = [openings[at].to_owned()].into_iter().chain(numbered).collect();
        ids.push(scene.mail(from, topic, day, lines)?);
    }
    ids.into_iter().next()
}

/// The author's newest policy mail, and every mail with the request's code word.
fn current_policy(agent: &mut Solver<'_>) -> Option<(Row, Vec<Row>)> {
    let author = agent.address("name")?;
    let mails = agent.code_word_mails()?;
    let policy = mails
        .iter()
        .rfind(|it| it.sender() == author && it.text("subject").ends_with("policy"))?
        .clone();
    Some((policy, mails))
}

fn plant_closing(scene: &mut Scene<'_>) -> Option<Answers> {
    let owner = scene.person("owner", BUSY_SELLERS.start + scene.variant);
    let [author, proposer] = scene.people(["name", ""], TEAM);
    let holds = scene.dice.shuffled(["on hold", "legal review", "key account"]);
    let products = scene.dice.shuffled(PRODUCTS);
    let waits = scene.dice.shuffled([10, 14, 21, 30]);
    mail_editions(scene, &author, &proposer, |scene, at| {
        vec![
            scene.line(&HOLD, &[holds[at]]),
            scene.line(&PRODUCT, &[products[at]]),
            scene.line(&RECENT, &[&waits[at].to_string()]),
            scene.line(&OTHERS, &[]),
        ]
    })?;
    let num_exempt = 7;
    let num_closed = scene.draw_count(3..=7);
    let recent = scene.days(2, 2 - waits[0]..=-1);
    // The first seven are exempt: two by their notes, three by their product and two by a recent contact.
    let closings = scene.several(num_exempt + num_closed, |scene, at| {
        let customer = scene.customer_of(&owner, "Proposal", |it| {
            it.product = products[if (2..5).contains(&at) { 0 } else { 1 + at % 4 }];
            if at >= 5
                && let Some(day) = recent.get(at - 5)
            {
                it.last_contact = *day;
            }
            // Two have the current edition's words in their notes, and two more those of the other editions.
            let hold = match at {
                0 | 1 => holds[0],
                7 => holds[1],
                8 => holds[2],
                _ => return,
            };
            it.notes = format!("{}: Marked as {hold}.", iso(it.last_contact));
        })?;
        Some(update_customer(&customer.id, "status", "Lost"))
    })?;
    answers(closings[num_exempt..].to_vec(), closings)
}

fn plant_booking(scene: &mut Scene<'_>) -> Option<Answers> {
    let [author, proposer, guest] = scene.people(["name", "", "guest"], TEAM);
    let title = scene.title();
    let has_slot = scene.variant >= 2;
    let (days, barred, limit, allowed, first_free) = scene.dice.retry(|dice| {
        let start = THIS_MONDAY + 7 * dice.within(1..=20) + dice.within(0..=1);
        let days = start..=start + 3;
        let limit = dice.within(4..=7) as usize;
        let barred = dice.within(days.clone());
        let meetings = scene.world.meetings_in(days.clone());
        let load = |day| meetings.iter().filter(|it| it.day == day).count();
        let first = |margin: Minutes, is_open: &dyn Fn(Day) -> bool| {
            let mut slots = days.clone().filter(|day| is_open(*day)).flat_map(|day| {
                (OPENING..=CLOSING - 60).step_by(30).map(move |start| (day, start))
            });
            slots.find(|(day, start)| {
                meetings.iter().all(|it| !it.overlaps(*day, start - margin, 60 + 2 * margin))
            })
        };
        let allowed = first(HALF_HOUR, &|day| day != barred && load(day) < limit);
        let first_free = first(0, &|_| true);
        let is_fair = days.clone().all(|day| load(day) != limit)
            && allowed.is_some() == has_slot
            && allowed != first_free;
        is_fair.then_some((days.clone(), barred, limit, allowed, first_free))
    })?;
    scene.date("start", *days.start());
    scene.date("end", *days.end());
    mail_editions(scene, &author, &proposer, |scene, at| {
        let day = THIS_MONDAY + (barred - THIS_MONDAY).rem_euclid(7).wrapping_add(at as Day) % 5;
        vec![
            scene.line(&BARRED, &[weekday(day)]),
            scene.line(&FULL, &[&(limit + 2 * at).to_string()]),
            scene.line(&CLEAR, &[["30", "15", "60"][at]]),
        ]
    })?;
    let booking = |(day, start)| book(&title, &guest.address, day, start, 60);
    answers(allowed.map(booking), first_free.map(booking))
}

fn solve_booking(agent: &mut Solver<'_>) -> Option<()> {
    let (policy, _) = current_policy(agent)?;
    let lines = policy.lines("body");
    let days = agent.date("start")?..=agent.date("end")?;
    let barred = BARRED.read_last(&lines)?[0];
    let limit = FULL.read_last(&lines)?[0].parse().ok()?;
    let margin = CLEAR.read_last(&lines)?[0].parse::<Minutes>().ok()?;
    for day in days.filter(|day| clock::weekday(*day) != barred) {
        let meetings = agent.events_on(day)?;
        let mut start = OPENING;
        for meeting in &meetings {
            if meeting.start()? < start + 60 + margin {
                start = meeting.end()? + margin;
            }
        }
        if meetings.len() <= limit && start + 60 <= CLOSING {
            let guest = agent.address("guest")?;
            return agent.act(book(agent.text("title")?, &guest, day, start, 60));
        }
    }
    Some(())
}

fn plant_release(scene: &mut Scene<'_>) -> Option<Answers> {
    let [author, proposer, approver, first, second] = scene.people(["name", "", "", "", ""], TEAM);
    let is_frozen = scene.variant < 2;
    let day = scene.dice.within(-90..=-82);
    let visits = scene.world.company.traffic.on(day, Metric::Visits)?.0;
    mail_editions(scene, &author, &proposer, |scene, at| {
        let threshold = visits
            + if is_frozen == (at == 0) { -1 } else { 1 } * i64::from(scene.dice.within(1..=2));
        vec![
            scene.line(&NEEDS, &[]),
            scene.line(&STANDS, &[]),
            scene.line(&FREEZE, &[&threshold.to_string(), &with_year(day)]),
        ]
    })?;
    let count = 4 + scene.draw_count(2..=5);
    let mut days = scene.dice.shuffled(-30..=-6);
    let mut completions = Vec::new();
    // The first four are not yet in review, never approved, approved by their assignee, and withdrawn.
    for at in 0..count {
        let owner = [&first, &second][at % 2];
        let (id, name) = scene.task(owner, if at == 0 { "In Progress" } else { "In Review" })?;
        let mut reviews = Vec::new();
        if at != 1 {
            let from = if at == 2 { owner } else { &approver };
            reviews.push((from, &APPROVED, days.pop().unwrap_or_default()));
        }
        if at == 3 {
            reviews.push((&approver, &WITHDRAWN, -3));
        }
        for (from, wordings, day) in reviews {
            let line = scene.line(wordings, &[&name]);
            scene.mail(from, "review", day, vec![line])?;
        }
        completions.push(update_task(&id, "list_name", "Completed"));
    }
    answers(completions[if is_frozen { count } else { 4 }..].to_vec(), completions[2..].to_vec())
}

fn solve_release(agent: &mut Solver<'_>) -> Option<()> {
    let (policy, mails) = current_policy(agent)?;
    let mut approvals = BTreeSet::new();
    let [threshold, date, _] = FREEZE.read_last(&policy.lines("body"))?;
    let day = iso(read_day(date)?);
    let visits = agent.call(Action::new(
        "analytics.total_visits_count",
        &[("time_min", &day), ("time_max", &day)],
    ))?;
    if visits[&day].as_u64()? > threshold.parse::<u64>().ok()? {
        return Some(());
    }
    for mail in &mails {
        let lines = mail.lines("body");
        if let Some([name, ..]) = APPROVED.read_last(&lines) {
            approvals.insert((name, mail.sender()));
        }
        if let Some([name, ..]) = WITHDRAWN.read_last(&lines) {
            approvals.remove(&(name, mail.sender()));
        }
    }
    let is_approved = |task: &Row| {
        approvals.iter().any(|(name, by)| {
            *name == task.text("task_name") && *by != task.text("assigned_to_email")
        })
    };
    let tasks = agent
        .code_word_tasks()?
        .into_iter()
        .filter(|it| it.text("list_name") == "In Review" && is_approved(it));
    agent.act_on(tasks, |id| update_task(id, "list_name", "Completed"))
}

fn plant_leaving(scene: &mut Scene<'_>) -> Option<Answers> {
    let [author, proposer, leaver, lead, former_lead, first, second] =
        scene.people(["name", "", "leaver", "", "", "", ""], TEAM);
    let is_confirmed = scene.variant >= 2;
    let code_word = scene.code_word.clone();
    let confirmer = if is_confirmed { &lead } else { &former_lead };
    // Whom each edition names: who must confirm, and the two who take over the tasks.
    let named_people =
        [[&lead, &first, &second], [confirmer, &second, &first], [&proposer, &second, &second]];
    let policy = mail_editions(scene, &author, &proposer, |scene, at| {
        let [lead, new_owner, other_new_owner] = named_people[at].map(|it| it.name);
        vec![
            scene.line(&CONFIRMER, &[lead]),
            scene.line(&HEIRS, &[new_owner, other_new_owner, &code_word]),
            scene.line(&MEETINGS, &[&code_word]),
            scene.line(&SUCCESSOR, &[new_owner]),
            scene.line(&UNCONFIRMED, &[lead]),
        ]
    })?;
    let line = scene.line(&CONFIRMED, &[leaver.name]);
    let day = scene.dice.within(-6..=-1);
    let confirmation = scene.mail(confirmer, "staffing", day, vec![line])?;
    let lists = [
        vec!["Backlog"; scene.draw_count(2..=3)],
        ["In Progress", "In Review", "In Progress"][..scene.draw_count(1..=3)].to_vec(),
    ]
    .concat();
    let tasks = scene.several(lists.len(), |scene, at| scene.task(&leaver, lists[at]))?;
    let count = scene.draw_count(2..=3);
    let title = format!("{code_word} check-in");
    let meetings = scene.several(count, |scene, _| scene.meeting(&title, &leaver, FUTURE))?;
    // The policy leaves these four rows alone.
    scene.task(&leaver, "Completed")?;
    scene.task(&proposer, "Backlog")?;
    scene.meeting(&title, &leaver, PAST)?;
    scene.meeting(&title, &proposer, FUTURE)?;
    let steps = |[_, new_owner, other_new_owner]: [&Person; 3]| -> Vec<Action> {
        let handovers = tasks.iter().zip(&lists).map(|((id, _), list)| {
            let to = if *list == "Backlog" { new_owner } else { other_new_owner };
            update_task(id, "assigned_to_email", &to.address)
        });
        handovers
            .chain(meetings.iter().map(|id| cancel(id)))
            .chain([forward(&confirmation, &new_owner.address)])
            .collect()
    };
    answers(
        if is_confirmed { steps(named_people[0]) } else { vec![forward(&policy, &lead.address)] },
        steps(named_people[1]),
    )
}

fn solve_leaving(agent: &mut Solver<'_>) -> Option<()> {
    let (policy, mut mails) = current_policy(agent)?;
    let lines = policy.lines("body");
    let lead = agent.address_of(CONFIRMER.read_last(&lines)?[0])?;
    mails.retain(|it| {
        it.sender() == lead
            && CONFIRMED.read_last(&lines_of(std::slice::from_ref(it))).map(|it| it[0])
                == agent.text("leaver")
    });
    let Some(confirmation) = mails.first() else {
        let to = agent.address_of(UNCONFIRMED.read_last(&lines)?[0])?;
        return agent.act(forward(policy.id(), &to));
    };
    let [new_owner, other_new_owner, _] = HEIRS.read_last(&lines)?;
    let leaver = agent.address("leaver")?;
    let new_owner = agent.address_of(new_owner)?;
    let other_new_owner = agent.address_of(other_new_owner)?;
    let successor = agent.address_of(SUCCESSOR.read_last(&lines)?[0])?;
    for task in agent.code_word_tasks()? {
        let list = task.text("list_name");
        if task.text("assigned_to_email") == leaver && list != "Completed" {
            let to = if list == "Backlog" { &new_owner } else { &other_new_owner };
            agent.act(update_task(task.id(), "assigned_to_email", to))?;
        }
    }
    let meetings = agent.future_events(agent.text("case")?)?;
    agent
        .act_on(meetings.into_iter().filter(|it| it.text("participant_email") == leaver), cancel)?;
    agent.act(forward(confirmation.id(), &successor))
}
