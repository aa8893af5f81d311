/** Seeded choices, so that a failure repeats. */
export function chooser(seed) {
  let state = seed;
  const below = (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
  const pick = (items) => items[below(items.length)];
  const some = (most, make) => Array.from({ length: below(most + 1) }, (_, index) => make(index));
  return { pick, some };
}

/** Every object that takes one of the listed values for each key. */
export function combinations(choices) {
  return Object.entries(choices).reduce(
    (objects, [key, values]) => objects.flatMap((object) => values.map((value) => ({ ...object, [key]: value }))),
    [{}],
  );
}

export function event(id, fields = {}) {
  const run = { sessionId: 's', invocationId: 'r', runId: 'r', turnId: 't' };
  return { id, ...run, ts: 1, partial: false, role: 'user', author: 'user', ...fields };
}
