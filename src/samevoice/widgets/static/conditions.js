function drawHills(host, span, threshold, outcome, clean, top) {
  const plot = chart(host, {
    height: 230,
    x: { range: span, label: "Score" },
    y: { range: [-top, top], label: "Share of trials (%)", ticks: roundTicks(-top, top, 6).map(([at]) => [at, Math.abs(at)]) },
    description: "Target scores point up and non-target scores hang down. The dashed outline is clean speech.",
  });
  const edge = (i) => span[0] + (i * (span[1] - span[0])) / outcome.bars[0].length;
  const outline = (bars, sign) => plot.path(
    [span[0], ...bars.flatMap((_, i) => [edge(i), edge(i + 1)]), span[1]],
    [0, ...bars.flatMap((share) => [sign * share, sign * share]), 0]);
  [["sv-target", 1], ["sv-nontarget", -1]].forEach(([kind, sign], i) => {
    plot.add("path", { class: `sv-area ${kind}`, d: outline(outcome.bars[i], sign) });
    plot.add("path", { class: `sv-curve ${kind}`, d: outline(outcome.bars[i], sign) });
    plot.add("path", { class: "sv-guide", d: outline(clean.bars[i], sign) });
  });
  const [x, { box }] = [plot.x(threshold), plot];
  plot.add("line", { class: "sv-rule", x1: x, x2: x, y1: box.top, y2: box.bottom });
  plot.add("text", { class: "sv-start sv-strong", x: x + 5, y: box.bottom - 6 }, "accept →");
  plot.add("text", { class: "sv-start", x: box.left + 6, y: box.top + 14 }, "Same voice");
  plot.add("text", { class: "sv-start", x: box.left + 6, y: box.bottom - 6 }, "Different voices");
}

function render({ model, el }) {
  const [cases, sound, host] = [model.get("cases"), player(), html("div")];
  const everyCase = Object.values(cases).flat();
  const top = Math.max(...everyCase.flatMap(({ outcomes }) => Object.values(outcomes).flatMap(({ bars }) => bars.flat())));
  const levels = () => cases[model.get("condition")];
  const level = () => Math.min(model.get("severity"), levels().length - 1);
  const condition = chooser("Condition", Object.keys(cases), (v) => commit(model, "condition", v));
  const enrolment = chooser("Enrolment", Object.keys(everyCase[0].outcomes), (v) => commit(model, "enrolment", v));
  const severity = slider("Severity", { min: 0, step: 1 }, (v) => commit(model, "severity", v));
  const [rejects, accepts, eer] = [tile("False rejects", "sv-false-reject"), tile("False accepts", "sv-false-accept"), tile("EER")];

  function draw() {
    const [outcome, clean] = [level(), 0].map((i) => levels()[i].outcomes[model.get("enrolment")]);
    condition.input.value = model.get("condition");
    enrolment.input.value = model.get("enrolment");
    severity.input.max = levels().length - 1;
    severity.show(level(), levels()[level()].name);
    rejects.show(percent(outcome.frr), `clean: ${percent(clean.frr)}`);
    accepts.show(percent(outcome.far), `clean: ${percent(clean.far)}`);
    eer.show(percent(outcome.eer / 100), `clean: ${percent(clean.eer / 100)}`);
    drawHills(host, model.get("span"), model.get("threshold"), outcome, clean, top);
  }

  const root = html("div", { class: "sv", "data-widget": "conditions" },
    html("div", { class: "sv-row" }, condition.node, enrolment.node, button("▶ Listen", () => sound.play(levels()[level()].audio))),
    severity.node, host, html("div", { class: "sv-tiles" }, rejects.node, accepts.node, eer.node), sound.node);
  el.append(root);
  onWidth(root, draw);
  watch(model, ["condition", "severity", "enrolment"], draw);
}

export default { render };
