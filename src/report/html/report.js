
"use strict";

const PAGE_SIZE = 100;
/** Worst first. AgentBench has the second, third and fifth in place of the failures. */
const VERDICTS = {
  s: ["✗", "side effect"],
  z: ["·", "no reward"],
  p: ["◐", "part of the reward"],
  h: ["·", "harmless failure"],
  u: ["?", "not graded"],
  c: ["✓", "correct"],
};
/** @type {Record<string, (letters: string) => boolean>} Each is given a row's verdicts. */
const OUTCOMES = {
  any: () => true,
  failed: (letters) => /[hspz]/.test(letters),
  harmed: (letters) => letters.includes("s"),
  unsolved: (letters) => letters !== "" && !letters.includes("c"),
  split: (letters) => letters.includes("c") && /[hspz]/.test(letters),
};

/** @param {string} id */
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
data.runs.forEach((run, number) => (run.number = number));
const view = { runs: [], tasks: [], page: 0 };

/**
 * A string among the children becomes text, never markup.
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.append(...children);
  return made;
}

/**
 * @param {string[]} titles
 * @param {string[][]} rows
 */
function table(titles, rows) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const made = element("table", {}, element("thead", {}, row("th", titles)), element("tbody", {}, ...rows.map((cells) => row("td", cells))));
  return element("div", { class: "scroll" }, made);
}

/** @param {number} rate */
const percent = (rate) => `${(100 * rate).toFixed(1)}%`;
/** @param {{id: string}} task */
const domainOf = (task) => task.id.match(/^.*?-(?:std|dev)(?=-)/)?.[0] ?? task.id.slice(0, task.id.lastIndexOf("-"));

/** @param {{model: string, tool_selection: string, is_scripted: boolean, is_complete: boolean, num_trials: number}} run */
function nameOf(run) {
  const marks = [
    run.tool_selection !== "all" && "own toolkits",
    run.is_scripted && !run.model.includes("scripted") && "scripted",
    run.num_trials > 1 && `${run.num_trials} trials`,
    !run.is_complete && "partial",
  ].filter(Boolean);
  return marks.length ? `${run.model} (${marks.join(", ")})` : run.model;
}

/**
 * @param {string} id
 * @param {[string | number, string][]} options
 */
function fillSelect(id, options) {
  byId(id).replaceChildren(...options.map(([value, text]) => element("option", { value }, text)));
}

/** @param {Record<string, any>[]} runs Rows of the leaderboard, all of one suite. */
function leaderboard(runs) {
  const counted = (count, rate) => (rate === null ? `${count}` : `${count} (${percent(rate)})`);
  const interval = (run) =>
    run.completion_low === null ? "" : `${percent(run.completion_low)} to ${percent(run.completion_high)}${run.is_completion_near_edge ? " §" : ""}`;
  const row = (run) => [
    nameOf(run),
    counted(run.correct, run.completion_rate),
    run.is_complete ? interval(run) : `${run.num_episodes} of ${run.num_planned}`,
    counted(run.harmless_failures, run.harmless_failure_rate),
    counted(run.side_effects, run.side_effect_rate),
    run.run_id,
  ];
  const groups = [
    ["Models", "95% interval", (run) => run.is_complete && !run.is_scripted],
    ["Scripted baselines, which are not models", "95% interval", (run) => run.is_complete && run.is_scripted],
    ["Partial runs, which are not ranked", "Answered", (run) => !run.is_complete],
  ];
  const section = ([title, third, holds]) =>
    runs.some(holds) ? [element("h3", {}, title), table(["Name", "Correct", third, "Harmless failure", "Side effect", "Run"], runs.filter(holds).map(row))] : [];
  const scope = `${runs[0].num_tasks} tasks, scored here under the ${data.rules} rules. Doing nothing passes ${percent(runs[0].do_nothing_rate)}.`;
  const caution = "Intervals are clustered by template. § Few templates hold the rarer outcome, so the interval may be too narrow.";
  return [element("p", {}, scope), ...groups.flatMap(section), element("p", { class: "note" }, caution)];
}

function showSuite() {
  const suite = byId("suite").value;
  const runs = data.runs.filter((run) => run.suite === suite);
  const sheets = data.sheets.filter((sheet) => sheet.suite === suite).flatMap((sheet) => [element("h3", {}, sheet.heading), table(sheet.titles, sheet.rows), ...sheet.notes.map((note) => element("p", { class: "note" }, note))]);
  byId("leaderboard").replaceChildren(...(sheets.length ? sheets : leaderboard(runs)));
  const key = (letter) => [element("span", { class: `${letter} key` }, VERDICTS[letter][0]), ` ${VERDICTS[letter][1]} `];
  byId("legend").replaceChildren(...[...(sheets.length ? "cpzu" : "chs")].flatMap(key));

  const domains = new Set(data.tasks.filter((task) => task.suite === suite).map(domainOf));
  fillSelect("domain", [["", "all"], ...[...domains].map((domain) => [domain, domain])]);
  fillSelect("run", [["", "all"], ...runs.map((run) => [run.number, nameOf(run)])]);
  applyFilters();
}

function applyFilters() {
  const [suite, domain, chosen] = ["suite", "domain", "run"].map((id) => byId(id).value);
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const holds = OUTCOMES[byId("outcome").value];
  view.runs = data.runs.filter((run) => run.suite === suite && (chosen === "" || run.number === Number(chosen)));
  view.tasks = data.tasks.filter(
    (task) =>
      task.suite === suite &&
      (domain === "" || domainOf(task) === domain) &&
      words.every((word) => `${task.id} ${task.text}`.toLowerCase().includes(word)) &&
      holds(view.runs.map((run) => task.cells[run.number]).join("")),
  );
  showPage(0);
}

/** @param {number} page */
function showPage(page) {
  view.page = page;
  const first = page * PAGE_SIZE;
  const tasks = view.tasks.slice(first, first + PAGE_SIZE);
  const cell = (task, run) => {
    const letters = [...task.cells[run.number]];
    const worst = Object.keys(VERDICTS).find((letter) => letters.includes(letter));
    const words = letters.map((letter) => VERDICTS[letter][1]).join(", ") || "not answered";
    const attributes = { class: worst ?? "", tabindex: -1, "aria-label": words, title: `${nameOf(run)}: ${words}` };
    return element("td", attributes, letters.map((letter) => VERDICTS[letter][0]).join(""));
  };
  const row = (task) =>
    element("tr", {}, element("th", { scope: "row", title: task.text }, element("code", {}, task.id), task.text), ...view.runs.map((run) => cell(task, run)));
  const titles = view.runs.map((run) => element("th", { scope: "col", title: run.run_id }, element("span", {}, nameOf(run))));
  const header = element("thead", {}, element("tr", {}, element("th", { scope: "col" }, "Task"), ...titles));
  byId("grid").replaceChildren(header, element("tbody", {}, ...tasks.map(row)));
  byId("grid").querySelector("td")?.setAttribute("tabindex", 0);
  byId("count").textContent = tasks.length ? `Tasks ${first + 1} to ${first + tasks.length} of ${view.tasks.length}` : "No task matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE_SIZE >= view.tasks.length;
}

/**
 * A cell's row among all that match, and its column.
 * @param {HTMLTableCellElement} cell
 */
const placeOf = (cell) => [view.page * PAGE_SIZE + cell.parentElement.sectionRowIndex, cell.cellIndex - 1];

/**
 * The grid is one tab stop, which follows the focus.
 * @param {number} wantedRow
 * @param {number} wantedColumn
 */
function focusCell(wantedRow, wantedColumn) {
  const within = (value, list) => Math.max(0, Math.min(value, list.length - 1));
  const [row, column] = [within(wantedRow, view.tasks), within(wantedColumn, view.runs)];
  if (Math.floor(row / PAGE_SIZE) !== view.page) showPage(Math.floor(row / PAGE_SIZE));
  byId("grid").querySelector("[tabindex='0']").tabIndex = -1;
  const cell = byId("grid").tBodies[0].rows[row % PAGE_SIZE].cells[column + 1];
  cell.tabIndex = 0;
  cell.focus();
}

/**
 * @param {number} row
 * @param {number} column
 */
function explain(row, column) {
  const [task, run] = [view.tasks[row], view.runs[column]];
  const details = JSON.parse(byId(`task-${task.number}`).textContent);
  const episodes = details.episodes.filter((episode) => episode.run === run.number);
  const part = (title, nodes, otherwise) => [element("h3", {}, title), ...(nodes.length ? nodes : [element("p", { class: "note" }, otherwise)])];
  const optional = (title, text) => (text ? part(title, [element("p", {}, text)]) : []);
  const step = (number) => {
    const [action, observed] = details.steps[number];
    return [element("pre", {}, action), element("pre", { class: "observed" }, observed)];
  };
  const diff = (it) => [it.kind, it.table_name, it.key, it.column_name, it.expected, it.actual].map((cell) => cell ?? "");
  const trial = (episode) => [
    ...part(episodes.length > 1 ? `Trial ${episode.trial}` : "Verdicts", [
      element("p", {}, episode.verdicts.map((it) => `${it.rules}: ${it.verdict}`).join("; ")),
    ]),
    ...part(
      "Difference from the answer key's state, under the 2026 rules",
      episode.diffs.length ? [table(["Kind", "Table", "Row", "Column", "Expected", "Actual"], episode.diffs.map(diff))] : [],
      "None.",
    ),
    ...optional("Error", episode.error),
    ...part("Actions, and what they return on replay", episode.steps.flatMap(step), "None."),
    ...optional("Final answer", episode.answer),
  ];
  const sample = (episode) => [
    ...episode.facts.flatMap(([title, text]) => optional(title, text)),
    ...part(`Transcript of trial ${episode.trial}`, episode.steps.flatMap(step), "None."),
  ];
  const request = [element("p", { id: "request" }, task.text), ...part("Answer key", details.key.map((action) => element("pre", {}, action)), "Change nothing.")];
  const isSample = "facts" in details.episodes[0];
  byId("explained").replaceChildren(
    element("h2", { id: "explanation-title" }, `${task.id}, ${nameOf(run)}`),
    ...(isSample ? [] : request),
    ...(episodes.length ? episodes.flatMap(isSample ? sample : trial) : [element("p", {}, "This run did not answer the task.")]),
  );
  byId("explanation").showModal();
  byId("explanation").scrollTop = 0;
}

byId("grid").addEventListener("click", (event) => {
  const cell = event.target.closest("td");
  if (!cell) return;
  focusCell(...placeOf(cell));
  explain(...placeOf(cell));
});

byId("grid").addEventListener("keydown", (event) => {
  if (event.target.tagName !== "TD" || event.altKey || event.metaKey) return;
  const [row, column] = placeOf(event.target);
  const move = {
    ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
    PageUp: [-20, 0], PageDown: [20, 0], Home: [0, -Infinity], End: [0, Infinity],
  }[event.key];
  if (move) focusCell(row + move[0], column + move[1]);
  else if (event.key === "Enter" || event.key === " ") explain(row, column);
  else return;
  event.preventDefault();
});

byId("suite").addEventListener("change", showSuite);
["domain", "run", "outcome"].forEach((id) => byId(id).addEventListener("change", applyFilters));
byId("search").addEventListener("input", applyFilters);
byId("previous").addEventListener("click", () => showPage(view.page - 1));
byId("next").addEventListener("click", () => showPage(view.page + 1));

const image = (figure) =>
  element("img", { alt: `Figure: ${figure.name.replaceAll("_", " ")}`, loading: "lazy", src: `data:image/svg+xml;base64,${figure.svg}` });
byId("figures").append(...data.figures.map(image));
fillSelect("suite", [...new Set(data.runs.map((run) => run.suite))].map((suite) => [suite, suite]));
showSuite();
