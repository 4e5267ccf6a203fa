// A ledger changes its signing key with a `key-rotation` entry, which holds the old key's signature of this text:
//
//   "custody-rotation-v1\n" origin "\n" size "\n" base64(root) "\n" the new verifier key "\n"
//
// The size and root are those of all the entries before it, so the new key cannot vouch for another past.

import type { Body, Entry } from '../model/entry.js';
import { bytesIn } from './bundle.js';
import { checkpointText, type TreeHead } from './checkpoint.js';
import { formatVerifierKey, keyIn, type Note, type VerifierKey } from './note.js';
import { decode, utf8, verifyEd25519 } from './primitives.js';
import { isCount } from './proofs.js';

export interface Rotation extends TreeHead {
  readonly key: VerifierKey;
}

export interface SignedRotation extends Rotation {
  /** The text above, with the old key's signature. */
  readonly note: Note;
}

const HEADER = 'custody-rotation-v1';

export function rotationText(rotation: Rotation): string {
  return `${HEADER}\n${checkpointText(rotation)}${formatVerifierKey(rotation.key)}\n`;
}

/** It checks no signature. */
export function rotationIn({ text }: Note): Rotation | undefined {
  const [, origin = '', digits, base64 = '', spelled] = text.split('\n');
  const [size, root, key] = [Number(digits), decode(base64, 'base64'), keyIn(spelled)];
  if (!isCount(size) || root?.length !== 32 || key?.name !== origin) return undefined;
  const rotation = { origin, size, root, key };
  return rotationText(rotation) === text ? rotation : undefined;
}

/** A ledger's keys, from the one in entry 0 to the one in force. */
export class KeyChain {
  readonly first: VerifierKey;
  readonly rotations: SignedRotation[] = [];

  constructor(first: VerifierKey) {
    this.first = first;
  }

  get current(): VerifierKey {
    return this.rotations.at(-1)?.key ?? this.first;
  }

  /** The key that signs the checkpoint of this size, and the entry at this position. */
  at(size: number): VerifierKey {
    return this.rotations.findLast((rotation) => rotation.size < size)?.key ?? this.first;
  }

  /** The size of the first checkpoint that the key signed, unless it was never the ledger's. */
  since(key: VerifierKey): number | undefined {
    const isIt = (other: VerifierKey): boolean => formatVerifierKey(other) === formatVerifierKey(key);
    const rotation = this.rotations.find((each) => isIt(each.key));
    return isIt(this.first) ? 1 : rotation && rotation.size + 1;
  }

  /** Takes the next rotation in the ledger, if the key in force signed it. The caller answers for its root. */
  follow({ seq, body }: Entry<'key-rotation'>): SignedRotation | undefined {
    const { name, id, publicKey } = this.current;
    const { key, root, bytes } = fieldsOf(body);
    if (key?.name !== name || root?.length !== 32 || !bytes) return undefined;
    const rotation = { origin: name, size: seq, root, key };
    const text = rotationText(rotation);
    if (!verifyEd25519(publicKey, utf8(text), bytes)) return undefined;
    this.rotations.push({ ...rotation, note: { text, signatures: [{ name, keyId: id, bytes }] } });
    return this.rotations.at(-1);
  }
}

/** A record under test may hold anything in them. */
function fieldsOf({ key, root, signature }: Body<'key-rotation'>): {
  key?: VerifierKey;
  root?: Uint8Array;
  bytes?: Uint8Array;
} {
  return { key: keyIn(key), root: bytesIn(root), bytes: bytesIn(signature) };
}
