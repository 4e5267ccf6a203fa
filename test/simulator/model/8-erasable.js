import { isDeepStrictEqual } from 'node:util';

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
      // A salt is stored beside its content, and unlike the content it is nowhere else.
      const holds = (file) => committed[seq].payloads.some(({ salt }) => files[file].includes(salt));
      for (const file of Object.keys(files).filter(holds)) yield `Entry ${seq} was erased, and is still in ${file}.`;
    }
  }
  if (named.size > 0 && !verification.ok) yield `The ledger does not verify. ${verification.problems[0].message}`;
}
