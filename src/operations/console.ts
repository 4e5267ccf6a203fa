import { z } from 'zod';
import { standingOfRun } from '../investigate/run-state.js';
import { lastVerification } from '../ledger/verify-live.js';
import { list, texts, time } from '../model/shapes.js';
import { parseCheckpoint } from '../proof/checkpoint.js';
import { encode } from '../proof/primitives.js';
import { latestActivity } from '../steps/activity.js';
import { findRun } from '../steps/find.js';
import { outline } from '../steps/outline.js';
import { checkLedger } from '../watch/ledger-findings.js';
import { witnessStatuses } from '../witness/panel.js';
import { reference } from './fields.js';
import { internalOperation, operation, readers } from './operation.js';

/** Whose token the console holds. The server answers this itself, since only it knows all its routes. */
export interface Session {
  readonly origin: string;
  readonly tenant: string;
  readonly role: string;
  readonly person?: string;
  /** Set if the token came from a company sign-in. */
  readonly signIn?: { readonly expires: string; readonly roles: readonly string[] };
  /** The ids, as in the OpenAPI document, of the operations that this token may call. */
  readonly operations: readonly string[];
}

const LISTED_CHECKPOINTS = 12;

export const outlineRun = internalOperation({
  method: 'GET',
  path: '/v1/runs/{run}/outline',
  summary: 'The steps of one run as a tree, without their content',
  roles: readers,
  input: z.strictObject({ run: reference }),
  async handle(input, { ledger }) {
    const run = await findRun(ledger, input.run);
    return { ...(await outline(ledger, run)), ...(await standingOfRun(ledger, run)) };
  },
});

export const getActivity = internalOperation({
  method: 'GET',
  path: '/v1/activity',
  summary: 'The latest 1,000 actions, counted by agent, tool and verdict',
  roles: readers,
  input: z.strictObject({}),
  handle: (_, { ledger }) => latestActivity(ledger),
});

/** The verifier keeps plain types, so that it stands alone. Codes are open here, since later versions add to them. */
const verification = z
  .object({
    ok: z.boolean(),
    origin: z.string().nullable(),
    keys: texts,
    trust: z.enum(['none', 'key', 'checkpoint', 'witnessed']),
    complete: z.boolean(),
    ...{ size: z.int(), uncovered: z.int(), entries: z.int(), erased: z.int(), lost: z.int(), withheld: z.int() },
    witnesses: list(z.object({ name: z.string(), size: z.int(), time })),
    problems: list(
      z.object({ code: z.string(), first: z.int().optional(), last: z.int().optional(), message: z.string() }),
    ),
    unchecked: list(z.object({ code: z.string(), message: z.string() })),
    unknownKinds: texts,
  })
  .meta({ id: 'Verification', description: 'As `custody verify` gives it.' });

const verified = z.object({ time, result: verification }).meta({ id: 'Verified' });

const witness = z.object({
  name: z.string(),
  size: z.int().optional().describe('Of the latest checkpoint that it cosigned.'),
  time: z.iso.datetime().optional().describe('Of that cosignature.'),
  failure: z
    .object({ refused: z.boolean(), message: z.string() })
    .optional()
    .describe("Why this server's last submission came to nothing."),
});

export const listCheckpoints = operation({
  method: 'GET',
  path: '/v1/checkpoints',
  summary:
    "The ledger's size, its latest checkpoints and cosignatures, and what this server last found on verifying it",
  roles: readers,
  input: z.strictObject({}),
  output: z.object({
    origin: z.string(),
    size: z.int(),
    checkpoints: z.array(
      z.object({ size: z.int(), root: z.base64(), time: z.iso.datetime().describe('Of its last entry.') }),
    ),
    verified: verified.optional(),
    witnesses: z.array(witness),
    signingStopped: z.string().optional().describe('Why, if the ledger is damaged. Admission has then stopped too.'),
  }),
  async handle(_, { ledger }) {
    const rows = await ledger.checkpoints(LISTED_CHECKPOINTS);
    const last = await ledger.at(rows.map(({ size }) => size - 1));
    const checkpoints = rows.map(({ size, note }) => ({
      size,
      root: encode(parseCheckpoint(note).root, 'base64'),
      time: new Date(last.find(({ seq }) => seq === size - 1)?.time ?? 0).toISOString(),
    }));
    return {
      origin: ledger.genesis.origin,
      size: await ledger.size(),
      checkpoints,
      verified: lastVerification(ledger),
      witnesses: await witnessStatuses(ledger),
      signingStopped: await ledger.damageStop.read(),
    };
  },
});

export const verifyLedger = operation({
  method: 'POST',
  path: '/v1/verifications',
  summary: 'Have the server check its own store. It finds damage, and proves nothing to an outsider',
  roles: readers,
  input: z.strictObject({}),
  output: verified,
  async handle(_, call) {
    await call.caller();
    return checkLedger(call.ledger);
  },
});
