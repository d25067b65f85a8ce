
// The address alone decides what is shown, so that links, reloading, Back and Forward all work alike.

const VIEWS = new Map([
  ["scores", ["Scores", showScores]],
  ["breakdown", ["Breakdown", showBreakdown]],
  ["tasks", ["Tasks", showTasks]],
  ["compare", ["Compare", showComparison]],
  ["figures", ["Figures", showFigures]],
]);

/** The address of the view behind any open episode. It is drawn again only if that changes, so that it keeps its focus. */
let drawn = null;
let drawing = Promise.resolve();

/** @param {Row} run */
function nameOf(run) {
  const marks = [
    run.tool_selection !== "all" && "own toolkits",
    run.is_scripted && !run.model.includes("scripted") && "scripted",
    run.num_trials > 1 && `${run.num_trials} trials`,
    !run.is_complete && (run.sample_size ? "sample" : "partial"),
  ].filter(Boolean);
  return marks.length ? `${run.model} (${marks.join(", ")})` : run.model;
}

/**
 * @param {Row} data
 * @param {string} name
 * @returns {Suite}
 */
function suiteOf(data, name) {
  const own = (rows) => rows.filter((it) => it.suite === name);
  const runs = own(data.runs.map((run, number) => ({ ...run, number, name: nameOf(run) })));
  const twins = runs.filter((run) => runs.some((other) => other !== run && other.name === run.name));
  twins.forEach((run) => (run.name += ` ${run.run_id.split("/").pop()}`));
  return { name, rules: runs.find((run) => run.rules)?.rules, runs, tasks: own(data.tasks), sheets: own(data.sheets), data };
}

async function draw() {
  const [data, wanted] = [await unpack("index"), address()];
  const names = [...new Set(data.runs.map((run) => run.suite))];
  const suite = suiteOf(data, fillSelect("suite", names.map((name) => [name, name]), wanted.suite));
  const view = VIEWS.has(wanted.view) ? wanted.view : "scores";
  const behind = addressWith({ task: "", of: "", beside: "" });
  const [isFirst, isNewView] = [drawn === null, byId(`${view}-view`).hidden];
  if (behind !== drawn) {
    for (const [name, [title]] of VIEWS) {
      const anchor = byId(`to-${name}`) ?? document.querySelector("nav").appendChild(element("a", { id: `to-${name}` }, title));
      anchor.href = addressWith({ view: name, task: "", of: "", beside: "" });
      anchor.ariaCurrent = name === view ? "page" : null;
      byId(`${name}-view`).hidden = name !== view;
    }
    await VIEWS.get(view)[1](suite, wanted);
    drawn = behind;
  }
  const wasOpen = byId("explanation").open;
  await showEpisodes(suite, wanted);
  // An episode that was opened by its link has nothing to give the focus back to.
  const isLost = wasOpen && !wanted.task && !document.activeElement.closest("main");
  if (isLost || (isNewView && !isFirst && !wanted.task)) byId(`${view}-view`).querySelector("h2").focus();
  document.body.dataset.shown = location.hash;
}

const redraw = () => (drawing = drawing.then(draw, draw));

/**
 * @param {Address} changes
 * @param {boolean} isTyping Each letter of a search is not a step in the history.
 */
function go(changes, isTyping = false) {
  const next = addressWith(changes);
  if (next !== addressWith({})) history[isTyping ? "replaceState" : "pushState"](null, "", next);
  return redraw();
}

const NO_FILTERS = { search: "", domain: "", template: "", run: "", outcome: "", page: "", a: "", b: "" };
byId("suite").addEventListener("change", () => go({ ...NO_FILTERS, suite: byId("suite").value }));
["domain", "template", "run", "outcome"].forEach((id) => byId(id).addEventListener("change", () => go({ [id]: byId(id).value, page: "" })));
["a", "b"].forEach((id) => byId(id).addEventListener("change", () => go({ a: byId("a").value, b: byId("b").value })));
byId("search").addEventListener("input", () => go({ search: byId("search").value, page: "" }, Boolean(address().search)));
addEventListener("hashchange", redraw);
redraw();
