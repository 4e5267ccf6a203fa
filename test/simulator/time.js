// Time that passes only when the simulator says so. Importing this takes over the process's clocks and timers.
import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers/promises';

export const EPOCH = Date.UTC(2027, 0, 1);

const nextRealTurn = timers.setImmediate;
let elapsed = 0;
/** The next to fire is last. */
let due = [];

/** Calls to a real server that await their answer. */
let unanswered = 0;
let wake = () => {};
let nextPause = afterPromises;

/** The store's writers. While one holds the lock, the others get no answer until time passes. */
export const writers = { holding: 0, waiting: 0 };

export const now = () => elapsed;

/** Holds the clock until the function that it returns is called. */
export function realCall() {
  unanswered++;
  // A driver chains ticks and promises, and only a whole turn of the event loop outlasts those.
  nextPause = nextRealTurn;
  return () => {
    unanswered--;
    wake();
  };
}

/** A tick that is asked for in a promise's handler comes after every other handler, and needs no system call. */
async function afterPromises() {
  await undefined;
  await new Promise((resolve) => process.nextTick(resolve));
}

async function comeToRest() {
  for (;;) {
    const pause = nextPause;
    await pause();
    if (pause !== nextPause) continue;
    if (unanswered <= (writers.holding > 0 ? writers.waiting : 0)) return;
    await new Promise((resolve) => (wake = resolve));
  }
}

function after(ms, fire) {
  const timer = { at: elapsed + Math.max(ms || 0, 0), fire, unref: () => timer };
  due.splice(due.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer);
  return timer;
}

function cancel(timer) {
  if (timer) timer.fire = undefined;
}

export function sleep(ms, value, { signal } = {}) {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) return reject(signal.reason);
    const abort = () => {
      cancel(timer);
      reject(signal.reason);
    };
    const timer = after(ms, () => {
      signal?.removeEventListener('abort', abort);
      resolve(value);
    });
    signal?.addEventListener('abort', abort, { once: true });
  });
}

/** What a process that has crashed waits for. */
export const never = () => new Promise(() => {});

/** Runs `story` from time 0. One timer fires at a time, and only once all that the last set going has come to rest. */
export async function inSimulatedTime(story) {
  elapsed = 0;
  due = [];
  let isOver = false;
  const told = story().finally(() => {
    isOver = true;
  });
  told.catch(() => {});
  for (await comeToRest(); !isOver; ) {
    const timer = due.pop();
    if (!timer) throw new Error('Everything is waiting, and no timer is set.');
    if (!timer.fire) continue;
    elapsed = timer.at;
    timer.fire();
    await comeToRest();
  }
  return told;
}

Date.now = () => EPOCH + Math.floor(elapsed);
performance.now = now;
globalThis.setTimeout = (fire, ms) => after(ms, fire);
globalThis.clearTimeout = cancel;
AbortSignal.timeout = (ms) => {
  const controller = new AbortController();
  after(ms, () => controller.abort(Object.assign(new Error('It timed out.'), { name: 'TimeoutError' })));
  return controller.signal;
};
timers.setTimeout = sleep;
timers.setImmediate = () => sleep(0);
syncBuiltinESMExports();
