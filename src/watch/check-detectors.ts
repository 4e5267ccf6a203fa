import { CustodyError } from '../model/errors.js';
import { FINDING_KINDS, LEDGER_FINDING_KINDS } from '../model/findings.js';
import { isKnownKind } from '../model/known-kinds.js';
import type { Detector } from './detector.js';

export function checkDetectors(detectors: readonly Detector[]): void {
  const refuse = (message: string): never => {
    throw new CustodyError('invalid-input', message);
  };
  if (!Array.isArray(detectors)) refuse('`detectors` must be an array.');
  const taken = new Set<string>([...FINDING_KINDS, ...LEDGER_FINDING_KINDS]);
  for (const { kind, on, detect } of detectors) {
    if (!/^[a-z][a-z0-9-]{0,63}$/.test(kind ?? ''))
      refuse("A detector's `kind` is lower-case letters, digits and dashes.");
    if (taken.has(kind)) refuse(`There is already a detector of the kind "${kind}". Give this one another.`);
    taken.add(kind);
    if (typeof detect !== 'function' || !Array.isArray(on))
      refuse(`The detector "${kind}" needs \`on\` and \`detect\`.`);
    // A detector that read findings or cursors would be set off by its own output, without end.
    const wrong = on.find((each) => !isKnownKind(each) || each === 'finding' || each === 'cursor');
    if (wrong) refuse(`The detector "${kind}" cannot be given "${wrong}" entries. See its \`on\`.`);
  }
}
