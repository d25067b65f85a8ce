//! AgentBench v0.2's window: a model is sent the first message, and as many of the latest as fit.

use workbench_core::episode::Message;

const MAX_UNITS: usize = 3500;
const LETTERS_PER_UNIT: usize = 7;

pub fn windowed(mut messages: Vec<Message>) -> Vec<Message> {
    if let Some(Message::System(_)) = messages.first() {
        let rest = windowed(messages.split_off(1));
        return [messages, rest].concat();
    }
    let Some((first, rest)) = messages.split_first() else { return messages };
    let totals = rest.iter().rev().scan(units(first.text()), |total, message| {
        *total += units(message.text());
        Some(*total)
    });
    let mut start = messages.len() - totals.take_while(|total| *total < MAX_UNITS).count();
    // What is kept starts with the agent, so that the two still take turns.
    start += usize::from(matches!(messages.get(start), Some(Message::User(_))));
    if start > 1 {
        let opening = format!("{}\n\n[{} earlier messages are left out.]", first.text(), start - 1);
        messages.splice(..start, [Message::User(opening)]);
    }
    messages
}

/// A text's length in the units that upstream uses in place of tokens.
fn units(text: &str) -> usize {
    let words = text
        .split(|it: char| !it.is_alphabetic())
        .map(|word| word.chars().count().div_ceil(LETTERS_PER_UNIT));
    words.sum::<usize>()
        + text.chars().filter(|it| !it.is_alphabetic() && ![' ', '\n'].contains(it)).count()
}

#[cfg(test)]
mod tests {
    use workbench_core::episode::Turn;

    #[test]
    fn the_first_message_stays_and_the_rest_start_with_the_agent() {
        assert_eq!(super::units("marmalade, 12\ttoast\n"), 2 + 1 + 2 + 1 + 1);
        let kept = |sizes: &[usize]| {
            let messages = super::windowed(
                Turn::of_texts(sizes.iter().map(|size| "1".repeat(*size))).messages,
            );
            messages
                .iter()
                .map(|it| it.text().trim_start_matches('1').trim().to_owned())
                .collect::<Vec<_>>()
        };
        assert_eq!(kept(&[1000, 1000, 1499]), ["", "", ""]);
        assert_eq!(
            kept(&[1000, 1000, 1000, 250, 250]),
            ["[2 earlier messages are left out.]", "", ""]
        );
        assert_eq!(kept(&[1000, 1, 2500]), ["[2 earlier messages are left out.]"]);
    }
}
