//! Splits a file that holds several domains, or several runs, into the results files that the store keeps.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};
use workbench_core::episode::ToolSelection;
use workbench_core::error::{InputError, Result};
use workbench_core::file_name;
use workbench_core::folders::STAMP_FORMAT;
use workbench_core::import::{Found, Input, Intake, Kind, Source};

use super::matching::AnswerKeys;
use super::results::HashedFile;
use super::suites::chosen_or_current;
use crate::files::gym;
use crate::files::items::{self, StatedVerdict};
use crate::files::results::{Header, ResultsFile, Split, SplitFrom, name_parts};
use crate::stored::{self, StoredSuite};

/// Whose results a file of any name holds, and on which suite.
struct Owner {
    model: String,
    tool_selection: ToolSelection,
    suite: StoredSuite,
    answer_keys: AnswerKeys,
}

/// For each target, what it holds if it is a single run: a file that the user names a model for, or NeMo Gym's rollouts,
/// which name their own.
pub fn find_single_runs(
    intake: &Intake<'_>,
    targets: &[PathBuf],
    agent: Option<(&str, ToolSelection)>,
    suite_id: Option<i64>,
) -> Result<Vec<Option<Result<Found>>>> {
    let owner = |model: &str, tool_selection: ToolSelection| -> Result<Owner> {
        let suite = chosen_or_current(intake, suite_id)?;
        let answer_keys = AnswerKeys::load(intake.store, suite.suite_id, &suite.suite)?;
        Ok(Owner { model: model.to_owned(), tool_selection, suite, answer_keys })
    };
    let find = |target: &PathBuf| -> Result<Option<Result<Found>>> {
        if let Some(model) = gym::model_of_rollouts(target) {
            if suite_id.is_none() && keeps_its_rewards(intake, target)? {
                return Ok(None);
            }
            let (model, tool_selection) = agent.unwrap_or((model.as_str(), ToolSelection::All));
            return Ok(Some(find_rollouts(intake, target, &owner(model, tool_selection)?)));
        }
        let Some((model, tool_selection)) = agent else { return Ok(None) };
        if items::is_item_level_file(target) {
            let shown = target.display();
            intake.notice(format!("`{shown}` names its own models, so `--model` is not used"));
            return Ok(None);
        }
        Ok(Some(split_by_domain(target, &owner(model, tool_selection)?)))
    };
    targets.iter().map(find).collect()
}

/// Whether a file of rollouts has rewards, and no stored suite can replay all its tasks. Such a file is left to the reader of NeMo Gym's logs.
pub fn keeps_its_rewards(intake: &Intake<'_>, file: &Path) -> Result<bool> {
    // A results file's suite may be part of the same import.
    if !gym::has_rewards(file) || name_parts(&file_name(file)).is_some() {
        return Ok(false);
    }
    for suite in stored::suites(intake.store)? {
        let answer_keys = AnswerKeys::load(intake.store, suite.suite_id, &suite.suite)?;
        if gym::asks_only(file, |task| answer_keys.task_text(task).is_some())
            && !has_own_calls(intake, &suite)?
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether the suite has tools or users of its own. A rollout is read without its suite, and so with the office's tools alone.
pub fn has_own_calls(intake: &Intake<'_>, suite: &StoredSuite) -> Result<bool> {
    if suite.is_training_set {
        return Ok(false);
    }
    let own = stored::suite(intake.store, suite)?.sandbox.own;
    Ok(own.has_user || !own.tools.is_empty() || own.chosen_tools.is_some())
}

/// Why a file of rollouts is not taken for a suite that has calls of its own.
pub fn cannot_replay(file: &Path, suite: &StoredSuite) -> InputError {
    let cause = format!(
        "rollouts cannot be replayed on `{}`, which has tools or users of its own; `serve --journal` records its episodes",
        suite.suite
    );
    InputError::new(file, cause)
}

/// Adds the runs of an item-level file, and the verdicts that it states.
pub fn add_items(found: &mut Found, file: &Path, suite_id: Option<i64>) {
    match items::read(file) {
        Ok(items) => {
            let source = source_of(file, items.files);
            let stated = items.verdicts.iter().map(|it| json!(it)).collect();
            found.stated_verdicts.push((source.name.clone(), stated));
            found.sources.push(Source { suite_id, ..source });
        }
        Err(problem) => found.problems.push(problem),
    }
}

pub fn compare_verdicts(intake: &Intake<'_>, source: &str, stated: &[Value]) -> Result<()> {
    #[derive(Deserialize)]
    struct Differences {
        num_differing: u64,
        first: String,
    }
    let verdicts = serde_json::to_string(stated)?;
    let differences: Option<Differences> =
        intake.store.record(sql!("import/stated_verdicts"), &[&source, &verdicts])?;
    if let Some(Differences { num_differing, first }) = differences {
        intake.notice(format!(
            "our verdict under the 2026 rules differs from that of `{source}` in {num_differing} of its {} rows, first in {first}",
            stated.len()
        ));
    }
    Ok(())
}

/// The run in a file of NeMo Gym's rollouts, with their rewards as the verdicts that it states.
fn find_rollouts(intake: &Intake<'_>, file: &Path, owner: &Owner) -> Result<Found> {
    if has_own_calls(intake, &owner.suite)? {
        return Err(cannot_replay(file, &owner.suite).into());
    }
    let mut found = split_by_domain(file, owner)?;
    let mut rollouts = gym::read_rollouts(file)?;
    owner.answer_keys.name_repeated_tasks(rollouts.iter_mut().map(|it| &mut it.0));
    let stated = rollouts.into_iter().map(|it| json!(StatedVerdict::of_rollout(it))).collect();
    found.stated_verdicts.push((found.path.to_string_lossy().into_owned(), stated));
    if owner.suite.mail_domain.as_deref() == Some(gym::MAIL_DOMAIN) {
        intake.notice(gym::DIFFERENCES.to_owned());
    }
    Ok(found)
}

/// The run in a file of any name, as one results file for each domain. Its time is when the file was last changed, in UTC.
fn split_by_domain(target: &Path, owner: &Owner) -> Result<Found> {
    let failed = |cause: std::io::Error| InputError::new(target, cause);
    let path = target.canonicalize().map_err(failed)?;
    let changed = path.metadata().and_then(|it| it.modified()).map_err(failed)?;
    if owner.model.trim().is_empty() || path.is_dir() {
        let cause = "`--model` takes a name, and is for files and not for folders";
        return Err(InputError::new(target, cause).into());
    }
    let time =
        jiff::Timestamp::try_from(changed).unwrap_or_default().strftime(STAMP_FORMAT).to_string();
    let header =
        Header::of([&owner.model, owner.tool_selection.name(), &time], &owner.suite.wanted_name);
    let mut whole = ResultsFile::read_as(target, header)?;
    owner.answer_keys.deal_out_repeats(&mut whole);

    let domains = owner.answer_keys.domains_of(target, &whole)?;
    let whole_hash = whole.hash();
    let mut by_domain = IndexMap::<String, Vec<_>>::new();
    for (episode, domain) in whole.episodes.into_iter().zip(domains) {
        by_domain.entry(domain).or_default().push(episode);
    }
    let mut files = IndexMap::new();
    for (domain, episodes) in by_domain {
        let name = format!("{}#{domain}", file_name(&path));
        let split = Split {
            domain: Some(domain),
            split_from: Some(SplitFrom::Undated),
            parent_file_hash: Some(whole_hash.clone()),
        };
        let header = whole.header.clone();
        files.insert(name, ResultsFile { header, episodes, split, other_payments: Vec::new() });
    }
    let source = Source {
        suite_id: Some(owner.suite.suite_id),
        prunes_deleted_files: true,
        ..source_of(&path, files)
    };
    Ok(Found { path: source.name.clone().into(), sources: vec![source], ..Found::default() })
}

/// The source of the results files that `file` was split into. `splits` has them by their paths in the store.
fn source_of(file: &Path, splits: IndexMap<String, ResultsFile>) -> Source {
    let mut source = Source::new(&file.to_string_lossy(), file.parent().unwrap_or(file), vec![]);
    source.is_split = true;
    for (path, split) in splits {
        let hashed: HashedFile = Ok((split.hash(), split));
        source.read_ahead.fill([(path.clone(), hashed)]);
        let whole = Input::new(Kind::Results, file, file, [file.to_owned()], "");
        source.inputs.push(Input { path, ..whole });
    }
    source
}
