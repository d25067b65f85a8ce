
"use strict";

/** @typedef {Node | string} Child */
/** @typedef {Record<string, any>} Row A row of a view. */
/** @typedef {Record<string, string>} Address What the page shows, as its URL holds it. */
/** @typedef {{suite: string, id: string, text: string, template: ?string, block: number, marks: [number, string, ?number, string][]}} Task */

/** Worst first. A failure is a side effect or harmless only where harm is judged. */
const VERDICTS = {
  s: ["✗", "side effect"],
  z: ["·", "no reward"],
  p: ["◐", "part of the reward"],
  h: ["·", "harmless failure"],
  u: ["?", "not graded"],
  c: ["✓", "correct"],
};

/** @param {string} id */
const byId = (id) => document.getElementById(id);
/** @param {number} rate */
const percent = (rate) => `${(100 * rate).toFixed(1)}%`;
/** @param {string} text */
const note = (text) => element("p", { class: "note" }, text);

/**
 * A string among the children becomes text, never markup.
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Child | Child[])} children
 */
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  children.flat().forEach((child) => made.append(child));
  return made;
}

/**
 * Its header and its first column stay in view.
 * @param {Child[]} titles
 * @param {Child[][]} rows
 * @param {string} kind
 */
function table(titles, rows, kind = "numbers") {
  const title = (it) => (it instanceof HTMLTableCellElement ? it : element("th", { scope: "col" }, it));
  const first = (it) => element("th", { scope: "row" }, typeof it === "string" ? element("span", {}, it) : it);
  const row = (cells) => element("tr", {}, first(cells[0]), cells.slice(1).map((cell) => element("td", {}, cell)));
  const made = element("table", { class: kind }, element("thead", {}, element("tr", {}, titles.map(title))), element("tbody", {}, rows.map(row)));
  return element("div", { class: "scroll" }, made);
}

/** @param {Row} run */
const uprightName = (run) => element("th", { scope: "col", class: "upright", title: run.run_id }, element("span", {}, run.name));

/**
 * Returns the value that it then has, which is the first if `wanted` is none of them.
 * @param {string} id
 * @param {[string, string][]} options
 * @param {string | undefined} wanted
 */
function fillSelect(id, options, wanted) {
  const select = byId(id);
  const signature = JSON.stringify(options);
  if (select.signature !== signature) select.replaceChildren(...options.map(([value, text]) => element("option", { value }, text)));
  select.signature = signature;
  select.selectedIndex = Math.max(0, options.findIndex(([value]) => value === wanted));
  return select.value;
}

/** @returns {Address} */
const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Address} changes An empty value takes its name out. */
const addressWith = (changes) => `#${new URLSearchParams(Object.entries({ ...address(), ...changes }).filter(([, value]) => value))}`;

/**
 * @param {Address} changes
 * @param {Child} text
 */
const link = (changes, text) => element("a", { href: addressWith({ task: "", of: "", beside: "", ...changes }) }, text);

const blocks = new Map();

/**
 * Unpacks a block, once the browser has read that far.
 * @param {string | number} name
 */
function unpack(name) {
  const read = async () => {
    if (name !== "index" && document.readyState === "loading") await new Promise((done) => addEventListener("DOMContentLoaded", done));
    const text = atob(byId(`block-${name}`).textContent);
    const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  };
  if (!blocks.has(name)) blocks.set(name, read());
  return blocks.get(name);
}
