import { checkpointIn, checkpointTextOver } from './tree.js';

/** Any change to history that a checkpoint held elsewhere covers is found, offline. */
export function* tamperEvident(_, { stored, checkpoints, verification, forgery }) {
  for (const note of new Set(checkpoints)) {
    const { origin, size } = checkpointIn(note);
    const text = checkpointTextOver(origin, stored.slice(0, size));
    if (!note.startsWith(text)) yield `A checkpoint of size ${size} was signed over another history.`;
  }
  for (const { message } of verification.problems) yield `The untouched ledger does not verify. ${message}`;
  if (forgery.verification.ok) yield `A forger ${forgery.what}, and the bundle verified.`;
}
