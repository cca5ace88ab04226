
// Fills the panes, steps through passes and rewrites, and lights up the partners of what is picked.

const $ = (id) => document.getElementById(id);
const { files, target, source, functions } = JSON.parse($("data").textContent);
// Lines are counted through all the files, each of which has a name and so many lines before it.
const fileOf = (line) => files.findLast(([, before]) => before < line) ?? files[0] ?? ["", 0];
const [file] = fileOf(1);
const graph = new GraphView($("graph"), (node) => pick(node === null ? {} : { node }));

let current; // The function that is shown.
let nodes; // Those of the pass that is shown, by id.
let picked = {}; // Some of `line`, `node`, `instruction` and `rewrite`.
let isChosen = false; // Whether the reader asked for that function by its name.

const passNumber = () => $("pass").valueAsNumber;
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function addRow(pane, text, className, onclick) {
  const row = Object.assign(document.createElement("div"), { textContent: text, className, onclick });
  return pane.appendChild(row);
}

function nodesOf(pass) {
  const entry = ([id, , text, type, line]) => [id, { line, text: `%${id} = ${text}${type && " : " + type}` }];
  return new Map(pass?.drawing?.nodes.map(entry));
}

function showFunction(index) {
  current = functions[index];
  picked = {};
  isChosen = false;
  $("function").value = index;
  $("code").replaceChildren();
  current.code.forEach(([text, node], instruction) => {
    const aligned = text.replace(/^\t(\S+)\t/, (_, mnemonic) => `  ${mnemonic.padEnd(7)} `).replace(/^\t/, "  ");
    addRow($("code"), aligned, node === null ? "aside" : "", () => pickInstruction(instruction));
  });
  if (!current.code.length) listHosts();
  $("code").scrollTo(0, 0);
  $("pass").max = current.passes.length - 1;
  showPass(current.passes.length - 1);
  graph.home();
}

// For a function without code, offers those that have code from its lines.
function listHosts() {
  const lines = new Set(current.passes.at(-1).drawing?.nodes.map((node) => node[4]).filter(Boolean));
  addRow($("code"), "No code of its own:\nit was inlined, or is not needed.", "aside");
  functions.forEach(({ name, code }, index) => {
    if (code.some(([, , line]) => lines.has(line))) addRow($("code"), `→ ${name}`, "", () => showFunction(index));
  });
}

function showPass(number) {
  const pass = current.passes[number];
  $("pass").value = number;
  $("pass-name").textContent = `${number + 1}/${current.passes.length} ${pass.name}`;
  $("rewrite").max = pass.rewrites.length;
  $("rewrite").disabled = !pass.rewrites.length;
  nodes = nodesOf(pass);
  graph.show(pass.drawing, listChanges(number));
  pick(picked.rewrite === undefined ? picked : {});
}

// Lists what a pass did, its rewrites, and how its graph differs from the one before. Gives the marks for nodes.
function listChanges(number) {
  const [before, pass] = [current.passes[number - 1], current.passes[number]];
  const [pane, marks, old] = [$("changes"), new Map(), nodesOf(before)];
  pane.replaceChildren();
  addRow(pane, pass.purpose, "purpose");
  for (const [line, text] of pass.findings) {
    addRow(pane, line ? `Line ${line - fileOf(line)[1]}: ${text}` : text, "finding", () => pick({ line }));
  }
  pass.rewrites.forEach(({ rule, before, after }, rewrite) => {
    addRow(pane, `${rule}\n    ${before}\n  → ${after}`, "rewrite", () => pick({ rewrite }));
  });
  if (!before?.drawing || !pass.drawing) {
    addRow(pane, before ? "Too large to compare." : `The graph begins with ${plural(nodes.size, "node")}.`, "aside");
    return marks;
  }
  const [inputs, oldInputs] = [pass, before].map(({ drawing }) => Map.groupBy(drawing.edges, ([, to]) => to));
  const sources = (edges, node) => String(edges.get(node)?.map(([from]) => from));
  for (const [node, { text }] of nodes) {
    const isSame = old.get(node)?.text === text && sources(inputs, node) === sources(oldInputs, node);
    if (isSame) continue;
    marks.set(node, old.has(node) ? "changed" : "added");
    addRow(pane, `${old.has(node) ? "~" : "+"} ${text}`, marks.get(node), () => pick({ node }));
  }
  for (const [node, { text }] of old) {
    if (!nodes.has(node)) addRow(pane, `− ${text}`, "removed", () => (showPass(number - 1), pick({ node })));
  }
  pane.scrollTo(0, 0);
  return marks;
}

// A line leads to a function with instructions from it, or else with nodes. It leads to one without
// code only from another such.
function pickLine(line) {
  const hasCode = ({ code }) => code.some((row) => row[2] === line);
  const hasNodes = ({ passes }) => passes.some(({ drawing }) => drawing?.nodes.some((node) => node[4] === line));
  if (!hasCode(current) && !(isChosen && hasNodes(current))) {
    const nearest = functions.toSorted((a, b) => (a.line > line) - (b.line > line) || b.line - a.line);
    const isOwner = (other) => hasNodes(other) && (other.code.length > 0 || !current.code.length);
    const owner = nearest.find(hasCode) ?? [current, ...nearest].find(isOwner) ?? current;
    if (owner !== current) showFunction(functions.indexOf(owner));
  }
  pick({ line });
}

function pickInstruction(instruction) {
  const [, node] = current.code[instruction];
  if (node !== null && !nodes.has(node)) showPass(current.passes.length - 1);
  pick({ instruction });
}

// A node and all that took over its work, as it was replaced or folded into an instruction.
function withHeirs(node) {
  const all = new Set([node]);
  for (const member of all) current.heirs[member]?.forEach((heir) => all.add(heir));
  return all;
}

// The line, the nodes and a test for the instructions that belong to what is picked.
function partners() {
  const ofNode = (node) => ((all) => ([, owner]) => all.has(owner))(withHeirs(node));
  if (picked.line !== undefined) {
    const ids = [...nodes.keys()].filter((id) => nodes.get(id).line === picked.line);
    const isLit = ([, , line]) => line === picked.line;
    const details = `line ${picked.line - fileOf(picked.line)[1]}: ${plural(ids.length, "node")}, ${plural(current.code.filter(isLit).length, "instruction")}`;
    return { line: picked.line, ids, isLit, details };
  }
  if (picked.instruction !== undefined) {
    const [text, node, line] = current.code[picked.instruction];
    if (node === null) return { details: /^\t[^.]/.test(text) ? "A move of the register allocator." : "" };
    const ids = [...nodes.keys()].filter((id) => withHeirs(id).has(node));
    return { line, ids, isLit: ([, owner]) => owner === node, details: nodes.get(node)?.text };
  }
  if (picked.rewrite !== undefined) {
    const { before, after, node, line } = current.passes[passNumber()].rewrites[picked.rewrite];
    return { line, ids: [node], isLit: ofNode(node), details: `${before}  →  ${after}` };
  }
  if (picked.node !== undefined) {
    const { line, text = `%${picked.node} is not in this pass.` } = nodes.get(picked.node) ?? {};
    return { line, ids: [picked.node], isLit: ofNode(picked.node), details: text };
  }
  return { details: "Pick a line, a node or an instruction." };
}

function pick(what) {
  picked = what;
  const { line, ids = [], isLit = () => false, details } = partners();
  const { rewrites } = current.passes[passNumber()];
  const step = (picked.rewrite ?? -1) + 1;
  $("rewrite").value = step;
  $("rewrite-name").textContent = step ? `${step}/${rewrites.length} ${rewrites[step - 1].rule}` : plural(rewrites.length, "rewrite");
  $("details").textContent = $("details").title = details ?? "";

  for (const element of document.querySelectorAll(".lit, .picked")) element.classList.remove("lit", "picked");
  const [lines, code] = ["source", "code"].map((id) => $(id).children);
  const changes = $("changes").getElementsByClassName("rewrite");
  light($("source"), [lines[line - 1]], lines[picked.line - 1]);
  light($("graph"), ids.map((id) => graph.nodes.get(id)), graph.nodes.get(picked.node));
  light($("code"), current.code.map((row, at) => isLit(row) && code[at]), code[picked.instruction]);
  light($("changes"), [], changes[picked.rewrite]);
  for (const { from, to, path } of graph.edges) {
    if (from === picked.node || to === picked.node) path.classList.add("lit");
  }
}

// Scrolls only if nothing of what is lit can be seen.
function light(pane, elements, chosen) {
  const lit = [chosen, ...elements].filter(Boolean);
  for (const element of lit) element.classList.add("lit");
  chosen?.classList.add("picked");
  const view = pane.getBoundingClientRect();
  const isInView = (element) => {
    const { top, bottom, left, right } = element.getBoundingClientRect();
    return top >= view.top && bottom <= view.bottom && right > view.left + 20 && left < view.right - 20;
  };
  if (!lit.some(isInView)) lit[0]?.scrollIntoView({ block: "center", inline: pane === graph.pane ? "center" : "start" });
}

document.title = `${file} · Seaway`;
$("file").textContent = file;
$("target").textContent = target;
source.forEach((text, at) => {
  const [name, before] = fileOf(at + 1);
  const { dataset } = addRow($("source"), text, "", () => pickLine(at + 1));
  dataset.line = at + 1 - before;
  if (at === before && files.length > 1) dataset.file = name;
});

// The reader's own functions come first, in the order of the source.
functions.sort((a, b) => !a.line - !b.line || a.line - b.line);
for (const namesakes of Map.groupBy(functions, ({ name, line }) => [name, line].join()).values()) {
  namesakes.slice(1).forEach((later, at) => (later.name += ` (${at + 2})`));
}
for (const [label, group] of Map.groupBy(functions.entries(), ([, { line }]) => (line ? fileOf(line)[0] : "Runtime"))) {
  const options = group.map(([index, { name, code }]) => new Option(code.length ? name : `${name} (no code)`, index));
  $("function").appendChild(Object.assign(document.createElement("optgroup"), { label })).append(...options);
}

$("function").onchange = () => {
  showFunction($("function").value);
  isChosen = true;
  light($("source"), [$("source").children[current.line - 1]]);
};
// The arrows go through the lines of the source and of the assembly.
for (const [id, what, pickAt] of [["source", "line", (at) => pickLine(at + 1)], ["code", "instruction", pickInstruction]]) {
  $(id).addEventListener("keydown", (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step || event.shiftKey || event.ctrlKey || event.altKey || event.metaKey || !current) return;
    const rows = [...$(id).children];
    const from = rows.findIndex((row) => row.matches(picked[what] === undefined ? ".lit" : ".picked"));
    const count = what === "line" ? rows.length : current.code.length;
    if (from + step >= 0 && from + step < count) pickAt(from + step);
    event.preventDefault();
  });
}
$("pass").oninput = () => showPass(passNumber());
$("rewrite").oninput = ({ target: { valueAsNumber: step } }) => pick(step ? { rewrite: step - 1 } : {});
$("zoom-in").onclick = () => graph.zoom(graph.scale * 1.25);
$("zoom-out").onclick = () => graph.zoom(graph.scale / 1.25);
$("zoom-fit").onclick = () => graph.fit();
document.addEventListener("keydown", ({ key }) => key === "Escape" && pick({}));

const ownCode = ({ code }) => code.filter(([, , line]) => line).length;
if (functions.length) showFunction(functions.indexOf(functions.reduce((a, b) => (ownCode(b) > ownCode(a) ? b : a))));
