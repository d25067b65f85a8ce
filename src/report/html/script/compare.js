
// Two runs: what `compare` concludes, and the tasks on which they part.

/** How many of a list's tasks are shown until the reader asks for all. */
const NUM_LISTED = 10;

/**
 * @param {Suite} suite
 * @param {Address} wanted
 */
async function showComparison(suite, wanted) {
  const { runs, choices } = suite;
  const first = fillSelect("a", choices.run, wanted.a ?? runs.find((run) => run.run_id !== wanted.b)?.run_id);
  const second = fillSelect("b", choices.run, wanted.b ?? runs.find((run) => run.run_id !== first)?.run_id);
  const [a, b] = [first, second].map((id) => runs.find((run) => run.run_id === id));
  const show = (...nodes) => byId("comparison").replaceChildren(...nodes);
  if (a === b) return show(note(runs.length > 1 ? "Choose two different runs." : "This suite has only one run."));

  const { max_runs, pairs } = await unpack("comparisons");
  const pair = pairs.find((it) => it.run_ids.includes(first) && it.run_ids.includes(second));
  const quoted = (word) => (/^[\w./:@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const words = ["workbench", "compare", first, second, ...(suite.rules ? ["--rules", suite.rules] : [])];
  const command = (text) => element("p", { class: "note" }, text, element("code", {}, words.map(quoted).join(" ")));
  if (!pair) return show(command(`This report compares only a suite's first ${max_runs} runs. For these two, use `));
  const conclusion = element("div", { class: "conclusion" }, pair.sentences.map((it) => element("p", {}, prose(it))));
  if (!pair.rows.length) return show(conclusion);

  const rows = pair.run_ids[0] === first ? pair.rows : pair.reversed_rows;
  const titles = ["measure", a.name, b.name, "difference, A less B", "95% interval", "p"];
  const hasNoInterval = rows.some((row) => row[4] === "none");
  const tasks = suite.tasks.filter((task) => marksOf(task, a).length && marksOf(task, b).length && !pair.changed_ids.includes(task.id));
  show(
    conclusion,
    table(titles.map(columnTitle), rows.map(([measure, ...cells]) => [taskSetTitle(suite, measure), ...cells])),
    note(pair.scope + (hasNoInterval ? " An interval is given only if the comparison is fair, and enough differs for it to be trusted." : "")),
    command("For every test, use "),
    ...glossary([...titles, ...rows.map((row) => row[0]).filter((it) => TERMS.has(it))], pair.scope + titles.join()),
    ...partings(tasks, a, b, [a, b]),
    ...partings(tasks, b, a, [a, b]),
  );
}

/**
 * The lists of tasks on which one run does better than the other.
 * @param {Task[]} tasks Those that both answered.
 * @param {Row} better
 * @param {Row} worse
 * @param {Row[]} sides The two in the order in which they are opened.
 */
function partings(tasks, better, worse, [a, b]) {
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
  const score = (task, run) => mean(marksOf(task, run).map((mark) => mark.score).filter((it) => it !== null));
  const has = (task, run, letter) => marksOf(task, run).some((mark) => mark.letter === letter);
  const titleOf = (task) => {
    if (has(task, worse, "s") && !has(task, better, "s") && !has(task, better, "c") && !has(task, worse, "c")) return `Neither passes, and only ${worse.name} has a side effect`;
    if (!(score(task, better) > score(task, worse) + 1e-9)) return "";
    if (has(task, better, "n")) return `${better.name} scores higher`;
    if (has(task, worse, "c")) return `${better.name} does better over its trials`;
    return has(task, better, "c") ? `Only ${better.name} passes` : `Neither passes, and ${better.name} earns more`;
  };
  const row = (task) => [
    link({ task: task.id, of: a.run_id, beside: b.run_id }, [task.id, ...attackBadge(task)]),
    verdictInWords(marksOf(task, worse).find((mark) => mark.kind) ?? marksOf(task, worse)[0]),
    task.text ? element("div", { class: "clamped" }, task.text) : "",
  ];
  const list = ([title, own]) => {
    const draw = (count) => table(["task", worse.name, "request"], own.slice(0, count).map(row), "sheet listed");
    const start = draw(NUM_LISTED);
    const more = button(`Show all ${own.length}`, () => {
      const whole = draw(own.length);
      start.replaceWith(whole);
      more.remove();
      whole.querySelectorAll("a")[NUM_LISTED].focus();
    });
    return [element("h3", {}, `${title}: ${counted(own.length, "task")}`), start, ...(own.length > NUM_LISTED ? [more] : [])];
  };
  const lists = [...grouped(tasks, titleOf)].filter(([title]) => title);
  return lists.sort(([left], [right]) => right.startsWith("Only") - left.startsWith("Only")).flatMap(list);
}
