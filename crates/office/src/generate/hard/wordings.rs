//! The sentences in which a fact is written into a mail or a note, and from which it is read back.

use crate::generate::dice::Dice;

/// Three ways to say one kind of fact. `{0}`, `{1}` and `{2}` stand for its values.
pub struct Wordings(pub [&'static str; 3]);

pub const DUE: Wordings = Wordings([
    "\"{0}\" is due on {1}.",
    "Move \"{0}\" to {1}.",
    "The deadline for \"{0}\" is now {1}.",
]);

impl Wordings {
    /// Draws one of the wordings and puts the values into it.
    pub fn draw_line(&self, dice: &mut Dice, values: &[&str]) -> String {
        let wording = dice.one_of(&self.0).to_owned();
        values
            .iter()
            .enumerate()
            .fold(wording, |text, (at, value)| text.replace(&format!("{{{at}}}"), value))
    }

    /// The values in the line, if it has one of the wordings. Values that the wording lacks are empty.
    pub fn read<'a>(&self, line: &'a str) -> Option<[&'a str; 3]> {
        self.0.iter().find_map(|wording| values_in(wording, line))
    }

    pub fn read_all<'a>(&self, lines: &[&'a str]) -> Vec<[&'a str; 3]> {
        lines.iter().filter_map(|line| self.read(line)).collect()
    }

    pub fn read_last<'a>(&self, lines: &[&'a str]) -> Option<[&'a str; 3]> {
        self.read_all(lines).pop()
    }
}

fn values_in<'a>(wording: &str, line: &'a str) -> Option<[&'a str; 3]> {
    let mut pieces = wording.split(['{', '}']);
    let mut values = [""; 3];
    let mut rest = line.strip_prefix(pieces.next()?)?;
    while let (Some(slot), Some(words)) = (pieces.next(), pieces.next()) {
        let (value, after) = rest.split_once(words)?;
        *values.get_mut(slot.parse::<usize>().ok()?)? = value;
        rest = after;
    }
    rest.is_empty().then_some(values)
}
