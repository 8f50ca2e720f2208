// The run, as cli/page.cpp writes it. All numbers are in SI units.

const run = JSON.parse(document.getElementById("data").textContent);

const bufferOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)).buffer;
const indicesOf = (base64) => new Uint32Array(bufferOf(base64));

// A quantised array's numbers, less `origin`.
function valuesOf({ low, high, levels }, origin = 0) {
  return Float64Array.from(new Uint16Array(bufferOf(levels)), (level) => low - origin + ((high - low) * level) / 65535);
}

// The least and the greatest.
function extentOf(values) {
  return values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
}
