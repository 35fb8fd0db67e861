// Helpers placed before every widget's own module. Text only ever enters the page as text nodes.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const button = (text, onclick) => html("button", { type: "button", onclick }, text);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const percent = (share) => `${(100 * share).toFixed(2)} %`;

function nearest(values, wanted) {
  const gaps = values.map((value) => Math.abs(value - wanted));
  return gaps.indexOf(Math.min(...gaps));
}

function commit(model, name, value) {
  model.set(name, value);
  model.save_changes();
}

function watch(model, names, listener) {
  for (const name of names) model.on(`change:${name}`, listener);
}

// Calls `draw` whenever `node` gets a new width, so charts are drawn at their real size.
function onWidth(node, draw) {
  let width = 0;
  new ResizeObserver(() => {
    if (node.clientWidth && node.clientWidth !== width) {
      width = node.clientWidth;
      requestAnimationFrame(draw);
    }
  }).observe(node);
}

function slider(name, range, onValue) {
  const input = html("input", { type: "range", "aria-label": name, ...range });
  const output = html("output", { "aria-live": "off" });
  input.addEventListener("input", () => onValue(Number(input.value)));
  const show = (value, text) => {
    input.value = value;
    input.setAttribute("aria-valuetext", text);
    output.textContent = text;
  };
  const node = html("label", { class: "sv-slider" }, html("span", {}, name), input, output);
  return { node, input, show };
}

function chooser(name, options, onValue) {
  const items = options.map((option) => html("option", { value: option }, option));
  const input = html("select", { "aria-label": name, onchange: () => onValue(input.value) }, ...items);
  return { input, node: html("label", { class: "sv-chooser" }, html("span", {}, name), input) };
}

function tile(name, kind = "") {
  const [value, note] = [html("b", { "data-readout": name }), html("small")];
  const show = (text, detail = "") => ([value.textContent, note.textContent] = [text, detail]);
  return { show, node: html("div", { class: `sv-tile ${kind}` }, html("span", {}, name), value, note) };
}

function roundTicks(low, high, most) {
  const rough = (high - low) / most;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, index) => {
    const value = (first + index) * step;
    return [value, String(Number(value.toPrecision(10)))];
  });
}

// Fills `host` with empty axes. An axis is { range, label, ticks? }, and a tick is [value, text].
function chart(host, { height, x, y, description, left = 48 }) {
  const width = host.clientWidth;
  const box = { left, right: width - 12, top: 10, bottom: height - 40 };
  const scale = ([low, high], from, to) => (value) =>
    from + clamp((value - low) / (high - low), 0, 1) * (to - from);
  const [toX, toY] = [scale(x.range, box.left, box.right), scale(y.range, box.bottom, box.top)];
  const root = svg("svg", { width, height, role: "img", "aria-label": description });
  const add = (...shape) => root.appendChild(svg(...shape));
  for (const [value, text] of x.ticks ?? roundTicks(...x.range, Math.max(5, width / 70))) {
    add("line", { class: "sv-grid", x1: toX(value), x2: toX(value), y1: box.top, y2: box.bottom });
    add("text", { class: "sv-tick", x: toX(value), y: box.bottom + 15 }, text);
  }
  for (const [value, text] of y.ticks ?? roundTicks(...y.range, 5)) {
    add("line", { class: "sv-grid", x1: box.left, x2: box.right, y1: toY(value), y2: toY(value) });
    add("text", { class: "sv-tick sv-end", x: box.left - 5, y: toY(value) + 4 }, text);
  }
  add("text", { class: "sv-axis", x: (box.left + box.right) / 2, y: height - 6 }, x.label);
  const middle = (box.top + box.bottom) / 2;
  add("text", { class: "sv-axis", transform: `translate(12 ${middle}) rotate(-90)` }, y.label);
  host.replaceChildren(root);
  return {
    root, box, add, x: toX, y: toY,
    path: (xs, ys) => xs.map((at, i) => `${i ? "L" : "M"}${toX(at)},${toY(ys[i])}`).join(""),
    valueAt(event) {
      const corner = root.getBoundingClientRect();
      const back = ([low, high], share) => low + clamp(share, 0, 1) * (high - low);
      return [
        back(x.range, (event.clientX - corner.left - box.left) / (box.right - box.left)),
        back(y.range, (box.bottom - event.clientY + corner.top) / (box.bottom - box.top)),
      ];
    },
  };
}

const move = (node, attributes) => fill(node, attributes, []);

function onDrag(plot, listener) {
  plot.root.classList.add("sv-draggable");
  plot.root.addEventListener("pointerdown", (event) => {
    plot.root.setPointerCapture(event.pointerId);
    listener(...plot.valueAt(event));
  });
  plot.root.addEventListener("pointermove", (event) => {
    if (plot.root.hasPointerCapture(event.pointerId)) listener(...plot.valueAt(event));
  });
}

// One hidden audio element that plays clips one after another.
function player() {
  const node = html("audio");
  let queue = [];
  const next = () => {
    if (!queue.length) return;
    node.src = queue.shift();
    node.play().catch(() => {}); // a newer click interrupted this clip
  };
  node.addEventListener("ended", next);
  return { node, play: (...clips) => ((queue = clips), next()) };
}

