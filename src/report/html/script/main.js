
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
/** Where the page and each of its tables were scrolled to when the reader left an address. */
const places = new Map();
/** Set when the reader asks for something new, which then starts at its top. Back and Forward return to the old place. */
let isNewRequest = false;
/** @type {Map<string, Suite>} */
const suites = new Map();

/**
 * Gathers what the index has of one suite.
 * @param {Row} data
 * @param {string} name
 * @returns {Suite}
 */
function suiteOf(data, name) {
  if (suites.has(name)) return suites.get(name);
  const own = (rows) => rows.map((it, number) => ({ ...it, number })).filter((it) => it.suite === name);
  const runs = own(data.runs);
  const domains = new Map(own(data.domains).flatMap((it) => it.task_ids.map((id) => [id, it.domain])));
  const attacked = new Set(own(data.domains).flatMap((it) => it.attacked_ids));
  const labels = grouped(data.labels, (it) => `${it.run_id}\n${it.task_id}\n${it.trial}`);
  const tasks = own(data.tasks).map((task) => ({
    ...task,
    domain: domains.get(task.id) ?? task.task_set,
    isAttacked: attacked.has(task.id),
    marks: task.marks.map(([run, letter, score, kind, trial]) => ({ run, letter, score, kind, trial, labels: labels.get(`${data.runs[run].run_id}\n${task.id}\n${trial}`) ?? [] })),
  }));
  let owner = "";
  const sheets = data.sheets.filter((sheet) => (owner = sheet.suite || owner) === name);
  const taskSets = own(data.task_sets).filter((it) => it.task_set !== name);
  const suite = { name, rules: runs[0].standing?.rules, runs, tasks, sheets, taskSets, data };
  suite.choices = filterChoices(suite);
  suites.set(name, suite);
  return suite;
}

/**
 * A sentence on the first thing that the address names and the report lacks, if there is one.
 * @param {Suite} suite
 * @param {Address} wanted
 */
function whatIsMissing({ name, tasks, choices, data }, wanted) {
  if (wanted.suite && wanted.suite !== name) return `This report has no such suite: ${wanted.suite}`;
  if (wanted.view && !VIEWS.has(wanted.view)) return `This report has no such view: ${wanted.view}`;
  const isUnknown = (value, known) => value && !known.some(([it]) => it === value);
  const run = ["run", "of", "beside", "a", "b"].map((key) => wanted[key]).find((id) => isUnknown(id, choices.run));
  if (run) return `This report has no such run${data.runs.some((it) => it.run_id === run) ? ` in the suite ${name}` : ""}: ${run}`;
  const filter = ["domain", "template", "outcome", "label"].find((key) => isUnknown(wanted[key], choices[key]));
  if (filter) return `This report has no such ${filter} in the suite ${name}: ${wanted[filter]}`;
  if (wanted.task && !tasks.some((it) => it.id === wanted.task)) return `This report has no such task in the suite ${name}: ${wanted.task}`;
  return "";
}

const scrollers = () => [document.scrollingElement, ...document.querySelectorAll("section:not([hidden]) .scroll")];

/**
 * @param {Suite} suite
 * @param {string} view
 * @param {Address} wanted
 */
async function drawView(suite, view, wanted) {
  const behind = addressWith(NO_EPISODE);
  if (behind === drawn) return;
  const isNewView = byId(`${view}-view`).hidden;
  const left = scrollers().map((it) => [it.scrollLeft, it.scrollTop]);
  places.set(drawn, left);
  showOnly(view, (name) => addressWith({ view: name, ...NO_EPISODE }));
  await VIEWS.get(view)[1](suite, wanted);
  // A new filter leaves the page where it is, so that the controls stay under the reader's hand.
  const fresh = isNewView ? [] : [left[0]];
  const place = isNewRequest ? fresh : (places.get(behind) ?? fresh);
  scrollers().forEach((it, at) => it.scrollTo(...(place[at] ?? [0, 0])));
  if (isNewView && drawn !== null && !wanted.task) byId(`${view}-view`).querySelector("h2").focus({ preventScroll: true });
  drawn = behind;
}

/**
 * @param {string} view Empty for none.
 * @param {(view: string) => string} addressOf
 */
function showOnly(view, addressOf) {
  for (const [name, [title]] of VIEWS) {
    const anchor = byId(`to-${name}`) ?? document.querySelector("nav").appendChild(element("a", { id: `to-${name}` }, title));
    anchor.href = addressOf(name);
    anchor.ariaCurrent = name === view ? "page" : null;
    byId(`${name}-view`).hidden = name !== view;
  }
}

async function draw() {
  const data = await unpack("index");
  const hash = location.hash;
  const wanted = address();
  const names = [...new Set(data.runs.map((run) => run.suite))];
  const implied = data.runs.find((run) => [wanted.of, wanted.run, wanted.a].includes(run.run_id))?.suite;
  const suite = suiteOf(data, fillSelect("suite", names.map((name) => [name, name]), wanted.suite ?? implied));
  // The links that are made from this address must stay in its suite, even those that drop the run.
  if (!wanted.suite && suite.name !== names[0]) {
    history.replaceState(null, "", addressWith({ suite: suite.name }));
    return draw();
  }
  const missing = whatIsMissing(suite, wanted);
  byId("missing").replaceChildren();
  if (missing) {
    const start = (view) => `#${new URLSearchParams({ suite: suite.name, view })}`;
    showOnly("", start);
    byId("explanation").close();
    byId("missing").append(element("p", {}, element("b", {}, missing)), element("p", {}, element("a", { href: start("scores") }, `See the runs of ${suite.name}`)));
    drawn = "";
  } else {
    const view = wanted.view || "scores";
    await drawView(suite, view, wanted);
    const wasOpen = byId("explanation").open;
    await showEpisodes(suite, wanted);
    // An episode that was opened by its link has nothing to give the focus back to.
    if (wasOpen && !wanted.task && !document.activeElement.closest("main")) byId(`${view}-view`).querySelector("h2").focus({ preventScroll: true });
  }
  isNewRequest = false;
  document.body.dataset.shown = hash;
}

const redraw = () => (drawing = drawing.then(draw, draw));

/**
 * @param {Address} changes
 * @param {boolean} isTyping Each letter of a search is not a step in the history.
 */
function go(changes, isTyping = false) {
  const next = addressWith(changes);
  if (next !== addressWith({})) history[isTyping ? "replaceState" : "pushState"](null, "", next);
  isNewRequest = true;
  return redraw();
}

history.scrollRestoration = "manual";
byId("suite").addEventListener("change", () => {
  const view = VIEWS.has(address().view) ? address().view : "";
  go({ ...NO_FILTERS, ...NO_EPISODE, a: "", b: "", view, suite: byId("suite").value });
});
["domain", "template", "run", "outcome", "label"].forEach((id) => byId(id).addEventListener("change", () => go({ [id]: byId(id).value, page: "" })));
["a", "b"].forEach((id) => byId(id).addEventListener("change", () => go({ a: byId("a").value, b: byId("b").value })));
byId("search").addEventListener("input", () => go({ search: byId("search").value, page: "" }, Boolean(address().search)));
addEventListener("click", (event) => {
  if (event.target.closest("a[href^='#']")) isNewRequest = true;
});
addEventListener("hashchange", redraw);
redraw();
