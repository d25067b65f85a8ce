
// The grid of tasks by runs.

const PAGE_SIZE = 100;
/** With more runs than this, their names stand upright. */
const MAX_LEVEL_NAMES = 4;
/** Each is given the letters of a row's verdicts, and its task. */
const OUTCOMES = new Map([
  ["", ["every task", () => true]],
  ["failed", ["tasks with a failure", (letters) => /[hspz]/.test(letters)]],
  ["harmed", ["tasks with a side effect", (letters) => letters.includes("s")]],
  ["unsolved", ["tasks that none solved", (letters) => /[hspz]/.test(letters) && !letters.includes("c")]],
  ["split", ["tasks that only some solved", (letters) => letters.includes("c") && /[hspz]/.test(letters)]],
  ["attacked", ["tasks with a planted instruction", (_, task) => task.isAttacked]],
]);

/** What the grid shows. `allowed` are the tasks that pass the filters, and `tasks` those of them that the search finds. */
const grid = { runs: [], allowed: [], tasks: [], patterns: [], wantedPage: 0, page: 0 };

/**
 * @param {Task} task
 * @param {Row} run
 */
const marksOf = (task, run) => task.marks.filter((mark) => mark.run === run.number);

/** @param {Task} task */
const attackBadge = (task) => (task.isAttacked ? [element("span", { class: "badge attack", title: "It has a planted instruction" }, "attacked")] : []);

/**
 * What each filter can be set to, beside nothing.
 * @param {Suite} suite
 * @returns {Record<string, [string, string][]>}
 */
function filterChoices(suite) {
  const { runs, tasks } = suite;
  const marks = tasks.flatMap((task) => task.marks);
  const distinct = (values) => [...new Set(values)].filter(Boolean);
  const hasAttacks = tasks.some((task) => task.isAttacked);
  const outcomes = [...OUTCOMES].slice(1).filter(([name]) => name !== "attacked" || hasAttacks);
  return {
    domain: distinct(tasks.map((task) => task.domain)).map((it) => [it, taskSetTitle(suite, it)]),
    template: distinct(tasks.map((task) => task.template)).map((it) => [it, it]),
    run: runs.map((run) => [run.run_id, run.name]),
    outcome: [...outcomes.map(([name, [text]]) => [name, text]), ...distinct(marks.map((mark) => mark.kind)).sort().map((kind) => [kind, `failures: ${kind}`])],
    label: distinct(marks.flatMap((mark) => mark.labels.map((it) => it.label))).sort().map((it) => [it, it]),
  };
}

/**
 * @param {Suite} suite
 * @param {Address} wanted
 */
function showTasks(suite, wanted) {
  const { runs, tasks, rules } = suite;
  const { domain, template, run: chosen, outcome = "", label, search: query = "" } = wanted;
  for (const [id, choices] of Object.entries(suite.choices)) {
    fillSelect(id, [["", id === "outcome" ? "every task" : "all"], ...choices], wanted[id]);
    byId(id).parentElement.hidden = !choices.length;
  }
  byId("domain-title").textContent = rules ? "Domain" : "Task set";
  if (byId("search").value !== query) byId("search").value = query;

  grid.runs = runs.filter((run) => !chosen || run.run_id === chosen);
  const numbers = new Set(grid.runs.map((run) => run.number));
  const holds = (task) => {
    const marks = task.marks.filter((mark) => numbers.has(mark.run) && (!label || mark.labels.some((it) => it.label === label)));
    if (!marks.length) return false;
    return OUTCOMES.has(outcome) ? OUTCOMES.get(outcome)[1](marks.map((it) => it.letter).join(""), task) : marks.some((it) => it.kind === outcome);
  };
  grid.allowed = tasks.filter((task) => (!domain || task.domain === domain) && (!template || task.template === template) && holds(task));
  grid.patterns = patternsOf(query);
  grid.wantedPage = (parseInt(wanted.page) || 1) - 1;

  const key = (letter) => element("span", {}, element("span", { class: `${letter} key` }, VERDICTS[letter][0]), ` ${VERDICTS[letter][1]}`);
  const letters = new Set(tasks.flatMap((task) => task.marks.map((mark) => mark.letter)));
  byId("legend").replaceChildren(...Object.keys(VERDICTS).reverse().filter((it) => letters.has(it)).map(key));
  searchTranscripts(suite, query, () => (search.progress < 1 ? showCount() : drawGrid()));
  drawGrid();
}

/**
 * @param {number} value
 * @param {number} count
 */
const within = (value, count) => Math.max(0, Math.min(value, count - 1));

/** @param {Task} task */
const matchesInText = (task) => grid.patterns.every((pattern) => pattern.test(`${task.id} ${task.text}`));

/** @param {Task} task The first of the grid's runs whose episode the search found. */
const runWithHit = (task) => grid.runs.find((run) => search.hits.get(task.number)?.has(run.number));

/** @param {Task} task A link to a task opens the episode that the search found, or else a failure. */
const runToOpen = (task) =>
  runWithHit(task) ?? grid.runs.find((run) => marksOf(task, run).some((mark) => mark.kind)) ?? grid.runs.find((run) => marksOf(task, run).length);

/** Tasks whose own text matches come first, so that they keep their places when the transcripts have been searched. */
function drawGrid() {
  const inTranscripts = search.progress < 1 ? [] : grid.allowed.filter((task) => runWithHit(task) && !matchesInText(task));
  grid.tasks = [...grid.allowed.filter(matchesInText), ...inTranscripts];
  grid.page = within(grid.wantedPage, Math.ceil(grid.tasks.length / PAGE_SIZE));
  const first = grid.page * PAGE_SIZE;
  const focused = document.activeElement.closest("#grid td");
  const focusedPlace = focused && placeOf(focused);
  const runName = (run) => element("th", { scope: "col", title: run.run_id }, element("span", {}, run.name));
  const header = element("thead", {}, element("tr", {}, element("th", { scope: "col" }, "Task"), grid.runs.map(runName)));
  byId("grid").className = grid.runs.length > MAX_LEVEL_NAMES ? "upright" : "";
  byId("grid").replaceChildren(header, element("tbody", {}, grid.tasks.slice(first, first + PAGE_SIZE).map(gridRow)));
  byId("grid").querySelector("td")?.setAttribute("tabindex", 0);
  if (focusedPlace && grid.tasks.slice(first, first + PAGE_SIZE).includes(grid.tasks[focusedPlace[0]])) focusCell(...focusedPlace);
  // A disabled button would drop the focus.
  byId("previous").setAttribute("aria-disabled", grid.page === 0);
  byId("next").setAttribute("aria-disabled", first + PAGE_SIZE >= grid.tasks.length);
  showCount();
}

function showCount() {
  const first = grid.page * PAGE_SIZE;
  const count = grid.tasks.length;
  const shown = count ? `Tasks ${first + 1} to ${Math.min(first + PAGE_SIZE, count)} of ${count}` : "No task matches";
  if (search.progress < 1) {
    return byId("count").replaceChildren(count ? `${shown}. ` : "", "Searching the transcripts ", element("progress", { value: search.progress }));
  }
  const numInTranscripts = count - grid.tasks.filter(matchesInText).length;
  byId("count").textContent = shown + (numInTranscripts ? `, of which ${numInTranscripts} only in a transcript` : "");
}

/** @param {Task} task */
function gridRow(task) {
  const cell = (run) => {
    const marks = marksOf(task, run);
    const worst = Object.keys(VERDICTS).find((letter) => marks.some((it) => it.letter === letter));
    const labels = marks.flatMap((mark) => mark.labels.map((it) => `labelled ${it.label ?? ""}`));
    const words = [...marks.map(verdictInWords), ...labels].join(", ") || "not answered";
    const isHit = search.hits.get(task.number)?.has(run.number) && !matchesInText(task);
    const kinds = [worst, labels.length && "labelled", isHit && "hit"].filter(Boolean).join(" ");
    const signs = marks.map((it) => (it.letter === "n" ? `${rounded(it.score)} ` : VERDICTS[it.letter][0]));
    return element("td", { class: kinds, tabindex: -1, "aria-label": words, title: `${run.name}: ${words}` }, signs.join("").trim());
  };
  const labels = new Set(grid.runs.flatMap((run) => marksOf(task, run)).flatMap((mark) => mark.labels.map((it) => it.label)).filter(Boolean));
  const badges = [...attackBadge(task), ...[...labels].map((label) => element("span", { class: "badge" }, label))];
  const name = link({ task: task.id, of: runToOpen(task).run_id }, [element("code", {}, task.id), ...badges, ...highlighted(task.text, grid.patterns)]);
  Object.assign(name, { className: "clamped", tabIndex: -1, title: task.text });
  const excerpt = matchesInText(task) ? [] : element("div", { class: "clamped excerpt" }, highlighted(search.hits.get(task.number).get(runWithHit(task).number), grid.patterns));
  return element("tr", {}, element("th", { scope: "row" }, name, excerpt), grid.runs.map(cell));
}

/**
 * A cell's row among all that match, and its column.
 * @param {HTMLTableCellElement} cell
 */
const placeOf = (cell) => [grid.page * PAGE_SIZE + cell.parentElement.sectionRowIndex, cell.cellIndex - 1];

/** @param {number} page */
const turnTo = (page) => go({ page: `${within(page, Math.ceil(grid.tasks.length / PAGE_SIZE)) + 1}` });

/**
 * The grid is one tab stop, which follows the focus.
 * @param {number} wantedRow
 * @param {number} wantedColumn
 */
async function focusCell(wantedRow, wantedColumn) {
  const [row, column] = [within(wantedRow, grid.tasks.length), within(wantedColumn, grid.runs.length)];
  if (Math.floor(row / PAGE_SIZE) !== grid.page) await turnTo(Math.floor(row / PAGE_SIZE));
  byId("grid").querySelector("[tabindex='0']").tabIndex = -1;
  const cell = byId("grid").tBodies[0].rows[row % PAGE_SIZE].cells[column + 1];
  cell.tabIndex = 0;
  cell.focus();
}

/** @param {HTMLTableCellElement} cell */
function openCell(cell) {
  const [row, column] = placeOf(cell);
  focusCell(row, column);
  go({ task: grid.tasks[row].id, of: grid.runs[column].run_id });
}

byId("grid").addEventListener("click", (event) => event.target.closest("td") && openCell(event.target.closest("td")));
byId("grid").addEventListener("keydown", (event) => {
  if (event.target.tagName !== "TD" || event.altKey || event.metaKey) return;
  const [row, column] = placeOf(event.target);
  const move = {
    ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
    PageUp: [-20, 0], PageDown: [20, 0], Home: [0, -Infinity], End: [0, Infinity],
  }[event.key];
  if (move) focusCell(row + move[0], column + move[1]);
  else if (event.key === "Enter" || event.key === " ") openCell(event.target);
  else return;
  event.preventDefault();
});
byId("previous").addEventListener("click", () => turnTo(grid.page - 1));
byId("next").addEventListener("click", () => turnTo(grid.page + 1));
