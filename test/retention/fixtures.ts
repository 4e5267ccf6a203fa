import { expect } from 'vitest';
import { ofKind } from '../../src/ledger/indexing.js';
import { verifyLive } from '../../src/ledger/verify-live.js';
import { listErasures, previewErasure, requestErasure } from '../../src/operations/erasure.js';
import { acknowledgeFinding, listFindings } from '../../src/operations/findings.js';
import { placeHold, releaseHold } from '../../src/operations/holds.js';
import { recordRetentionEvent, setRecordClass } from '../../src/operations/retention.js';
import { reportLeaps } from '../../src/retention/clock.js';
import { enforce } from '../../src/retention/enforcer.js';
import { storedPayloads } from '../support/content.js';
import { governed } from '../support/governed.js';

export const DAY = 86_400_000;

/** A governed ledger with the operations of retention at hand. */
export async function office(location, options = {}) {
  const gate = await governed(location, options);
  const { call, ledger, custody } = gate;
  return {
    ...gate,
    /** Time really passes, and a person says so where the ledger asks. */
    async advance(ms) {
      gate.advance(ms);
      await reportLeaps(ledger);
      const { findings } = await call(listFindings, { kind: 'clock-jump', open: true });
      for (const { id } of findings) await call(acknowledgeFinding, { finding: id, as: 'carol' });
    },
    /** The clock alone moves. */
    setClockBy: gate.advance,
    erase: (asked) => call(requestErasure, asked),
    preview: (asked) => call(previewErasure, asked),
    erasures: async () => (await call(listErasures, {})).erasures,
    hold: (asked) => call(placeHold, asked),
    release: ({ id }) => call(releaseHold, { hold: id }),
    keep: (name, terms) => call(setRecordClass, { name, ...terms }),
    event: (event, asked) => call(recordRetentionEvent, { event, ...asked }),
    enforce: () => enforce(ledger),
    all: (kind) => ledger.under([ofKind(kind)]),
    /** A run of this person's, set off by `content`. Gives its id. */
    runOf: (person, content, work = async (_run) => {}) =>
      custody.run({ person, agent: 'clerk', trigger: { content } }, async (run) => {
        await work(run);
        return run.id;
      }),
    /** Those of the texts that some payload still holds. */
    async kept(...texts: string[]) {
      const stored = (await storedPayloads(location)).map(({ bytes }) => String(bytes)).join('\n');
      return texts.filter((text) => stored.includes(text));
    },
    verifies: async () => expect((await verifyLive(ledger)).result).toMatchObject({ ok: true, problems: [] }),
  };
}
