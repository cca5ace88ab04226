// Draws the parts of a parse's page, and lights up in each what is picked in another.
"use strict";

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const ruleNamed = new Map(data.rules.flatMap((rule) => [[rule.reported, rule], [rule.name, rule]]));

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

/** The place of the last member of a sorted list that is at most `wanted`. */
function lastAtMost(sorted, wanted) {
  let [low, high] = [0, sorted.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= wanted) low = middle;
    else high = middle;
  }
  return low;
}

/** The text, in lines. Those of a block are made only when it comes into view. */
class TextPane {
  static BLOCK_LINES = 100;
  starts = [];
  numbers = [];
  blocks = [];
  lit = null;

  constructor(pane, onPick) {
    // A very long line goes on in the next, which has no number.
    let number = 0;
    for (const { index } of data.text.matchAll(/[^\n]{0,1999}\n|[^\n]{1,2000}|(?<![^\n])$/gu)) {
      this.starts.push(index);
      this.numbers.push(index === 0 || data.text[index - 1] === "\n" ? ++number : "");
    }
    const watcher = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) {
        if (isIntersecting && !target.firstChild) this.draw(target);
      }
    });
    for (let first = 0; first < this.starts.length; first += TextPane.BLOCK_LINES) {
      const block = pane.appendChild(element("div", { first }));
      block.style.minHeight = `${Math.min(TextPane.BLOCK_LINES, this.starts.length - first)}lh`;
      this.blocks.push(block);
      watcher.observe(block);
    }
    pane.onclick = (event) => {
      const line = event.target.closest(".line");
      if (line && getSelection().isCollapsed) onPick(this.offsetAt(line, event));
    };
  }

  draw(block) {
    const starts = this.starts.slice(block.first, block.first + TextPane.BLOCK_LINES);
    block.replaceChildren(...starts.map((_, at) => this.line(block.first + at)));
  }

  line(index) {
    const start = this.starts[index];
    const end = this.starts[index + 1] ?? data.text.length;
    const line = element("div", { className: "line", start });
    line.dataset.line = this.numbers[index];
    let done = start;
    const mark = (from, to, className) => {
      const isHere = from === to ? lastAtMost(this.starts, from) === index : from < end && to > start;
      if (!isHere) return;
      [from, to] = [Math.max(from, done), Math.min(to, end)];
      const inside = from < to ? [data.text.slice(from, to)] : [];
      line.append(data.text.slice(done, from), element("mark", { className }, ...inside));
      done = to;
    };
    if (this.lit) mark(...this.lit, "lit");
    if (data.failure) {
      const { at } = data.failure;
      mark(at, at + data.text.slice(at, at + 2).match(/^.?/u)[0].length, "stop");
    }
    line.append(data.text.slice(done, end));
    return line;
  }

  /** The offset of the character under the pointer. */
  offsetAt(line, { clientX, clientY }) {
    const { offsetNode, offset } = document.caretPositionFromPoint(clientX, clientY);
    const range = new Range();
    range.setStart(line, 0);
    range.setEnd(offsetNode, offset);
    const caret = line.start + range.toString().length;
    // The caret is at the nearer edge of the character.
    if (offset > 0) range.setStart(offsetNode, offset - 1);
    const { right, top, bottom } = range.getBoundingClientRect();
    return caret - Number(offset > 0 && clientX < right && clientY > top && clientY < bottom);
  }

  light(range) {
    this.lit = range;
    this.blocks.filter((block) => block.firstChild).forEach((block) => this.draw(block));
    $("range").textContent = range ? range.map((at) => this.place(at)).join(" to ") : "";
  }

  place(offset) {
    let line = lastAtMost(this.starts, offset);
    while (!this.numbers[line]) line--;
    return `${this.numbers[line]}:${[...data.text.slice(this.starts[line], offset)].length + 1}`;
  }

  scrollTo(offset) {
    const index = lastAtMost(this.starts, offset);
    const block = this.blocks[Math.floor(index / TextPane.BLOCK_LINES)];
    this.draw(block);
    const line = block.children[index - block.first];
    (line.querySelector("mark") ?? line).scrollIntoView({ block: "nearest" });
  }
}

/** The matches, which are known by their places in the list. Only the rows in view are made. */
class TreePane {
  static ROW_PIXELS = 20;
  static MAX_INDENT = 30;
  folded = new Set();
  picked = null;
  lit = new Set();

  constructor(pane, onPick) {
    const numbers = JSON.parse(data.tree?.matches ?? "[]");
    this.count = numbers.length / 4;
    const column = (at) => Uint32Array.from({ length: this.count }, (_, row) => numbers[4 * row + at]);
    [this.tag, this.depth, this.from, this.to] = [0, 1, 2, 3].map(column);
    this.pane = pane;
    pane.onscroll = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(pane);
    pane.onclick = ({ target }) => {
      const match = target.closest(".row")?.match;
      if (target.matches(".fold:not(:empty)")) this.fold(match, !this.folded.has(match));
      else if (match !== undefined) onPick(match);
    };
    // The arrows move in the tree also after a click in the text, which is how a match is picked.
    const onKey = (event) => {
      const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      const folds = { ArrowLeft: true, ArrowRight: false }[event.key];
      if (!this.count || event.shiftKey || event.ctrlKey || event.altKey || event.metaKey) return;
      if (step) onPick(this.shown[this.shown.indexOf(this.picked) + step] ?? this.picked);
      else if (folds !== undefined && this.picked !== null) this.fold(this.picked, folds);
      else return;
      event.preventDefault();
    };
    pane.addEventListener("keydown", onKey);
    $("text").addEventListener("keydown", (event) => this.picked !== null && onKey(event));
    this.list();
  }

  rule(match) {
    return data.tags[this.tag[match]][1];
  }

  /** The grammar's rule that a match is of, or else that it lies in, as a capture or `<sym>` does. */
  ownRule(match) {
    for (let above = match, depth = this.depth[match] + 1; above >= 0; above--) {
      if (this.depth[above] >= depth) continue;
      depth = this.depth[above];
      if (ruleNamed.has(this.rule(above))) return this.rule(above);
    }
    return null;
  }

  /** The matches of a rule, or of a proto's candidates. */
  matchesOf(name) {
    const isOfRule = data.tags.map(([, rule]) => rule === name || rule?.startsWith(`${name}:`));
    return Uint32Array.from(this.tag.keys()).filter((match) => isOfRule[this.tag[match]]);
  }

  fold(match, isFolded) {
    this.folded[isFolded ? "add" : "delete"](match);
    this.list();
  }

  list() {
    this.shown = [];
    for (let match = 0, foldedAt = Infinity; match < this.count; match++) {
      if (this.depth[match] > foldedAt) continue;
      foldedAt = this.folded.has(match) ? this.depth[match] : Infinity;
      this.shown.push(match);
    }
    $("rows").style.height = `${this.shown.length * TreePane.ROW_PIXELS}px`;
    this.draw();
  }

  draw() {
    const first = Math.floor(this.pane.scrollTop / TreePane.ROW_PIXELS);
    const inView = this.shown.slice(first, first + this.pane.clientHeight / TreePane.ROW_PIXELS + 2);
    $("rows").replaceChildren(...inView.map((match, at) => this.row(match, first + at)));
  }

  row(match, place) {
    const [depth, from, to] = [this.depth[match], this.from[match], this.to[match]];
    const arrow = this.depth[match + 1] > depth ? [this.folded.has(match) ? "▸" : "▾"] : [];
    const label = match === 0 ? this.rule(match) : data.tags[this.tag[match]][0];
    const row = element(
      "div",
      { className: "row", match },
      depth > TreePane.MAX_INDENT ? `[${depth}] ` : "",
      element("span", { className: "fold" }, ...arrow),
      element("b", {}, label),
      data.text.slice(from, Math.min(to, from + 200)).replace(/\r?\n/g, "↵"),
    );
    row.classList.toggle("picked", match === this.picked);
    row.classList.toggle("lit", this.lit.has(match));
    row.style.top = `${place * TreePane.ROW_PIXELS}px`;
    row.style.paddingLeft = `${1 + 2 * Math.min(depth, TreePane.MAX_INDENT)}ch`;
    return row;
  }

  /** The innermost match that holds the character at an offset. */
  matchAt(offset) {
    return Math.max(this.from.findLastIndex((from, match) => from <= offset && offset < this.to[match]), 0);
  }

  light(match, others) {
    this.picked = match;
    this.lit = new Set(others);
    for (let above = match - 1, depth = this.depth[match]; above >= 0; above--) {
      if (this.depth[above] >= depth) continue;
      depth = this.depth[above];
      this.folded.delete(above);
    }
    this.list();
    if (match === null) return;
    const [top, { scrollTop, clientHeight }] = [lastAtMost(this.shown, match) * TreePane.ROW_PIXELS, this.pane];
    if (top < scrollTop || top + TreePane.ROW_PIXELS > scrollTop + clientHeight) {
      this.pane.scrollTop = top - clientHeight / 2;
    }
    this.draw();
  }
}

/** The table of each rule's work, and the diagrams. */
class RulePanes {
  constructor(onPick) {
    const most = [0, 1, 2, 3].map((at) => data.rules.reduce((most, rule) => Math.max(most, rule.counts[at]), 1));
    for (const rule of data.rules) {
      const cells = rule.counts.map((count, at) => {
        const cell = element("td", { className: count ? "" : "zero" }, count.toLocaleString("en"));
        cell.style.setProperty("--share", `${(100 * count) / most[at]}%`);
        return cell;
      });
      rule.row = element("tr", { onclick: () => onPick(rule.name) }, element("td", {}, element("button", {}, rule.name)), ...cells);
      rule.figure = element("figure", { innerHTML: rule.svg });
      const svg = rule.figure.firstElementChild;
      svg.style.width = `${svg.viewBox.baseVal.width}px`;
      rule.figure.prepend(element("figcaption", {}, element("b", {}, rule.name), element("span", {}, rule.place)));
      rule.figure.onclick = ({ target }) => onPick(target.closest(".nonterminal")?.textContent.trim() ?? rule.name);
      $("diagrams").append(rule.figure);
    }
    document.querySelectorAll("th").forEach((heading, column) => (heading.onclick = () => this.sort(column)));
    this.sort(1);
  }

  sort(column) {
    const order = column === 0 ? "ascending" : "descending";
    document.querySelectorAll("th").forEach((heading, at) => (heading.ariaSort = at === column ? order : null));
    const compare = (a, b) => (column ? b.counts[column - 1] - a.counts[column - 1] : a.name.localeCompare(b.name));
    data.rules.toSorted(compare).forEach((rule) => $("counts").append(rule.row));
  }

  light(name) {
    for (const { name: own, reported, row, figure } of data.rules) {
      for (const part of [row, figure]) {
        if (part.classList.toggle("picked", name === own || name === reported)) {
          part.scrollIntoView({ block: "nearest", inline: "start" });
        }
      }
    }
  }
}

const text = new TextPane($("text"), (offset) => data.tree && pickMatch(tree.matchAt(offset)));
const tree = new TreePane($("tree"), (match) => {
  pickMatch(match ?? 0);
  text.scrollTo(tree.from[match ?? 0]);
});
const rules = new RulePanes(pickRule);
let tour = null; // The rule that is picked, its matches, and which of them is shown.

function pickMatch(match) {
  light([tree.from[match], tree.to[match]], match, tree.ownRule(match));
}

/** Shows a rule's first match, or if it is picked already its next. */
function pickRule(name, step = 1) {
  const { matches, at } = tour?.name === name ? tour : { matches: tree.matchesOf(name), at: -1 };
  if (!matches.length) return light(null, null, name);
  const next = { name, matches, at: (at + step + matches.length) % matches.length };
  const match = matches[next.at];
  light([tree.from[match], tree.to[match]], match, name, next);
  text.scrollTo(tree.from[match]);
}

function light(range, match, rule, newTour = null) {
  tour = newTour;
  $("stepper").hidden = !tour;
  $("step").textContent = tour ? `${rule}: match ${tour.at + 1} of ${tour.matches.length.toLocaleString("en")}` : "";
  text.light(range);
  tree.light(match, tour?.matches);
  rules.light(rule);
}

function showFailure({ at, place, message, expected, inside }) {
  const button = (name, start) => {
    const onclick = () => {
      light(start < at ? [start, at] : null, null, name);
      text.scrollTo(start);
    };
    return element("li", {}, element("button", { onclick }, name));
  };
  $("status").className = "failed";
  $("status").textContent = `fails at ${place}`;
  $("result-title").textContent = "Failure";
  $("message").textContent = `${place}: ${message}`;
  expected.forEach((wanted) => $("expected").append(element("li", {}, wanted)));
  inside.slice(-200).forEach(([name, start]) => $("inside").append(button(name, start)));
  data.rules.filter((rule) => rule.wasTriedLast).forEach((rule) => $("tried").append(button(rule.name, at)));
  $("tree").hidden = true;
  $("failure").hidden = $("to-failure").hidden = false;
  $("to-failure").onclick = () => {
    light(null, null, null);
    text.scrollTo(at);
  };
  text.scrollTo(at);
}

$("title").textContent = data.title;
document.title = `${data.title} · Seaway`;
document.addEventListener("keydown", ({ key }) => key === "Escape" && light(null, null, null));
$("previous").onclick = () => pickRule(tour.name, -1);
$("next").onclick = () => pickRule(tour.name);
if (data.failure) {
  showFailure(data.failure);
} else {
  const count = `${tree.count.toLocaleString("en")} ${tree.count === 1 ? "match" : "matches"}`;
  $("status").textContent = data.tree.isCut ? `parses; the tree shows its first ${count}` : `parses, with ${count}`;
}
