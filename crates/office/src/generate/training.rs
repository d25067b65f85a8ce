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
use super::{Generated, MAX_COMPANIES, Recipe, hard, sampling, task, templates};
use crate::files::layout;
use crate::files::suite::{Suite, Task};

/// What `--suite` calls the workspace's training set. Each company is a suite whose name starts so too.
pub const NAME: &str = "train";
/// By default, the largest share of training data that doing nothing may pass.
pub const USUAL_IDLE_SHARE: f64 = 0.1;
const RECIPE: &str = "train-1";
const MAX_TASKS_PER_COMPANY: u64 = 100;
/// Even a small set is spread over this many companies.
const MIN_COMPANIES: u64 = 20;
/// One company in so many is of the hard tier.
const HARD_EVERY: u64 = 5;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct TrainingSet {
    recipe: String,
    seed: u64,
    pub num_tasks: u64,
    /// `None` for both.
    tier: Option<Tier>,
    /// Each template's name, with the text that is its `base_template` in the views.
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

struct TemplateLabel {
    tier: Tier,
    /// Its domain or family, its name and its `base_template`.
    names: [&'static str; 3],
    num_tasks: usize,
}

impl TrainingSet {
    /// Each of `hold_out` is a template's name or text, or a whole domain or family.
    pub fn new(num_tasks: u64, seed: u64, tier: Option<Tier>, hold_out: &[String]) -> Result<Self> {
        let mut held_out = BTreeMap::new();
        for name in hold_out {
            let meant: Vec<_> =
                labels().filter(|it| it.names.contains(&layout::long_domain_name(name))).collect();
            if meant.is_empty() {
                let known = labels().map(|it| it.names[1].to_owned()).collect();
                return Err(Error::Unknown { kind: "template", name: name.clone(), known });
            }
            held_out.extend(meant.iter().map(|it| (it.names[1].into(), it.names[2].into())));
        }
        let set = TrainingSet { recipe: RECIPE.to_owned(), seed, num_tasks, tier, held_out };
        set.fault().map_or(Ok(set), |cause| Err(Error::Setting(cause)))
    }

    /// The workspace's, if it has one.
    pub fn read(root: &Path) -> Result<Option<Self>, InputError> {
        let path = root.join(layout::TRAINING);
        let set = path.exists().then(|| read_json::<Self>(&path)).transpose()?;
        set.as_ref().and_then(Self::fault).map_or(Ok(set), |it| Err(InputError::new(&path, it)))
    }

    /// The workspace's, unless `suite` names something else.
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

    /// The last company may have fewer.
    pub fn tasks_per_company(&self) -> u64 {
        let rooms = self.tiers().into_iter().map(|tier| self.room_in(tier) as u64);
        rooms.fold((self.num_tasks / MIN_COMPANIES).min(MAX_TASKS_PER_COMPANY), u64::min).max(1)
    }

    pub fn num_companies(&self) -> u64 {
        self.num_tasks.div_ceil(self.tasks_per_company())
    }

    /// The number of the company that a task with this id would be of.
    pub fn company_of(&self, task_id: &str) -> Option<u64> {
        let number = task_id.strip_prefix("company")?.split_once('-')?.0.parse().ok();
        number.filter(|it| *it < self.num_companies())
    }

    /// Companies are numbered from 0.
    pub fn company(&self, number: u64) -> Result<TrainingCompany> {
        let size = self.tasks_per_company();
        let size = size.min(self.num_tasks.saturating_sub(number.saturating_mul(size))) as usize;
        // A test suite starts from its seed's own dice, and never from dice for a purpose.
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
        let (mut suite, domain) = (generated.suite()?.clone(), format!("company{number}"));
        for (row, task) in suite.tasks.iter_mut().enumerate() {
            // A case names a twin, which may not have been drawn.
            (task.task_id, task.hard_case) = (format!("{domain}-{row:03}"), None);
            task.domain.clone_from(&domain);
        }
        Ok(TrainingCompany { name: format!("{NAME}-{}-{number}", self.seed), suite, generated })
    }

    fn draw_standard(&self, dice: &mut Dice, size: usize) -> Option<Generated> {
        let (company, recipe) = (Company::draw(dice)?, Recipe::Standard2);
        let all = templates::DOMAINS.iter().flat_map(|it| it.1.iter().copied().flatten());
        let chosen = dice.shuffled(all.filter(|it| !self.held_out.contains_key(it.name)));
        let mut drawn = Vec::new();
        for (at, template) in chosen.iter().enumerate().take(size) {
            let share = (size - at).div_ceil(chosen.len());
            drawn.extend(sampling::draw_tasks(&company, template, recipe, share, dice.fork())?);
        }
        let drawn = dice.shuffled(drawn);
        let tasks: Vec<_> = drawn.iter().map(|it| task("", 0, it)).collect();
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

    fn tiers(&self) -> Vec<Tier> {
        let is_used =
            |tier: &Tier| self.tier.is_none_or(|it| it == *tier) && self.room_in(*tier) > 0;
        [Tier::Standard, Tier::Hard].into_iter().filter(is_used).collect()
    }

    /// How many tasks one company can have.
    fn room_in(&self, tier: Tier) -> usize {
        let kept =
            labels().filter(|it| it.tier == tier && !self.held_out.contains_key(it.names[1]));
        kept.map(|it| it.num_tasks).sum()
    }

    fn fault(&self) -> Option<String> {
        let unknown = self.held_out.keys().find(|name| labels().all(|it| it.names[1] != *name));
        match unknown {
            _ if self.recipe != RECIPE => {
                Some(format!("this release knows only the recipe `{RECIPE}`"))
            }
            _ if self.num_tasks == 0 => Some("a training set needs at least one task".to_owned()),
            Some(name) => Some(format!("there is no template `{name}` to hold out")),
            None => self.tiers().is_empty().then(|| "every template is held out".to_owned()),
        }
    }
}

impl TrainingCompany {
    /// The scripted solver's calls on the task in this place.
    pub fn solution(&self, at: usize) -> Vec<String> {
        BASELINES[0].act(&self.generated, at)
    }
}

/// Whether a suite is one company of a training set.
pub fn is_training_suite(name: &str) -> bool {
    regex!(r"^train-\d+-\d+").is_match(name)
}

/// Whether doing nothing passes a generated task. None of them asks a question, and a key has only real changes.
pub fn is_idle(task: &Task) -> bool {
    task.ground_truth_actions.as_ref().is_some_and(Vec::is_empty)
}

fn labels() -> impl Iterator<Item = TemplateLabel> {
    let standard = templates::DOMAINS.into_iter().flat_map(|(domain, templates)| {
        templates.iter().copied().flatten().map(move |it| TemplateLabel {
            tier: Tier::Standard,
            names: [domain, it.name, it.phrasings[0]],
            num_tasks: it.plan.iter().map(|it| it.1).sum(),
        })
    });
    let hard = hard::templates().map(|(names, num_tasks)| TemplateLabel {
        tier: Tier::Hard,
        names,
        num_tasks,
    });
    standard.chain(hard)
}
