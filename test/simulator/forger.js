// Someone who holds the ledger's own key, changes history, and signs the result.
import { checkpointIn, checkpointTextOver } from './model/tree.js';

/** Each is given the rows, and the position of one that the kept checkpoint covers. The first row it leaves alone. */
const CHANGES = {
  'changed an entry': (rows, at) =>
    rows.with(
      at,
      edited(rows[at], (entry) => ({ ...entry, basis: 'imported' })),
    ),
  'removed an entry': (rows, at) =>
    rows.toSpliced(at, 1).map((row, seq) => edited(row, (entry) => ({ ...entry, seq }))),
  'cut the ledger short': (rows, at) => rows.slice(0, at),
  'changed a payload': (rows, at) =>
    withPayloads(rows, at, ([first, ...rest]) => [{ ...first, bytes: Buffer.from('0') }, ...rest]),
  'removed a payload': (rows, at) => withPayloads(rows, at, ([, ...rest]) => rest),
};

const edited = (row, edit) => ({ ...row, bytes: JSON.stringify(edit(JSON.parse(row.bytes))) });

/** The contract's text, which no erasure removes, comes straight after entry 0. So some payload is always found. */
function withPayloads(rows, from, change) {
  const at = rows.findLastIndex(({ seq, payloads }) => seq <= from && payloads.length > 0);
  return rows.with(at, { ...rows[at], payloads: change(rows[at].payloads) });
}

export function forge(dice, stored, kept, sign) {
  const checkpoint = dice.pick(kept);
  const { origin, size } = checkpointIn(checkpoint);
  const [change, at] = [dice.pick(Object.keys(CHANGES)), dice.between(1, size - 1)];
  const rows = CHANGES[change](stored, at);
  const lines = (texts) => texts.map((text) => `${text}\n`).join('');
  const payloadLines = rows.flatMap(({ payloads }, seq) =>
    payloads.map(({ name, salt, bytes }) =>
      JSON.stringify({ seq, name, salt: salt.toString('base64url'), bytes: bytes.toString('base64url') }),
    ),
  );
  const files = {
    checkpoint: sign(checkpointTextOver(origin, rows)),
    'entries.jsonl': lines(rows.map(({ bytes }) => bytes)),
    'payloads.jsonl': lines(payloadLines),
  };
  return {
    what: `${change} at ${at}`,
    checkpoint,
    bundle: (name) => (name in files ? [Buffer.from(files[name])] : undefined),
  };
}
