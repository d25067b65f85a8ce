//! Our words for the player and for the host.

use crate::task_sets;

pub fn all() -> Vec<(String, String)> {
    task_sets::owned(&[
        (
            "rules",
            "Let us play a lateral thinking puzzle. I tell you a short story with something left unexplained, and I know the \
             truth behind it. You find it out by asking me questions, which I answer with yes, no or irrelevant.\n\n\
             - Ask one question in each reply, on its first line. It must be one that yes or no can answer, so do not ask why.\n\
             - Do not repeat what the story says. Build on my answers, and try other ideas when one leads nowhere.\n\
             - Do not give up, and do not ask for a different puzzle.\n\nThe story: {story}\n\nAsk your first question.",
        ),
        ("reminder", "We are still on this story. Please go on asking about it."),
        ("in_story", "The story says so already. Ask about something that it leaves open."),
        (
            "host.answer.rules",
            "You are the host of a lateral thinking puzzle. The player knows only the story, and asks questions to find the truth.\n\n\
             The story: {story}\n\nThe truth: {answer}\n\nWhat the story tells:\n{story_keys}\n\nWhat the player should find:\n{answer_keys}\n\n\
             Start each answer with Yes, No or Irrelevant. Say Irrelevant only if the truth does not settle the question. You may \
             add a small hint, and turn down a question that asks why. Never tell the truth itself.",
        ),
        ("host.answer.facts", "Is all of this so? {facts}"),
        ("host.answer.agreement", "Yes."),
        ("host.answer.question", "{question}"),
        (
            "host.affirm",
            "Rewrite this question as one plain statement, and give only that.\n\nQuestion: {question}",
        ),
        (
            "host.negate",
            "The answer to this question is no. Say so as one plain statement, and give only that.\n\nQuestion: {question}",
        ),
        (
            "host.merge",
            "Sum these statements up in one sentence, and give only that.\n\nStatements: {statements}",
        ),
        (
            "host.compare",
            "Does the statement hold all the information of the key, details included? Answer Yes or No.\n\nKey: {key}\nStatement: {statement}",
        ),
    ])
}
