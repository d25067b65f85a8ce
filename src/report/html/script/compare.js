
// Two runs: their paired difference, and the tasks on which they part.

/**
 * @param {Suite} suite
 * @param {Address} wanted
 */
async function showComparison({ runs, tasks, data }, wanted) {
  const options = runs.map((run) => [run.run_id, run.name]);
  const first = fillSelect("a", options, wanted.a);
  const second = fillSelect("b", options, wanted.b ?? options.find(([id]) => id !== first)?.[0]);
  const [a, b] = [first, second].map((id) => runs.find((run) => run.run_id === id));
  if (a === b) return byId("comparison").replaceChildren(note(runs.length > 1 ? "Choose two different runs." : "This suite has only one run."));

  const score = (task, run) => {
    const rewards = marksOf(task, run).map((mark) => mark[2]).filter((reward) => reward !== null);
    return rewards.reduce((sum, reward) => sum + reward, 0) / rewards.length;
  };
  const wins = (winner, loser) => {
    const won = tasks.filter((task) => score(task, winner) > score(task, loser) + 1e-9);
    const row = (task) => [
      link({ task: task.id, of: a.run_id, beside: b.run_id }, task.id),
      marksOf(task, loser).find((mark) => mark[3])?.[3] ?? "",
      element("div", { class: "clamped" }, task.text),
    ];
    const title = element("h3", {}, `${winner.name} does better on ${won.length} ${won.length === 1 ? "task" : "tasks"}`);
    return won.length ? [title, table(["Task", "Failure", "Request"], won.map(row), "")] : [title];
  };
  const pairs = (await unpack(data.pairs)).filter((it) => [it.run_a, it.run_b].every((id) => id === first || id === second));
  byId("comparison").replaceChildren(...differences(pairs, first), ...wins(a, b), ...wins(b, a));
}

/**
 * @param {Row[]} pairs Each has its two runs in either order.
 * @param {string} first The id of run A.
 */
function differences(pairs, first) {
  const row = (it) => {
    const sign = it.run_a === first ? 1 : -1;
    const points = (value) => (it.is_rate ? (100 * value + 0).toFixed(1) : (value + 0).toFixed(3));
    const bounds = () => [sign * it.low, sign * it.high].sort((left, right) => left - right).map(points).join(" to ");
    return [it.measure, `${it.num_tasks}`, it.difference === null ? "" : points(sign * it.difference), it.withheld ? `none, since ${it.withheld}` : bounds()];
  };
  const isThin = pairs.some((it) => !it.withheld && it.num_differing_templates < 10);
  const caution = isThin ? " Where fewer than ten templates differ it is unreliable, and `workbench compare` has the exact test." : "";
  if (!pairs.length) return [note("These runs have no task in common.")];
  return [table(["Measure", "Tasks in both", "A less B, in points", "Paired 95% interval"], pairs.map(row)), note(`The interval is clustered by template.${caution}`)];
}
