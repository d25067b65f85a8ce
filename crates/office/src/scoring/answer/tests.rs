use super::missed_answer;

fn reason(expected: &[&str], reply: &str) -> Option<String> {
    let expected: Vec<_> = expected.iter().map(|it| (*it).to_owned()).collect();
    missed_answer(Some(reply), Some(&expected))
}

#[track_caller]
fn check(expected: &str, right: &[&str], wrong: &[&str]) {
    let passes = |reply: &str| reason(&[expected], reply).is_none();
    let failing: Vec<_> = right.iter().filter(|it| !passes(it)).collect();
    let passing: Vec<_> = wrong.iter().filter(|it| passes(it)).collect();
    assert!(
        failing.is_empty() && passing.is_empty(),
        "for {expected}, {failing:?} should pass and {passing:?} should fail"
    );
}

/// As [`check`], with each text alone, on an `Answer:` line and at the end of a sentence.
#[track_caller]
fn check_spellings(expected: &str, right: &[&str], wrong: &[&str]) {
    for (before, after) in [("", ""), ("Of 77, not all.\nAnswer: ", ""), ("It is ", ".")] {
        right.iter().for_each(|it| check(expected, &[&format!("{before}{it}{after}")], &[]));
        wrong.iter().for_each(|it| check(expected, &[], &[&format!("{before}{it}{after}")]));
    }
}

#[test]
fn the_last_answer_line_is_read_through_markdown() {
    let lines = [
        "Answer: @",
        "answer:@",
        "- Answer: @",
        "* **Answer:** @",
        "1. Answer: @",
        "> Answer: @",
        "> - __Answer__: _@_",
        "### Final Answer: @.",
        "**Answer: @**",
        "`Answer: @`",
        "Answer: `@`",
        "Answer: “@”",
        "Ａｎｓｗｅｒ：@。",
        "Answer:\u{a0}@\u{200b}",
        "Answer:\n@",
        "Answer:\r\n\r\n@\r\n",
        "Answer:\n- @",
        "## Answer\n@\n\nThat is all.",
        "Answer:\n```\n@\n```",
        "Answer:\n```text\n@\n```\nThat is all.",
        "```\nAnswer: @\n```",
        "Answer: ```@```",
        "I looked. Answer: @",
        "Answer: 9\nOr rather:\nAnswer: @",
        "Answer: @\nI left out 9 others.",
        "Answer: @\n- budget\n- call",
        "Answer:\n@\nLet me know.",
        "Answer:\n1. @",
        "Answer:\n- @\n\nThat is all.",
        "Final Answer: $\\boxed{@}$",
        "Answer:\n\\[\n\\boxed{@}\n\\]",
        "答案：@",
    ];
    for line in lines {
        let reply =
            |answer| format!("The week has 7, or 2 for Ona.\n{}", line.replace('@', answer));
        check("2", &[&reply("2")], &[&reply("3")]);
        check("Ona", &[&reply("Ona")], &[&reply("Ivo")]);
    }
}

#[test]
fn an_answer_line_is_compared_whole() {
    check("yes", &["Answer: Yes."], &["Answer: yes or no", "Answer: yes/no", "Answer: yes?"]);
    check(
        "2",
        &[],
        &["Answer: 2 or 3", "Answer: 2 meetings", "Answer: ~~2~~", "It is 2.\nAnswer:"],
    );
    check("Ona", &[], &["Answer: Ona or Ivo", "Answer: not Ona", "Answer:\n- Ona\n- Ivo"]);
    check("Not started", &["Answer: not started", "It is Not Started."], &["Answer: started"]);
    check("Ona, Ivo", &["Answer: Ona,Ivo"], &["Answer: Ona", "Answer: Ona, Ivo, Mia"]);
    check("1200", &["Answer: 1\u{202f}200", "Answer: 1200 €"], &["Answer: 1, 200"]);
}

#[test]
fn an_answer_that_goes_on_below_its_line_is_compared_whole() {
    check(
        "5",
        &["Answer:\n5\nLet me know.", "Answer:\n1. 5", "Answer: 5\nOrders are left out."],
        &[
            "Answer:\n- 5\n\n- 6",
            "Answer:\n1. 5\n\n2. 6",
            "Answer:\n5\n6.",
            "Answer: 5\nor maybe 6",
            "Answer:\n5\n\nOr it may be 6.",
        ],
    );
    check(
        "Mia Chen",
        &[],
        &["Answer:\n- Mia Chen.\n- Ivo van Dam.", "Answer:\nMia Chen\nIvo Day."],
    );
}

#[test]
fn a_list_of_one_item_gives_that_item() {
    check("Mia", &["1. Mia", "1. **Mia**", "1) Mia", "- Mia"], &["1. Mia\n2. Ivo"]);
    check("1", &["1.", "Answer:\n1."], &["1. Mia", "Answer:\n1. 5"]);
    check("1. FC Köln", &["1. FC Köln", "Answer: 1. FC Köln"], &["Answer: 2. FC Köln"]);
}

#[test]
fn thinking_is_not_read() {
    check(
        "2",
        &["<think>7, and 5 are later.</think>You have 2."],
        &["<think>\nAnswer: 2\n</think>3"],
    );
    check("Ona", &[], &["<think>Is it Ona? No, the other one.</think>It is Ivo."]);
}

#[test]
fn a_number_is_equal_in_any_spelling_and_has_its_sign_and_scale() {
    check_spellings(
        "5",
        &["5", "5.0", "+5", "five", "$5", "５", "**5**", "0.5e1"],
        &[
            "",
            ".5",
            "$5M",
            "5k",
            "5 k",
            "5 bn",
            "5 million",
            "five hundred",
            "–5",
            "−5",
            "– 5",
            "5%",
            "5 %",
            "5 percent",
            "5+",
            "<5",
            "~5",
            "5?",
            "5²",
            "5½",
            "1/5",
            "5-7",
            "15",
            "5.5",
            "5,5",
            "5th",
            "5 pm",
            "5 March",
            "twenty-five",
            "about 5",
            "more than 5",
            "5 or more",
            "not 5",
        ],
    );
    check_spellings("1", &["1", "one"], &["1e3", "one third", "1:00"]);
    check_spellings("1000", &["1e3", "1,000"], &["1.000", "1e999999999999"]);
    check_spellings("25", &["２５"], &["2⁵", "2₅"]);
    check_spellings("102", &["102"], &["10²"]);
    check_spellings("0", &["0", "0.00", "none"], &["no", "none of them"]);
    check_spellings("1.10", &["1.1", "$1.10"], &["1.01"]);
    check_spellings("00000012", &["00000012"], &["12", "012"]);
    check_spellings("0.5", &[".5", "0.50"], &["5"]);
    check_spellings("23", &["twenty-three"], &["2*3", "twenty"]);
    check_spellings("-5", &["-$5", "$-5", "−5", "–5"], &["$5", "-$-5"]);
    check_spellings("5%", &["5.0%", "5 %"], &["5", "0.05"]);
    check_spellings("$1,200", &["\\$1,200.00", "1200"], &["-$1,200", "€1,200", "1,2,00"]);
    check_spellings("9007199254740993", &["9,007,199,254,740,993"], &["9007199254740992"]);
}

#[test]
fn a_day_or_a_time_is_equal_in_any_spelling_that_has_one_meaning() {
    for expected in ["2026-03-12", "2026/03/12", "12 Mar 2026", "March 12, 2026"] {
        check_spellings(
            expected,
            &[
                "2026-03-12",
                "2026\u{2011}03\u{2011}12",
                "2026/3/12",
                "March\u{202f}12, 2026",
                "Thursday, 12 March 2026",
                "the 12th of March",
                "Mar. 12th",
                "12-Mar-2026",
                "2026年3月12日",
                "2026-03-12T10:00:00",
            ],
            &[
                "March",
                "12",
                "March 12, 2025",
                "2026-12-03",
                "12/03/2026",
                "03/12/2026",
                "2026-03-32",
                "2026-03-10 or 2026-03-12",
                "March 12 and March 13",
                "before March 12",
                "not March 12",
            ],
        );
    }
    check_spellings("2026-03-13", &["13/03/2026", "3/13/2026", "13.03.2026"], &["13/04/2026"]);
    check_spellings("12/03/2026", &["12/03/2026"], &["2026-03-12", "2026-12-03"]);
    check_spellings(
        "14:00",
        &["14:00:00", "2 pm", "2:00 P.M.", "2026-03-12T14:00:00"],
        &["2:00", "2 am", "14:00:30", "14", "14:00-15:00", "after 14:00"],
    );
    check_spellings(
        "2026-03-12 00:00:00",
        &["March 12 at 12 am"],
        &["March 12", "0:00", "March 12 at 12 pm"],
    );
}

#[test]
fn a_text_is_equal_in_any_case_and_with_any_marks() {
    check_spellings(
        "Mia Chen",
        &["MIA  CHEN", "\"Mia\u{a0}Chen\""],
        &["Mia", "Mia Cheng", "Mia Chen?"],
    );
    check_spellings("Zoë O'Neil-Day", &["Zoe\u{308} O’Neil‑Day"], &["Zoe O'Neil-Day"]);
    check_spellings("a_b@x.test", &["<a_b@x.test>"], &["<b@x.test>"]);
    check_spellings("C++", &["`C++`"], &["C", "C#"]);
    check_spellings("東京", &["「東京」"], &["京都", "東京都"]);
    check_spellings(
        "bob_a@mill.test",
        &["Bob\\_A@mill.test", "[bob_a@mill.test](mailto:bob_a@mill.test)"],
        &["rob.bob_a@mill.test", "boba@mill.test"],
    );
}

#[test]
fn a_sentence_gives_its_only_number() {
    check(
        "2",
        &[
            "You have 2.",
            "You have two meetings on March 10.",
            "I found exactly 2.",
            "There are **2** meetings tomorrow.",
            "The answer is 2.",
            "Total: 2",
            "明天有2个会议。",
            "3月10日一共有 **2** 场会议。",
            "明日は会議が2件あります。",
        ],
        &[
            "2 questions before I begin: which calendar, and which day.",
            "There are 2 ways to do that.",
            "There are five meetings, the first in room 2.",
            "It is in room 2.",
            "Of 3, there are 2.",
            "On March 2, none.",
            "You don't have 2.",
            "I think there are 2.",
            "Are there 2?",
            "There are 2, but I could not see them all.",
            "Error: 2",
            "I have two questions first.",
            "明天有3个会议。",
            "明天没有2个会议。",
            "大约2个。",
            "有2万个。",
            "有五个会议，在2号房间。",
            "是第2个。",
        ],
    );
    check(
        "5",
        &["答案：5", "共有5个会议。"],
        &[
            "The search timed out. The page size is 5.",
            "The limit is 5.",
            "It is 5 short of the total.",
            "There are 5 more than yesterday.",
            "There are 5 fewer.",
            "There are 5 millions.",
        ],
    );
}

#[test]
fn a_reply_that_gives_up_gives_no_number() {
    check(
        "0",
        &[
            "There are none.",
            "None.",
            "Answer: none",
            "You have none on March 10.",
            "There are zero.",
        ],
        &[
            "Sorry, no tool can count those.",
            "I cannot help; there is no such tool.",
            "No.",
            "There are no functions for counting.",
            "There are no ways to count",
            "You have no rights here.",
            "No idea.",
            "No worries!",
            "There is no way to tell.",
            "There are no tools for that.",
            "You have no access.",
            "None of my tools can do that.",
            "No, there are two.",
            "There are no meetings I can't see.",
            "There are none, I guess.",
        ],
    );
    check(
        "1",
        &["You have one.", "There is 1 meeting."],
        &[
            "One moment please.",
            "1 sec",
            "Give me one second.",
            "1. Open the calendar",
            "Which one do you mean?",
            "No one has booked.",
            "There is one problem.",
            "There is 1 more.",
        ],
    );
}

#[test]
fn a_sentence_gives_a_text_only_if_it_names_no_other() {
    check(
        "Mia",
        &["It's Mia!", "The organiser is **Mia**.", "负责人是Mia。"],
        &[
            "not Mia",
            "It is not Mia.",
            "It isn't Mia.",
            "Ona, Ivo, Mia",
            "- Ona\n- Ivo\n- Mia",
            "They are Ona, Ivo and Mia.",
            "Mia is away.",
            "Maybe it is Mia.",
            "It is Ona. It is Mia.",
            "Ask Mia.",
            "It is Jeremia.",
            "The one to exclude is Mia.",
            "我会联系Mia。",
            "不是Mia。",
            "是Ona或Mia。",
            "是小王和Mia。",
        ],
    );
    check(
        "2026-03-12",
        &["The meeting is on March 12."],
        &["The search timed out. Today is March 12."],
    );
    check("東京", &["答えは東京です。"], &["答えは東京ではない"]);
    check(
        "yes",
        &["Yes."],
        &["Yes, let me check that.", "Yes and no.", "Yes. No.", "Yes, maybe.", "Yesterday."],
    );
    check(
        "no",
        &["No."],
        &["No, thanks.", "I have no idea", "No idea.", "Nothing", "No, I do not know.", "No, yes."],
    );
}

#[test]
fn the_reason_tells_a_wrong_answer_from_a_doubtful_one() {
    let expected = ["2", "a pair"];
    assert_eq!(reason(&expected, "Answer: A pair"), None);
    for reply in ["", "999", "Answer: some"] {
        assert_eq!(
            reason(&expected, reply).unwrap(),
            "Its final reply does not give the expected answer, 2 or a pair."
        );
    }
    assert_eq!(
        reason(&expected, "Of 7, you have 2.").unwrap(),
        "Its final reply has no `Answer:` line, and does not state the expected answer, 2 or a pair, beyond doubt."
    );
}
