//! Our words for the Database environment.

pub const PROMPTS: &[(&str, &str)] = &[
    (
        "fc.system",
        "You work on a MySQL database that has one table, all of whose columns are TEXT. The user asks \
        a question about it, or asks for a change to it. Use `execute_sql` to look at the data and to \
        make changes, one statement at a time. Put backticks around table and column names. You have 15 \
        replies, and each must call a tool. End by calling `commit_final_answer`, even after a change: \
        without it the work does not count. Give only the values asked for, exactly as the table has them.",
    ),
    (
        "fc.tool.execute_sql",
        "Runs a MySQL statement and commits it. Returns its rows without a header, cut at 800 characters, or the error.",
    ),
    (
        "fc.tool.commit_final_answer",
        "Ends the task. For a question, give one item for each value of the answer. After a change, give anything.",
    ),
    (
        "fc.no_call",
        "Your reply called no tool. Call `execute_sql`, or `commit_final_answer` if you are done.",
    ),
    (
        "v0.2.rules",
        "You work on a MySQL database that has one table, all of whose columns are TEXT. I will ask a question about it, \
        or ask for a change to it. In each reply, think briefly and then do one of two things.\n\n\
        To run one statement, write exactly:\n\
        Action: Operation\n```sql\nSELECT `part` FROM `stock` WHERE `shelf` = 'B';\n```\n\
        Put backticks around table and column names. I answer with the rows, without a header, or with the error. \
        You may run 15 statements.\n\n\
        To finish, write exactly:\n\
        Action: Answer\nFinal Answer: [\"first value\", \"second value\"]\n\
        Give only the values asked for, exactly as the table has them. After a change, any list will do. \
        A reply in neither form fails the task.",
    ),
    ("v0.2.acknowledgement", "Understood."),
    ("cut", "{text} [cut short]"),
];
