import { createCipheriv, hash } from 'node:crypto';

const ZEROS = Buffer.alloc(4096);

/** Every choice that a seed makes. */
export function diceFor(seed) {
  const stream = createCipheriv('aes-256-ctr', hash('sha256', String(seed), 'buffer'), Buffer.alloc(16));
  let bytes = Buffer.alloc(0);
  let at = 0;
  const fraction = () => {
    if (at === bytes.length) [bytes, at] = [stream.update(ZEROS), 0];
    at += 4;
    return bytes.readUInt32LE(at - 4) / 2 ** 32;
  };
  const between = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  return {
    fraction,
    between,
    bytes: (count) => stream.update(Buffer.alloc(count)),
    chance: (probability) => fraction() < probability,
    pick: (items) => items[between(0, items.length - 1)],
    some: (items, probability = 0.5) => items.filter(() => fraction() < probability),
  };
}
