import { compiled } from '../model/compiled.js';
import { type Draft, type Entry, FORMAT_VERSION, type Payloads } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import { ID_PATTERN, randomBytes } from '../model/ids.js';
import { canonicalJson, type Json } from '../model/json.js';
import { name as nameSchema } from '../model/kinds/fields.js';
import { bodySchemas } from '../model/kinds/index.js';
import { inMebibytes, limits } from '../model/limits.js';
import { commitment, SALT_BYTES } from '../proof/commitment.js';
import type { EntryRow, PayloadRow } from '../store/tables.js';
import { type Committed, preparedIn } from './prepared.js';

/** An entry with its final bytes, ready to store. */
export interface Sealed {
  readonly entry: Entry;
  readonly payloads: Payloads;
  readonly row: EntryRow;
  readonly payloadRows: readonly PayloadRow[];
}

export function seal(draft: Draft, place: Pick<Entry, 'id' | 'seq' | 'time' | 'at'>): Sealed {
  checkLinks(draft);
  checkBody(draft);
  const { payloads = {} } = draft;
  const payloadRows: PayloadRow[] = [];
  const commitments: [string, string][] = [];
  const prepared = preparedIn(payloads);
  for (const name of Object.keys(payloads)) {
    const made = prepared?.get(name) ?? (payloads[name] === undefined ? undefined : commit(name, payloads[name]));
    if (!made) continue;
    payloadRows.push({ seq: place.seq, name, salt: made.salt, bytes: made.bytes });
    commitments.push([name, made.commitment]);
  }
  // A spread that is followed by more members is several times slower.
  const entry = Object.assign({}, draft, place, {
    v: FORMAT_VERSION,
    causes: draft.causes?.length ? draft.causes : undefined,
    payloads: commitments.length > 0 ? Object.fromEntries(commitments) : undefined,
  }) as Entry;
  const bytes = canonicalJson(entry as unknown as Json);
  if (Buffer.byteLength(bytes) > limits.entryBytes) {
    throw new CustodyError('limit-exceeded', `This ${draft.kind} entry is over ${inMebibytes(limits.entryBytes)}.`);
  }
  return { entry, payloads, row: { seq: place.seq, id: place.id, bytes }, payloadRows };
}

export function commit(name: string, value: Json): Committed {
  const salt = randomBytes(SALT_BYTES);
  const bytes = payloadBytes(name, value);
  return { salt, bytes, commitment: commitment(salt, bytes) };
}

// The last checks that nothing but ids, numbers and declared names becomes permanent.

function checkLinks({ kind, id, run, parent, grant, causes = [], actor, at = 0, attempt = 0 }: Draft): void {
  const ids = [id, run, parent, grant, actor?.type === 'person' ? actor.id : undefined, ...causes];
  const refuse = (what: string): never => {
    throw new CustodyError('invalid-input', `The ${kind}'s ${what}.`);
  };
  if (!ids.every((link) => link === undefined || ID_PATTERN.test(link))) refuse("links must be Custody's ids");
  if (actor?.type === 'agent' && !compiled(nameSchema).safeParse(actor.id).success) refuse('actor must be a name');
  if (Number.isNaN(new Date(at).getTime())) refuse('time must be milliseconds since 1970');
  if (!Number.isSafeInteger(attempt) || attempt < 0) refuse('attempt must be a whole number');
}

function checkBody({ kind, body }: Draft): void {
  const [issue] = compiled(bodySchemas[kind]).safeParse(body).error?.issues ?? [];
  if (issue)
    throw new CustodyError('invalid-input', `The ${kind}'s ${issue.path.join('.')} is wrong: ${issue.message}.`);
}

function payloadBytes(name: string, value: Json): Buffer {
  const bytes = Buffer.from(canonicalJson(value));
  if (bytes.length <= limits.payloadBytes) return bytes;
  throw new CustodyError(
    'limit-exceeded',
    `The ${name} is over ${inMebibytes(limits.payloadBytes)}, which is the most that a payload may be.`,
  );
}
