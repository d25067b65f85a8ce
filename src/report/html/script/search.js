
// Finds words in transcripts, a block at a time, so that the page stays usable meanwhile.

/** How many characters of a transcript are shown on either side of a match. */
const EXCERPT = { before: 50, after: 110 };

/**
 * The latest search. `hits` has, by task number, an excerpt for each run that matches.
 * @type {{key: string, hits: Map<number, Map<number, string>>, progress: number}}
 */
let search = { key: "", hits: new Map(), progress: 1 };
let searching = Promise.resolve();

/**
 * A pattern for each word or quoted phrase. Case, quotation marks, line breaks and the shape of an apostrophe do not matter.
 * @param {string} query
 */
function patternsOf(query = "") {
  const pieces = query.match(/["“”„][^"“”„]+["“”„]?|[^\s"“”„]+/g) ?? [];
  const wordsOf = (piece) => piece.split(/[\s"“”„]+/).map((word) => word.replace(/^['‘’]+|['‘’]+$/g, "")).filter(Boolean);
  const escaped = (word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/['‘’ʼ]/g, "['‘’ʼ]");
  // A call's arguments are JSON, in which a line break or a quotation mark follows a backslash.
  const gap = `(?:[\\s"“”„'‘’]|\\\\[nt"])+`;
  return pieces.map(wordsOf).filter((words) => words.length).map((words) => new RegExp(words.map(escaped).join(gap), "i"));
}

/**
 * The text, with each match marked.
 * @param {string} text
 * @param {RegExp[]} patterns
 */
function highlighted(text, patterns) {
  if (!patterns.length) return [text];
  const any = new RegExp(`(${patterns.map((it) => it.source).join("|")})`, "i");
  return text.split(any).map((part, at) => (at % 2 ? element("mark", {}, part) : part));
}

/**
 * Starts a search unless it is the latest already. A newer one stops it.
 * @param {Suite} suite
 * @param {string} query
 * @param {() => void} showProgress Called after each block.
 */
function searchTranscripts({ name, tasks }, query, showProgress) {
  const key = JSON.stringify([name, query]);
  if (key === search.key) return;
  const patterns = patternsOf(query);
  const names = patterns.length ? [...new Set(tasks.map((task) => task.block))] : [];
  const own = { key, hits: new Map(), progress: names.length ? 0 : 1 };
  search = own;
  const work = async () => {
    for (const [at, name] of names.entries()) {
      // Keeping every block would take too much memory.
      const block = await (blocks.get(name) ?? readBlock(name));
      await new Promise((done) => setTimeout(done));
      if (search !== own) return;
      searchBlock(block, patterns, own.hits);
      own.progress = (at + 1) / names.length;
      showProgress();
    }
  };
  searching = work();
}

/**
 * An episode matches if each pattern is somewhere in its transcript, or in what is said about it.
 * @param {Row} block
 * @param {RegExp[]} patterns
 * @param {Map<number, Map<number, string>>} hits
 */
function searchBlock({ lines, episodes }, patterns, hits) {
  const texts = lines.map(([, tool, content]) => (tool ? `${tool} ${content}` : content));
  const matches = patterns.map((pattern) => texts.map((text) => pattern.test(text)));
  for (const episode of episodes) {
    const remarks = [episode.reason, episode.request ?? "", ...[...episode.facts, ...(episode.notes ?? [])].map(([, text]) => text)];
    const found = patterns.map((pattern, at) => texts[episode.lines.find((line) => matches[at][line])] ?? remarks.find((text) => pattern.test(text)));
    if (found.includes(undefined)) continue;
    const { index, 0: match } = patterns[0].exec(found[0]);
    const start = Math.max(0, index - EXCERPT.before);
    // A plain slice would keep the whole text in memory.
    const excerpt = [...found[0].slice(start, index + match.length + EXCERPT.after)].join("");
    hits.set(episode.task, (hits.get(episode.task) ?? new Map()).set(episode.run, (start ? "…" : "") + excerpt));
  }
}
