const MOST_MEGABYTES = 6; // Jupyter drops a message over 10 MB, and base64 adds a third
const MOST_SECONDS = 60;

function render({ model, el }) {
  const [list, status] = [html("div", { class: "sv-row" }), html("p", { "aria-live": "polite" })];
  const sound = player();
  let recorder = null;

  async function add(name, blob) {
    const held = model.get("clips").reduce((total, clip) => total + 0.75 * clip.base64.length, 0);
    if (held + blob.size > MOST_MEGABYTES * 1e6) {
      status.textContent = `${name} would pass the limit of ${MOST_MEGABYTES} MB. Read it with audio.load instead.`;
      return;
    }
    const reader = new FileReader();
    await new Promise((onload) => Object.assign(reader, { onload }).readAsDataURL(blob));
    commit(model, "clips", [...model.get("clips"), { name, base64: reader.result.split(",").at(-1) }]);
  }
  async function start() {
    try {
      recorder = new MediaRecorder(await navigator.mediaDevices.getUserMedia({ audio: true }));
    } catch (error) {
      status.textContent = `The microphone is not available (${error.name}). Choose a file instead.`;
      return;
    }
    const limit = setTimeout(stop, 1000 * MOST_SECONDS);
    recorder.ondataavailable = ({ data }) => {
      clearTimeout(limit);
      add(`Recording ${model.get("clips").length + 1}`, data);
    };
    recorder.start();
    record.textContent = "■ Stop";
  }
  function stop() {
    recorder?.stop();
    for (const track of recorder?.stream.getTracks() ?? []) track.stop();
    recorder = null;
    record.textContent = "● Record";
  }
  async function onchange() {
    for (const file of [...files.files]) await add(file.name, file);
    files.value = "";
  }
  function update() {
    const clips = model.get("clips");
    list.replaceChildren(...clips.map((clip) =>
      button(`▶ ${clip.name}`, () => sound.play(`data:audio/webm;base64,${clip.base64}`))));
    status.textContent = `Clips so far: ${clips.length}`;
  }

  const record = button("● Record", () => (recorder ? stop() : start()));
  const files = html("input", { type: "file", multiple: "", hidden: "", onchange });
  el.append(html("div", { class: "sv", "data-widget": "recorder" },
    html("div", { class: "sv-row" },
      record, button("Choose files", () => files.click()), button("Delete all", () => commit(model, "clips", []))),
    status, list, files, sound.node));
  update();
  watch(model, ["clips"], update);
  return stop;
}

export default { render };
