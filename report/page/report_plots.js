// Which plots a report has.

function readingPlot({ name, quantity, unit }, index) {
  const label = readingLabel(quantity);
  const values = (row) => row.readings[index];
  const curves = quantity === "rotation" ? componentsOf(values) : [{ label, of: (row) => values(row)[0] }];
  return { title: `${label} of ${name}`, y: { label, unit }, curves };
}

function listPlots() {
  const { tools, supports, probes } = settings;
  const ofVectors = (names, key, title, y) =>
    names.map((name, index) => ({ title: `${title} ${name}`, y, curves: componentsOf((row) => row[key][index]) }));
  const energies = Object.keys(run.rows[0].energies)
    .filter((key) => key === "strain_energy" || run.rows.some((row) => row.energies[key] !== 0))
    .map((key) => ({ label: labelOf(key), of: (row) => row.energies[key] }));
  return [
    ...ofVectors(tools.map(({ name }) => name), "tool_forces", "Force on", { label: "Force", unit: "N" }),
    ...ofVectors(supports, "reactions", "Reaction of", { label: "Force", unit: "N" }),
    ...ofVectors(probes, "probes", "Probe", { label: "Displacement", unit: "m" }),
    ...settings.readings.map(readingPlot),
    { title: "Energy", y: { label: "Energy", unit: "J" }, curves: energies },
    ...ofVectors(supports, "torques", "Torque of", { label: "Torque", unit: "N m" }),
  ];
}

// All that a row holds, as quantities. Each has a `kind`, by which the first plot is chosen.
function listColumns() {
  const ofVector = (kind, label, unit, vectorOf) => [
    { kind, label, unit, of: (row) => Math.hypot(...vectorOf(row)) },
    ...componentsOf(vectorOf).map((part) => ({ label: `${label}, ${part.label}`, unit, of: part.of })),
  ];
  const ofTool = ({ name, start }, i) => [
    ...ofVector("travel", `Travel of ${name}`, "m", (row) => row.tool_positions[i].map((x, axis) => x - start.position[axis])),
    ...ofVector("force", `Force on ${name}`, "N", (row) => row.tool_forces[i]),
  ];
  const ofSupport = (name, i) => [
    ...ofVector("reaction", `Reaction of ${name}`, "N", (row) => row.reactions[i]),
    ...ofVector("torque", `Torque of ${name}`, "N m", (row) => row.torques[i]),
  ];
  const ofReading = ({ name, quantity: kind, unit }, i) => {
    const label = `${readingLabel(kind)} of ${name}`;
    if (kind === "rotation") return ofVector(kind, label, unit, (row) => row.readings[i]);
    return { kind, label, unit, of: (row) => row.readings[i][0] };
  };
  const ofEnergy = (kind) => ({ kind, label: labelOf(kind), unit: "J", of: (row) => row.energies[kind] });
  return [
    { kind: "time", ...timeQuantity },
    ...settings.tools.flatMap(ofTool),
    ...settings.supports.flatMap(ofSupport),
    ...settings.probes.flatMap((name, i) => ofVector("probe", `Displacement of ${name}`, "m", (row) => row.probes[i])),
    ...settings.readings.flatMap(ofReading),
    ...Object.keys(run.rows[0].energies).map(ofEnergy),
  ];
}

// The kinds of [y, x] that matter most, in order. The first pair that both change is shown.
const firstPairs = [
  ["force", "travel"],
  ["rotation", "value"],
  ["value", "volume_change"],
  ["rotation", "tension"],
  ["tension", "length"],
  settings.dynamic ? ["probe", "time"] : ["reaction", "probe"],
  ["force", "time"],
  ["reaction", "time"],
  ["strain_energy", "time"],
];

// Any column against any other.
function addChosenPlot(parent) {
  const columns = listColumns();
  const changes = (column) => run.rows.some((row) => column.of(row) !== column.of(run.rows[0]));
  const find = (kind) => columns.findIndex((column) => column.kind === kind && changes(column));
  const first = firstPairs.map((pair) => pair.map(find)).find((pair) => !pair.includes(-1)) ?? [columns.length - 1, 0];
  const [ySelect, xSelect] = ["y", "x"].map((axis, index) => {
    const select = element("select", "", ...columns.map(({ label }) => new Option(label)));
    return Object.assign(select, { id: `plot-${axis}`, selectedIndex: first[index], ariaLabel: `The ${axis} axis` });
  });
  const heading = element("p", "chooser", ySelect, "against", xSelect);
  const chart = addPlot(heading, parent);
  chart.options.plugins.legend.display = false;
  const fill = () => {
    const y = columns[ySelect.selectedIndex];
    fillPlot(chart, { x: columns[xSelect.selectedIndex], y, curves: [y] }, run.rows);
  };
  heading.addEventListener("input", fill);
  fill();
  return chart;
}

function drawPlots() {
  if (run.rows.length < 2) return [];
  const charts = [addChosenPlot(byId("side"))];
  listPlots().forEach((plot, index) => {
    charts.push(addPlot(element("h2", "", plot.title), byId(index < 1 && settings.regions.length < 2 ? "side" : "cards")));
    fillPlot(charts.at(-1), plot, run.rows);
  });
  for (const chart of charts) chart.resize(); // each new card has moved the others
  return charts;
}

function markTime(charts, time) {
  const row = run.rows.findLastIndex((each) => each.time <= time);
  for (const chart of charts) {
    chart.shownRow = row;
    chart.draw();
  }
}
