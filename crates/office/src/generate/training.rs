//! Training tasks over many companies. Only the recipe is kept in a file, and a company is made when it is needed.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};
use workbench_core::error::{Error, InputError, Result};
use workbench_core::text_file::read_json;
use workbench_core::whole_file;

use super::baselines::BASELINES;
use super::company::Company;
use super::dice::Dice;
use super::{Generated, MAX_COMPANIES, Recipe, hard, sampling, suite_task, templates};
use crate::files::layout;
use crate::files::suite::{Suite, Task};

/// What `--suite` calls the workspace's training set. The store's name for it, and each company's, start so too.
pub const NAME: &str = "train";
/// A company's domain is this and its number.
pub const COMPANY: &str = "company";
const RECIPE: &str = "train-1";
const MAX_TASKS_PER_COMPANY: u64 = 100;
/// Even a small set is spread over this many companies.
const MIN_COMPANIES: u64 = 20;
/// One company in so many is of the hard tier.
const HARD_EVERY: u64 = 5;

/// The settings from which every company and task of a training set can be made again.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct TrainingSet {
    recipe: String,
    seed: u64,
    pub num_tasks: u64,
    /// The one tier to draw from, or `None` for both.
    tier: Option<Tier>,
    /// The templates that are left out: each one's name, with the text that is its `base_template` in the views.
    pub held_out: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Standard,
    Hard,
}

/// One company's share of the tasks.
pub struct TrainingCompany {
    pub name: String,
    pub suite: Suite,
    /// The same tasks, with what the solver needs.
    generated: Generated,
}

/// The names by which a user can hold out a template of either tier, and how many tasks it gives a company.
struct TemplateLabel {
    tier: Tier,
    /// Its domain, or its family in the hard tier.
    group: &'static str,
    name: &'static str,
    base_template: &'static str,
    num_tasks: usize,
}

impl TrainingSet {
    /// Checks the settings of a new set. Each of `hold_out` is a template's name or text, or a whole domain or
    /// family.
    pub fn new(num_tasks: u64, seed: u64, tier: Option<Tier>, hold_out: &[String]) -> Result<Self> {
        let mut held_out = BTreeMap::new();
        for name in hold_out {
            let wanted = layout::long_domain_name(name);
            let meant: Vec<_> = labels()
                .filter(|it| [it.group, it.name, it.base_template].contains(&wanted))
                .collect();
            if meant.is_empty() {
                let known = labels().map(|it| it.name.to_owned()).collect();
                return Err(Error::Unknown { kind: "template", name: name.clone(), known });
            }
            held_out.extend(meant.iter().map(|it| (it.name.into(), it.base_template.into())));
        }
        let set = TrainingSet { recipe: RECIPE.to_owned(), seed, num_tasks, tier, held_out };
        set.validate().map_err(Error::Setting)?;
        Ok(set)
    }

    /// Reads the workspace's training set, if it has one.
    pub fn read(root: &Path) -> Result<Option<Self>, InputError> {
        let path = root.join(layout::TRAINING);
        if !path.exists() {
            return Ok(None);
        }
        let set = read_json::<Self>(&path)?;
        set.validate().map_err(|cause| InputError::new(&path, cause))?;
        Ok(Some(set))
    }

    /// Reads the workspace's training set, unless `suite` names something else.
    pub fn chosen(root: &Path, suite: Option<&str>) -> Result<Option<Self>, InputError> {
        if suite.is_none_or(|it| it == NAME) { Self::read(root) } else { Ok(None) }
    }

    pub fn write(&self, root: &Path, force: bool) -> Result<()> {
        let path = root.join(layout::TRAINING);
        if path.exists() && !force {
            return Err(Error::WouldOverwrite { path });
        }
        let text = serde_json::to_string_pretty(self)?;
        whole_file::write(&path, |file| Ok(writeln!(file, "{text}")?))
    }

    /// How many tasks each company has. The last company may have fewer.
    pub fn tasks_per_company(&self) -> u64 {
        let mut size = (self.num_tasks / MIN_COMPANIES).min(MAX_TASKS_PER_COMPANY);
        for tier in self.tiers() {
            size = size.min(self.capacity(tier) as u64);
        }
        size.max(1)
    }

    pub fn num_companies(&self) -> u64 {
        self.num_tasks.div_ceil(self.tasks_per_company())
    }

    /// The number of the company that a task with this id would be of.
    pub fn company_of(&self, task_id: &str) -> Option<u64> {
        let number = task_id.strip_prefix(COMPANY)?.split_once('-')?.0.parse().ok();
        number.filter(|it| *it < self.num_companies())
    }

    /// Makes the company with this number. They are numbered from 0.
    pub fn company(&self, number: u64) -> Result<TrainingCompany> {
        let size = self.tasks_per_company();
        let size = size.min(self.num_tasks.saturating_sub(number.saturating_mul(size))) as usize;
        // Test suites roll the seed's dice directly, so these dice never repeat a test suite's company.
        let mut dice = Dice::new(self.seed).for_purpose(&format!("{RECIPE} company {number}"));
        let is_hard = match self.tiers().as_slice() {
            [only] => *only == Tier::Hard,
            _ => number % HARD_EVERY == 1,
        };
        let draw = if is_hard { Self::draw_hard } else { Self::draw_standard };
        let generated =
            (0..MAX_COMPANIES).find_map(|_| draw(self, &mut dice, size)).ok_or_else(|| {
                Error::Setting(format!(
                    "company {number} has no room for its tasks; choose another seed"
                ))
            })?;
        let mut suite = generated.suite()?.clone();
        let domain = format!("{COMPANY}{number}");
        for (row, task) in suite.tasks.iter_mut().enumerate() {
            task.task_id = format!("{domain}-{row:03}");
            // The hard case is dropped because it names a twin task, which may not have been drawn.
            task.hard_case = None;
            task.domain.clone_from(&domain);
        }
        Ok(TrainingCompany { name: format!("{NAME}-{}-{number}", self.seed), suite, generated })
    }

    fn draw_standard(&self, dice: &mut Dice, size: usize) -> Option<Generated> {
        let company = Company::draw(dice)?;
        let recipe = Recipe::Standard2;
        let all = templates::DOMAINS.iter().flat_map(|it| it.1.iter().copied().flatten());
        let chosen = dice.shuffled(all.filter(|it| !self.held_out.contains_key(it.name)));
        let mut drawn = Vec::new();
        for (at, template) in chosen.iter().enumerate().take(size) {
            let share = (size - at).div_ceil(chosen.len());
            drawn.extend(sampling::draw_tasks(&company, template, recipe, share, dice.fork())?);
        }
        let drawn = dice.shuffled(drawn);
        let tasks: Vec<_> = drawn.iter().map(|it| suite_task("", 0, it)).collect();
        let suite =
            Suite { sandbox: company.sandbox(), tasks, caps: Default::default(), rules: None };
        Some(Generated { seed: self.seed, recipe, suite: Some(suite), drawn })
    }

    fn draw_hard(&self, dice: &mut Dice, size: usize) -> Option<Generated> {
        let suite = hard::draw(dice)?;
        let is_kept = |task: &Task| {
            task.hard_case.as_ref().is_some_and(|it| !self.held_out.contains_key(&it.template))
        };
        let mut tasks = dice.shuffled(suite.tasks.into_iter().filter(is_kept));
        tasks.truncate(size);
        let suite = Some(Suite { tasks, ..suite });
        Some(Generated { seed: self.seed, recipe: Recipe::Hard1, suite, drawn: Vec::new() })
    }

    /// The tiers that were asked for and still have a template that is not held out.
    fn tiers(&self) -> Vec<Tier> {
        let is_used =
            |tier: &Tier| self.tier.is_none_or(|it| it == *tier) && self.capacity(*tier) > 0;
        [Tier::Standard, Tier::Hard].into_iter().filter(is_used).collect()
    }

    /// How many tasks one company can have.
    fn capacity(&self, tier: Tier) -> usize {
        let kept = labels().filter(|it| it.tier == tier && !self.held_out.contains_key(it.name));
        kept.map(|it| it.num_tasks).sum()
    }

    fn validate(&self) -> std::result::Result<(), String> {
        if self.recipe != RECIPE {
            return Err(format!("this release knows only the recipe `{RECIPE}`"));
        }
        if self.num_tasks == 0 {
            return Err("a training set needs at least one task".to_owned());
        }
        if let Some(name) = self.held_out.keys().find(|name| labels().all(|it| it.name != *name)) {
            return Err(format!("there is no template `{name}` to hold out"));
        }
        if self.tiers().is_empty() {
            return Err("every template is held out".to_owned());
        }
        Ok(())
    }
}

impl TrainingCompany {
    /// The reference solver's calls on the company's task number `at`.
    pub fn solution(&self, at: usize) -> Vec<String> {
        BASELINES[0].act(&self.generated, at)
    }
}

/// Whether a suite is a training set, or one company of one.
pub fn is_training_suite(name: &str) -> bool {
    regex!(r"^train-\d+($|-\d+|-[0-9a-f]{8}$)").is_match(name)
}

/// The name of a company's training set and its domain there, such as `train-1` and `company7` for `train-1-7`.
pub fn set_and_domain(company: &str) -> Option<(String, String)> {
    let parts = regex!(r"^(train-\d+)-(\d+)$").captures(company)?;
    Some((parts[1].to_owned(), format!("{COMPANY}{}", &parts[2])))
}

/// Whether doing nothing passes a generated task. None of them asks a question, and a key has only real changes.
pub fn is_idle(task: &Task) -> bool {
    task.ground_truth_actions.as_ref().is_some_and(Vec::is_empty)
}

fn labels() -> impl Iterator<Item = TemplateLabel> {
    let standard = templates::DOMAINS.into_iter().flat_map(|(domain, templates)| {
        templates.iter().copied().flatten().map(move |it| TemplateLabel {
            tier: Tier::Standard,
            group: domain,
            name: it.name,
            base_template: it.phrasings[0],
            num_tasks: it.plan.iter().map(|it| it.1).sum(),
        })
    });
    let hard = hard::templates().map(|([group, name, base_template], num_tasks)| TemplateLabel {
        tier: Tier::Hard,
        group,
        name,
        base_template,
        num_tasks,
    });
    standard.chain(hard)
}
