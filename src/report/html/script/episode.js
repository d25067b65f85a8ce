
// One task's episodes, of one run or of two side by side.

const DIFFERENCES = {
  wrong_value: "wrong value",
  missing_row: "row is missing",
  unexpected_row: "row should not be there",
  not_deleted: "row should be gone",
  wrongly_deleted: "row should have stayed",
  added_columns: "columns were added",
  mark: "column's storage changed",
};
/** The notes that quote a task, and so are shown exactly as they are. */
const QUOTED_NOTES = ["The user knows", "Must say", "Must not say", "Expected answer", "Check", "Planted instruction"];

/** @param {{letter: string, score: ?number, kind: string}} episode */
function verdictInWords({ letter, score, kind }) {
  return letter === "n" ? `score ${rounded(score)}` : VERDICTS[letter][1] + (kind && kind !== VERDICTS[letter][1] ? ` (${kind})` : "");
}

/**
 * The text, with the stretch in which it differs from the other marked, so that even a space shows.
 * @param {string} text
 * @param {string} other
 */
function markedAgainst(text, other) {
  if (!text || !other) return [text];
  const [own, others] = [text, other].map((it) => it.match(/[\p{L}\p{N}]+|[^]/gu));
  const most = Math.min(own.length, others.length);
  let start = 0;
  while (start < most && own[start] === others[start]) start += 1;
  let end = 0;
  while (start + end < most && own.at(-1 - end) === others.at(-1 - end)) end += 1;
  const differing = own.slice(start, own.length - end).join("");
  const visible = differing.trim() ? differing : differing.replaceAll(" ", "·").replaceAll("\n", "↵\n");
  return [own.slice(0, start).join(""), element("mark", { class: "differs" }, visible), own.slice(own.length - end).join("")];
}

/**
 * A table for each row that differs. A whole row comes as JSON, and is shown a cell at a time.
 * @param {Row[]} diffs Rows of `state_diffs`.
 */
function differingRows(diffs) {
  const cellsOf = (diff) => {
    const [expected, actual] = [diff.expected, diff.actual].map((text) => (diff.column_name === null ? (parsed(text) ?? text) : text));
    if (isRecord(expected ?? actual)) return Object.keys(expected ?? actual).map((name) => [name, inWords(expected?.[name] ?? ""), inWords(actual?.[name] ?? "")]);
    return [[diff.column_name ?? "", ...[expected, actual].map((cell) => [cell].flat().join(", "))]];
  };
  const row = ([name, expected, actual]) => [name, markedAgainst(expected, actual), markedAgainst(actual, expected)];
  const places = grouped(diffs, (it) => `${[it.table_name, it.key].filter(Boolean).join(" ")}: ${DIFFERENCES[it.kind] ?? it.kind}`);
  const drawPlace = ([place, own]) => {
    const cells = own.flatMap(cellsOf);
    // A row that only one side has needs only that side's column.
    const isOneSided = own.every((it) => it.column_name === null);
    const isKept = (_, at) => at === 0 || !isOneSided || cells.some((it) => it[at]);
    return [element("p", {}, place), table(["Column", "Expected", "Actual"].filter(isKept), cells.map((it) => row(it).filter(isKept)), "cells")];
  };
  const draw = () => element("div", {}, [...places].flatMap(drawPlace));
  if (!places.size) return [];
  return [places.size > 3 ? folded(JSON.stringify(diffs), draw, counted(places.size, "differing row")) : draw()];
}

/**
 * @param {string} title
 * @param {Child[]} nodes
 */
const part = (title, nodes) => (nodes.length ? [element("h4", {}, title), ...nodes] : []);
/** @param {string} text */
const sentences = (text) => folded(text, () => element("p", {}, prose(text)));

/** @param {string} text Its first line may be our own introduction to what is quoted below it. */
function expectation(text) {
  const [, opening = "", quoted] = text.match(/^(.*:\n)?([^]*)$/);
  return folded(text, () => element("p", {}, prose(opening), searched(quoted)));
}

/**
 * @param {Row} episode
 * @param {Row} block
 * @param {Row[]} labels
 * @param {boolean} hasTrials
 */
function describeEpisode(episode, block, labels, hasTrials) {
  const facts = new Map(episode.facts);
  const fact = (title, draw) => (facts.has(title) ? part(title, [draw(facts.get(title) || "(nothing)")]) : []);
  const said = [...new Set([episode.reason, episode.cause, facts.get("Cause"), episode.error].filter(Boolean))];
  const reasons = said.filter((text) => !said.some((other) => other !== text && other.includes(text)));
  const verdicts = (episode.verdicts ?? []).map((it) => `${it.rules} rules: ${it.verdict}`).join("; ");
  // A replay starts with the request, which is shown above.
  const lines = episode.lines.slice(episode.is_replayed ? 1 : 0).map((number) => transcriptLine(block.lines[number]));
  if (episode.has_calls === false) lines.unshift(note("It made no call."));
  if (!lines.length) lines.push(note("The report has no transcript of it."));
  return [
    element("p", { class: `verdict ${episode.letter}` }, element("b", {}, hasTrials ? `Trial ${episode.trial}: ` : "", verdictInWords(episode))),
    ...reasons.map((text) => element("p", { class: "reason" }, prose(text))),
    ...labels.map((it) => element("p", { class: "label" }, element("span", { class: "badge" }, it.label || "your note"), " ", it.note ?? "")),
    ...fact("Answer", (text) => folded(text)),
    ...fact("Hard to see", sentences),
    ...(episode.notes ?? []).flatMap(([title, text]) => part(title, [QUOTED_NOTES.includes(title) ? folded(text) : sentences(text)])),
    ...part("Difference from the answer key's state, under the 2026 rules", differingRows(episode.diffs ?? [])),
    ...(verdicts ? [note(verdicts), ...glossary([], verdicts)] : []),
    ...(facts.has("Outcome") && episode.letter !== "n" ? [note(`It ended with ${facts.get("Outcome")}.`)] : []),
    ...part(episode.is_replayed ? "Actions, and what they return on replay" : "Transcript", lines),
  ];
}

/**
 * What a task asks, and what is expected.
 * @param {Row[]} episodes Of any run, since some runs record less than others.
 */
function describeTask(episodes) {
  const fact = (title) => episodes.map((it) => new Map(it.facts).get(title)).find(Boolean);
  const request = episodes[0].request ?? fact("Question");
  const key = episodes[0].key;
  const actions = () => element("div", {}, key.map((action) => element("pre", {}, action)));
  return [
    element("div", { id: "request" }, request ? folded(request) : []),
    ...part("Answer key", key ? [key.length ? folded(key.join("\n"), actions, counted(key.length, "action")) : element("p", {}, "Change nothing.")] : []),
    ...part("Expected", fact("Expected") ? [expectation(fact("Expected"))] : []),
  ];
}

/**
 * @param {Suite} suite
 * @param {Address} wanted
 */
async function showEpisodes({ runs, tasks, choices }, wanted) {
  const dialog = byId("explanation");
  const task = tasks.find((it) => it.id === wanted.task);
  if (!task) return dialog.close();
  const first = runs.find((run) => (wanted.of ? run.run_id === wanted.of : marksOf(task, run).length));
  const sides = [first, ...runs.filter((run) => run.run_id === wanted.beside && run !== first)];
  const block = await unpack(task.block);
  const episodes = block.episodes.filter((it) => it.task === task.number);
  const side = (run) => {
    const own = episodes.filter((it) => it.run === run.number);
    const labels = (episode) => marksOf(task, run).find((mark) => mark.trial === episode.trial).labels;
    const described = own.flatMap((it) => describeEpisode(it, block, labels(it), own.length > 1));
    return element("article", {}, sides.length > 1 ? element("h3", {}, run.name) : [], own.length ? described : note("This run did not answer the task."));
  };
  const chooser = (id, title) => {
    const select = element("select", { id });
    select.addEventListener("change", () => go({ [id]: select.value }).then(() => byId(id).focus()));
    return element("label", {}, `${title} `, select);
  };
  const unfold = button("Unfold all", () => {
    const isFolding = unfold.textContent === "Fold all";
    dialog.querySelectorAll(".fold").forEach((fold) => setFolded(fold, isFolding));
    unfold.textContent = isFolding ? "Unfold all" : "Fold all";
  });
  unfold.id = "unfold";
  const controls = element("div", { class: "controls" }, chooser("of", "Run"), chooser("beside", "Beside it"), unfold);
  // The shown runs' own wording of the task comes first.
  const ordered = [...episodes.filter((it) => it.run === first.number), ...episodes];
  byId("explanation-title").replaceChildren(`${task.id}, ${sides.map((run) => run.name).join(" and ")}`, ...attackBadge(task));
  byId("explained").replaceChildren(...describeTask(ordered), controls, element("div", { class: "sides" }, sides.map(side)));
  const withVerdict = ([id, name]) => [id, `${marksOf(task, runs.find((run) => run.run_id === id)).map((it) => VERDICTS[it.letter][0]).join("")} ${name}`];
  fillSelect("of", choices.run.map(withVerdict), first.run_id);
  fillSelect("beside", [["", "no other run"], ...choices.run.filter(([id]) => id !== first.run_id).map(withVerdict)], wanted.beside);
  controls.querySelectorAll("label").forEach((label) => (label.hidden = runs.length === 1));
  unfold.hidden = !dialog.querySelector(".fold");
  for (const [id, step] of [["earlier", -1], ["later", 1]]) {
    byId(id).hidden = wanted.view !== "tasks" || !grid.tasks.includes(task);
    byId(id).setAttribute("aria-disabled", !grid.tasks[grid.tasks.indexOf(task) + step]);
  }
  const isNewTask = !dialog.open || dialog.dataset.task !== task.id;
  dialog.dataset.task = task.id;
  if (!dialog.open) {
    dialog.showModal();
    byId("explanation-title").focus();
  }
  if (isNewTask) dialog.scrollTop = 0;
  if (isNewTask) dialog.querySelector("mark:not(.differs)")?.scrollIntoView({ block: "center" });
}

/** @param {number} step How far to move among the grid's tasks. */
function openNeighbour(step) {
  const task = grid.tasks[grid.tasks.findIndex((it) => it.id === address().task) + step];
  if (task) go({ task: task.id });
}

/** @param {Event} event */
function closeEpisodes(event) {
  event.preventDefault();
  go(NO_EPISODE);
}

byId("earlier").addEventListener("click", () => openNeighbour(-1));
byId("later").addEventListener("click", () => openNeighbour(1));
byId("close").addEventListener("click", closeEpisodes);
byId("explanation").addEventListener("cancel", closeEpisodes);
