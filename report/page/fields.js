// What the solid can be coloured by, and the colour bar.

// Viridis, whose lightness rises evenly, without its darkest quarter, in which shading and edges would not show.
// From blue to red, lightness falls evenly from the middle.
const risingColours = ["#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725"];
const signedColours = ["#2552a3", "#8b9ccb", "#eeeeee", "#d8857f", "#a81529"];

// By a vertex's region, which counts from 1.
const regionColours = ["none", ...settings.regions].map((_, region) => {
  const first = ["#9db8d6", "#c9705f", "#f0d264", "#5aa9a0", "#8a76b8", "#7fb35b", "#d98fb8", "#4f83c2"];
  return first[region] ?? `#${new THREE.Color().setHSL((region * 0.382) % 1, 0.45, 0.6).getHexString()}`;
});

function displacementSizes(frame) {
  const [x, y, z] = [frame.ux, frame.uy, frame.uz].map((axis) => valuesOf(axis));
  return x.map((_, vertex) => Math.sqrt(x[vertex] ** 2 + y[vertex] ** 2 + z[vertex] ** 2));
}

// A field with a `neutral` value has that in the middle of its colours.
const fields = {
  displacement: { label: "Displacement", unit: "m", values: displacementSizes },
  ux: { label: "Displacement x", unit: "m", neutral: 0 },
  uy: { label: "Displacement y", unit: "m", neutral: 0 },
  uz: { label: "Displacement z", unit: "m", neutral: 0 },
  ...(settings.dynamic && { speed: { label: "Speed", unit: "m/s" } }),
  von_mises: { label: "Von Mises stress", unit: "Pa" },
  pressure: { label: "Pressure", unit: "Pa", neutral: 0 },
  strain: { label: "Largest principal strain", unit: "" },
  volume_ratio: { label: "Volume ratio", unit: "", neutral: 1 },
  ...((run.live || run.frames.some((frame) => frame.contact_pressure.high > 0)) && {
    contact_pressure: { label: "Contact pressure", unit: "Pa" },
  }),
  ...(!settings.dynamic && { error: { label: "Error estimate", unit: "" } }),
};

const hasField = (key, frame) => key === "displacement" || key in frame;
const fieldValues = (key, frame) => fields[key].values?.(frame) ?? valuesOf(frame[key]);
const coloursOf = (key) => ("neutral" in fields[key] ? signedColours : risingColours);

// The values at the two ends of the colours, for values of this extent.
function colourRange(key, [low, high]) {
  const { neutral } = fields[key];
  if (neutral === undefined) return [0, high > 0 ? high : 1];
  const reach = Math.max(high - neutral, neutral - low, 0) || 1;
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
