const LANE_HEIGHT = 22;

function drawLanes(host, lanes, seconds, title, kind) {
  const names = Object.keys(lanes);
  const plot = chart(host, {
    height: LANE_HEIGHT * Math.max(1, names.length) + 50,
    left: 84,
    x: { range: [0, seconds], label: "Time (s)" },
    y: { range: [names.length - 0.5, -0.5], label: "", ticks: names.map((name, i) => [i, name]) },
    description: `${title}: one row for each of ${names.length} speakers`,
  });
  names.forEach((name, i) => {
    for (const [start, end] of lanes[name]) {
      plot.add("rect", { class: `sv-solid ${kind}`, rx: 3, x: plot.x(start), width: plot.x(end) - plot.x(start), y: plot.y(i) - 8, height: 16 });
    }
  });
  return { ...plot, cursor: plot.add("line", { class: "sv-rule", y1: plot.box.top, y2: plot.box.bottom }) };
}

function render({ model, el }) {
  const [seconds, hosts] = [model.get("seconds"), [html("div"), html("div")]];
  const sound = html("audio", { src: model.get("audio") });
  const threshold = slider("Threshold", { min: 0.8, max: 2.5, step: 0.01 }, (v) => commit(model, "threshold", v));
  const position = slider("Time", { min: 0, max: seconds, step: 0.1 }, seek);
  const toggle = button("▶ Play", () => (sound.paused ? sound.play().catch(() => {}) : sound.pause()));
  const [speakers, der] = [tile("Speakers found"), tile("DER", "sv-false-reject")];
  let plots = [];

  function seek(time) {
    sound.currentTime = time;
    follow();
  }
  function follow() {
    position.show(sound.currentTime, `${sound.currentTime.toFixed(1)} s`);
    toggle.textContent = sound.paused ? "▶ Play" : "❚❚ Pause";
    for (const plot of plots) move(plot.cursor, { x1: plot.x(sound.currentTime), x2: plot.x(sound.currentTime) });
  }
  function draw() {
    const outcome = model.get("outcomes").find(({ upto }) => upto >= model.get("threshold"));
    threshold.show(model.get("threshold"), model.get("threshold").toFixed(2));
    speakers.show(Object.keys(outcome.turns).length, `there are ${Object.keys(model.get("reference")).length}`);
    der.show(percent(outcome.der / 100),
      `miss ${outcome.miss.toFixed(1)}, false alarm ${outcome.false_alarm.toFixed(1)}, confusion ${outcome.confusion.toFixed(1)}`);
    plots = [
      drawLanes(hosts[0], model.get("reference"), seconds, "The true turns", "sv-nontarget"),
      drawLanes(hosts[1], outcome.turns, seconds, "The turns that were found", "sv-false-accept"),
    ];
    for (const plot of plots) onDrag(plot, seek);
    follow();
  }

  for (const event of ["timeupdate", "play", "pause"]) sound.addEventListener(event, follow);
  const root = html("div", { class: "sv", "data-widget": "timeline" },
    threshold.node, html("div", { class: "sv-tiles" }, speakers.node, der.node),
    html("div", { class: "sv-row" }, toggle), position.node,
    html("b", {}, "The truth (reference)"), hosts[0], html("b", {}, "What was found (hypothesis)"), hosts[1], sound);
  el.append(root);
  onWidth(root, draw);
  watch(model, ["threshold"], draw);
}

export default { render };
