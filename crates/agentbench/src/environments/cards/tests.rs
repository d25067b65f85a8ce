//! Checks the game and its opponents against games that were recorded on upstream's engine.

use serde_json::{Value, json};
use workbench_core::episode::{CONTEXT_EXCEEDED, Ending, Environment, Record, Reply};

use super::engine::{Game, KINDS, Move};
use super::opponents::{Opponent, Strategy};
use super::play::{Match, ModelPlayer};
use super::{CardGame, Pairing, Player, play_scripted};
use crate::environments::testing::{self, each, records};

fn kind(name: &Value) -> &'static str {
    name.as_str().unwrap().to_owned().leak()
}

fn recorded_move(recorded: &Value) -> Move {
    let [fish, target] =
        ["fish", "target"].map(|key| recorded[key].as_u64().unwrap_or(u64::MAX) as usize);
    match recorded["kind"].as_str() {
        None => Move::Pass,
        Some("normal") => Move::Normal { fish, target },
        Some("area") => Move::Area { fish },
        Some("infight") => Move::Infight { fish, target },
        Some(_) => Move::Guess { target, kind: kind(&recorded["kind"]) },
    }
}

fn replay(record: &Value) {
    let id = &record["id"];
    let scored = record["scored_seat"].as_u64().unwrap() as usize;
    let placement = [0, 1].map(|seat| [0, 1, 2, 3].map(|at| kind(&record["placement"][seat][at])));
    let mut seat = ModelPlayer::new(Game::new(placement), scored, testing::texts(&CardGame));
    let strategy = |seat: usize| {
        if record["players"][seat] == "baseline1" {
            Strategy::Baseline1
        } else {
            Strategy::Baseline2
        }
    };
    let mut opponents = [0, 1].map(|seat| Opponent::new(strategy(seat)));
    for (number, step) in each(&record["steps"]).enumerate() {
        let mover = step["seat"].as_u64().unwrap() as usize;
        let expected = recorded_move(&step["move"]);
        if record["players"][mover] == "model" {
            for (attempt, reply) in each(&step["replies"]).enumerate() {
                assert_eq!(seat.ask(), step["shown"], "{id} step {number}");
                if attempt == 0 {
                    assert_eq!(
                        json!(seat.conversation().messages.len()),
                        step["messages"],
                        "{id} step {number}"
                    );
                }
                match reply.as_str() {
                    Some(text) => seat.take_reply(Reply::saying(text)),
                    None => seat.leave(&Ending::Failed(CONTEXT_EXCEEDED.to_owned())),
                }
            }
        } else {
            if let Some(clock) = step["clock"].as_u64() {
                // Only a guess draws from the generator, and only an action heeds the coin.
                let coins = if seat.game.is_guessing() { vec![false] } else { vec![false, true] };
                let moves: Vec<_> = coins
                    .into_iter()
                    .map(|coin| opponents[mover].choose(&seat.game, clock, coin))
                    .collect();
                assert!(
                    moves.contains(&expected),
                    "{id} step {number}: {moves:?} for {expected:?}"
                );
            }
            seat.game.play(expected);
        }
        let sides = &seat.game.sides;
        let after = json!({
            "health": sides.map(|side| side.map(|it| it.health)),
            "attack": sides.map(|side| side.map(|it| it.attack)),
            "revealed": sides.map(|side| side.map(|it| u8::from(it.is_revealed))),
            "alive": sides.map(|side| side.map(|it| u8::from(it.is_alive))),
        });
        assert_eq!(after, step["after"], "{id} step {number}");
        if step["amount"].is_number()
            && let Some(played) = &seat.game.last[mover]
        {
            assert_eq!(
                json!([played.amount, played.passives]),
                json!([step["amount"], step["passives"]]),
                "{id} step {number}"
            );
        }
    }
    assert_eq!(
        json!([seat.game.winner, seat.status(), seat.meta()]),
        json!([record["winner"], record["status"], record["meta"]]),
        "{id}"
    );
}

#[test]
#[ignore = "needs the reference data"]
fn cards_agree_with_every_recorded_game() {
    records("cards/games.jsonl.gz").iter().for_each(replay);
}

/// The means and standard errors are those of 600 games on upstream's engine.
#[test]
fn scripted_players_score_as_they_do_upstream() {
    for (player, opponent, expected, error) in [
        (Player::Random, Strategy::Baseline1, 0.647, 0.015),
        (Player::Random, Strategy::Baseline2, 0.223, 0.004),
        (Player::Informed, Strategy::Baseline1, 0.999, 0.001),
        (Player::Informed, Strategy::Baseline2, 1.0, 0.0),
    ] {
        let mean =
            (0..600).map(|seed| play_scripted(player, opponent, seed % 2 == 0, seed)).sum::<f64>()
                / 600.0;
        assert!((mean - expected).abs() <= 3.0 * error, "{player:?} against {opponent:?}: {mean}");
    }
}

fn start(seed: u64, is_shuffled: bool) -> Match {
    Match::new(
        Pairing { opponent: Strategy::Baseline1, seat: 1, is_shuffled },
        seed,
        testing::texts(&CardGame),
    )
}

#[tokio::test]
async fn a_seed_repeats_its_game_and_random_replies_never_forfeit() {
    let mut games = Vec::new();
    for seed in [1, 1, 2, 3, 4, 5] {
        let mut game = start(seed, false);
        for turn in 0.. {
            if let Some(Record::Graded(grade)) =
                game.step(game.random_reply(turn).unwrap()).await.unwrap()
            {
                assert_eq!(grade.result["meta"]["game"]["full_play"], 1);
                games.push(game.transcript().iter().map(|it| it.text()).collect::<String>());
                break;
            }
        }
    }
    assert!(games[0] == games[1] && games.iter().any(|it| *it != games[0]));
}

#[test]
fn only_the_variant_shuffles_the_fish() {
    let is_in_order = |seed, is_shuffled| {
        start(seed, is_shuffled).player.game.sides[0].map(|it| it.kind) == KINDS
    };
    assert!(
        (0..20).all(|seed| is_in_order(seed, false))
            && !(0..20).all(|seed| is_in_order(seed, true))
    );
}
