import { limits } from '../model/limits.js';

/** The memory of the large byte arrays near the top of a value, which can pass to another thread without a copy. */
export function movable(value: unknown, levels = 4): ArrayBuffer[] {
  if (value instanceof Uint8Array) {
    const isWhole = value.byteLength === value.buffer.byteLength;
    return isWhole && value.byteLength > limits.largeBytes ? [value.buffer as ArrayBuffer] : [];
  }
  if (typeof value !== 'object' || value === null || levels === 0) return [];
  return Object.values(value).flatMap((member) => movable(member, levels - 1));
}
