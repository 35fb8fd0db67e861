const NYQUIST_KHZ = 8;

function drawPoles(host, before, after) {
  const plot = chart(host, {
    height: 0.55 * (host.clientWidth - 60) + 50,
    x: { range: [-1.05, 1.05], label: "Real part" },
    y: { range: [0, 1.155], label: "Imaginary part", ticks: roundTicks(0, 1, 2) },
    description: "Poles in the upper half of the unit circle: rings before, dots after",
  });
  const turns = Array.from({ length: 61 }, (_, i) => (i * Math.PI) / 60);
  plot.add("path", { class: "sv-guide", d: plot.path(turns.map(Math.cos), turns.map(Math.sin)) });
  before.x.forEach((x, i) => {
    plot.add("circle", { class: "sv-ring", r: 5, cx: plot.x(x), cy: plot.y(before.y[i]) });
    plot.add("circle", { class: "sv-solid sv-target", r: 4, cx: plot.x(after.x[i]), cy: plot.y(after.y[i]) });
  });
}

function drawEnvelope(host, before, after, range) {
  const plot = chart(host, {
    height: 0.55 * (host.clientWidth - 60) + 50,
    x: { range: [0, NYQUIST_KHZ], label: "Frequency (kHz)" },
    y: { range, label: "Level (dB)" },
    description: "Spectral envelope: dashed before, solid after",
  });
  const kilohertz = before.envelope.map((_, i, all) => (i * NYQUIST_KHZ) / (all.length - 1));
  plot.add("path", { class: "sv-curve sv-nontarget sv-dashed", d: plot.path(kilohertz, before.envelope) });
  plot.add("path", { class: "sv-curve sv-target", d: plot.path(kilohertz, after.envelope) });
}

function render({ model, el }) {
  const [steps, sound, hosts] = [model.get("steps"), player(), [html("div"), html("div")]];
  const original = steps.at(-1);
  const levels = steps.flatMap((step) => step.envelope);
  const current = () => steps[nearest(steps.map((step) => step.alpha), model.get("alpha"))];
  const alpha = slider("Alpha (α)", { min: steps[0].alpha, max: 1, step: 0.05 }, (v) => commit(model, "alpha", v));
  const examples = [500, 4000].map((hertz) => [hertz, tile(`A resonance at ${hertz} Hz`, "sv-target")]);

  function draw() {
    const step = current();
    alpha.show(step.alpha, step.alpha.toFixed(2));
    const perRadian = (1000 * NYQUIST_KHZ) / Math.PI;
    for (const [hertz, readout] of examples) {
      readout.show(`${Math.round((hertz / perRadian) ** step.alpha * perRadian)} Hz`, "after the move");
    }
    drawPoles(hosts[0], original, step);
    drawEnvelope(hosts[1], original, step, [Math.min(...levels), Math.max(...levels)]);
  }

  const root = html("div", { class: "sv", "data-widget": "mcadams" },
    alpha.node,
    html("div", { class: "sv-row" },
      button("▶ Anonymized", () => sound.play(current().audio)), button("▶ Original", () => sound.play(original.audio))),
    html("div", { class: "sv-panels" }, ...hosts),
    html("div", { class: "sv-tiles" }, ...examples.map(([, readout]) => readout.node)),
    sound.node);
  el.append(root);
  onWidth(root, draw);
  watch(model, ["alpha"], draw);
}

export default { render };
