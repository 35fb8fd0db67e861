const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

// One tick in the middle of each run of clips by one speaker.
function speakerTicks(clips) {
  const starts = clips.flatMap((clip, i) => (clip.speaker === clips[i - 1]?.speaker ? [] : [i]));
  return starts.map((start, i) => [(start + (starts[i + 1] ?? clips.length)) / 2, clips[start].speaker]);
}

function render({ model, el }) {
  const [clips, picture, sound] = [model.get("clips"), model.get("picture"), player()];
  const count = clips.length;
  const inside = (index) => clamp(Math.floor(index), 0, count - 1);
  const status = html("p", { class: "sv-status", "aria-live": "polite" });
  const cosine = tile("Cosine");
  let [pair, plot, cursor] = [model.get("selected"), null, null];

  function point(row, column) {
    pair = [inside(row), inside(column)];
    const [first, second] = pair.map((index) => clips[index]);
    const same = first.speaker === second.speaker;
    cosine.show(model.get("cosines")[pair[0]][pair[1]].toFixed(3), same ? "same voice" : "different voices");
    cosine.node.className = `sv-tile sv-${same ? "target" : "nontarget"}`;
    status.textContent = [first, second].map((clip) => `${clip.name}  ${clip.text}`).join("\n");
    if (plot) move(cursor, { x: plot.x(pair[1]), y: plot.y(pair[0]) });
  }
  function listen() {
    commit(model, "selected", pair);
    sound.play(...pair.map((index) => clips[index].audio));
  }
  function onkeydown(event) {
    const arrow = ARROWS[event.key];
    if (arrow) point(pair[0] + arrow[0], pair[1] + arrow[1]);
    else if (event.key === "Enter" || event.key === " ") listen();
    else return;
    event.preventDefault();
    event.stopPropagation(); // the site turns pages, and Jupyter changes cell, on these keys
  }
  function draw() {
    const ticks = speakerTicks(clips);
    const crowded = map.clientWidth < 64 + 44 * ticks.length;
    plot = chart(map, {
      height: map.clientWidth - 26,
      left: 64,
      x: { range: [0, count], ticks: ticks.filter((_, i) => !crowded || i % 2), label: "Second clip, by speaker" },
      y: { range: [count, 0], ticks, label: "First clip, by speaker" },
      description: "Cosine between every pair of clips",
    });
    const side = plot.box.right - plot.box.left;
    plot.add("image", { href: picture.url, x: plot.box.left, y: plot.box.top, width: side, height: side });
    cursor = plot.add("rect", { class: "sv-cursor", width: side / count, height: side / count });
    const follow = (event) => point(...plot.valueAt(event).reverse());
    move(plot.root, { onpointermove: follow, onclick: (event) => (follow(event), listen()) });
    point(...pair);
  }

  const map = html("div", {
    class: "sv-map", tabindex: 0, role: "application", onkeydown, "data-lm-suppress-shortcuts": "true",
    "aria-label": "Similarity map. Arrow keys choose a pair, and Enter plays it.",
  });
  const legend = html("span", { class: "sv-legend", style: `background: linear-gradient(90deg, ${picture.colours})` });
  el.append(html("div", { class: "sv", "data-widget": "similarity" },
    map,
    html("div", { class: "sv-row" }, `Cosine ${picture.low}`, legend, "1"),
    html("div", { class: "sv-row" }, cosine.node, button("▶ Hear both clips", listen)),
    status,
    sound.node));
  onWidth(map, draw);
  watch(model, ["selected"], () => point(...model.get("selected")));
}

export default { render };
