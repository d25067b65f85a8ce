
// The lines of a transcript, and other texts that may be long.

/** A text that is longer, in characters or in lines, is folded. */
const FOLD = { characters: 700, lines: 14, shown: 160 };
const SPEAKERS = new Map([
  ["system", "System prompt"],
  ["user", "To the agent"],
  ["assistant", "Agent"],
  ["reasoning", "Agent's reasoning"],
  ["scripted", "Scripted by the harness, in the agent's place"],
  ["tool", "Result"],
]);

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
const inWords = (value) => (typeof value === "string" ? value : value === undefined ? "" : JSON.stringify(value));
/** @param {string} text With the matches of the search marked. */
const searched = (text) => highlighted(text, patternsOf(address().search));

/**
 * A text in which the search finds something starts unfolded.
 * @param {string} text
 * @param {() => Child} draw Called once it is to be seen.
 * @param {string} size What stands for it while it is folded, if not its start and its length.
 */
function folded(text, draw = () => element("p", {}, searched(text)), size = "") {
  if (text.length <= FOLD.characters && text.split("\n").length <= FOLD.lines) return draw();
  const start = element("span", {}, `${text.slice(0, FOLD.shown).replace(/\s+/g, " ")}… `);
  const made = element("details", { class: "fold" }, element("summary", {}, size || [start, `(${counted(text.length, "character")})`]));
  made.fill = () => made.children.length === 1 && made.append(draw());
  made.addEventListener("toggle", made.fill);
  if (searched(text).length > 1) setFolded(made, false);
  return made;
}

/**
 * @param {HTMLDetailsElement} fold
 * @param {boolean} isFolded
 */
function setFolded(fold, isFolded) {
  if (!isFolded) fold.fill();
  fold.open = !isFolded;
}

/** @param {Row} record A call's arguments or a row of a result, whose fields wrap so that none is out of sight. */
function fields(record) {
  const field = ([name, value]) => element("div", {}, element("i", {}, `${name}: `), searched(inWords(value)));
  return element("div", { class: "fields" }, Object.entries(record).map(field));
}

/** @param {[string, ?string, string]} line Its role, its tool and its content. */
function transcriptLine([role, tool, content]) {
  // A long id would lose digits as a number.
  const value = (tool || role === "tool") && !/[:,[]\s*-?\d{16}/.test(content) ? parsed(content) : undefined;
  let body;
  if (isRecord(value) && Object.keys(value).length) {
    body = folded(content, () => fields(value));
  } else if (Array.isArray(value) && value.length && value.every(isRecord)) {
    body = folded(content, () => element("div", {}, value.map(fields)), counted(value.length, "row"));
  } else {
    body = folded(content, () => element(role === "tool" ? "pre" : "p", {}, searched(content)));
  }
  const speaker = tool ? ["Agent calls ", element("code", {}, searched(tool))] : (SPEAKERS.get(role) ?? role);
  return element("div", { class: role === "assistant" ? "line agent" : "line" }, element("b", {}, speaker), body);
}
