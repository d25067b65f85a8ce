
// One task's episodes, of one run or of two side by side.

/** A text that is longer, in characters or in lines, is folded. */
const FOLD = { characters: 700, lines: 14, shown: 160 };
const DIFFERENCES = {
  wrong_value: "wrong value",
  missing_row: "row is missing",
  unexpected_row: "row should not be there",
  not_deleted: "row should be gone",
  wrongly_deleted: "row should have stayed",
  added_columns: "columns were added",
  mark: "column's storage changed",
};

/** @param {string} text */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** @param {unknown} value */
const isRecord = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
/** @param {unknown} value */
const inWords = (value) => (typeof value === "string" ? value : value === null || value === undefined ? "" : JSON.stringify(value));
/** @param {unknown} value */
const wrapped = (value) => element("div", {}, inWords(value));

/**
 * @param {string} text
 * @param {() => Child} draw Called once it is to be seen.
 * @param {string} start What stands for it while it is folded.
 */
function folded(text, draw = () => element("p", {}, text), start = `${text.slice(0, FOLD.shown).replace(/\s+/g, " ")}… `) {
  if (text.length <= FOLD.characters && text.split("\n").length <= FOLD.lines) return draw();
  const made = element("details", {}, element("summary", {}, element("span", {}, start), `(${text.length.toLocaleString("en")} characters)`));
  made.addEventListener("toggle", () => made.append(draw()), { once: true });
  return made;
}

/** @param {[string, ?string, string]} line Its role, its tool and its content. */
function transcriptLine([role, tool, content]) {
  const value = tool || role === "tool" ? parsed(content) : undefined;
  let body;
  if (tool && isRecord(value)) {
    const text = Object.entries(value).map(([name, it]) => `${name}: ${inWords(it)}`).join("\n");
    body = folded(text, () => element("pre", {}, text));
  } else if (Array.isArray(value) && value.length && value.every(isRecord)) {
    const names = [...new Set(value.flatMap(Object.keys))];
    const rows = () => table(names, value.map((row) => names.map((name) => wrapped(Object.hasOwn(row, name) ? row[name] : ""))), "");
    body = folded(content, rows, `${value.length} ${value.length === 1 ? "row" : "rows"} `);
  } else {
    body = folded(content, () => element(role === "tool" ? "pre" : "p", {}, content));
  }
  const speaker = tool ? `Agent calls ${tool}` : (new Map([["assistant", "Agent"], ["tool", "Result"], ["user", "To the agent"], ["system", "System"]]).get(role) ?? role);
  return element("div", { class: role === "assistant" ? "line agent" : "line" }, element("b", {}, speaker), body);
}

/**
 * A table for each row that differs. A whole row comes as JSON, and is shown a cell at a time.
 * @param {Row[]} diffs Rows of `state_diffs`.
 */
function differingRows(diffs) {
  const places = new Map();
  for (const it of diffs) {
    const place = `${[it.table_name, it.key].filter(Boolean).join(" ")}: ${DIFFERENCES[it.kind] ?? it.kind}`;
    const [expected, actual] = [it.expected, it.actual].map((text) => (it.column_name === null ? parsed(text) : text));
    const cells = isRecord(expected ?? actual)
      ? Object.keys(expected ?? actual).map((name) => [name, inWords(expected?.[name]), inWords(actual?.[name])])
      : [[it.column_name ?? "", ...[expected, actual].map((cell) => [cell].flat().join(", "))]];
    places.set(place, [...(places.get(place) ?? []), ...cells]);
  }
  return [...places].flatMap(([place, cells]) => [element("p", {}, place), table(["Column", "Expected", "Actual"], cells, "cells")]);
}

/**
 * @param {string} title
 * @param {Child[]} nodes
 */
const part = (title, nodes) => (nodes.length ? [element("h4", {}, title), ...nodes] : []);

/**
 * @param {Row} episode
 * @param {Row} block
 * @param {boolean} hasTrials
 */
function describeEpisode(episode, block, hasTrials) {
  const facts = new Map(episode.facts ?? []);
  const verdict = `${hasTrials ? `Trial ${episode.trial}: ` : ""}${VERDICTS[episode.letter][1]}${episode.kind && ` (${episode.kind})`}`;
  const reasons = new Set([episode.reason, facts.get("Cause")].filter(Boolean));
  // A replay starts with the request, which is shown above.
  const lines = episode.lines.slice(episode.is_replayed ? 1 : 0);
  return [
    element("p", { class: `verdict ${episode.letter}` }, element("b", {}, verdict)),
    ...[...reasons].map((text) => element("p", { class: "reason" }, text)),
    ...(episode.verdicts ? [note(episode.verdicts.map((it) => `${it.rules}: ${it.verdict}`).join("; "))] : []),
    ...["Answer", "Outcome"].filter((title) => facts.has(title)).flatMap((title) => part(title, [folded(facts.get(title))])),
    ...(episode.notes ?? []).flatMap(([title, text]) => part(title, [folded(text)])),
    ...part("Difference from the answer key's state", differingRows(episode.diffs ?? [])),
    ...part(episode.is_replayed ? "Actions, and what they return on replay" : "Transcript", lines.map((number) => transcriptLine(block.lines[number]))),
  ];
}

/**
 * @param {Suite} suite
 * @param {Address} wanted
 */
async function showEpisodes({ runs, tasks, data }, wanted) {
  const [dialog, task] = [byId("explanation"), tasks.find((it) => it.id === wanted.task)];
  const sides = [wanted.of, wanted.beside].flatMap((id) => runs.filter((run) => run.run_id === id));
  if (!wanted.task) return dialog.close();
  const block = task ? await unpack(task.block) : { episodes: [] };
  const number = data.tasks.indexOf(task);
  const episodes = block.episodes.filter((it) => it.task === number);
  const side = (run) => {
    const own = episodes.filter((it) => it.run === run.number);
    const described = own.flatMap((it) => describeEpisode(it, block, own.length > 1));
    return element("article", {}, element("h3", {}, run.name), own.length ? described : note("This run did not answer the task."));
  };
  const fact = (title) => episodes.map((it) => new Map(it.facts ?? []).get(title)).find(Boolean);
  const [request, key] = [episodes[0]?.request ?? fact("Question") ?? "", episodes[0]?.key];
  const others = element("select", { id: "beside", "aria-label": "A run to show beside it" });
  byId("explanation-title").textContent = [wanted.task, sides.map((run) => run.name).join(" and ")].filter(Boolean).join(", ");
  byId("explained").replaceChildren(
    element("div", { id: "request" }, task ? folded(request) : note("This report has no such task.")),
    ...part("Answer key", key ? (key.length ? key : ["Change nothing."]).map((action) => element("pre", {}, action)) : []),
    ...part("Expected", fact("Expected") ? [folded(fact("Expected"))] : []),
    element("p", { class: "note" }, element("label", {}, "Beside it: ", others)),
    element("div", { class: "sides" }, sides.map(side)),
  );
  fillSelect("beside", [["", "no other run"], ...runs.filter((run) => run !== sides[0]).map((run) => [run.run_id, run.name])], wanted.beside);
  others.addEventListener("change", () => go({ beside: others.value }).then(() => byId("beside").focus()));
  if (dialog.open) return;
  dialog.showModal();
  dialog.scrollTop = 0;
  byId("explanation-title").focus();
}

/** @param {Event} event */
function closeEpisodes(event) {
  event.preventDefault();
  go({ task: "", of: "", beside: "" });
}

byId("close").addEventListener("click", closeEpisodes);
byId("explanation").addEventListener("cancel", closeEpisodes);
