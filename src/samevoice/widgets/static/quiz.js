function render({ model, el }) {
  const blocks = model.get("questions").map(({ ask, options }) => {
    const feedback = html("p", { role: "status" });
    const buttons = options.map(([text, reason, right]) =>
      button(text, ({ currentTarget }) => {
        for (const other of buttons) other.setAttribute("aria-pressed", other === currentTarget);
        feedback.replaceChildren(html("b", {}, right ? "✓ Right. " : "✗ Not quite. "), reason);
      }));
    return html("div", { class: "sv-question", role: "group", "aria-label": ask },
      html("p", {}, html("b", {}, ask)), ...buttons, feedback);
  });
  el.append(html("div", { class: "sv", "data-widget": "quiz" }, ...blocks));
}

export default { render };
