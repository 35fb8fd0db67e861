function verdict(answer, same) {
  if (answer === same) return "✓ right";
  return same ? "✗ false reject" : "✗ false accept";
}

function render({ model, el }) {
  const [pairs, sound] = [model.get("pairs"), player()];
  let revealed = false;

  const rows = pairs.map((pair, index) => {
    const plays = ["A", "B"].map((name, i) => button(`▶ ${name}`, () => sound.play(pair.audio[i])));
    const choices = [true, false].map((same) =>
      button(same ? "Same" : "Different", () => commit(model, "answers", model.get("answers").with(index, same))));
    const result = html("p");
    const node = html("div", { class: "sv-row sv-pair", role: "group", "aria-label": `Pair ${index + 1}` },
      html("b", {}, `Pair ${index + 1}`),
      html("div", { class: "sv-row" }, ...plays),
      html("div", { class: "sv-row" }, ...choices),
      result);
    return { node, choices, result };
  });
  const [you, machine] = [tile("Your errors"), tile("The machine's errors")];
  const totals = html("div", { class: "sv-tiles", "aria-live": "polite" }, you.node, machine.node);
  const progress = html("span");
  const finish = button("", () => {
    revealed = !revealed;
    if (revealed) update();
    else commit(model, "answers", pairs.map(() => null));
  });

  function showErrors(total, answers) {
    const wrong = (same) => pairs.filter((pair, i) => pair.same === same && answers[i] !== same).length;
    total.show(`${wrong(true) + wrong(false)} of ${pairs.length}`,
      `false accepts: ${wrong(false)}, false rejects: ${wrong(true)}`);
  }
  function update() {
    const answers = model.get("answers");
    const answered = answers.filter((answer) => answer !== null).length;
    rows.forEach(({ choices, result }, i) => {
      const pair = pairs[i];
      choices.forEach((choice, which) => {
        choice.setAttribute("aria-pressed", answers[i] === !which);
        choice.disabled = revealed;
      });
      result.hidden = !revealed;
      result.replaceChildren(html("b", {}, pair.same ? "Same voice." : "Different voices."),
        ` You: ${verdict(answers[i], pair.same)}.`,
        ` Machine: ${verdict(pair.machine, pair.same)} (score ${pair.score.toFixed(2)}).`);
    });
    showErrors(you, answers);
    showErrors(machine, pairs.map((pair) => pair.machine));
    totals.hidden = !revealed;
    finish.textContent = revealed ? "Start again" : "Show the answers";
    finish.disabled = answered < pairs.length;
    progress.textContent = `${answered} of ${pairs.length} judged`;
  }

  el.append(html("div", { class: "sv", "data-widget": "listening" },
    ...rows.map(({ node }) => node), html("div", { class: "sv-row" }, finish, progress), totals, sound.node));
  update();
  watch(model, ["answers"], update);
}

export default { render };
