// Builds the page, and ties the controls to the view and the plots.

showHeading();
showNotices();
const charts = drawPlots();
showTables();
const viewer = makeViewer();
const slider = byId("frame");

function refresh() {
  const index = slider.valueAsNumber;
  const frame = run.frames[index];
  const field = byId("field").value;
  const range = frame && colourRange(field, byId("range").selectedIndex === 0 ? undefined : index);
  if (frame) {
    showLegend(field, range);
    markTime(charts, frame.time);
    byId("time").textContent = `${quantityText(frame.time, "s")} · frame ${index + 1} of ${run.frames.length}`;
  }
  const [edges, held, tools] = ["edges", "held", "tools"].map((name) => byId(`show-${name}`).checked);
  viewer?.show({ frame, field, range, magnification: Number(byId("magnify").value), edges, held, tools });
}

let player = null;

function togglePlaying() {
  const advance = () => {
    slider.value = (slider.valueAsNumber + 1) % run.frames.length;
    refresh();
  };
  clearInterval(player);
  player = player ? null : setInterval(advance, Math.min(200, 4000 / run.frames.length));
  byId("play").textContent = player ? "Pause" : "Play";
}

function setUpControls() {
  const hideControl = (id) => (byId(id).parentElement.hidden = true);
  byId("field").append(...Object.entries(fields).map(([key, { label }]) => new Option(label, key)));
  slider.max = Math.max(run.frames.length - 1, 0);
  slider.value = slider.max;
  slider.disabled = byId("play").disabled = run.frames.length < 2;
  byId("show-edges").checked = summary.mesh.tets < 200000; // finer edges only darken the colours
  byId("show-held").checked = !wasSolved;
  if (!wasSolved) ["field", "range", "magnify", "frame", "legend-bar"].forEach(hideControl);
  if (settings.tools.length === 0) hideControl("show-tools");
  if (settings.supports.length === 0) hideControl("show-held");
  byId("viewer").addEventListener("input", refresh);
  byId("play").addEventListener("click", togglePlaying);
}

setUpControls();
if (!viewer) addNotice("", "The 3D view needs WebGL 2, which this browser does not offer.");
refresh();
viewer?.fit();
