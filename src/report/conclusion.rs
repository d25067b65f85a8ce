//! What follows from a comparison of two runs, in sentences for a terminal or a page.

use std::collections::HashMap;

use serde::Deserialize;
use workbench_core::counted;

use super::scores::on_own_scale;

/// The measures of a suite that has one task set. Where there are several, each is a measure.
pub const COMPLETION: &str = "completion";
pub const SIDE_EFFECTS: &str = "side effects";

/// A row of `compare_runs`.
#[derive(Clone, Deserialize)]
pub struct PairedTest {
    pub measure: String,
    pub num_tasks: u64,
    pub num_left_out: u64,
    pub num_changed: u64,
    pub num_templates: u64,
    pub is_rate: bool,
    pub rate_a: f64,
    pub rate_b: f64,
    pub difference: f64,
    pub standard_error: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub p_value: Option<f64>,
    pub num_differing_templates: u64,
    pub sign_flip_p: Option<f64>,
    pub num_higher_in_a: u64,
    pub num_higher_in_b: u64,
    pub mcnemar_p: Option<f64>,
    pub deciding_test: String,
    pub is_supported: bool,
    pub selection_bias: Option<String>,
    pub num_more_tasks: Option<u64>,
}

/// A row of `compare_published`.
#[derive(Deserialize)]
pub struct UnpairedTest {
    pub measure: String,
    pub num_episodes: u64,
    pub num_published_tasks: u64,
    pub rate: f64,
    pub published_rate: f64,
    pub difference: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub is_supported: bool,
}

/// The conclusions about the runs A and B, which have these names. Task sets with the same conclusion share a sentence.
pub fn conclusions(tests: &[PairedTest], names: [&str; 2]) -> Vec<String> {
    let (whole, task_sets): (Vec<&PairedTest>, Vec<&PairedTest>) =
        tests.iter().partition(|it| it.measure == COMPLETION || it.measure == SIDE_EFFECTS);
    let mut groups: Vec<(String, Vec<String>)> = Vec::new();
    for test in task_sets {
        let (opening, item) = test.finding_on_task_set(names);
        match groups.iter_mut().find(|group| group.0 == opening) {
            Some((_, items)) => items.push(item),
            None => groups.push((opening, vec![item])),
        }
    }
    let grouped = groups.iter().map(|(opening, items)| format!("{opening} {}.", items.join(", ")));
    grouped.chain(whole.iter().map(|test| test.conclusion(names))).collect()
}

/// Which tasks the tests cover. `rule_set` is `None` for runs that came with their scores.
pub fn scope(tests: &[PairedTest], rule_set: Option<&str>) -> String {
    let tests: Vec<&PairedTest> = tests.iter().filter(|it| it.measure != SIDE_EFFECTS).collect();
    let parts = tests.iter().map(|test| {
        let mut text = counted(test.num_tasks, "task");
        if test.measure != COMPLETION {
            text += &format!(" of {}", test.measure);
        }
        if test.has_templates(rule_set.is_some()) {
            text += &format!(" in {}", counted(test.num_templates, "template"));
        }
        text
    });
    let mut scope = format!("Both scored {}", parts.collect::<Vec<_>>().join(", "));
    if let Some(rules) = rule_set {
        scope += &format!(", under the {rules} rules");
    }
    let num_changed: u64 = tests.iter().map(|it| it.num_changed).sum();
    let num_lone: u64 = tests.iter().map(|it| it.num_left_out.saturating_sub(it.num_changed)).sum();
    if num_lone > 0 {
        scope += &format!(". Left out: {num_lone} that only one scored");
    }
    if num_changed > 0 {
        let changed = counted(num_changed, "task");
        scope += &format!(". Not paired: {changed} whose text or checksum differs between them");
    }
    scope + "."
}

/// Each measure's standard error, unless its tasks were so chosen that nothing follows from it.
pub fn standard_errors(tests: &[PairedTest]) -> HashMap<String, Option<f64>> {
    let mut errors = HashMap::new();
    for test in tests {
        let error = if test.selection_bias.is_none() { test.standard_error } else { None };
        errors.insert(test.measure.clone(), error);
    }
    errors
}

pub fn p_text(p: Option<f64>) -> String {
    match p {
        None => "none".to_owned(),
        Some(p) if p < 0.0001 => "<0.0001".to_owned(),
        Some(p) => format!("{p:.4}"),
    }
}

/// Why two runs are not compared, from their rows of `internal.unlike_conditions`.
pub fn refusal(differences: &[String]) -> String {
    format!("cannot be compared: {}", differences.join("; "))
}

/// What the faults cost, if A and B had them at different rates.
pub fn cost_of_faults(tests: &[PairedTest], names: [&str; 2], rates: [f64; 2]) -> Option<String> {
    if rates[0] == rates[1] || tests.iter().any(|it| it.selection_bias.is_some()) {
        return None;
    }
    let (worse, sign) = if rates[0] > rates[1] { (0, 1.0) } else { (1, -1.0) };
    let change = |measure: &str| {
        let test = tests.iter().find(|it| it.measure == measure)?;
        // Adding 0 turns a negative zero into a plain one.
        Some(format!("{measure} by {:+.1}", 100.0 * sign * test.difference + 0.0))
    };
    let changes: Vec<String> = [COMPLETION, SIDE_EFFECTS].into_iter().filter_map(change).collect();
    Some(format!(
        "{} had faults at a rate of {}, against {}. If nothing else differs, they changed {} points.",
        names[worse],
        rates[worse],
        rates[1 - worse],
        changes.join(" and ")
    ))
}

/// A sentence of the views' about selection bias, with the runs' names in place of the words `A` and `B`.
pub fn with_names(sentence: &str, [a, b]: [&str; 2]) -> String {
    let words = sentence.split(' ').map(|word| match word {
        "A" => a,
        "B" => b,
        other => other,
    });
    words.collect::<Vec<_>>().join(" ")
}

impl PairedTest {
    /// Whether its tasks come in groups, which are not independent.
    pub fn has_templates(&self, has_rule_sets: bool) -> bool {
        has_rule_sets || (self.measure == COMPLETION && self.num_templates < self.num_tasks)
    }

    /// What its tests take as one observation.
    pub fn unit(&self) -> &'static str {
        if self.num_templates < self.num_tasks { "template" } else { "task" }
    }

    /// Its row in a table: the measure, the two scores, their difference and its interval.
    pub fn cells(&self) -> Vec<String> {
        let unit = if self.is_rate { "%" } else { "" };
        let shown = |number: f64| {
            if self.is_rate { format!("{:.2}", 100.0 * number) } else { on_own_scale(number, 2) }
        };
        let signed = |number: f64| {
            if number.is_sign_negative() { shown(number) } else { format!("+{}", shown(number)) }
        };
        let interval = match (self.low, self.high) {
            // Where the t test does not decide, its numbers would only mislead.
            (Some(low), Some(high)) if self.deciding_test == "t" => {
                format!("{} to {}", signed(low), signed(high))
            }
            _ => "none".to_owned(),
        };
        let is_score = self.measure == COMPLETION && !self.is_rate;
        let measure = if is_score { "score" } else { self.measure.as_str() };
        vec![
            measure.to_owned(),
            shown(self.rate_a) + unit,
            shown(self.rate_b) + unit,
            signed(self.difference),
            interval,
        ]
    }

    pub fn cells_with_deciding_p(&self) -> Vec<String> {
        let p = if self.deciding_test == "t" { self.p_value } else { self.sign_flip_p };
        [self.cells(), vec![p_text(p)]].concat()
    }

    fn conclusion(&self, names: [&str; 2]) -> String {
        if let Some(bias) = &self.selection_bias {
            let bias = with_names(bias, names);
            return format!("Nothing follows about {}, since {bias}.", self.measure);
        }
        let measure = if self.is_rate { self.measure.as_str() } else { "score" };
        let mut text = verdict(measure, self.difference, self.is_supported, names);
        if self.difference != 0.0 && self.deciding_test != "t" {
            let differing = counted(self.num_differing_templates, self.unit());
            if self.num_differing_templates < 6 {
                text += &format!(" With only {differing} differing, no gap could show it.");
            } else {
                text += &format!(" With {differing} differing, the sign-flip test decides.");
            }
        }
        if let Some(count) = self.num_more_tasks {
            text +=
                &format!(" If it is real, about {} would show it.", counted(count, "more task"));
        }
        text
    }

    /// The start of a sentence, and this task set as an item of the list that ends it.
    fn finding_on_task_set(&self, names: [&str; 2]) -> (String, String) {
        let mut item = self.measure.clone();
        if let Some(count) = self.num_more_tasks {
            item += &format!(" (about {} would tell)", counted(count, "more task"));
        }
        let opening = if let Some(bias) = &self.selection_bias {
            format!("Nothing follows, since {}, on", with_names(bias, names))
        } else if self.difference == 0.0 {
            "The two are level on".to_owned()
        } else if self.is_supported {
            let higher = higher_of(names, self.difference);
            format!("The evidence supports that {higher} has the higher score on")
        } else {
            "The gap could be chance on".to_owned()
        };
        (opening, item)
    }
}

impl UnpairedTest {
    /// The names are the run's and the published model's.
    pub fn conclusion(&self, names: [&str; 2]) -> String {
        verdict(&self.measure, self.difference, self.is_supported, names)
    }
}

fn verdict(measure: &str, difference: f64, is_supported: bool, names: [&str; 2]) -> String {
    if difference == 0.0 {
        return format!("The two are level on {measure}.");
    }
    let higher = higher_of(names, difference);
    let claim = match measure {
        COMPLETION => format!("{higher} completes more tasks"),
        SIDE_EFFECTS => format!("{higher} has more side effects"),
        other => format!("{higher} has the higher mean {other}"),
    };
    if is_supported {
        format!("The evidence supports that {claim}.")
    } else {
        format!("The evidence does not show that {claim}: the gap could be chance.")
    }
}

fn higher_of([a, b]: [&str; 2], difference: f64) -> &str {
    if difference > 0.0 { a } else { b }
}
