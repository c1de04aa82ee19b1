// Starts the page, and keeps it in step with its address.

function goTo(id) {
  $(`#${id}`).scrollIntoView();
  $(`#${id}`).focus({ preventScroll: true });
}

function follow() {
  const first = listedFor === undefined;
  const now = state();
  const filtered = FILTERS.some((name) => now[name]);
  if (showList(now) && !now.result && (filtered || !first)) goTo("results");
  showViewer(now);
}

function setUpTheme() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const use = (dark) => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    $("#theme").textContent = dark ? "Light" : "Dark";
  };
  use(prefersDark.matches);
  prefersDark.addEventListener("change", ({ matches }) => use(matches));
  $("#theme").addEventListener("click", () => use(document.documentElement.dataset.theme !== "dark"));
}

function setUpCharts() {
  const choices = report.turns.map(([name, turns], value) => html("option", { value }, `${name} (${count(turns.length, "turn")})`));
  // It starts on the conversation that lost most. A single turn makes a poor chart.
  const losses = report.turns.map(([, turns]) => (turns.length > 1 ? 1 + sum(turns.map((turn) => turn.at(-1))) : 0));
  fill($("#turns-session"), choices).value = losses.indexOf(largest(losses));
  $("#turns-session").addEventListener("input", drawTurns);
  drawSlices();
  drawCharts();
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== innerWidth) drawCharts();
    width = innerWidth;
  });
}

setUpTheme();
setUpCharts();
setUpList();
setUpViewer();
for (const button of document.querySelectorAll("[data-go]")) {
  button.addEventListener("click", () => goTo(button.dataset.go));
}
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || viewer.open || event.target.matches("input")) return;
  event.preventDefault();
  $("#q").focus();
});
addEventListener("hashchange", follow);
follow();
