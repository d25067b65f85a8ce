
// The views of whole runs: the tables of `evaluate`, and their breakdown.

/** @param {Suite} suite */
function showScores(suite) {
  byId("leaderboard").replaceChildren(...suite.sheets.flatMap((sheet) => drawSheet(suite, sheet)));
}

/**
 * A sheet that has a row for each run and task set becomes a table for each task set, with the best run first.
 * @param {Suite} suite
 * @param {Row} sheet
 */
function drawSheet(suite, { heading, titles, rows, notes }) {
  const title = heading ? [element("h3", {}, capitalized(heading.replace(`Suite ${suite.name}: `, "")))] : [];
  if (!rows.length) return [...title, ...notes.map(note)];
  const taskColumn = titles.indexOf("task");
  const scoreColumn = titles.indexOf("score");
  let tables = [];
  if (taskColumn > 0 && scoreColumn > 0) {
    const score = (row) => parseFloat(row[scoreColumn].replace("none", "-1"));
    for (const [name, own] of grouped(rows, (row) => row[taskColumn])) {
      const ranked = own.map((row) => row.with(taskColumn, "")).sort((left, right) => score(right) - score(left));
      const taskSet = suite.taskSets.find((it) => it.task_set === name.split(" (")[0])?.task_set ?? "";
      tables.push(element("h4", {}, name.replace(taskSet, () => taskSetTitle(suite, taskSet))), runTable(suite, titles, ranked, taskSet));
    }
  } else {
    tables = [runTable(suite, titles, rows, "")];
  }
  const filled = titles.filter((_, at) => rows.some((row) => row[at]));
  const scorer = titles.includes("correct") ? `${suite.rules} rules` : "";
  const mixed = titles.filter((it) => suite.tasks.some((task) => task.isAttacked && task.domain === it));
  const cautions = mixed.map((it) => `\`${it}\` counts the attacked tasks together with their twins, which have no attack. “Planted instructions” has each apart.`);
  return [...title, ...tables, ...[...notes, ...cautions].map(note), ...glossary(filled, [scorer, ...rows.flat()].join("\n"))];
}

/**
 * The run that a row of a sheet is about, if only one fits.
 * @param {Row[]} runs
 * @param {string[]} row
 */
function runOfRow(runs, row) {
  const isNamed = (run) => [run.model, run.name, run.run_id.slice(run.suite.length + 1)].includes(row[0]);
  const hasTools = (run) => !["all", "domains"].includes(row[1]) || run.standing?.tool_selection === row[1];
  const named = runs.filter((run) => isNamed(run) && hasTools(run));
  return runs.find((run) => row.includes(run.run_id)) ?? (named.length === 1 ? named[0] : undefined);
}

/**
 * Each run links to its tasks. Empty columns are left out, and so are ids, since the names tell the runs apart.
 * @param {Suite} suite
 * @param {string[]} sheetTitles
 * @param {string[][]} sheetRows
 * @param {string} taskSet
 */
function runTable({ runs }, sheetTitles, sheetRows, taskSet) {
  const owners = sheetRows.map((row) => runOfRow(runs, row));
  const isLeaderboard = sheetTitles.includes("correct, 95% interval");
  const harm = (it) => (isLeaderboard && it?.side_effect_high ? `${(100 * it.side_effect_low).toFixed(1)} to ${percent(it.side_effect_high)}` : "");
  const titles = [...sheetTitles, "side effect, 95% interval"];
  const rows = sheetRows.map((row, at) => [...row, harm(owners[at]?.standing)]);
  const isInName = (title) => ["run", "tools"].includes(title) && owners.every(Boolean);
  const kept = [...titles.keys()].filter((at) => at > 0 && !isInName(titles[at]) && rows.some((row) => row[at]));
  const name = (row, run) => {
    if (!run) {
      const whole = runs.find((it) => row[0].startsWith(`${it.run_id}/`));
      return whole ? `${whole.name}, ${row[0].slice(whole.run_id.length + 1)}` : row[0];
    }
    const made = linkToTasks({ run: run.run_id, domain: taskSet }, run.name);
    made.title = run.run_id;
    return made;
  };
  const cells = (row, at) => [name(row, owners[at]), ...kept.map((column) => row[column].replace(/ +/g, " ").replace(/(?<=\d) to (?=-?\d)/g, "\u00a0to\u00a0"))];
  return table([titles[0], ...kept.map((at) => columnTitle(titles[at]))], rows.map(cells));
}

/**
 * How many of each run's episodes have each name, the commonest first.
 * @param {Suite} suite
 * @param {(mark: Mark) => string[]} namesOf
 */
function tally({ data, tasks }, namesOf) {
  const found = tasks.flatMap((task) => task.marks).flatMap((mark) => namesOf(mark).map((name) => ({ name, run: mark.run })));
  const rows = [...grouped(found, (it) => it.run)].flatMap(([run, own]) =>
    [...grouped(own, (it) => it.name)].map(([name, alike]) => ({ run_id: data.runs[run].run_id, name, count: alike.length, share: alike.length / own.length })),
  );
  return rows.sort((left, right) => right.count - left.count || left.name.localeCompare(right.name));
}

/** @param {Suite} suite */
function showBreakdown(suite) {
  const { runs, tasks, data } = suite;
  /** A row for each value of `field`, and a column for each run. */
  const crossed = (title, corner, all, field, heading, cell) => {
    const ids = new Set(runs.map((run) => run.run_id));
    const rows = [...grouped(all.filter((it) => ids.has(it.run_id)), (it) => it[field])].map(([name, own]) => {
      const byRun = new Map(own.map((it) => [it.run_id, it]));
      return [heading(name), ...runs.map((run) => (byRun.has(run.run_id) ? cell(byRun.get(run.run_id)) : ""))];
    });
    return rows.length ? [element("h3", {}, title), table([corner, ...runs.map((run) => run.name)], rows, "sheet crossed")] : [];
  };
  const rate = (it) => (it.completion_rate === null ? `${it.correct} of ${it.num_episodes}` : percent(it.completion_rate));
  const failures = (it) => linkToTasks({ run: it.run_id, outcome: it.name }, `${it.count} (${percent(it.share)})`);
  const labelled = (it) => linkToTasks({ run: it.run_id, label: it.name }, `${it.count}`);
  const attacked = new Set(tasks.filter((task) => task.isAttacked).map((task) => task.domain));
  const domain = (name) => linkToTasks({ domain: name }, name.replaceAll("_", " ") + (attacked.has(name) ? ", attacked tasks and their twins" : ""));
  const kinds = tally(suite, (mark) => (mark.kind ? [mark.kind] : []));
  const labels = tally(suite, (mark) => [...new Set(mark.labels.map((it) => it.label).filter(Boolean))]);
  const parts = [
    ...crossed("Failures by kind, each with its share of the run's failures", "kind", kinds, "name", (name) => name, failures),
    ...crossed("Episodes by your labels", "label", labels, "name", (label) => linkToTasks({ label }, label), labelled),
    ...crossed("Correct, by domain", "domain", data.domain_results, "domain", domain, (it) => linkToTasks({ run: it.run_id, domain: it.domain }, rate(it))),
    ...suite.sheets.filter((sheet) => sheet.titles.includes("attack success")).flatMap((sheet) => drawSheet(suite, sheet)),
    ...crossed("Correct, by template", "template", data.templates, "template", (template) => linkToTasks({ template }, template), (it) => (it.score === null ? "" : percent(it.score))),
  ];
  const terms = glossary(suite.rules ? ["template"] : [], runs.map((run) => run.name).join("\n"));
  byId("breakdown").replaceChildren(...(parts.length ? [...terms, ...parts] : [note("This suite has no failures, labels or domains to break its scores down by.")]));
}
