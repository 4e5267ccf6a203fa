import { isDeepStrictEqual } from 'node:util';

const NONCE_BYTES = 12;

/** Personal data can be removed, and the ledger still verifies. */
export function* erasable(past, { erasures, committed, stored, verification }) {
  const named = new Set(past.all('erasure').flatMap(({ body }) => body.entries));
  for (const { seq, payloads } of committed) {
    const isAsRecorded = isDeepStrictEqual(stored[seq]?.payloads, named.has(seq) ? [] : payloads);
    if (!isAsRecorded)
      yield `The content of entry ${seq} ${named.has(seq) ? 'outlived its erasure' : 'is gone, and no erasure says so'}.`;
  }
  for (const { seq } of past.all('contract')) if (named.has(seq)) yield `The contract at ${seq} was erased.`;
  for (const { seqs, files } of erasures) {
    for (const seq of seqs.filter((at) => past.entries[at].kind !== 'contract')) {
      // A salt marks content in clear, and a nonce marks it sealed. Unlike the content, they are nowhere else.
      const { payloads, sealed } = committed[seq];
      const marks = [...payloads.map(({ salt }) => salt), ...sealed.map((bytes) => bytes.subarray(0, NONCE_BYTES))];
      const holds = (file) => marks.some((mark) => files[file].includes(mark));
      for (const file of Object.keys(files).filter(holds)) yield `Entry ${seq} was erased, and is still in ${file}.`;
    }
  }
  if (named.size > 0 && !verification.ok) yield `The ledger does not verify. ${verification.problems[0].message}`;
}
