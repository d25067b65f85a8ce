//! Plays the starter games, games that would never end, and walks that were recorded upstream.

use std::collections::HashMap;

use serde_json::{Value, json};
use workbench_core::episode::Reply;

use super::game::{Game, GameFile};
use super::{HouseholdEpisode, files, snapping};
use crate::environments::testing::{self, calling, each};

#[test]
fn every_starter_game_is_won_by_its_plan_and_not_before() {
    let games: Vec<Value> = serde_json::from_str(include_str!("starter/games.json")).unwrap();
    for game in &games {
        let file = super::starter_game(
            game["problem"].as_str().unwrap().to_owned(),
            game["goal"].as_str().unwrap(),
        );
        let mut played = Game::new(&file).unwrap();
        for command in each(&game["plan"]) {
            assert!(!played.is_won() && !played.unmet_goals().is_empty());
            assert_ne!(
                played.step(command.as_str().unwrap()).unwrap(),
                "Nothing happens.",
                "{command}"
            );
        }
        assert!(played.is_won(), "{}", game["goal"]);
    }
    assert_eq!(
        games.iter().map(|it| it["kind"].as_str()).collect::<std::collections::HashSet<_>>().len(),
        6
    );
}

#[test]
fn a_game_that_would_never_end_is_refused() {
    let file = |action: &str, intro: &str| GameFile {
        pddl_domain: format!("(define {action})"),
        pddl_problem: "(define (:objects a b c d e f g h i j - t) (:init) (:goal (p)))".to_owned(),
        grammar: format!(
            r#"grammar :: """{{"intro": [{{"rhs": "{intro}"}}]}}"""; action x {{ template :: "x"; }}"#
        ),
    };
    let slow =
        "(:action x :parameters (?a ?b ?c ?d ?e ?f ?g ?h ?i - t) :precondition (or) :effect (p))";
    assert!(Game::new(&file(slow, "")).err().unwrap().contains("which is the limit"));
    assert!(Game::new(&file("", "#intro#")).unwrap().opening().unwrap_err().contains("has no end"));
    assert!(Game::new(&file(&"(".repeat(5000), "")).err().unwrap().contains("nested"));
}

#[test]
#[ignore = "needs reference data"]
fn household_walks_agree_with_their_records() {
    let archive = testing::reference("alfworld/games.tar.gz");
    let games: HashMap<_, _> = files::read(&archive).unwrap().assets.into_iter().collect();
    for walk in testing::records("alfworld/walks.jsonl.gz") {
        let mut file: Value = serde_json::from_str(
            &games[&files::name_of_game(walk["game"].as_str().unwrap().as_ref())],
        )
        .unwrap();
        for edit in each(&walk["edits"]) {
            let [field, old, new] = ["field", "old", "new"].map(|key| edit[key].as_str().unwrap());
            file[field] = json!(file[field].as_str().unwrap().replace(old, new));
        }
        let game = Game::new(&serde_json::from_value(file).unwrap()).unwrap();
        if walk["kind"] == "episode" { check_episode(game, &walk) } else { check_walk(game, &walk) }
    }
}

fn check_walk(mut game: Game, walk: &Value) {
    assert_eq!(
        json!([game.opening().unwrap(), game.admissible()]),
        json!([walk["opening"], walk["admissible"]]),
        "{}",
        walk["id"]
    );
    for step in each(&walk["steps"]) {
        let sent = &step["sent"];
        let command = snapping::closest_command(sent.as_str().unwrap(), &game.admissible());
        let observation = game.step(&command).unwrap();
        let ours = json!({"sent": sent, "command": command, "observation": observation, "admissible": game.admissible(), "won": game.is_won()});
        assert_eq!(ours, *step, "{}", walk["id"]);
    }
}

fn check_episode(game: Game, walk: &Value) {
    let is_fc = walk["release"] == "fc";
    let reply = |it: &Value| {
        it.as_str().map_or_else(
            || calling("", each(it).map(|arguments| ("take_action", arguments))),
            Reply::saying,
        )
    };
    let attempt =
        HouseholdEpisode::new(game, "pick_and_place", is_fc, testing::texts(&super::HouseHolding))
            .unwrap();
    let grade = testing::play(
        attempt,
        each(&walk["replies"]).map(reply).map(Some).take(if is_fc { 20 } else { 35 }),
    );
    let log: Value = each(&grade.result["log"]).map(|it| json!({"round": it["round"], "action": it["action"], "observation": it["observation"], "done": it["done"]})).collect();
    assert_eq!(
        json!([grade.status, grade.result["result"], log]),
        json!([walk["status"], walk["result"], walk["log"]]),
        "{}",
        walk["id"]
    );
    assert_eq!(Some(grade.reward), walk.get("reward").unwrap_or(&walk["result"]).as_f64());
}
