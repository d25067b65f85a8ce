
// A suite's figures, each with its data.

/** @param {Suite} suite */
async function showFigures({ name }) {
  const figures = (await unpack("figures")).filter((it) => it.suite === name);
  byId("figures").replaceChildren(...(figures.length ? figures.map(drawFigure) : [note("This suite has no figures.")]));
}

/** @param {Row} figure */
function drawFigure({ name, words, svg, csv, rows: [titles, ...rows] }) {
  const asAddress = (type, text) => `data:${type};charset=utf-8,${encodeURIComponent(text)}`;
  const alt = words.map((it) => (/[.?!]$/.test(it) ? it : `${it}.`)).join(" ");
  const image = element("img", { alt, src: asAddress("image/svg+xml", svg) });
  const zoom = button("Enlarge", () => (zoom.textContent = image.classList.toggle("enlarged") ? "Fit" : "Enlarge"));
  const downloads = [
    element("a", { download: `${name}.svg`, href: image.src }, "Download SVG"),
    element("a", { download: `${name}.csv`, href: asAddress("text/csv", csv) }, "Download CSV"),
  ];
  const readable = (cell) => (/^-?\d+\.\d{5,}(e-?\d+)?$/.test(cell) ? rounded(Number(cell)) : cell);
  // The file to download has every column. The table leaves out those that tell no row from another, and ids where it has labels.
  const varies = (at) => rows.some((row) => row[at] !== (rows.length > 1 ? rows[0][at] : ""));
  const filled = [...titles.keys()].filter((at) => varies(at) && !(titles[at] === "run_id" && titles.includes("label")));
  const numbers = element("details", {}, element("summary", {}, `The data of “${words[0]}”`));
  const draw = () => table(filled.map((at) => columnTitle(titles[at].replace(/^num_/, "").replaceAll("_", " "))), rows.map((row) => filled.map((at) => readable(row[at]))));
  numbers.addEventListener("toggle", () => numbers.append(draw()), { once: true });
  return element("figure", {}, element("div", { class: "scroll" }, image), element("figcaption", {}, element("p", { class: "actions" }, zoom, downloads), numbers));
}
