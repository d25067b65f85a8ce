//! The user's inbox: 500 mails, each known by its day and subject.

use std::collections::BTreeSet;

use super::projects::ProjectTask;
use super::words::{
    ASIDES, CLOSINGS, EVENT_LINES, EVENT_NAMES, EVENT_SUBJECT, GREETINGS, TASK_LINES, TASK_SUBJECT,
};
use super::{Person, count, shuffled_ids};
use crate::generate::clock::{self, Day, YESTERDAY};
use crate::generate::dice::Dice;

const NUM_MAILS: usize = 500;
const SUBJECTS_OF_EACH_KIND: usize = 40;
/// The most mails from one sender in a day. It is fewer than a search shows, so that narrowing to a day always
/// reaches the rest.
const MOST_FROM_ONE_IN_A_DAY: usize = 4;

#[derive(Clone)]
pub struct Mail {
    pub id: String,
    pub from: Person,
    pub subject: String,
    pub day: Day,
    /// When it was sent, in seconds from midnight.
    pub second: i32,
    /// What stands between the greeting and the closing.
    pub paragraphs: Vec<String>,
    pub body: String,
}

impl Mail {
    pub(super) fn cells(&self) -> [String; 6] {
        let (hour, minute, second) = (self.second / 3600, self.second / 60 % 60, self.second % 60);
        let sent = format!("{} {hour:02}:{minute:02}:{second:02}", clock::iso(self.day));
        // Upstream's file spells a line break as two characters.
        let body = self.body.replace('\n', "\\n");
        [
            self.id.clone(),
            "inbox".to_owned(),
            self.from.address.clone(),
            self.subject.clone(),
            sent,
            body,
        ]
    }
}

/// Draws a greeting and a closing, and puts the paragraphs between them.
pub fn draw_body(dice: &mut Dice, to: &str, paragraphs: &[String], from: &str) -> String {
    let greeting = dice.one_of(GREETINGS).replace("{}", to);
    format!("{greeting}\n\n{}\n\n{}\n{from}", paragraphs.join("\n\n"), dice.one_of(CLOSINGS))
}

pub(super) fn draw(
    dice: &mut Dice,
    user: &str,
    staff: &[Person],
    tasks: &[ProjectTask],
) -> Option<Vec<Mail>> {
    let task_names: BTreeSet<_> = tasks.iter().map(|task| task.name.as_str()).collect();
    let about_events =
        dice.shuffled(EVENT_NAMES).into_iter().map(|name| (*name, EVENT_SUBJECT, EVENT_LINES));
    let about_tasks =
        dice.shuffled(task_names).into_iter().map(|name| (name, TASK_SUBJECT, TASK_LINES));
    let topics: Vec<_> = about_events
        .take(SUBJECTS_OF_EACH_KIND)
        .chain(about_tasks.take(SUBJECTS_OF_EACH_KIND))
        .collect();

    // Mails are drawn from a pool with replacement, so that people return to their subjects.
    let mut pool = Vec::new();
    for (topic, subject, lines) in topics.iter().cycle().take(NUM_MAILS) {
        let from = dice.pick(staff)?.clone();
        let mut paragraphs = vec![dice.one_of(lines).replace("{}", topic)];
        if dice.chance(200) {
            paragraphs.push(dice.one_of(ASIDES).to_owned());
        }
        let subject = subject.replace("{}", topic);
        let body = draw_body(dice, user, &paragraphs, from.name);
        pool.push(Mail { id: String::new(), from, subject, day: 0, second: 0, paragraphs, body });
    }

    let mut mails: Vec<Mail> = Vec::new();
    for id in shuffled_ids(dice, NUM_MAILS) {
        let mail = dice.retry(|dice| {
            let sample = &pool[dice.below(pool.len())];
            let day = dice.within(-60..=YESTERDAY);
            let second = dice.within(9 * 3600..=16 * 3600 - 1);
            let that_day: Vec<_> = mails.iter().filter(|it| it.day == day).collect();
            let fits =
                that_day.iter().all(|it| it.subject != sample.subject && it.second != second)
                    && count(&that_day, |it| it.from == sample.from) < MOST_FROM_ONE_IN_A_DAY;
            fits.then(|| Mail { id: id.clone(), day, second, ..sample.clone() })
        })?;
        mails.push(mail);
    }
    mails.sort_by_key(|mail| (mail.day, mail.second));
    let is_usual =
        |sample: &Mail| (1..=16).contains(&count(&mails, |it| it.subject == sample.subject));
    let is_balanced = pool[..topics.len()].iter().all(is_usual)
        && staff.iter().all(|person| (10..=44).contains(&count(&mails, |it| it.from == *person)));
    is_balanced.then_some(mails)
}
