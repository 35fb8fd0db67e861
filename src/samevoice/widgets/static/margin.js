const RADIANS = Math.PI / 180;

function loss(model, degrees, margin) {
  const own = Math.cos(Math.min(Math.PI, degrees * RADIANS + margin));
  const rival = Math.cos((model.get("apart") - degrees) * RADIANS);
  return Math.log1p(Math.exp(model.get("scale") * (rival - own)));
}

function drawCircle(host, model) {
  const [apart, angle] = [model.get("apart"), model.get("angle")];
  const [width, height] = [host.clientWidth, 230];
  const radius = Math.min(175, 0.56 * width);
  const at = (degrees, reach = radius) => {
    const turn = (degrees - apart / 2) * RADIANS;
    return [width / 2 + reach * Math.sin(turn), height - 22 - reach * Math.cos(turn)];
  };
  const wedge = (from, to, kind) =>
    svg("path", { class: kind, d: `M${at(0, 0)}L${at(from)}A${radius},${radius} 0 0 1 ${at(to)}z` });
  const ray = (degrees, kind) => svg("path", { class: kind, d: `M${at(0, 0)}L${at(degrees)}` });
  const label = (text, [x, y]) => svg("text", { class: "sv-strong", x, y }, text);
  const safe = Math.max(0, (apart - model.get("margin") / RADIANS) / 2);
  const [cx, cy] = at(angle);
  host.replaceChildren(svg("svg", { width, height, role: "img", "aria-label": "The embedding between two centres" },
    wedge(0, safe, "sv-area sv-target"), wedge(apart - safe, apart, "sv-area sv-nontarget"),
    ray(0, "sv-curve sv-target"), ray(apart, "sv-curve sv-nontarget sv-dashed"),
    ray(apart / 2, "sv-guide"), ray(angle, "sv-rule"), svg("circle", { class: "sv-solid", r: 6, cx, cy }),
    label("True speaker", at(-22, 0.62 * radius)), label("Other speaker", at(apart + 22, 0.62 * radius)),
    label("Embedding", at(angle, radius + 13))));
}

function drawLoss(host, model) {
  const angles = Array.from({ length: 181 }, (_, i) => (i * model.get("apart")) / 180);
  const plot = chart(host, {
    height: 230,
    x: { range: [0, model.get("apart")], label: "Angle to the true centre (°)" },
    y: { range: [0, 20], label: "Loss (dashed: no margin)" },
    description: "Loss against the angle, with and without the margin",
  });
  for (const [margin, kind] of [[0, "sv-nontarget sv-dashed"], [model.get("margin"), "sv-target"]]) {
    const shown = angles.filter((angle) => loss(model, angle, margin) <= 20.5);
    plot.add("path", { class: `sv-curve ${kind}`, d: plot.path(shown, shown.map((a) => loss(model, a, margin))) });
  }
  const now = loss(model, model.get("angle"), model.get("margin"));
  plot.add("circle", { class: "sv-solid", r: 5, cx: plot.x(model.get("angle")), cy: plot.y(now) });
}

function render({ model, el }) {
  const hosts = [html("div"), html("div")];
  const angle = slider("Angle", { min: 0, max: model.get("apart"), step: 1 }, (v) => commit(model, "angle", v));
  const margin = slider("Margin", { min: 0, max: 0.6, step: 0.01 }, (v) => commit(model, "margin", v));
  const [plain, strict] = [tile("Loss with no margin", "sv-nontarget"), tile("Loss with the margin", "sv-target")];

  function draw() {
    const [degrees, radians] = [model.get("angle"), model.get("margin")];
    angle.show(degrees, `${degrees}°`);
    margin.show(radians, `${radians.toFixed(2)} rad`);
    plain.show(loss(model, degrees, 0).toFixed(2));
    strict.show(loss(model, degrees, radians).toFixed(2));
    drawCircle(hosts[0], model);
    drawLoss(hosts[1], model);
  }

  const root = html("div", { class: "sv", "data-widget": "margin" },
    html("div", { class: "sv-tiles" }, plain.node, strict.node),
    html("div", { class: "sv-panels" }, ...hosts), angle.node, margin.node);
  el.append(root);
  onWidth(root, draw);
  watch(model, ["angle", "margin", "scale", "apart"], draw);
}

export default { render };
