// Drawing a plot. A quantity is { label, unit, of(row) }, and a curve is { label, of(row) }.

const axisColours = ["#d1495b", "#2e9466", "#2563a8"];
const curveColours = [...axisColours, "#e08e0b", "#7b52ab", "#5d6b7a"];
const timeQuantity = { label: settings.dynamic ? "Time" : "Loading time", unit: "s", of: (row) => row.time };

const componentsOf = (vectorOf) => [..."xyz"].map((label, axis) => ({ label, of: (row) => vectorOf(row)[axis] }));

// Marks the row that the 3D view shows.
const cursorPlugin = {
  id: "cursor",
  afterDatasetsDraw(chart) {
    const pen = chart.ctx;
    pen.save();
    chart.data.datasets.forEach((curve, index) => {
      const point = chart.getDatasetMeta(index).data[chart.shownRow];
      if (!point || !chart.isDatasetVisible(index)) return;
      Object.assign(pen, { fillStyle: curve.borderColor, strokeStyle: "#fff", lineWidth: 1.5 });
      pen.beginPath();
      pen.arc(point.x, point.y, 5, 0, 2 * Math.PI);
      pen.fill();
      pen.stroke();
    });
    pen.restore();
  },
};

function axisOptions() {
  return {
    type: "linear",
    title: { display: true },
    ticks: { maxTicksLimit: 7, maxRotation: 0, callback: (value) => numberText(value, 6) },
    grid: { color: "#edf0f4" },
  };
}

// Puts a plot's curves through the rows, in units that suit them.
function fillPlot(chart, { x = timeQuantity, y, curves }, rows) {
  const xUnit = unitOfAll(rows.map(x.of), x.unit);
  const yUnit = unitOfAll(curves.flatMap((curve) => rows.map(curve.of)), y.unit);
  chart.data.datasets.length = curves.length;
  curves.forEach((curve, index) => {
    const colour = curves.length === 1 ? axisColours[2] : curveColours[index % curveColours.length];
    const data = rows.map((row) => ({ x: x.of(row) / xUnit.size, y: curve.of(row) / yUnit.size }));
    const own = { label: curve.label, data, borderColor: colour, backgroundColor: colour };
    chart.data.datasets[index] = Object.assign(chart.data.datasets[index] ?? {}, own);
  });
  chart.options.scales.x.title.text = withUnit(x.label, xUnit);
  chart.options.scales.y.title.text = withUnit(y.label, yUnit);
  chart.options.elements.point.radius = rows.length > 30 ? 0 : 2;
  chart.units = [xUnit.name, yUnit.name];
  chart.update();
}

// `heading` is an element.
function addPlot(heading, parent) {
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const canvas = element("canvas");
  parent.append(element("section", "card plot", heading, element("div", "", canvas)));
  const callbacks = {
    title: ([{ parsed, chart }]) => `${numberText(parsed.x)} ${chart.units[0]}`,
    label: ({ dataset, parsed, chart }) => `${dataset.label}: ${numberText(parsed.y)} ${chart.units[1]}`,
  };
  const options = {
    animation: false,
    maintainAspectRatio: false,
    showLine: true,
    elements: { line: { borderWidth: 2 }, point: {} },
    interaction: { mode: "index", intersect: false },
    scales: { x: axisOptions(), y: axisOptions() },
    plugins: { legend: { align: "end", labels: { boxWidth: 14, boxHeight: 2 } }, tooltip: { callbacks } },
  };
  return new Chart(canvas, { type: "scatter", data: { datasets: [] }, options, plugins: [cursorPlugin] });
}
