// Starts the page, and keeps it in step with its address.

function goTo(id) {
  $(`#${id}`).scrollIntoView();
  $(`#${id}`).focus({ preventScroll: true });
}

/** Shows what the address asks for. After Back or Forward, that is the place where the reader was. */
function follow() {
  const first = listedFor === undefined;
  const now = state();
  const changed = showList(now);
  showViewer(now);
  if (returnToPlace() || openResult) return;
  if (now.result || (changed && (isFiltered(now) || !first))) goTo("results");
}

/** Follows a link within the page. One to a result keeps the filters, and one to the list always goes there. */
function followLink(event) {
  const anchor = event.target.closest("a[href^='#']");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const address = anchor.getAttribute("href");
  if (document.getElementById(address.slice(1))) return;
  event.preventDefault();
  const wanted = parsed(address);
  advance(wanted.result ? link({ ...NO_RESULT, ...wanted }) : address, anchor);
  follow();
  if (!wanted.result) goTo("results");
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

function setUpTurns() {
  const choices = report.turns.map(([name, turns], value) => html("option", { value }, `${name} (${count(turns.length, "turn")})`));
  // It starts on the conversation that lost most. A single turn makes a poor chart.
  const losses = report.turns.map(([, turns]) => (turns.length > 1 ? 1 + sum(turns.map((turn) => turn.at(-1))) : 0));
  fill($("#turns-session"), choices).value = losses.indexOf(largest(losses));
  $("#turns-session").addEventListener("input", drawTurns);
}

function setUpCharts() {
  if ($("#turns")) setUpTurns();
  if ($("#facts-bar")) drawTotals();
  drawSlices();
  labelCells();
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
for (const button of $$("[data-go]")) {
  button.addEventListener("click", () => goTo(button.dataset.go));
}
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || viewer.open || event.target.matches("input")) return;
  event.preventDefault();
  $("#q").focus();
});
document.addEventListener("click", followLink);
addEventListener("popstate", follow);
follow();
