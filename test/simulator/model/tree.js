// RFC 6962 and C2SP, as `docs/format.md` gives them.
import { hash } from 'node:crypto';

const sha256 = (...parts) => hash('sha256', Buffer.concat(parts), 'buffer');
const [LEAF, NODE] = [Buffer.of(0), Buffer.of(1)];
const leaves = new WeakMap();

function rootOf(rows) {
  const [first] = rows;
  if (rows.length === 1) {
    if (!leaves.has(first)) leaves.set(first, sha256(LEAF, Buffer.from(first.bytes)));
    return leaves.get(first);
  }
  const half = 2 ** Math.floor(Math.log2(rows.length - 1));
  return sha256(NODE, rootOf(rows.slice(0, half)), rootOf(rows.slice(half)));
}

export function checkpointTextOver(origin, rows) {
  return `${origin}\n${rows.length}\n${rootOf(rows).toString('base64')}\n`;
}

export function checkpointIn(note) {
  const [origin, size, root] = note.split('\n');
  return { origin, size: Number(size), root };
}
