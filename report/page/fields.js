// What the surface can be coloured by, and the colour bar.

const risingColours = ["#3a5cb8", "#3596d6", "#3cc2bd", "#93d887", "#f2e25c", "#f59a38", "#d7352b"];
const signedColours = ["#1f4a9e", "#6ba3d6", "#eeeeec", "#f0946a", "#b81f2d"];

function displacementSizes(frame) {
  const [x, y, z] = [frame.ux, frame.uy, frame.uz].map((axis) => valuesOf(axis));
  return x.map((_, vertex) => Math.hypot(x[vertex], y[vertex], z[vertex]));
}

// A field with a `neutral` value has that in the middle of its colours.
const fields = {
  displacement: { label: "Displacement", unit: "m", values: displacementSizes },
  ux: { label: "Displacement x", unit: "m", neutral: 0 },
  uy: { label: "Displacement y", unit: "m", neutral: 0 },
  uz: { label: "Displacement z", unit: "m", neutral: 0 },
  ...(run.settings.dynamic && { speed: { label: "Speed", unit: "m/s" } }),
  von_mises: { label: "Von Mises stress", unit: "Pa" },
  pressure: { label: "Pressure", unit: "Pa", neutral: 0 },
  volume_ratio: { label: "Volume ratio", unit: "", neutral: 1 },
};

const fieldValues = (key, frame) => fields[key].values?.(frame) ?? valuesOf(frame[key]);
const coloursOf = (key) => ("neutral" in fields[key] ? signedColours : risingColours);

const frameExtents = {}; // by field, for each frame

// The values at the two ends of the colours: for the frame `only`, or for all if that is undefined.
function colourRange(key, only) {
  frameExtents[key] ??= run.frames.map((frame) => extentOf(fieldValues(key, frame)));
  const [low, high] = only === undefined ? extentOf(frameExtents[key].flat()) : frameExtents[key][only];
  const { neutral } = fields[key];
  if (neutral === undefined) return [0, high || 1];
  const reach = Math.max(high - neutral, neutral - low) || 1;
  return [neutral - reach, neutral + reach];
}

function showLegend(key, [low, high]) {
  const unit = unitOfAll([low, high], fields[key].unit);
  const digits = 3 + Math.max(0, Math.round(Math.log10(Math.abs(high) / (high - low))));
  const ticks = [1, 0.75, 0.5, 0.25, 0].map((share) => numberText((low + share * (high - low)) / unit.size, digits));
  byId("legend-title").textContent = withUnit(fields[key].label, unit);
  byId("legend-bar").style.background = `linear-gradient(to top, ${coloursOf(key)})`;
  byId("legend-ticks").replaceChildren(...ticks.map((tick) => element("span", "", tick)));
}
