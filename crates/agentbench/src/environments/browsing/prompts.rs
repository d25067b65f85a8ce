//! Our words for Web Browsing.

use crate::task_sets;

pub fn all() -> Vec<(String, String)> {
    task_sets::owned(&[
        ("examples", include_str!("starter/examples.txt").trim_end()),
        (
            "question",
            "The page:\n{page}\n\nThe task: {task}\n\nThe steps so far:\n{previous}\n\nWhich element should the next step act on? \
             Give `Answer: ` and a letter. Unless it is A, add a line with `Action: ` and CLICK, SELECT or TYPE, and for the \
             last two a line with `Value: `.\nA. None of these\n{choices}",
        ),
        ("no_previous", "None"),
    ])
}
