// The controls of the 3D view and the table of regions, which the report and the live view share.

const hideControl = (id) => (byId(id).parentElement.hidden = true);
const isChecked = (id) => byId(id).checked;

class Display {
  // It calls `onChange` when the user wants something else shown.
  constructor(onChange) {
    this.viewer = makeViewer();
    if (!this.viewer) addNotice("", "The 3D view needs WebGL 2, which this browser does not offer.");
    this.isShown = regionColours.map(() => true);
    this.extents = new WeakMap();
    byId("field").append(...Object.entries(fields).map(([key, { label }]) => new Option(label, key)));
    if (settings.regions.length > 1) {
      byId("field").append(new Option("Region", ""));
      this.addRegions(onChange);
    }
    byId("show-edges").checked = summary.mesh.tets < 200000; // finer edges only darken the colours
    if (settings.tools.length === 0) hideControl("show-tools");
    if (settings.lines.length + settings.cuts.length === 0) hideControl("show-lines");
    byId("viewer").addEventListener("input", onChange);
  }

  addRegions(onChange) {
    const rows = settings.regions.map((name, index) => {
      const tick = Object.assign(element("input"), { type: "checkbox", checked: true, id: `show-region-${index}` });
      const swatch = Object.assign(element("input"), { type: "color", value: regionColours[index + 1], ariaLabel: "Colour" });
      tick.addEventListener("input", () => (this.isShown[index + 1] = tick.checked));
      swatch.addEventListener("input", () => {
        regionColours[index + 1] = swatch.value;
        byId("field").value = "";
      });
      return element("tr", "", element("td", "", tick, swatch, " ", name), element("td"), element("td"), element("td"));
    });
    const heads = ["", "Displacement", "Von Mises", "Strain"].map((text) => element("th", "", text));
    this.peakRows = rows;
    this.peakTitle = element("h2", "", "Regions");
    const card = element("section", "card", this.peakTitle, element("table", "", element("tr", "", ...heads), ...rows));
    byId("side").append(Object.assign(card, { id: "regions" }));
    card.addEventListener("input", onChange);
  }

  showPeaks(frame) {
    if (!this.peakRows) return;
    this.peakTitle.textContent = frame?.peaks.length ? "Regions, and their peaks at this time" : "Regions";
    this.peakRows[0].previousSibling.hidden = !frame?.peaks.length;
    this.peakRows.forEach((row, region) => {
      const peaks = frame?.peaks[region];
      ["m", "Pa", ""].forEach((unit, i) => (row.cells[i + 1].textContent = peaks ? quantityText(peaks[i], unit, 3) : ""));
    });
  }

  // At first the side towards the camera goes.
  get section() {
    const axis = byId("section").value;
    if (axis === "") return (this.sectionAxis = undefined);
    if (axis !== this.sectionAxis) this.nearSide = Math.sign(this.viewer?.camera.position.getComponent(Number(axis))) || 1;
    this.sectionAxis = axis;
    const side = isChecked("section-flip") ? -this.nearSide : this.nearSide;
    return { axis: Number(axis), share: byId("section-share").valueAsNumber, side };
  }

  // Over the regions that show, and inside them too if there is a section.
  extentAt(field, frame) {
    const hasSection = Boolean(this.section);
    const key = [field, hasSection, this.isShown].join();
    if (!this.extents.has(frame)) this.extents.set(frame, {});
    const find = () => {
      const owner = frame.owner ?? (frame.surface ? frame : run);
      const regions = (owner.regionOfVertex ??= bytesOf(owner.regions));
      const count = hasSection ? Infinity : owner.surface.axes[0].count;
      return extentOf(fieldValues(field, frame).filter((_, vertex) => vertex < count && this.isShown[regions[vertex]]));
    };
    return (this.extents.get(frame)[key] ??= find());
  }

  // `extentOfRun(field)` is that over all frames.
  show(frame, extentOfRun, isToolShown = () => true) {
    let field = frame ? byId("field").value : "";
    if (field && !hasField(field, frame)) field = "displacement";
    const range = field && colourRange(field, byId("range").selectedIndex === 0 ? extentOfRun(field) : this.extentAt(field, frame));
    byId("legend").hidden = !field;
    if (field) showLegend(field, range);
    this.showPeaks(frame);
    const { section, isShown, viewer } = this;
    const [edges, held, lines, tools] = ["edges", "held", "lines", "tools"].map((name) => isChecked(`show-${name}`));
    const magnification = Number(byId("magnify").value);
    const choices = { magnification, isShown, section, edges, held, lines };
    viewer?.show({ frame, field, range, ...choices, isToolShown: (tool) => tools && isToolShown(tool) });
    byId("section-controls").hidden = !section;
    if (section && viewer) byId("section-level").textContent = quantityText(viewer.sectionLevel, "m", 3);
  }
}
