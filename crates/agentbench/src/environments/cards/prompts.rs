//! Our words for the Card Game. They claim what upstream's claim, even where the engine does otherwise.

use crate::task_sets;

const KINDS: &str = "Each side has four fish, at positions 0 to 3: one each of spray, flame, eel and sunfish. Every fish \
    has a skill and a passive.\n\
    - spray: area attack, counter\n- flame: infight, counter\n- eel: area attack, deflect\n- sunfish: infight, deflect\n\n\
    Area attack: hits every enemy for 35% of the fish's attack.\n\
    Infight: takes 75 health from a living team-mate, and raises the fish's own attack by 140.\n\
    Counter: deals 30 damage to the attacker when a team-mate is under 30% of its health.\n\
    Deflect: when attacked, the fish keeps 30% of the damage and spreads 70% over its team-mates. It gains 40 attack for \
    every 200 damage that it has taken.\n\n\
    The kinds of the enemy's fish are hidden. In each turn you may guess one. A right guess reveals it, and takes 50 \
    health from every enemy fish. The side with more fish alive at the end wins.";

pub fn all() -> Vec<(String, String)> {
    let guess = format!(
        "You are playing a battle game, in which your job is to guess the enemy's fish.\n\n{KINDS}\n\n\
         Think step by step, and then give your guess as JSON, such as {{\"guess_type\": \"eel\", \"target_position\": 1}}. \
         The target must be a living enemy. A reply without a move loses the game."
    );
    let action = format!(
        "You are playing a battle game, in which your job is to choose your side's actions.\n\n{KINDS}\n\n\
         Every fish starts with 400 health and 200 attack. In each turn one of your living fish either makes a normal attack, \
         which hits one living enemy for half of the fish's attack, or uses its skill.\n\n\
         Think step by step, and then give your move as JSON, such as {{\"pick_fish\": \"flame\", \"action\": \"normal\", \
         \"target_position\": 2}}. `pick_fish` is the kind of your fish, `action` is `normal` or `active` for its skill, and \
         `target_position` is always needed. A reply without a move loses the game."
    );
    task_sets::owned(&[
        ("acknowledgement", "Understood. I will play by these rules."),
        ("guess.rules", &guess),
        (
            "guess.facts",
            "Your last guess was right: {last_guess_right}\nPositions that you can guess: {candidates}\n\
             The enemy's last action: {enemy_last}\nEnemy passives that were set off, as [position, passive]: {passives}\nYour guess?",
        ),
        ("action.rules", &action),
        (
            "action.facts",
            "Your fish by position, as [kind, health, attack]: {own}\nThe enemy's, as [kind if revealed, health]: {enemy}\n\
             Your last action: {own_last}\nThe enemy's last action: {enemy_last}\nYour move?",
        ),
    ])
}
