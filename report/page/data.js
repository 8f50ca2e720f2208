// The run, as report/page_json.cpp and its callers write it. All numbers are in SI units.

const run = JSON.parse(document.getElementById("data").textContent);
const { summary, settings } = run;

function bytesOf(base64) {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; ++i) bytes[i] = letters.charCodeAt(i);
  return bytes;
}

const indicesOf = (base64) => new Uint32Array(bytesOf(base64).buffer);

// A quantised array's numbers, less `origin`.
function valuesOf({ low, high, count, levels }, origin = 0) {
  const values = new Float64Array(count).fill(low - origin);
  const steps = new Uint16Array(bytesOf(levels).buffer);
  for (let i = 0; i < steps.length; ++i) values[i] += ((high - low) * steps[i]) / 65535;
  return values;
}

// The least and the greatest.
function extentOf(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return [low, high];
}
