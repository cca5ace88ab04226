// Draws one state of a graph, and lets the reader move around in it.
"use strict";

class GraphView {
  constructor(pane, onPick) {
    this.pane = pane;
    this.scale = 1;
    let hasMoved = false;
    let grip = null; // Where a drag began, and how far the pane was scrolled then.
    pane.onpointerdown = ({ target, clientX, clientY, offsetX, offsetY, pointerType }) => {
      const isOnScrollbar = target === pane && (offsetX >= pane.clientWidth || offsetY >= pane.clientHeight);
      hasMoved = false;
      grip = pointerType === "mouse" && !isOnScrollbar ? [clientX, clientY, pane.scrollLeft, pane.scrollTop] : null;
    };
    pane.onpointermove = ({ buttons, clientX, clientY }) => {
      if (buttons !== 1) grip = null;
      if (!grip) return;
      const [x, y, left, top] = grip;
      hasMoved ||= Math.hypot(clientX - x, clientY - y) > 3;
      if (hasMoved) pane.scrollTo(left + x - clientX, top + y - clientY);
    };
    pane.onclick = (event) => {
      const node = event.target.closest(".node");
      if (!hasMoved) onPick(node && Number(node.dataset.node));
    };
    pane.onwheel = (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoom(this.scale * Math.exp(-event.deltaY / 400), [event.clientX, event.clientY]);
    };
  }

  // `marks` has "added" or "changed" for the ids of some nodes.
  show(drawing, marks) {
    this.drawing = drawing;
    this.nodes = new Map();
    this.edges = [];
    if (!drawing) {
      this.pane.replaceChildren(Object.assign(document.createElement("p"), { textContent: "This graph is too large to draw." }));
      return;
    }
    this.svg = shape(null, "svg", { viewBox: `0 0 ${drawing.size.join(" ")}` });
    for (const kind of ["control", "memory", "data"]) {
      const size = { markerWidth: 7, markerHeight: 7, refX: 6, refY: 3.5, markerUnits: "userSpaceOnUse" };
      const arrow = shape(this.svg, "marker", { id: `${kind}-arrow`, class: kind, orient: "auto", ...size });
      shape(arrow, "path", { d: "M0 0L7 3.5L0 7Z" });
    }
    for (const [x, y, width, height] of drawing.loops) {
      const frame = shape(this.svg, "g", { class: "loop" });
      shape(frame, "rect", { x, y, width, height, rx: 10 });
      shape(frame, "text", { x: x + width - 8, y: y + 14 }, "loop");
    }
    for (const [from, to, kind, isFar, d] of drawing.edges) {
      const path = shape(this.svg, "path", { class: `edge ${kind} ${isFar ? "far" : ""}`, d });
      this.edges.push({ from, to, path });
    }
    for (const [id, kind, , , , [text, type], [x, y, width, height]] of drawing.nodes) {
      const node = shape(this.svg, "g", { class: `node ${kind} ${marks.get(id) ?? ""}`, "data-node": id });
      const middle = x + width / 2;
      shape(node, "rect", { x, y, width, height, rx: type ? 10 : 2 });
      shape(node, "text", { x: middle, y: y + 15 }, text);
      if (type) shape(node, "text", { class: "type", x: middle, y: y + 28 }, type);
      if (marks.has(id)) shape(node, "circle", { cx: x + width - 2, cy: y + 2, r: 4.5 });
      this.nodes.set(id, node);
    }
    this.resize();
    const { scrollLeft, scrollTop } = this.pane;
    this.pane.replaceChildren(this.svg);
    this.pane.scrollTo(scrollLeft, scrollTop);
    const view = this.pane.getBoundingClientRect();
    const { right, bottom } = this.svg.getBoundingClientRect();
    if (right < view.left + 100 || bottom < view.top + 100) this.svg.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  middle() {
    const { left, top } = this.pane.getBoundingClientRect();
    return [left + this.pane.clientWidth / 2, top + this.pane.clientHeight / 2];
  }

  // Keeps what is under a point of the window there.
  zoom(scale, [x, y] = this.middle()) {
    if (!this.drawing) return;
    const before = this.svg.getBoundingClientRect();
    this.scale = Math.min(Math.max(scale, 0.0005), 3);
    this.resize();
    const after = this.svg.getBoundingClientRect();
    const moved = (at, start, extent) => after[start] + ((at - before[start]) * after[extent]) / before[extent] - at;
    this.pane.scrollBy(moved(x, "left", "width"), moved(y, "top", "height"));
  }

  fit() {
    if (!this.drawing) return;
    const [width, height] = this.drawing.size;
    this.zoom(Math.min(this.pane.clientWidth / width, this.pane.clientHeight / height, 1));
    this.svg.scrollIntoView({ block: "center", inline: "center" });
  }

  // Goes to the first node, as large as the width allows while it can still be read.
  home() {
    if (!this.drawing) return;
    this.zoom(Math.max(Math.min(this.pane.clientWidth / this.drawing.size[0], 1), 0.8));
    this.svg.scrollIntoView({ block: "start", inline: "center" });
    this.nodes.get(0).scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  resize() {
    if (!this.drawing) return;
    this.svg.setAttribute("width", Math.max(this.drawing.size[0] * this.scale, 1));
    this.svg.setAttribute("height", Math.max(this.drawing.size[1] * this.scale, 1));
  }
}

function shape(parent, tag, attributes, text) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text) element.textContent = text;
  parent?.append(element);
  return element;
}
