//! The project boards: 100 tasks on each, held by that board's team.

use std::cmp::Reverse;

use super::words::TASK_NAME_PARTS;
use super::{Person, TEAM_SIZE, count, shuffled_ids, unique_min_by_key};
use crate::generate::clock::{self, Day, TODAY};
use crate::generate::dice::Dice;

pub const BOARDS: [&str; 3] = ["Back end", "Front end", "Design"];
/// The lists of a board, each with its weight.
const LISTS: [(&str, usize); 4] =
    [("Backlog", 70), ("In Progress", 4), ("In Review", 16), ("Completed", 10)];
const TASKS_PER_BOARD: usize = 100;
/// How many people, from the first, have tasks past their date but have completed them all.
const NUM_PUNCTUAL: usize = 6;

pub struct ProjectTask {
    pub id: String,
    pub name: String,
    pub owner: Person,
    pub list: &'static str,
    pub due: Day,
    pub board: &'static str,
}

impl ProjectTask {
    pub fn is_overdue(&self) -> bool {
        self.due < TODAY && self.list != "Completed"
    }

    pub(super) fn cells(&self) -> [String; 6] {
        let due = clock::iso(self.due);
        [&self.id, &self.name, &self.owner.address, self.list, &due, self.board].map(str::to_owned)
    }
}

/// Every name that a task on the nth board can have.
pub fn task_names(board: usize) -> impl Iterator<Item = String> {
    let (patterns, things) = TASK_NAME_PARTS[board];
    patterns.into_iter().flat_map(move |pattern| things.map(|thing| pattern.replace("{}", thing)))
}

/// Who has strictly the fewest tasks, on whatever list.
pub fn least_loaded<'a>(tasks: &[ProjectTask], staff: &'a [Person]) -> Option<&'a Person> {
    unique_min_by_key(staff, |person| count(tasks, |it| it.owner == **person))
}

/// Who has strictly the most completed tasks on the front-end board.
pub fn top_front_end_finisher<'a>(
    tasks: &[ProjectTask],
    staff: &'a [Person],
) -> Option<&'a Person> {
    let is_finished = |it: &ProjectTask| (it.board, it.list) == ("Front end", "Completed");
    unique_min_by_key(staff, |person| {
        Reverse(count(tasks, |it| is_finished(it) && it.owner == **person))
    })
}

pub(super) fn draw(dice: &mut Dice, staff: &[Person]) -> Option<Vec<ProjectTask>> {
    let loads = BOARDS.map(|_| {
        dice.retry(|dice| {
            let loads = [(); TEAM_SIZE].map(|()| dice.within(16..=23) as usize);
            (loads.iter().sum::<usize>() == TASKS_PER_BOARD).then_some(loads)
        })
    });
    let loads = loads.into_iter().collect::<Option<Vec<_>>>()?;
    let mut tasks = Vec::new();
    for (at, (owner, load)) in staff.iter().zip(loads.as_flattened()).enumerate() {
        let names = dice.shuffled(task_names(at / TEAM_SIZE));
        tasks.extend(dice.retry(|dice| draw_tasks_of(dice, at, owner, &names[..*load]))?);
    }
    let mut tasks = dice.shuffled(tasks);
    for (id, task) in shuffled_ids(dice, tasks.len()).into_iter().zip(&mut tasks) {
        task.id = id;
    }
    tasks.sort_by_key(|task| task.due);

    // Templates ask for these two people, so neither may be tied.
    least_loaded(&tasks, staff)?;
    top_front_end_finisher(&tasks, staff)?;
    // Templates need several people each with no task in progress, with one, and with more.
    let in_progress =
        |person: &Person| count(&tasks, |it| it.list == "In Progress" && it.owner == *person);
    let people_with = |number| count(staff, |person| in_progress(person).min(2) == number);
    (people_with(0) >= 6 && people_with(1) >= 4 && people_with(2) >= 2).then_some(tasks)
}

/// Draws the tasks of staff member number `at`. Returns `None` unless one to six are overdue or, for a punctual
/// person, past their date.
fn draw_tasks_of(
    dice: &mut Dice,
    at: usize,
    owner: &Person,
    names: &[String],
) -> Option<Vec<ProjectTask>> {
    let is_punctual = at < NUM_PUNCTUAL;
    let task = |name: &String| {
        let due = dice.within(-3..=13);
        let list = if is_punctual && due < TODAY { "Completed" } else { dice.weighted(&LISTS) };
        ProjectTask {
            id: String::new(),
            name: name.clone(),
            owner: owner.clone(),
            list,
            due,
            board: BOARDS[at / TEAM_SIZE],
        }
    };
    let tasks: Vec<_> = names.iter().map(task).collect();
    let late = count(&tasks, |task| if is_punctual { task.due < TODAY } else { task.is_overdue() });
    (1..=6).contains(&late).then_some(tasks)
}
