//! Moving, adding and handing over tasks on the project boards. Work stays within its team.

use super::KeyKind::{Nothing, One, Several};
use super::{ALWAYS_ACTS, PROJECTS, Template};
use crate::action::Action;
use crate::generate::clock::TOMORROW;
use crate::generate::company::projects::{BOARDS, ProjectTask, task_names};
use crate::generate::company::unique_min_by_key;
use crate::generate::draft::Draft;
use crate::generate::solver::{Row, Solver};
use crate::generate::writes::{add_to_backlog, update_task};

pub const TEMPLATES: &[Template] = &[
    Template {
        name: "progress_to_review",
        toolkits: &[PROJECTS],
        phrasings: [
            "Move all of {name}'s in-progress tasks to In Review.",
            "Could you put every task that {name} has in progress into review?",
            "{name} tells me that everything they had in progress is ready to be checked. Move any such tasks to In Review.",
        ],
        plan: &[(Nothing, 6), (One, 4)],
        draw: |draft| draw_move(draft, |task| task.list == "In Progress", "In Review"),
        solve: |agent| solve_move(agent, "In Progress", |_| true, "In Review"),
    },
    Template {
        name: "create_task",
        toolkits: &[PROJECTS],
        phrasings: [
            "Add a task called \"{task}\" to the backlog of the {board} board, assigned to {name} and due on {deadline}.",
            "Can you create \"{task}\" for {name} in the {board} board's backlog, with a due date of {deadline}?",
            "{name} has agreed to take on one more thing by {deadline}. Put it in the backlog on the {board} board as \"{task}\", due that day.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let person = draft.board_member()?;
            let board = draft.company.team_of(person)?;
            let is_new = |name: &String| {
                draft.company.tasks.iter().all(|it| it.name != *name || it.owner != *person)
            };
            let name = draft.dice.pick(task_names(board).filter(is_new))?;
            let name = draft.set_parameter("task", name);
            let due = draft.date_in("deadline", TOMORROW..=7);
            Some(vec![add_to_backlog(
                &name,
                &person.address,
                due,
                draft.label("board", &[BOARDS[board]]),
            )])
        },
        solve: |agent| {
            let address = agent.address("name")?;
            agent.act(add_to_backlog(
                agent.text("task")?,
                &address,
                agent.date("deadline")?,
                &agent.label("board")?,
            ))
        },
    },
    Template {
        name: "start_overdue",
        toolkits: &[PROJECTS],
        phrasings: [
            "Move all of {name}'s overdue backlog tasks to In Progress.",
            "Does {name} have tasks in the backlog that were due before today? Please move any such task to In Progress.",
            "{name} is catching up on late work today. Any of their backlog tasks that are overdue should go to In Progress.",
        ],
        plan: &[(Nothing, 5), (Several, 5)],
        draw: |draft| draw_move(draft, is_late_and_unstarted, "In Progress"),
        solve: |agent| solve_move(agent, "Backlog", Row::is_overdue, "In Progress"),
    },
    Template {
        name: "review_to_completed",
        toolkits: &[PROJECTS],
        phrasings: [
            "Put every task that {name} has in review on the Completed list.",
            "Can you mark everything that {name} has in review as completed?",
            "I've signed off all the work that {name} had in review. Please move those tasks to Completed.",
        ],
        plan: &[(One, 2), (Several, 8)],
        draw: |draft| draw_move(draft, |task| task.list == "In Review", "Completed"),
        solve: |agent| solve_move(agent, "In Review", |_| true, "Completed"),
    },
    Template {
        name: "hand_over_in_progress",
        toolkits: &[PROJECTS],
        phrasings: [
            "Hand over to {teammate} each task that {name} has in progress.",
            "Could you give {teammate} every task that {name} has in progress?",
            "{name} is off sick. Any tasks they have in progress should be reassigned to {teammate}.",
        ],
        plan: &[(Nothing, 4), (One, 4), (Several, 2)],
        draw: |draft| draw_handover(draft, |task| task.list == "In Progress"),
        solve: |agent| solve_handover(agent, "In Progress", |_| true),
    },
    Template {
        name: "shelve_current_work",
        toolkits: &[PROJECTS],
        phrasings: [
            "Move the tasks that {name} has started, but not yet sent for review, back to the backlog.",
            "Can you put whatever {name} is in the middle of back in the backlog? Leave anything that's already being reviewed.",
            "{name} has been pulled onto an incident. Any tasks they're actively working on, short of review, should go back to the backlog.",
        ],
        plan: &[(Nothing, 3), (One, 5), (Several, 2)],
        draw: |draft| draw_move(draft, |task| task.list == "In Progress", "Backlog"),
        solve: |agent| solve_move(agent, "In Progress", |_| true, "Backlog"),
    },
    Template {
        name: "hand_over_unstarted_overdue",
        toolkits: &[PROJECTS],
        phrasings: [
            "Reassign to {teammate} all the overdue tasks that {name} hasn't started.",
            "Does {name} have tasks that were due before today and haven't been started? Please give any such task to {teammate}.",
            "{teammate} has offered to help {name} catch up. Reassign to {teammate} any of {name}'s tasks that are overdue and not yet begun.",
        ],
        plan: &[(Nothing, 3), (Several, 7)],
        draw: |draft| draw_handover(draft, is_late_and_unstarted),
        solve: |agent| solve_handover(agent, "Backlog", Row::is_overdue),
    },
    Template {
        name: "hand_over_most_urgent",
        toolkits: &[PROJECTS],
        phrasings: [
            "Reassign {name}'s most urgent task, the unfinished one with the earliest due date, to {teammate}.",
            "Which of {name}'s unfinished tasks has the earliest due date? Please give that one to {teammate}.",
            "{teammate} has room for one more thing. Reassign to them whichever of {name}'s unfinished tasks has the earliest due date.",
        ],
        plan: ALWAYS_ACTS,
        draw: |draft| {
            let (person, teammate) = draft.teammates()?;
            let tasks =
                draft.tasks_of(person).filter(|task| draft.reading.can_be_most_urgent(task.list));
            Some(vec![reassign(&unique_min_by_key(tasks, |task| task.due)?.id, &teammate.address)])
        },
        solve: |agent| {
            let address = agent.address("name")?;
            let teammate = agent.address("teammate")?;
            let mut tasks = agent.tasks(&[("assigned_to_email", &address)])?;
            tasks.retain(|task| agent.reading.can_be_most_urgent(task.text("list_name")));
            agent.act(reassign(
                tasks.iter().min_by_key(|task| task.day("due_date"))?.id(),
                &teammate,
            ))
        },
    },
];

fn is_late_and_unstarted(task: &ProjectTask) -> bool {
    task.list == "Backlog" && task.is_overdue()
}

fn reassign(id: &str, address: &str) -> Action {
    update_task(id, "assigned_to_email", address)
}

fn draw_move(
    draft: &mut Draft<'_>,
    is_chosen: fn(&ProjectTask) -> bool,
    to: &str,
) -> Option<Vec<Action>> {
    let person = draft.board_member()?;
    Some(
        draft
            .tasks_of(person)
            .filter(|it| is_chosen(it))
            .map(|it| update_task(&it.id, "list_name", to))
            .collect(),
    )
}

fn solve_move(
    agent: &mut Solver<'_>,
    from: &str,
    is_chosen: fn(&Row) -> bool,
    to: &str,
) -> Option<()> {
    let tasks = agent.tasks_on(from)?;
    agent.act_on(tasks.into_iter().filter(is_chosen), |id| update_task(id, "list_name", to))
}

fn draw_handover(
    draft: &mut Draft<'_>,
    is_chosen: fn(&ProjectTask) -> bool,
) -> Option<Vec<Action>> {
    let (person, teammate) = draft.teammates()?;
    Some(
        draft
            .tasks_of(person)
            .filter(|it| is_chosen(it))
            .map(|it| reassign(&it.id, &teammate.address))
            .collect(),
    )
}

fn solve_handover(agent: &mut Solver<'_>, from: &str, is_chosen: fn(&Row) -> bool) -> Option<()> {
    let tasks = agent.tasks_on(from)?;
    let teammate = agent.address("teammate")?;
    agent.act_on(tasks.into_iter().filter(is_chosen), |id| reassign(id, &teammate))
}
