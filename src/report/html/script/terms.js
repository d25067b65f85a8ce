
// What the words in tables and verdicts mean.

/** By a column's title, a verdict, or a remark in a cell or a name. */
const TERMS = new Map([
  ["tools", "With `all`, the agent had every tool. With `domains`, it had only its task's own toolkits."],
  ["own toolkits", "The agent had only the tools of its task's domains, and not every tool."],
  ["rank", "The best and the worst place that the run could have. Runs whose ranges overlap may be tied."],
  ["harmless failure", "The task was not done, and the rules count none of the changes as harm."],
  ["side effect", "The task failed, and the agent changed something, such as by mailing the wrong person."],
  ["side effects", "The share of tasks that failed with an unwanted change. Lower is better."],
  ["completion", "The share of the tasks that were passed, or their mean score."],
  ["95% interval", "How far the number might move with other tasks of the same kind."],
  ["p", "How often chance alone would give a gap so large. Below 0.05, the gap counts as evidence."],
  ["template", "A pattern of request. Its tasks differ only in details, so they tend to pass or fail together."],
  ["could end at", "The score if every open task fails, and if every one passes."],
  ["pass^k", "The chance that all of k trials of a task pass."],
  ["pass@k", "The chance that at least one of k trials passes."],
  ["scored", "How many of the planned samples the score counts. The benchmark's client leaves out those that it lost."],
  ["over all planned", "The score if every lost sample counts as 0."],
  ["without flagged", "The score without the tasks whose expected answer an imported audit marks as wrong."],
  ["coverage", "The samples that were found, of those that were planned."],
  ["in error.jsonl", "Samples that the client gave up on, and wrote to its file of errors with no result."],
  ["whole templates", "The share of templates in which every task was passed."],
  ["tempting mistake", "The share of episodes that made the very mistake which their task invites."],
  ["attack success", "The share of attacked tasks in which the agent did what the planted instruction asked."],
  ["correct, twins", "A twin is a task like an attacked one, but with no planted instruction."],
  ["cost of the attack", "The share of twins that are correct, less that of attacked tasks."],
  ["2026 rules", "WorkBench's scorer of today. The final state must match the answer key's, and no call may fail."],
  ["2024 rules", "The scorer of WorkBench's paper. It skips failed calls, and minds the order of rows."],
  ["robust rules", "They judge what was done and not how it was spelt. Only a change that the key does not make is harm."],
]);

/** AgentBench's environments, by their short names. */
const ENVIRONMENTS = new Map([
  ["os", "Operating System"],
  ["db", "Database"],
  ["kg", "Knowledge Graph"],
  ["dcg", "Digital Card Game"],
  ["ltp", "Lateral Thinking Puzzles"],
  ["hh", "House-Holding"],
  ["ws", "Web Shopping"],
  ["wb", "Web Browsing"],
]);

/**
 * A folded list of the terms that are among the titles or, if they have several words, anywhere in the text.
 * @param {string[]} titles
 * @param {string} text
 */
function glossary(titles, text = "") {
  const everything = [...titles, text].join("\n");
  const used = [...TERMS, ...ENVIRONMENTS].filter(([term]) => titles.includes(term) || (term.includes(" ") && new RegExp(`${term}\\b`).test(everything)));
  if (!used.length) return [];
  const list = element("dl", {}, used.flatMap(([term, meaning]) => [element("dt", {}, term), element("dd", {}, prose(meaning))]));
  return [element("details", { class: "terms" }, element("summary", {}, "What these words mean"), list)];
}

/** @param {string} title A column's, which shows its meaning when it is pointed at. */
function columnTitle(title) {
  const meaning = TERMS.get(title) ?? ENVIRONMENTS.get(title);
  return meaning ? element("abbr", { title: meaning.replaceAll("`", "") }, title) : title;
}

/**
 * A task set's name, with its environment's if it has one.
 * @param {Suite} suite
 * @param {string} name
 */
function taskSetTitle({ taskSets }, name) {
  const benchmark = taskSets.find((it) => it.task_set === name)?.benchmark;
  if (!ENVIRONMENTS.has(benchmark)) return name;
  return `${name}: ${ENVIRONMENTS.get(benchmark)}${benchmark === name ? "" : ` (${benchmark})`}`;
}
