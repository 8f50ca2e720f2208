// Numbers with their units, and elements. Text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function numberText(value, digits = 4) {
  if (!Number.isFinite(value)) return "not finite";
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  return size !== 0 && (size < 1e-4 || size >= 1e6) ? rounded.toExponential() : String(rounded);
}

const countText = (count) => count.toLocaleString("en-US");

// `unit` with the prefix that suits numbers up to `largest`, and its `size` in the plain unit.
function unitFor(largest, unit) {
  const prefixes = { "-3": "n", "-2": "µ", "-1": "m", 1: "k", 2: "M", 3: "G" };
  const power = Math.floor(Math.log10(largest) / 3);
  const takesNone = !unit || ["m³", "kg/m³", "degrees"].includes(unit);
  const plain = takesNone || !(power in prefixes) || (unit === "s" && power > 0);
  return plain ? { name: unit, size: 1 } : { name: prefixes[power] + unit, size: 1000 ** power };
}

const unitOfAll = (values, unit) => unitFor(extentOf(values.map(Math.abs))[1], unit);
const withUnit = (label, unit) => (unit.name ? `${label} (${unit.name})` : label);

// A number or a list of them, such as "12.5 mm" or "(0, 0, -3) N".
function quantityText(value, plainUnit, digits = 4) {
  const values = [value].flat();
  const unit = unitOfAll(values, plainUnit);
  const numbers = values.map((each) => numberText(each === null ? NaN : each / unit.size, digits)).join(", ");
  return `${values.length > 1 ? `(${numbers})` : numbers}\u00a0${unit.name}`.trim();
}

// What a reading measures. The summary calls a pressure its "value".
const readingLabel = (quantity) => labelOf(quantity === "value" ? "pressure" : quantity);

// "strain_energy" becomes "Strain energy".
const labelOf = (key) => key[0].toUpperCase() + key.slice(1).replaceAll("_", " ");

const addNotice = (kind, text) => byId("notices").appendChild(element("p", `notice ${kind}`, text));

// A figure is [label, text], or false to leave it out.
function showHeadline(figures) {
  const show = ([label, text]) => element("div", "", element("dt", "", label), element("dd", "", text));
  byId("headline").replaceChildren(...figures.filter(Boolean).map(show));
}
