//! Upstream replaces an action that is not admissible by the closest that is, and does not tell the agent.

use workbench_core::python;

const MIN_SCORE: f64 = 0.01;

pub fn closest_command(action: &str, admissible: &[&str]) -> String {
    let action = python::strip(action).to_lowercase();
    let action = action.split('\n').next().unwrap_or_default();
    if admissible.contains(&action) {
        return action.to_owned();
    }
    let words = |text| python::words(text).collect::<Vec<_>>();
    let said = words(action);
    let scored = admissible.iter().map(|command| (bleu(&said, &words(command)), *command));
    scored
        .fold((MIN_SCORE, action), |best, next| if next.0 > best.0 { next } else { best })
        .1
        .to_owned()
}

/// NLTK's sentence BLEU with its smoothing method 4, written out since ties must fall as they do there.
fn bleu(said: &[&str], command: &[&str]) -> f64 {
    let length = said.len() as f64;
    let mut num_smoothed = 0;
    let mut sum = 0.0;
    for size in 1..=4 {
        let mut unclaimed: Vec<_> = command.windows(size).collect();
        let claim = |gram: &&[&str]| {
            unclaimed.iter().position(|it| it == gram).map(|at| unclaimed.swap_remove(at)).is_some()
        };
        let num_shared = said.windows(size).filter(claim).count();
        let num_grams = said.windows(size).count().max(1) as f64;
        let precision = match num_shared {
            0 if size == 1 => return 0.0,
            0 if said.len() == 1 => continue,
            0 => {
                num_smoothed += 1;
                length.ln() / (5.0 * 2_f64.powi(num_smoothed)) / num_grams
            }
            _ => num_shared as f64 / num_grams,
        };
        sum += 0.25 * precision.ln();
    }
    sum.exp()
        * if said.len() > command.len() { 1.0 } else { (1.0 - command.len() as f64 / length).exp() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_closest_command_is_taken_and_the_first_of_equals() {
        assert!(
            (super::bleu(&["go", "to", "desk", "9"], &["go", "to", "desk", "1"]) - 0.431468).abs()
                < 1e-6
        );
        assert!((super::bleu(&["open"], &["open", "drawer", "4"]) - 0.135335).abs() < 1e-6);
        assert_eq!(
            super::closest_command(" Go to desk 2\nnow", &["go to desk 1", "go to desk 3", "look"]),
            "go to desk 1"
        );
        assert_eq!(super::closest_command("Dance", &["look"]), "dance");
    }
}
