function render({ model, el }) {
  const [clip, curves] = [model.get("clip"), model.get("curves")];
  const sound = html("audio", { src: clip.audio, preload: "auto" });
  const hosts = [html("div"), html("div")];
  const x = { range: [0, clip.seconds], label: "Time (s)" };
  let cursors = [];

  function seek(seconds) {
    sound.currentTime = seconds;
    commit(model, "time", seconds);
  }
  function follow() {
    if (sound.paused) return;
    commit(model, "time", Math.min(sound.currentTime, clip.seconds));
    requestAnimationFrame(follow);
  }
  const play = button("▶ Play", () => (sound.paused ? sound.play() : sound.pause()));
  move(sound, {
    onplay: () => ((play.textContent = "■ Pause"), follow()),
    onpause: () => (play.textContent = "▶ Play"),
  });
  const time = slider("Time", { min: 0, max: clip.seconds, step: 1 / clip.frame_rate }, seek);
  const channel = chooser("Channel", Object.keys(curves), (name) => commit(model, "channel", name));
  const weight = tile("Weight of this frame", "sv-target");

  function update() {
    const [now, curve] = [model.get("time"), curves[model.get("channel")]];
    for (const [plot, line] of cursors) move(line, { x1: plot.x(now), x2: plot.x(now) });
    time.show(now, `${now.toFixed(2)} s`);
    channel.input.value = model.get("channel");
    const frame = clamp(Math.round(now * clip.frame_rate), 0, curve.length - 1);
    weight.show(curve[frame].toFixed(2), "times an even share");
  }
  function draw() {
    const curve = curves[model.get("channel")];
    const picture = chart(hosts[0], {
      height: 200, x, left: 54, description: "Log-mel spectrogram of the clip",
      y: { range: [0, clip.bands], ticks: clip.ticks, label: "Frequency (Hz)" },
    });
    const { left, right, top, bottom } = picture.box;
    picture.add("image", {
      href: clip.picture, x: left, y: top, width: right - left, height: bottom - top, preserveAspectRatio: "none",
    });
    const weights = chart(hosts[1], {
      height: 160, x, left: 54, description: "Attention weight of each frame",
      y: { range: [0, 1.05 * Math.max(1, ...curve)], label: "Weight" },
    });
    const outline = weights.path(curve.map((_, frame) => frame / clip.frame_rate), curve);
    weights.add("path", { class: "sv-area sv-target", d: `${outline}V${weights.box.bottom}H${left}z` });
    weights.add("path", { class: "sv-curve sv-target", d: outline });
    weights.add("path", { class: "sv-guide", d: weights.path(x.range, [1, 1]) });
    cursors = [[picture, "sv-cursor"], [weights, "sv-rule"]].map(([plot, kind]) => {
      onDrag(plot, seek);
      return [plot, plot.add("line", { class: kind, y1: plot.box.top, y2: plot.box.bottom })];
    });
    update();
  }

  const root = html("div", { class: "sv", "data-widget": "attention" },
    html("div", { class: "sv-row" }, play, channel.node, weight.node), ...hosts, time.node, sound);
  el.append(root);
  onWidth(root, draw);
  watch(model, ["time"], update);
  watch(model, ["channel"], draw);
  return () => sound.pause();
}

export default { render };
