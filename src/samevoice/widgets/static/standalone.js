// Runs a widget with no kernel, on a stand-in for the part of Jupyter's model that it uses.
async function mount(id) {
  const el = document.getElementById(id);
  const { module, state } = JSON.parse(el.querySelector("script").textContent);
  const events = new EventTarget();
  const model = {
    get: (name) => state[name],
    set(name, value) {
      state[name] = value;
      events.dispatchEvent(new Event(`change:${name}`));
    },
    on: (event, listener) => events.addEventListener(event, listener),
    save_changes() {},
  };
  const widget = await import(URL.createObjectURL(new Blob([module], { type: "text/javascript" })));
  widget.default.render({ model, el });
}
