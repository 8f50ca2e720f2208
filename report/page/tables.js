// The heading, the notices and the tables. A row is [label, text], or false to leave it out.

const wasSolved = summary.status !== "checked";

const elementText = ({ index, element_id: id, position }) =>
  `${index}${id === undefined ? "" : ` (id ${id})`}, at ${quantityText(position, "m", 3)}`;

function showHeading() {
  Object.assign(byId("status"), { textContent: labelOf(summary.status), className: summary.status });
  const figures = [
    ["Tetrahedra", countText(summary.mesh.tets)],
    ["Analysis", settings.dynamic ? "Dynamic" : "Static"],
    wasSolved && ["Largest final displacement", quantityText(summary.max_displacement, "m", 3)],
    wasSolved && ["Solve time", quantityText(summary.solve_seconds, "s", 3)],
  ];
  showHeadline(figures);
}

function showNotices() {
  if (run.shortfall) addNotice(summary.status === "interrupted" ? "" : "failure", run.shortfall);
  if (run.first_step > 0) {
    const step = countText(run.first_step);
    addNotice("note", `Resumed at step ${step}. The frames, plots and timings hold only what came after.`);
  }
}

function resultRows() {
  const last = run.rows.at(-1);
  const energies = Object.entries(last.energies).filter(([key]) => settings.dynamic || key !== "kinetic_energy");
  return [
    [timeQuantity.label, quantityText(summary.time, "s")],
    ["Largest displacement", quantityText(summary.max_displacement, "m")],
    ...settings.tools.map(({ name }, i) => [`Force on ${name}`, quantityText(last.tool_forces[i], "N")]),
    ...settings.supports.map((name, i) => [`Reaction of ${name}`, quantityText(last.reactions[i], "N")]),
    ...settings.probes.map((name, i) => [`Probe ${name}`, quantityText(last.probes[i], "m")]),
    ...settings.readings.map(({ name, quantity, unit }, i) => {
      const values = last.readings[i];
      return [`${readingLabel(quantity)} of ${name}`, quantityText(values.length === 1 ? values[0] : values, unit)];
    }),
    ...energies.map(([key, joules]) => [labelOf(key), quantityText(joules, "J")]),
    ["Peak von Mises stress", quantityText(summary.peak_von_mises.all, "Pa")],
    !settings.dynamic && ["Error of the mesh, in the energy norm", `${numberText(100 * summary.error_estimate, 2)}%`],
    !settings.dynamic && ["Relative residual", numberText(summary.residual, 2)],
    ["Inverted elements", countText(summary.inverted_elements)],
    summary.failing_element && ["Most distorted element", elementText(summary.failing_element)],
  ];
}

function meshRows() {
  const { mesh, quality } = summary;
  const [low, high] = mesh.bounds;
  const spread = (median, least, unit) =>
    `median ${quantityText(median, unit, 3)}, least ${quantityText(least, unit, 3)}`;
  const ifAny = (label, count) => count > 0 && [label, countText(count)];
  return [
    ["File", settings.mesh],
    ["Nodes", countText(mesh.nodes)],
    ["Tetrahedra", countText(mesh.tets)],
    ["Size in x, y, z", quantityText(high.map((x, axis) => x - low[axis]), "m")],
    ["Volume", `${numberText(mesh.volume)} m³`],
    ["Shape (1 is regular)", spread(quality.median_shape, quality.least_shape, "")],
    ["Dihedral angles", `${numberText(mesh.least_dihedral, 3)}° to ${numberText(mesh.greatest_dihedral, 3)}°`],
    ["Altitude", spread(quality.median_altitude, quality.least_altitude, "m")],
    [`Slivers (shape < ${run.sliver_shape})`, countText(quality.slivers)],
    ["Worst element", elementText(quality.worst_element)],
    mesh.bodies > 1 && ["Bodies", countText(mesh.bodies)],
    ifAny("Turned round", mesh.reoriented),
    ifAny("Flat, left out", mesh.degenerate),
    ifAny("Duplicates, left out", mesh.duplicates),
    ifAny("Nodes added on edges", mesh.added_nodes),
    ifAny("Nodes that are not simulated", mesh.unused_nodes),
    ...mesh.notes.map((note) => ["Note", note]),
  ];
}

function materialText(material) {
  const unitless = ["poisson", "locking_stretch", "alpha", "k2", "kappa", "bf", "bt", "bfs"];
  const parameterText = ([name, values]) => `${name} ${quantityText(values, unitless.includes(name) ? "" : "Pa")}`;
  const parts = [
    material.young_by_element && "young by element",
    ...Object.entries(material.parameters).map(parameterText),
    `density ${numberText(material.density)} kg/m³`,
    material.fibre_families > 0 && `fibre families: ${material.fibre_families}`,
    "active_stress" in material && `active stress ${quantityText(material.active_stress, "Pa")}`,
    ...material.prony.map(({ share, time }) => `a share of ${numberText(share)} relaxes in ${quantityText(time, "s")}`),
    material.long_term && "long-term moduli",
    material.tets > 0 && `in ${countText(material.tets)} elements`,
  ];
  return `${material.model}: ${parts.filter(Boolean).join(", ")}`;
}

function toolText({ shape, radius, length, size, friction }) {
  const parts = [
    shape,
    ["sphere", "capsule"].includes(shape) && `radius ${quantityText(radius, "m")}`,
    shape === "capsule" && `length ${quantityText(length, "m")}`,
    shape === "box" && quantityText(size, "m"),
    `friction ${numberText(friction)}`,
  ];
  return parts.filter(Boolean).join(", ");
}

function settingRows() {
  const length = settings.steps > 0 ? `${countText(settings.steps)} steps` : quantityText(settings.duration, "s");
  const dynamic = `dynamic, for ${length}, with damping ${numberText(settings.damping)} /s`;
  return [
    ["Input", settings.input],
    ["Analysis", settings.dynamic ? dynamic : `static, to a residual of ${numberText(settings.tolerance)}`],
    ["Element", settings.element],
    ...settings.materials.map((material) => ["Material", materialText(material)]),
    settings.prestress && ["Prestress", "the mesh is in equilibrium under the loads of time 0"],
    settings.stretch_test && ["Assumed", "a stretch test, since there are no supports or loads"],
    ...settings.selections.map((selection) => ["Selected", selection]),
    settings.gravity.some(Boolean) && ["Gravity", `(${settings.gravity.join(", ")}) m/s²`],
    ...settings.loads.map(([label, value, unit]) => [label, quantityText(value, unit)]),
    ...settings.tools.map((tool) => [`Tool ${tool.name}`, toolText(tool)]),
  ];
}

function timeStepRows() {
  return [
    ["Stable step at rest", quantityText(summary.stable_time_step, "s")],
    ["Mass added for it", `${numberText(100 * summary.added_mass, 2)}%`],
    ["Limiting element", elementText(summary.limiting_element)],
  ];
}

function solverRows() {
  const rate = ((summary.steps - run.first_step) * summary.mesh.tets) / summary.solve_seconds;
  return [
    ["Device", `${summary.device} (${summary.device_name})`],
    summary.ranks && ["Ranks", countText(summary.ranks.length)],
    ["Method", `${summary.assembly} assembly, ${summary.layout} layout, ${summary.precision}`],
    [settings.dynamic ? "Steps" : "Iterations", countText(summary.steps)],
    ["Set-up", quantityText(summary.setup_seconds, "s", 3)],
    ["Solving and recording", quantityText(summary.solve_seconds, "s", 3)],
    ["Rate", `${numberText(rate / 1e6, 3)} M tetrahedra/s`],
    ...(settings.dynamic ? [["Last time step", quantityText(summary.time_step, "s")], ...timeStepRows()] : []),
  ];
}

function addTable(title, rows) {
  const lines = rows.filter(Boolean).map((row) => element("tr", "", ...row.map((cell) => element("td", "", cell))));
  byId("cards").append(element("section", "card", element("h2", "", title), element("table", "", ...lines)));
}

function showTables() {
  if (wasSolved) addTable("At the end", resultRows());
  addTable("Mesh", meshRows());
  addTable("Settings", settingRows());
  if (wasSolved) addTable("Solver and timings", solverRows());
  else addTable("Time step in dynamics", timeStepRows());
}
