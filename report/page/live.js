// The page of a running simulation. It asks for each frame when it is ready to draw one, so none ever pile up.

const frameInterval = 1000 / 40; // ms, at the least
const plottedSeconds = 5;

const pauseFor = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

async function ask(path, query, options) {
  const token = new URLSearchParams(location.search).get("token");
  const answer = await fetch(`${path}?${new URLSearchParams({ token, ...query })}`, options);
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

// Sends commands one at a time, and in order.
class Commands {
  waiting = [];

  send(command, key) {
    if (key && this.waiting.at(-1)?.key === key) this.waiting.pop();
    this.waiting.push({ command, key });
    if (!this.isBusy) this.work();
  }

  async work() {
    for (this.isBusy = true; this.waiting.length > 0; await pauseFor(8)) {
      const body = JSON.stringify(this.waiting.shift().command);
      await ask("command", {}, { method: "POST", body }).catch(() => {}); // the frames tell of a lost server
    }
    this.isBusy = false;
  }
}

class LivePage {
  commands = new Commands();
  owner = Object.assign(run, { shape: 0 }); // of the shape that is shown
  forceRows = [];
  readingRows = [];
  extents = {};
  drawnAt = [];

  constructor() {
    const send = (command, key) => this.commands.send(command, key);
    this.display = new Display(() => this.draw());
    this.hand = this.display.viewer && new Hand(this.display.viewer, send);
    this.sliders = this.addSliders(send);
    this.plots = this.addPlots();
    this.notice = Object.assign(addNotice("failure", ""), { hidden: true });
    byId("live").hidden = false;
    ["frame", "magnify"].forEach(hideControl);
    const togglePause = () => send({ do: this.state?.is_paused ? "resume" : "pause" });
    byId("pause").addEventListener("click", togglePause);
    // A key, so that one can pause without letting go.
    addEventListener("keydown", (event) => {
      if (event.key.toLowerCase() !== "p" || event.repeat || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      togglePause();
    });
    byId("reset").addEventListener("click", () => send({ do: "reset" }));
    this.draw();
    this.display.viewer?.fit();
    this.poll();
  }

  addSliders(send) {
    if (run.live.sliders.length === 0) return [];
    const card = byId("side").appendChild(element("section", "card", element("h2", "", "Steering")));
    return run.live.sliders.map(({ label, unit, low, high }, slider) => {
      const input = Object.assign(element("input"), { type: "range", id: `slider-${slider}`, min: low, max: high, step: "any" });
      const output = element("output");
      let touchedAt = -Infinity;
      card.append(element("label", "slider", labelOf(label), output, input));
      input.addEventListener("input", () => {
        touchedAt = performance.now();
        send({ do: "slide", slider, value: input.valueAsNumber }, input.id);
      });
      return (value) => {
        if (performance.now() - touchedAt > 500) input.value = value;
        output.textContent = quantityText(input.valueAsNumber, unit, 3);
      };
    });
  }

  // The forces on the tools, and those of the actuators by their unit.
  addPlots() {
    const ofTool = ({ name }, tool) => ({ label: name, of: (row) => Math.hypot(...row.tool_forces[tool]) });
    const plots = [{ title: "Force on the tools", y: { label: "Force", unit: "N" }, curves: settings.tools.slice(0, run.live.ball + 1).map(ofTool) }];
    for (const [quantity, unit] of [["value", "Pa"], ["tension", "N"]]) {
      const curves = settings.readings.flatMap((reading, index) =>
        reading.quantity === quantity ? [{ label: reading.name, of: (row) => row.readings[index][0] }] : [],
      );
      const label = readingLabel(quantity);
      if (curves.length > 0) plots.push({ title: label, y: { label, unit }, curves, isOfReadings: true });
    }
    return plots.map((plot) => {
      const chart = addPlot(element("h2", "", plot.title), byId("side"));
      chart.options.scales.y.beginAtZero = true;
      return { ...plot, chart };
    });
  }

  // The next frame travels while this one is drawn.
  async poll() {
    for (;;) {
      const soonest = pauseFor(frameInterval);
      const query = { shape: this.owner.shape, row: this.forceRows.at(-1)?.serial ?? -1 };
      try {
        this.take(await ask("frame", query));
      } catch {
        this.showStatus("Stopped", "The simulation has ended, or cannot be reached.");
        await pauseFor(1000);
      }
      await soonest;
      while (document.hidden) await pauseFor(200);
    }
  }

  take(state) {
    if (state.resets !== this.state?.resets) Object.assign(this, { forceRows: [], readingRows: [], extents: {} });
    this.state = state;
    const { frame } = state;
    this.forceRows.push(...state.rows);
    if (frame) {
      if (frame.surface || frame.shape === 0) this.owner = frame.surface ? frame : run;
      this.frame = Object.assign(frame, { owner: this.owner });
      if (frame.readings) this.readingRows.push({ time: frame.time, readings: frame.readings });
    }
    for (const rows of [this.forceRows, this.readingRows]) {
      while (rows.length > 500 || rows[0]?.time < this.frame.time - plottedSeconds) rows.shift();
    }
    if (this.hand) this.hand.isResting = state.is_paused || state.fault !== "";
    this.isNew ||= Boolean(frame);
    this.pending ??= requestAnimationFrame(() => this.showState());
  }

  showStatus(status, notice) {
    Object.assign(byId("status"), { textContent: status, className: status.toLowerCase() });
    Object.assign(this.notice, { textContent: notice, hidden: !notice });
  }

  showState() {
    const { state, frame } = this;
    const now = performance.now();
    this.pending = null;
    if (this.isNew) this.draw();
    this.isNew = false;
    this.drawnAt = [...this.drawnAt.filter((time) => time > now - 1000), now];
    if (now < this.figuresDue) return;
    this.figuresDue = now + 120;
    const full = frame.cutting_stopped ? "The capacity for cuts is used up. Reset, or raise it in [cutting]." : "";
    const status = state.fault ? "Stopped" : state.is_paused ? "Paused" : "Live";
    this.showStatus(status, state.fault ? `${state.fault}. Reset starts it again.` : full);
    Object.assign(byId("pause"), { textContent: state.is_paused ? "Resume (P)" : "Pause (P)", disabled: state.fault !== "" });
    const field = byId("field").value;
    const wanted = field && !hasField(field, frame) ? "that field" : this.display.section ? "the inside" : "";
    byId("pause-hint").textContent = wanted && !state.is_paused ? `Pause to see ${wanted}` : "";
    showHeadline([
      ["Tetrahedra", countText(summary.mesh.tets)],
      ["Device", run.live.device],
      ["Time", `${frame.time.toFixed(2)} s`],
      ["Real-time factor", state.real_time_factor < 0.1 ? numberText(state.real_time_factor, 2) : state.real_time_factor.toFixed(2)],
      ["Frames a second", String(this.drawnAt.length)],
    ]);
    for (const option of byId("field").options) {
      if (option.value) option.text = fields[option.value].label + (hasField(option.value, frame) ? "" : " (when paused)");
    }
    this.sliders.forEach((show, slider) => show(state.sliders[slider]));
    for (const plot of this.plots) fillPlot(plot.chart, plot, plot.isOfReadings ? this.readingRows : this.forceRows);
  }

  draw() {
    const { frame, display } = this;
    // A run has no end, so its range is that of all frames so far. That of a solid at rest is not its rounding.
    const extentSoFar = (field) => {
      const least = fields[field].unit === "m" ? [0, 0.02 * (display.viewer?.radius ?? 0)] : [];
      const known = [...least, ...(this.extents[field] ?? []), ...display.extentAt(field, frame)];
      return (this.extents[field] = extentOf(known.filter(Number.isFinite)));
    };
    display.show(frame, extentSoFar, (tool) => tool < run.live.ball || tool === this.state?.tool_in_use);
  }
}
