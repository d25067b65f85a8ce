
// The grid of tasks by runs.

const PAGE_SIZE = 100;
/** Each is given the letters of a row's verdicts. */
const OUTCOMES = new Map([
  ["", ["every task", () => true]],
  ["failed", ["tasks with a failure", (letters) => /[hspz]/.test(letters)]],
  ["harmed", ["tasks with a side effect", (letters) => letters.includes("s")]],
  ["unsolved", ["tasks that none solved", (letters) => letters !== "" && !letters.includes("c")]],
  ["split", ["tasks that only some solved", (letters) => letters.includes("c") && /[hspz]/.test(letters)]],
]);

/** What the grid shows. */
const grid = { runs: [], tasks: [], page: 0 };

/** @param {Task} task */
const domainOf = (task) => task.id.match(/^.*?-(?:std|dev)(?=-)/)?.[0] ?? task.id.slice(0, task.id.lastIndexOf("-"));

/**
 * @param {Task} task
 * @param {Row} run
 */
const marksOf = (task, run) => task.marks.filter(([number]) => number === run.number);

/**
 * @param {Suite} suite
 * @param {Address} wanted
 */
function showTasks({ runs, tasks, rules }, wanted) {
  const choices = (values) => [["", "all"], ...[...new Set(values)].filter(Boolean).map((it) => [it, it])];
  const domain = fillSelect("domain", choices(tasks.map(domainOf)), wanted.domain);
  const template = fillSelect("template", choices(tasks.map((task) => task.template)), wanted.template);
  const chosen = fillSelect("run", [["", "all"], ...runs.map((run) => [run.run_id, run.name])], wanted.run);
  const kinds = choices(tasks.flatMap((task) => task.marks.map((mark) => mark[3])).sort()).slice(1);
  const outcomes = [...[...OUTCOMES].map(([name, [text]]) => [name, text]), ...kinds.map(([kind]) => [kind, `failures: ${kind}`])];
  const outcome = fillSelect("outcome", outcomes, wanted.outcome);
  byId("template").parentElement.hidden = byId("template").length === 1;
  if (byId("search").value !== (wanted.search ?? "")) byId("search").value = wanted.search ?? "";

  grid.runs = runs.filter((run) => chosen === "" || run.run_id === chosen);
  const [words, numbers] = [byId("search").value.toLowerCase().split(/\s+/), new Set(grid.runs.map((run) => run.number))];
  const holds = (marks) => (OUTCOMES.has(outcome) ? OUTCOMES.get(outcome)[1](marks.map((it) => it[1]).join("")) : marks.some((it) => it[3] === outcome));
  grid.tasks = tasks.filter(
    (task) =>
      (domain === "" || domainOf(task) === domain) &&
      (template === "" || task.template === template) &&
      words.every((word) => `${task.id} ${task.text}`.toLowerCase().includes(word)) &&
      holds(task.marks.filter(([number]) => numbers.has(number))),
  );
  grid.page = within((parseInt(wanted.page) || 1) - 1, Math.ceil(grid.tasks.length / PAGE_SIZE));
  const key = (letter) => [element("span", { class: `${letter} key` }, VERDICTS[letter][0]), ` ${VERDICTS[letter][1]} `];
  const letters = new Set([...(rules ? "chs" : "cpzu"), ...tasks.flatMap((task) => task.marks.map((mark) => mark[1]))]);
  byId("legend").replaceChildren(...[...letters].flatMap(key));
  drawGrid();
}

/**
 * @param {number} value
 * @param {number} count
 */
const within = (value, count) => Math.max(0, Math.min(value, count - 1));

function drawGrid() {
  const first = grid.page * PAGE_SIZE;
  const tasks = grid.tasks.slice(first, first + PAGE_SIZE);
  const cell = (task, run) => {
    const marks = marksOf(task, run);
    const worst = Object.keys(VERDICTS).find((letter) => marks.some((it) => it[1] === letter));
    const words = marks.map(([, letter, , kind]) => VERDICTS[letter][1] + (kind && ` (${kind})`)).join(", ") || "not answered";
    const attributes = { class: worst ?? "", tabindex: -1, "aria-label": words, title: `${run.name}: ${words}` };
    return element("td", attributes, marks.map((it) => VERDICTS[it[1]][0]).join(""));
  };
  const name = (task) => element("th", { scope: "row", title: task.text }, element("div", { class: "clamped" }, element("code", {}, task.id), task.text));
  const row = (task) => element("tr", {}, name(task), grid.runs.map((run) => cell(task, run)));
  const header = element("thead", {}, element("tr", {}, element("th", { scope: "col" }, "Task"), grid.runs.map(uprightName)));
  byId("grid").replaceChildren(header, element("tbody", {}, tasks.map(row)));
  byId("grid").querySelector("td")?.setAttribute("tabindex", 0);
  byId("count").textContent = tasks.length ? `Tasks ${first + 1} to ${first + tasks.length} of ${grid.tasks.length}` : "No task matches";
  // A disabled button would drop the focus.
  byId("previous").setAttribute("aria-disabled", grid.page === 0);
  byId("next").setAttribute("aria-disabled", first + PAGE_SIZE >= grid.tasks.length);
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
