//! Tells what a model says from the thinking that some servers leave in the same text.

/// What a text says once its thinking is taken out. A text with no thinking stays exactly as it is.
pub fn without_thinking(text: &str) -> String {
    Divided::of(text).said
}

/// The two parts of a text.
pub(super) struct Divided {
    pub thinking: String,
    pub said: String,
}

impl Divided {
    /// Thinking that is never closed runs to the end. A closing mark alone ends thinking that began with the text,
    /// since many chat templates write the opening mark themselves.
    pub fn of(text: &str) -> Self {
        let marks = regex!(
            r"(?xi)
              (?<opening> <(?:\w+:)?(?:think|thinking|thought|reasoning)> | \[THINK\] | ◁think▷ | <\|channel>thought
                | (?:<\|start\|>assistant)? <\|channel\|>analysis (?:<\|message\|>)? )
            | </(?:\w+:)?(?:think|thinking|thought|reasoning)> | \[/THINK\] | ◁/think▷ | <channel\|>
            | (?:<\|end\|>)? (?:<\|start\|>assistant)? <\|channel\|>final<\|message\|>"
        );
        if !marks.is_match(text) {
            return Divided { thinking: String::new(), said: text.to_owned() };
        }
        let mut thinking = Vec::new();
        let mut said = Vec::new();
        let mut is_thinking = false;
        let mut start = 0;
        for found in marks.captures_iter(text) {
            let Some(mark) = found.get(0) else { continue };
            let before = &text[start..mark.start()];
            let is_opening = found.name("opening").is_some();
            if is_thinking {
                thinking.push(before);
            } else if is_opening {
                said.push(before);
            } else {
                thinking.append(&mut said);
                thinking.push(before);
            }
            is_thinking = is_opening;
            start = mark.end();
        }
        if is_thinking {
            thinking.push(&text[start..]);
        } else {
            said.push(&text[start..]);
        }
        Divided { thinking: joined(&thinking), said: joined(&said) }
    }
}

/// Those of the pieces that are not blank, each on a line of its own.
pub(super) fn joined(pieces: &[&str]) -> String {
    let pieces: Vec<_> = pieces.iter().map(|it| it.trim()).filter(|it| !it.is_empty()).collect();
    pieces.join("\n")
}

#[cfg(test)]
mod tests {
    use super::without_thinking;

    #[test]
    fn thinking_is_taken_out_wherever_it_stands() {
        let cases = [
            (" No.\n", " No.\n"),
            ("<think>Yes?</think>\n\nNo.", "No."),
            ("Yes?</think>No.", "No."),
            ("<think>Yes?</think>Yes?</think>No.", "No."),
            ("No.\n<reasoning>Yes?</reasoning>", "No."),
            ("No.<THINK>Yes?</THINK>Never.<think>Yes", "No.\nNever."),
            ("<seed:think>Yes?</seed:think>No.", "No."),
            ("◁think▷Yes?◁/think▷No.", "No."),
            ("<|channel>thought\nYes?<channel|>No.", "No."),
            (
                "<|channel|>analysis<|message|>Yes?<|end|><|start|>assistant<|channel|>final<|message|>No.",
                "No.",
            ),
            ("Hm.</think>", ""),
            ("[THINK]Hm", ""),
            ("<|channel|>analysis<|message|>Hm.<|end|>", ""),
            ("<think>a</think> <think>b", ""),
        ];
        for (text, said) in cases {
            assert_eq!(without_thinking(text), said, "{text}");
        }
    }
}
