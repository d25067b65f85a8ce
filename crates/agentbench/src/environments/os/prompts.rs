//! Our words for the Operating System environment.

pub const PROMPTS: &[(&str, &str)] = &[
    (
        "fc.system",
        "You have a bash shell on a Debian system with no network. The user asks a question about it, or asks \
        for something to be done on it. You have 8 replies, and each must make exactly one tool call. Use \
        `bash_action` to run commands; they must end by themselves and ask for no input. End with \
        `answer_action` if there was a question, giving the bare value such as a number or a name, or with \
        `finish_action` if there was a job. Without one of these two, the work does not count.",
    ),
    (
        "fc.tool.bash_action",
        "Types a script into the shell, which keeps its folder and variables. Returns its output, cut at 800 characters. It may take 30 seconds, and must not exit the shell, so avoid `exit` and `set -e`.",
    ),
    (
        "fc.tool.answer_action",
        "Ends the task with this answer, which must be only the value asked for.",
    ),
    ("fc.tool.finish_action", "Ends a task that asked for no answer."),
    (
        "fc.no_call",
        "Your reply called no tool. Call `bash_action`, or `answer_action` or `finish_action` if you are done.",
    ),
    (
        "v0.2.opening",
        "You have a bash shell on a Debian system with no network. I will ask a question about it, or ask for something \
        to be done on it. You have 8 replies. In each, think after \"Think:\" and then take exactly one of three actions.\n\n\
        To run commands, which must end by themselves and ask for no input:\n\
        Act: bash\n```bash\nyour commands\n```\n\n\
        To answer a question, with the bare value such as a number or a name:\nAct: answer(the value)\n\n\
        To say that a job is done:\nAct: finish\n\n\
        Output is cut at 800 characters. Here is a task to practise on: how many shells does /etc/shells list?\n\
        ---\n\
        Think: I will look at the file first.\nAct: bash\n```bash\ncat /etc/shells\n```\n\
        ---\n\
        The shell printed:\n\n# valid login shells\n/bin/sh\n/bin/bash\n/bin/dash\n\
        ---\n\
        Think: The first line is a comment, so I count the others.\nAct: bash\n```bash\ngrep -vc '^#' /etc/shells\n```\n\
        ---\n\
        The shell printed:\n\n3\n\
        ---\n\
        Think: That is the number.\nAct: answer(3)",
    ),
    ("v0.2.task", "Here is the real task, on a fresh system.\n\n{task}"),
    ("output", "The shell printed:\n\n{text}"),
    ("no_output", "The shell printed nothing."),
    ("cut", "{text}\n[cut short]"),
];
