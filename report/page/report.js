// The page of a finished run.

function startReport() {
  const slider = byId("frame");
  const hasInterior = run.tets !== "";
  // Only some frames may have their interior, and a section keeps to those.
  const usableFrames = () => run.frames.filter((frame) => !display.section || frame.has_interior);

  function refresh() {
    const frames = usableFrames();
    const frame = frames.find((each) => each.time >= run.frames[slider.valueAsNumber].time) ?? frames.at(-1);
    display.show(frame, (field) => extentOf(frames.flatMap((each) => display.extentAt(field, each)).filter(Number.isFinite)));
    if (!frame) return;
    markTime(charts, frame.time);
    const number = run.frames.indexOf(frame) + 1;
    byId("time").textContent = `${quantityText(frame.time, "s")} · frame ${number} of ${run.frames.length}`;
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

  showHeading();
  showNotices();
  const display = new Display(refresh);
  const charts = drawPlots();
  showTables();
  slider.max = Math.max(run.frames.length - 1, 0);
  slider.value = slider.max;
  slider.disabled = byId("play").disabled = run.frames.length < 2;
  byId("play").addEventListener("click", togglePlaying);
  byId("show-held").checked = !wasSolved;
  if (!wasSolved) ["field", "range", "magnify", "frame"].forEach(hideControl);
  if (!hasInterior) hideControl("section");
  if (settings.supports.length === 0) hideControl("show-held");
  refresh();
  display.viewer?.fit();
  return display;
}
