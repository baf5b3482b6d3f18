// A value with the ones before and after it. Nothing here changes what it is given.

const MOST_STEPS = 100;

export const begun = present => ({ past: [], present, future: [] });

export function edited(history, edit) {
  const { past, present } = history, next = edit(present);
  if (JSON.stringify(next) === JSON.stringify(present)) return history;
  return { past: [...past, present].slice(-MOST_STEPS), present: next, future: [] };
}

export function undone(history) {
  const { past, present, future } = history;
  return past.length ? { past: past.slice(0, -1), present: past.at(-1), future: [present, ...future] } : history;
}

export function redone(history) {
  const { past, present, future } = history;
  return future.length ? { past: [...past, present], present: future[0], future: future.slice(1) } : history;
}
