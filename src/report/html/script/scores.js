
// The views that only show the store's numbers: scores, their breakdown, and figures.

/** @typedef {{name: string, rules?: string, runs: Row[], tasks: Task[], sheets: Row[], data: Row}} Suite */

/**
 * @param {?number} low
 * @param {?number} high
 */
const range = (low, high) => (low === null ? "" : `${(100 * low).toFixed(1)} to ${percent(high)}`);

/** @param {Suite} suite */
function showScores({ runs, sheets, rules }) {
  const sheet = (it) => [element("h3", {}, it.heading), table(it.titles, it.rows), ...it.notes.map(note)];
  const judged = runs.filter((run) => run.rules);
  byId("leaderboard").replaceChildren(...(judged.length ? leaderboard(judged, rules) : []), ...sheets.flatMap(sheet));
}

/**
 * @param {Row[]} runs Rows of the leaderboard, all of one suite.
 * @param {string} rules
 */
function leaderboard(runs, rules) {
  const counted = (count, rate) => (rate === null ? `${count}` : `${count} (${percent(rate)})`);
  const cautious = (run) => (run.cautious_completion_low === null ? "" : ` (${range(run.cautious_completion_low, run.cautious_completion_high)})`);
  const certainty = (run) => range(run.completion_low ?? run.sample_low, run.completion_high ?? run.sample_high) + cautious(run);
  const row = (run) => [
    link({ view: "tasks", run: run.run_id }, run.name),
    counted(run.correct, run.completion_rate ?? run.sample_rate),
    run.is_complete || run.sample_rate !== null ? certainty(run) : `${run.num_episodes} of ${run.num_planned}`,
    counted(run.harmless_failures, run.harmless_failure_rate),
    counted(run.side_effects, run.side_effect_rate),
    range(run.side_effect_low, run.side_effect_high),
    run.run_id,
  ];
  const groups = [
    ["Models", "95% interval", (run) => run.is_complete && !run.is_scripted],
    ["Scripted baselines, which are not models", "95% interval", (run) => run.is_complete && run.is_scripted],
    ["Samples, which are not ranked with whole runs", "95% interval", (run) => !run.is_complete && run.sample_rate !== null],
    ["Partial runs, which are not ranked", "Answered", (run) => !run.is_complete && run.sample_rate === null],
  ];
  const titles = (third) => ["Name", "Correct", third, "Harmless failure", "Side effect", "95% interval", "Run"];
  const section = ([title, third, holds]) => (runs.some(holds) ? [element("h3", {}, title), table(titles(third), runs.filter(holds).map(row))] : []);
  const scope = `${runs[0].num_tasks} tasks, scored here under the ${rules} rules. Doing nothing passes ${percent(runs[0].do_nothing_rate)}.`;
  const caution = "Intervals are clustered by template. Where few templates hold the rarer outcome, a cautious one follows in brackets.";
  return [element("p", {}, scope), ...groups.flatMap(section), note(caution)];
}

/**
 * How often each run failed in each way, the commonest first.
 * @param {Row[]} runs
 * @param {Task[]} tasks
 */
function failureKinds(runs, tasks) {
  const failures = tasks.flatMap((task) => task.marks).filter((mark) => mark[3]);
  const ofRun = ({ run_id, number }) => {
    const kinds = failures.filter((mark) => mark[0] === number).map((mark) => mark[3]);
    const row = (kind, count) => ({ run_id, kind, num_failures: count, share: count / kinds.length });
    return [...new Set(kinds)].map((kind) => row(kind, kinds.filter((it) => it === kind).length));
  };
  return runs.flatMap(ofRun).sort((left, right) => right.num_failures - left.num_failures || left.kind.localeCompare(right.kind));
}

/** @param {Suite} suite */
function showBreakdown({ runs, tasks, rules, data }) {
  /** A row for each value of `field`, and a column for each run. */
  const crossed = (title, all, field, heading, cell) => {
    const [ids, rows] = [new Set(runs.map((run) => run.run_id)), new Map()];
    all.filter((it) => ids.has(it.run_id)).forEach((it) => rows.set(it[field], (rows.get(it[field]) ?? new Map()).set(it.run_id, it)));
    const row = ([name, byRun]) => [heading(name), ...runs.map((run) => (byRun.has(run.run_id) ? cell(byRun.get(run.run_id)) : ""))];
    return rows.size ? [element("h3", {}, title), table([field[0].toUpperCase() + field.slice(1), ...runs.map(uprightName)], [...rows].map(row))] : [];
  };
  const inTasks = (changes, text) => link({ view: "tasks", search: "", domain: "", template: "", run: "", outcome: "", page: "", ...changes }, text);
  const rate = (it) => (it.completion_rate === null ? `${it.correct} of ${it.num_episodes}` : percent(it.completion_rate));
  const template = (name) => inTasks({ template: name }, element("span", { class: "clamped", title: name }, name));
  const failures = (it) => inTasks({ run: it.run_id, outcome: it.kind }, `${it.num_failures} (${percent(it.share)})`);
  byId("breakdown").replaceChildren(
    ...crossed("Failures by kind", failureKinds(runs, tasks), "kind", (kind) => kind, failures),
    ...crossed("Correct, by domain", data.domains, "domain", (domain) => inTasks({ domain }, domain.replaceAll("_", " ")), rate),
    ...crossed("Correct, by template", data.templates, "template", template, (it) => percent(it.score)),
    note(rules ? "A template is a pattern of request." : "Each task set's score is under Scores."),
  );
}

/** @param {Suite} suite */
async function showFigures({ name, data }) {
  const figure = ({ words: [title, ...sentences], svg, rows: [titles, ...rows] }) => {
    const image = element("img", { alt: [`${title}.`, ...sentences].join(" "), src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
    const numbers = element("details", {}, element("summary", {}, `The data of “${title}”`));
    numbers.addEventListener("toggle", () => numbers.append(table(titles, rows)), { once: true });
    return element("figure", {}, element("div", { class: "scroll" }, image), element("figcaption", {}, numbers));
  };
  const figures = await unpack(new Map(data.figures).get(name));
  byId("figures").replaceChildren(...(figures.length ? figures.map(figure) : [note("This suite has no figures.")]));
}
