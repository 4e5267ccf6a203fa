import { z } from 'zod';
import { claimRecord, releaseClaim } from '../memory/claims.js';
import { readRecord, recordStored, valueRead, writeRecord } from '../memory/state.js';
import { fingerprint, keepable } from '../memory/values.js';
import { CustodyError } from '../model/errors.js';
import { count, digest } from '../model/kinds/fields.js';
import { asAgent, placed, agentRoles as roles } from './agent-request.js';
import { causes, declaredName, denied, id, lifeMs, name, recorded } from './fields.js';
import { operation } from './operation.js';

const address = { key: name, store: name.optional().describe('Names your own store, if the record is there.') };

const print = digest.describe("The base64url SHA-256 of the value's RFC 8785 form, or of no bytes for no record.");

const sighting = z
  .strictObject({ fingerprint: print, stamp: count.optional() })
  .optional()
  .describe('With `store`: what it holds for the key now.');

const unsettled = z.object({
  status: z.literal('unsettled').describe('Ask your store again, and send the request again with this stamp.'),
  stamp: count.optional(),
});

function requireWithStore(store: string | undefined, fields: Record<string, unknown>): void {
  const [wrong] = Object.entries(fields).find(([, value]) => (value === undefined) !== (store === undefined)) ?? [];
  if (wrong) throw new CustodyError('invalid-input', `Give "${wrong}" with "store", and only then.`);
}

export const readState = operation({
  method: 'POST',
  path: '/v1/state/reads',
  summary: 'Read a record of shared state',
  roles,
  input: z.strictObject({ ...placed, ...address, sighting }),
  output: z.union([
    z.object({ status: z.literal('read'), id, version: count, value: z.unknown().optional() }),
    unsettled,
    denied,
  ]),
  handle(input, call) {
    requireWithStore(input.store, { sighting: input.sighting });
    return asAgent(call, input, 'state-read', async (transaction, at, copy) => {
      const read = copy ?? (await readRecord(transaction, at, input));
      if ('status' in read) return read;
      return {
        status: 'read' as const,
        id: read.id,
        version: read.body.version,
        value: await valueRead(transaction, read),
      };
    });
  },
});

export const writeState = operation({
  method: 'POST',
  path: '/v1/state/writes',
  summary: 'Write a record of shared state',
  roles,
  input: z.strictObject({
    ...placed,
    ...address,
    sighting,
    value: z.unknown().optional().describe('Without `store`: any JSON. Leaving it out empties the record.'),
    fingerprint: print.optional(),
    basedOn: count.describe('The version that was read, or 0 for a new record.'),
    overwrite: z.boolean().optional().describe('Take the write even if it is stale.'),
    dataClass: declaredName.optional(),
    causes,
    attempt: z.int().positive().optional(),
  }),
  output: z.union([z.object({ status: z.enum(['written', 'stale']), id, version: count }), unsettled, denied]),
  async handle(input, call) {
    requireWithStore(input.store, { sighting: input.sighting, fingerprint: input.fingerprint });
    const value = input.value === undefined || input.store !== undefined ? undefined : await keepable(input.value);
    const writing = { ...input, value, fingerprint: input.fingerprint ?? fingerprint(value) };
    return asAgent(call, input, 'state-write', async (transaction, at, copy) => {
      const write = copy ?? (await writeRecord(transaction, at, writing));
      if ('status' in write) return write;
      const { version, found } = write.body;
      return {
        status: version === undefined ? ('stale' as const) : ('written' as const),
        id: write.id,
        version: version ?? found,
      };
    });
  },
});

export const endWrite = operation({
  method: 'POST',
  path: '/v1/state/writes/{write}/outcome',
  summary: 'Say whether your own store took a write',
  roles,
  input: z.strictObject({ ...placed, write: id, status: z.enum(['ok', 'error']) }),
  output: recorded,
  async handle(input, call) {
    await asAgent(call, input, undefined, (transaction, at) => recordStored(transaction, at, input));
    return { status: 'recorded' as const, id: input.id };
  },
});

export const claimState = operation({
  method: 'POST',
  path: '/v1/state/claims',
  summary: 'Claim a record while working on it',
  roles,
  input: z.strictObject({ ...placed, ...address, expiresInMs: lifeMs.default(300_000) }),
  output: z.union([recorded, denied]),
  async handle(input, call) {
    const refused = await asAgent(call, input, 'claim', async (transaction, at, copy) =>
      copy ? undefined : claimRecord(transaction, at, input),
    );
    return refused ?? { status: 'recorded' as const, id: input.id };
  },
});

export const releaseState = operation({
  method: 'POST',
  path: '/v1/state/claims/{claim}/release',
  summary: 'End a claim',
  roles,
  input: z.strictObject({ ...placed, claim: id }),
  output: recorded,
  async handle(input, call) {
    await asAgent(call, input, undefined, (transaction, at) => releaseClaim(transaction, at, input.id, input.claim));
    return { status: 'recorded' as const, id: input.id };
  },
});
