const PLAY_MILLISECONDS = 7000;
const SCORE = "Threshold";

// Each panel draws its fixed parts, and returns the function that moves it to step `i`.
function histogramPanel(host, curve, seek) {
  const peak = 1.3 * Math.max(...curve.target_bars, ...curve.nontarget_bars);
  const ticks = roundTicks(-peak, peak, 6).map(([at, text]) => [at, text.replace("-", "")]);
  const plot = chart(host, {
    height: 240,
    x: { range: curve.range, label: "Score" },
    y: { range: [-peak, peak], label: "Share of each class (%)", ticks },
    description: "Scores of target trials above the line and of non-target trials below it",
  });
  const { left, right, top, bottom } = plot.box;
  const zero = plot.y(0);
  const bars = (shares, direction, from, to) =>
    shares.map((share, i) => {
      const width = (right - left) / shares.length;
      const start = Math.max(from, left + i * width + 0.5);
      const end = Math.min(to, left + (i + 1) * width - 0.5);
      const rise = direction * Math.max(2, zero - plot.y(share));
      return share && end > start ? `M${start},${zero}v${rise}H${end}V${zero}z` : "";
    }).join("");
  const half = { y: top, height: zero - top };
  const rejectZone = plot.add("rect", { class: "sv-tint sv-false-reject", x: left, ...half });
  const acceptZone = plot.add("rect", { class: "sv-tint sv-false-accept", ...half, y: zero });
  const [hits, misses, blocked, intruders] = ["target", "false-reject", "nontarget", "false-accept"]
    .map((kind) => plot.add("path", { class: `sv-solid sv-${kind}` }));
  const caption = (side, x, y, text) => plot.add("text", { class: `sv-strong sv-${side}`, x, y }, text);
  caption("end", right - 4, top + 14, "Same voice");
  caption("start", left + 4, bottom - 6, "Different voices");
  caption("start", left + 4, top + 14, "False rejects");
  caption("end", right - 4, bottom - 6, "False accepts");
  const rule = plot.add("line", { class: "sv-rule", y1: top, y2: bottom });
  const handle = plot.add("circle", { class: "sv-solid", r: 7, cy: zero });
  onDrag(plot, seek);
  return (i) => {
    const cut = plot.x(curve.thresholds[i]);
    move(hits, { d: bars(curve.target_bars, -1, cut, right) });
    move(misses, { d: bars(curve.target_bars, -1, left, cut) });
    move(blocked, { d: bars(curve.nontarget_bars, 1, left, cut) });
    move(intruders, { d: bars(curve.nontarget_bars, 1, cut, right) });
    move(rejectZone, { width: cut - left });
    move(acceptZone, { x: cut, width: right - cut });
    move(rule, { x1: cut, x2: cut });
    move(handle, { cx: cut });
  };
}

function trace(plot, xs, ys, kind = "") {
  plot.add("path", { class: `sv-curve ${kind}`, d: plot.path(xs, ys) });
  const dot = plot.add("circle", { class: `sv-solid ${kind}`, r: 5 });
  return (i) => move(dot, { cx: plot.x(xs[i]), cy: plot.y(ys[i]) });
}

function ratesPanel(host, curve, seek) {
  const plot = chart(host, {
    height: 210,
    x: { range: curve.range, label: SCORE },
    y: { range: [0, 100], label: "Error rate (%)" },
    description: "False-accept and false-reject rates against the threshold",
  });
  const inPercent = (shares) => shares.map((share) => 100 * share);
  const far = trace(plot, curve.thresholds, inPercent(curve.far), "sv-false-accept");
  const frr = trace(plot, curve.thresholds, inPercent(curve.frr), "sv-false-reject sv-dashed");
  plot.add("text", { class: "sv-strong sv-start", x: plot.box.left + 3, y: plot.y(55) }, "FAR");
  plot.add("text", { class: "sv-strong sv-end", x: plot.box.right - 3, y: plot.y(55) }, "FRR");
  onDrag(plot, seek);
  return (i) => (far(i), frr(i));
}

function detPanel(host, curve) {
  const range = [curve.det_ticks[0][0], curve.det_ticks.at(-1)[0]];
  const plot = chart(host, {
    height: 210,
    x: { range, ticks: curve.det_ticks, label: "DET: false accepts (%)" },
    y: { range, ticks: curve.det_ticks, label: "False rejects (%)" },
    description: "DET curve, with the point that the threshold chooses",
  });
  plot.add("path", { class: "sv-guide", d: plot.path(range, range) });
  return trace(plot, curve.far_probit, curve.frr_probit);
}

function costPanel(host, curve, seek) {
  const plot = chart(host, {
    height: 210,
    x: { range: curve.range, label: SCORE },
    y: { range: [0, 3], label: "Cost (cut off at 3)" },
    description: "Normalized detection cost against the threshold",
  });
  const lowest = { cx: plot.x(curve.thresholds[curve.best]), cy: plot.y(curve.cost[curve.best]) };
  plot.add("path", { class: "sv-guide", d: plot.path(curve.range, [1, 1]) });
  plot.add("circle", { class: "sv-ring", r: 8, ...lowest });
  onDrag(plot, seek);
  return trace(plot, curve.thresholds, curve.cost);
}

const PANELS = { histogram: histogramPanel, rates: ratesPanel, det: detPanel, cost: costPanel };

function chosenCurve(model) {
  const curve = model.get("curves")[model.get("system")];
  const far = curve.false_accepts.map((count) => count / curve.n_nontarget);
  const frr = curve.false_rejects.map((count) => count / curve.n_target);
  const rejectAll = model.get("c_miss") * model.get("p_tar");
  const acceptAll = model.get("c_fa") * (1 - model.get("p_tar"));
  const cost = far.map((_, i) => (acceptAll * far[i] + rejectAll * frr[i]) / Math.min(acceptAll, rejectAll));
  return { ...curve, far, frr, cost, best: cost.indexOf(Math.min(...cost)) };
}

function render({ model, el }) {
  const names = model.get("panels");
  const hosts = Object.fromEntries(names.map((name) => [name, html("div", { "data-panel": name })]));
  let curve = chosenCurve(model);
  let movers = [];
  let frame = null;

  const go = (i) => commit(model, "threshold", curve.thresholds[i]);
  const jump = (i) => (stop(), go(i));
  const seek = (score) => jump(nearest(curve.thresholds, score));
  function stop() {
    cancelAnimationFrame(frame);
    frame = null;
    play.textContent = "▶ Play";
  }
  function sweep() {
    const began = performance.now();
    const [low, high] = curve.range;
    const step = () => {
      const share = (performance.now() - began) / PLAY_MILLISECONDS;
      if (share > 1) return jump(curve.eer_step);
      go(nearest(curve.thresholds, low + share * (high - low)));
      frame = requestAnimationFrame(step);
    };
    play.textContent = "■ Stop";
    step();
  }

  const play = button("▶ Play", () => (frame ? stop() : sweep()));
  const toEer = button("Go to EER", () => jump(curve.eer_step));
  const toMinimum = button("Go to minDCF", () => jump(curve.best));
  const threshold = slider(SCORE, { min: 0, step: 1 }, jump);
  const priors = model.get("priors");
  const prior = slider("Target prior", { min: 0, max: priors.length - 1, step: 1 }, (i) =>
    commit(model, "p_tar", priors[i]));
  const choices = Object.entries(model.get("choices"));
  const menus = model.get("menus").map((name, place) =>
    chooser(name, [...new Set(choices.map(([, parts]) => parts[place]))], (value) => {
      // Not every combination exists, so keep as much of the other menus as we can.
      const fitting = choices.filter(([, parts]) => parts[place] === value);
      const exact = fitting.find(([, parts]) => parts.every((part, i) => part === menus[i].input.value));
      commit(model, "system", (exact ?? fitting[0])[0]);
      jump(curve.eer_step);
    }));
  const menuRow = html("div", { class: "sv-row" }, ...menus.map(({ node }) => node));
  const tiles = {
    frr: tile("False rejects", "sv-false-reject"),
    far: tile("False accepts", "sv-false-accept"),
    eer: tile("EER"),
    cost: tile("Cost"),
  };
  menuRow.hidden = choices.length < 2;
  for (const node of [prior.node, toMinimum, tiles.cost.node]) node.hidden = !names.includes("cost");

  function update() {
    const i = nearest(curve.thresholds, model.get("threshold"));
    const count = (part, whole) => `${part.toLocaleString("en")} of ${whole.toLocaleString("en")}`;
    for (const mover of movers) mover(i);
    threshold.input.max = curve.thresholds.length - 1;
    threshold.show(i, curve.thresholds[i].toFixed(curve.decimals));
    prior.show(nearest(priors, model.get("p_tar")), String(model.get("p_tar")));
    model.get("choices")[model.get("system")].forEach((part, place) => (menus[place].input.value = part));
    tiles.frr.show(percent(curve.frr[i]), count(curve.false_rejects[i], curve.n_target));
    tiles.far.show(percent(curve.far[i]), count(curve.false_accepts[i], curve.n_nontarget));
    tiles.eer.show(`${curve.eer.toFixed(2)} %`, "where the two meet");
    tiles.cost.show(curve.cost[i].toFixed(3), `minDCF ${curve.cost[curve.best].toFixed(3)}`);
  }
  function draw() {
    curve = chosenCurve(model);
    movers = root.clientWidth ? names.map((name) => PANELS[name](hosts[name], curve, seek)) : [];
    update();
  }

  const root = html("div", { class: "sv", "data-widget": "threshold" },
    menuRow,
    html("div", { class: "sv-tiles" }, ...Object.values(tiles).map(({ node }) => node)),
    hosts.histogram ?? "",
    threshold.node,
    html("div", { class: "sv-row" }, play, toEer, toMinimum),
    html("div", { class: "sv-panels" }, ...names.filter((n) => n !== "histogram").map((n) => hosts[n])),
    prior.node);
  el.append(root);
  update();
  onWidth(root, draw);
  watch(model, ["threshold"], update);
  watch(model, ["curves", "system", "p_tar", "c_miss", "c_fa"], draw);
  return stop;
}

export default { render };
