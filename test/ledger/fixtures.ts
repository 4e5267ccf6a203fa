import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { openLedger } from '../../src/operations/open-ledger.js';

/** A ledger with connections and caches of its own, as another process would have. It is closed when the test ends. */
export async function open(location, access = 'create', clock = undefined) {
  const { ledger, close } = await openLedger(location, access, clock);
  // A test may leave the store in a state over which no checkpoint can be signed.
  onTestFinished(() => close().catch(() => {}));
  return ledger;
}

export const note = (content = 'text', fields = {}) => ({
  kind: 'span',
  basis: 'reported',
  body: {},
  payloads: { content },
  ...fields,
});

export const append = (ledger, draft = note()) => ledger.transact((transaction) => transaction.append(draft));

export const allEntries = async (ledger) => ledger.between(0, await ledger.size());

/** Starts `appender.js`. `printed` gives its whole lines so far. */
export function startAppender(location, settings = {}) {
  const script = fileURLToPath(new URL('appender.js', import.meta.url));
  const child = spawn(process.execPath, [script, JSON.stringify({ location, ...settings })], {
    stdio: ['ignore', 'pipe', settings.mayFail ? 'ignore' : 'inherit'],
  });
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (output += text));
  const ended = once(child, 'close');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await ended;
  });
  const started = Promise.race([once(child.stdout, 'data'), ended]);
  const printed = () =>
    output
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return { child, started, ended, printed };
}

const sha256 = (...parts) => createHash('sha256').update(Buffer.concat(parts)).digest();

/** RFC 6962's definition, word for word. It gives the root over the first so many of the rows, in base64. */
export function rootsOver(rows) {
  const known = new Map();
  const hash = (start, end) => {
    if (end - start === 1) return sha256(Buffer.of(0), Buffer.from(rows[start].bytes));
    const split = start + 2 ** Math.ceil(Math.log2(end - start) - 1);
    const key = `${start}-${end}`;
    if (!known.has(key)) known.set(key, sha256(Buffer.of(1), hash(start, split), hash(split, end)));
    return known.get(key);
  };
  return (size) => hash(0, size).toString('base64');
}

export function headOf(checkpoint: string) {
  const [origin, size, root] = checkpoint.split('\n');
  return { origin, size: Number(size), root };
}

export const storedRows = async (ledger) => ledger.store.tables.entriesBetween(0, await ledger.size());
