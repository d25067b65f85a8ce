//! The sentences in which a fact is written into a mail or a note, and from which it is read back.

use crate::generate::dice::Dice;

/// Three ways to say one kind of fact. `{0}`, `{1}` and `{2}` stand for its values.
pub struct Frames(pub [&'static str; 3]);

pub const DUE: Frames = Frames([
    "\"{0}\" is due on {1}.",
    "Move \"{0}\" to {1}.",
    "The deadline for \"{0}\" is now {1}.",
]);

impl Frames {
    pub fn say(&self, dice: &mut Dice, values: &[&str]) -> String {
        let frame = dice.one_of(&self.0).to_owned();
        values
            .iter()
            .enumerate()
            .fold(frame, |text, (at, value)| text.replace(&format!("{{{at}}}"), value))
    }

    pub fn read<'a>(&self, line: &'a str) -> Option<[&'a str; 3]> {
        self.0.iter().find_map(|frame| values_in(frame, line))
    }

    pub fn read_all<'a>(&self, lines: &[&'a str]) -> Vec<[&'a str; 3]> {
        lines.iter().filter_map(|line| self.read(line)).collect()
    }

    pub fn read_last<'a>(&self, lines: &[&'a str]) -> Option<[&'a str; 3]> {
        self.read_all(lines).pop()
    }
}

fn values_in<'a>(frame: &str, line: &'a str) -> Option<[&'a str; 3]> {
    let (mut pieces, mut values) = (frame.split(['{', '}']), [""; 3]);
    let mut rest = line.strip_prefix(pieces.next()?)?;
    while let (Some(slot), Some(words)) = (pieces.next(), pieces.next()) {
        (*values.get_mut(slot.parse::<usize>().ok()?)?, rest) = rest.split_once(words)?;
    }
    rest.is_empty().then_some(values)
}
