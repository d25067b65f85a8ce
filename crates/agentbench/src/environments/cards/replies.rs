//! Reads a move out of a model's reply, as upstream does.

use serde_json::{Value, json};
use workbench_core::{json, python};

use super::engine::{Game, KINDS, Move, living};

/// Why a reply is no move. When all five tries at a step fail, the failure that is latest in this list gives the
/// status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    /// Upstream's quirk: a model can never use the skill of `eel` or `sunfish`, though the rules offer it.
    Refused,
    Malformed,
    Invalid,
}

/// Reads the first piece in braces that is a move. A guess at a revealed fish is still a guess here.
pub fn read(reply: &str, game: &Game) -> Result<Move, Failure> {
    let mut failure = Failure::Malformed;
    for piece in regex!(r"\{[^}]*\}").find_iter(reply) {
        // An integer of any size must stay an integer.
        let piece =
            regex!(r"([1-9][0-9]{17})[0-9]+").replace_all(piece.as_str(), "$1").replace('\'', "\"");
        let Ok(fields) = json::parse(&piece) else { continue };
        failure = Failure::Invalid;
        match move_of(&fields, game) {
            Some(Move::Area { fish } | Move::Infight { fish, .. })
                if game.own()[fish].deflects() =>
            {
                return Err(Failure::Refused);
            }
            Some(chosen) => return Ok(chosen),
            None => {}
        }
    }
    Err(failure)
}

/// A reply that [`read`] takes for this move.
pub fn written(chosen: Move, game: &Game) -> String {
    let action = |fish: usize, action, target| json!({"pick_fish": game.own()[fish].kind, "action": action, "target_position": target});
    match chosen {
        Move::Pass => {
            json!({"guess_type": KINDS[0], "target_position": living(game.enemy()).next()})
        }
        Move::Guess { target, kind } => json!({"guess_type": kind, "target_position": target}),
        Move::Normal { fish, target } => action(fish, "normal", target),
        Move::Area { fish } => action(fish, "active", 0),
        Move::Infight { fish, target } => action(fish, "active", target),
    }
    .to_string()
}

fn move_of(fields: &Value, game: &Game) -> Option<Move> {
    let position = &fields["target_position"];
    let target = position.as_i64().or_else(|| python::parse_integer(position.as_str()?))?;
    let target = usize::try_from(target).unwrap_or(usize::MAX);
    if game.is_guessing() {
        let kind = KINDS.into_iter().find(|kind| fields["guess_type"] == *kind)?;
        return living(game.enemy()).any(|at| at == target).then_some(Move::Guess { target, kind });
    }
    let named = living(game.own()).find(|at| fields["pick_fish"] == game.own()[*at].kind);
    // Upstream's quirk: in a normal attack, "0" to "2" name the fish at 1 to 3.
    let numbered = || (1..4).find(|at| fields["pick_fish"].as_str() == Some(&(at - 1).to_string()));
    let chosen = match fields["action"].as_str()? {
        "normal" => Move::Normal { fish: named.or_else(numbered)?, target },
        "active" if game.own()[named?].has_area_attack() => Move::Area { fish: named? },
        "active" => Move::Infight { fish: named?, target },
        _ => return None,
    };
    game.is_legal(chosen).then_some(chosen)
}
