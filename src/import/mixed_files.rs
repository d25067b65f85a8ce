//! Cuts a file that holds several domains, or several runs, into the results files that the store keeps.

use std::path::Path;

use indexmap::IndexMap;
use workbench_core::episode::ToolSelection;
use workbench_core::error::InputError;
use workbench_core::file_name;
use workbench_core::folders::STAMP_FORMAT;
use workbench_office::files::items::{self, StatedVerdict};
use workbench_office::files::results::{Header, ResultsFile, Split, SplitFrom};
use workbench_office::stored::StoredSuite;

use super::matching::AnswerKeys;
use super::scan::Entry;
use super::update::Source;

/// Whose results a file of any name holds.
pub struct Owner {
    pub model: String,
    pub tool_selection: ToolSelection,
    pub suite: StoredSuite,
    pub answer_keys: AnswerKeys,
}

/// The run's time is when the file was last changed, in UTC.
pub fn cut_by_domain(target: &Path, owner: &Owner) -> Result<Source, InputError> {
    let failed = |cause| InputError::new(target, cause);
    let path = target.canonicalize().map_err(failed)?;
    let changed = path.metadata().and_then(|it| it.modified()).map_err(failed)?;
    if owner.model.trim().is_empty() || path.is_dir() {
        return Err(InputError::new(
            target,
            "`--model` takes a name, and is for files and not for folders",
        ));
    }
    let time =
        jiff::Timestamp::try_from(changed).unwrap_or_default().strftime(STAMP_FORMAT).to_string();
    let header =
        Header::of([&owner.model, owner.tool_selection.name(), &time], &owner.suite.wanted_name);
    let mut whole = ResultsFile::read_as(target, header)?;
    owner.answer_keys.deal_out_repeats(&mut whole);

    let (domains, unit) = (owner.answer_keys.domains_of(target, &whole)?, whole.hash());
    let mut parts = IndexMap::<_, Vec<_>>::new();
    whole
        .episodes
        .into_iter()
        .zip(domains)
        .for_each(|(episode, domain)| parts.entry(domain).or_default().push(episode));
    let parts = parts.into_iter().map(|(domain, episodes)| {
        let name = format!("{}#{domain}", file_name(&path));
        let part = Split {
            domain: Some(domain),
            split_from: Some(SplitFrom::Undated),
            parent_file_hash: Some(unit.clone()),
        };
        (
            name,
            ResultsFile {
                header: whole.header.clone(),
                episodes,
                part,
                other_payments: Vec::new(),
            },
        )
    });
    Ok(Source {
        suite_id: Some(owner.suite.suite_id),
        prunes_deleted_files: true,
        ..source_of(&path, parts)
    })
}

/// An item-level file, and the verdicts that it states.
pub fn cut_by_run(path: &Path) -> Result<(Source, Vec<StatedVerdict>), InputError> {
    let items = items::read(path)?;
    Ok((source_of(path, items.files), items.verdicts))
}

fn source_of(file: &Path, parts: impl IntoIterator<Item = (String, ResultsFile)>) -> Source {
    let mut source = Source {
        is_cut: true,
        ..Source::new(&file.to_string_lossy(), file.parent().unwrap_or(file), Vec::new())
    };
    for (path, part) in parts {
        let entry = Entry::part_of(file, path);
        source.read_ahead.put(&entry, part);
        source.entries.push(entry);
    }
    source
}
