// Remembers measurements for as long as the page cannot change them: until this script yields.

/* exported perGlance */

/** @type {Set<Map<unknown, unknown>>} */
const memories = new Set();

/**
 * @template K, V
 * @param {(key: K) => V} compute
 * @returns {(key: K) => V}
 */
function perGlance(compute) {
  const known = new Map();
  return (key) => {
    if (!known.has(key)) {
      if (memories.size === 0) queueMicrotask(forgetMeasurements);
      memories.add(known);
      known.set(key, compute(key));
    }
    return known.get(key);
  };
}

function forgetMeasurements() {
  for (const known of memories) known.clear();
  memories.clear();
}
