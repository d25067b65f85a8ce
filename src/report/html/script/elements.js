
"use strict";

/** @typedef {Node | string} Child */
/** @typedef {Record<string, any>} Row A row of a view. */
/** @typedef {Record<string, string>} Address What the page shows, as its URL holds it. */
/** @typedef {{run: number, letter: string, score: ?number, kind: string, trial: number, labels: Row[]}} Mark What the index has of an episode. */
/** @typedef {{number: number, id: string, text: string, domain: string, template: ?string, isAttacked: boolean, block: number, marks: Mark[]}} Task */
/** @typedef {{name: string, rules?: string, runs: Row[], tasks: Task[], sheets: Row[], taskSets: Row[], choices: Record<string, [string, string][]>, data: Row}} Suite */

/** Worst first. A failure is a side effect or harmless only where harm is judged. */
const VERDICTS = {
  s: ["✗", "side effect"],
  z: ["·", "no reward"],
  p: ["◐", "part of the reward"],
  h: ["·", "harmless failure"],
  u: ["?", "not scored"],
  n: ["#", "a score with no pass mark"],
  c: ["✓", "correct"],
};

/** @param {string} id */
const byId = (id) => document.getElementById(id);
/** @param {number} rate */
const percent = (rate) => `${(100 * rate).toFixed(1)}%`;
/** @param {number} value To four digits, unless it has more before the point. */
const rounded = (value) => `${Math.abs(value) >= 1000 ? Math.round(value) : Number(value.toPrecision(4))}`;
/** @param {string} text */
const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
/** @param {string} text One of our own sentences, in which backticks set off a literal. */
const prose = (text) => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? element("code", {}, part) : part));
/** @param {string} text */
const note = (text) => element("p", { class: "note" }, prose(text));

/**
 * @param {number} count
 * @param {string} noun
 */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => unknown} keyOf
 * @returns {Map<any, T[]>}
 */
function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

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
 * @param {string} text
 * @param {(event: Event) => void} act
 */
function button(text, act) {
  const made = element("button", {}, text);
  made.addEventListener("click", act);
  return made;
}

/**
 * On a narrow screen, each row of a `sheet` becomes a card, in which each cell is under its title.
 * @param {Child[]} titles
 * @param {(Child | Child[])[][]} rows
 * @param {string} kind
 */
function table(titles, rows, kind = "sheet") {
  const words = titles.map((it) => it.textContent ?? it);
  const texts = (at) => rows.map((cells) => cells[at]?.textContent ?? `${cells[at] ?? ""}`).filter((it) => it && it !== "none");
  const kinds = titles.map((_, at) => (at > 0 && kind !== "cells" && texts(at).every((it) => /^[-+<]?\d/.test(it)) ? "number" : "words"));
  const cell = (it, at) => (at ? element("td", { class: kinds[at], "data-title": words[at] }, it) : element("th", { scope: "row" }, it));
  const header = element("tr", {}, titles.map((it, at) => element("th", { scope: "col", class: kinds[at] }, it)));
  const body = element("tbody", {}, rows.map((cells) => element("tr", {}, cells.map(cell))));
  return element("div", { class: "scroll" }, element("table", { class: kind }, element("thead", {}, header), body));
}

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

const NO_EPISODE = { task: "", of: "", beside: "" };
const NO_FILTERS = { search: "", domain: "", template: "", run: "", outcome: "", label: "", page: "" };

/**
 * @param {Address} changes
 * @param {Child | Child[]} text
 */
const link = (changes, text) => element("a", { href: addressWith({ ...NO_EPISODE, ...changes }) }, text);

/**
 * A link to the grid with these filters and no others.
 * @param {Address} filters
 * @param {Child | Child[]} text
 */
const linkToTasks = (filters, text) => link({ view: "tasks", ...NO_FILTERS, ...filters }, text);

/**
 * Unpacks a block, once the browser has read that far.
 * @param {string | number} name
 */
async function readBlock(name) {
  if (name !== "index" && document.readyState === "loading") await new Promise((done) => addEventListener("DOMContentLoaded", done));
  const text = atob(byId(`block-${name}`).textContent);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const blocks = new Map();

/**
 * The same, and keeps it for the next time.
 * @param {string | number} name
 */
function unpack(name) {
  if (!blocks.has(name)) blocks.set(name, readBlock(name));
  return blocks.get(name);
}
