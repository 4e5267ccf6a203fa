import { CustodyError, messageOf } from '../model/errors.js';
import { limits } from '../model/limits.js';
import { parseWitnessKey } from '../proof/cosignature.js';
import type { VerifierKey } from '../proof/note.js';
import type { ListedWitness } from '../proof/witness-list.js';

export interface WitnessAddress {
  readonly key: VerifierKey;
  readonly prefix: string;
}

export interface WitnessResponse {
  readonly status: number;
  readonly text: string;
}

export function addressesOf(witnesses: readonly ListedWitness[]): WitnessAddress[] {
  if (witnesses.length > limits.witnesses) {
    throw new CustodyError('limit-exceeded', `A ledger may have at most ${limits.witnesses} witnesses.`);
  }
  const addresses = witnesses.map(addressOf);
  const twice = addresses.find(({ key }, at) => addresses.findIndex((other) => other.key.name === key.name) < at);
  if (twice) throw new CustodyError('invalid-input', `The witness ${twice.key.name} is given twice.`);
  return addresses;
}

function addressOf({ key: spelled, url: given = '' }: ListedWitness): WitnessAddress {
  const key = parseWitnessKey(spelled);
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search) {
    return { key, prefix: url.origin + url.pathname.replace(/(\/add-checkpoint)?\/*$/, '') };
  }
  const message = `The witness ${key.name} needs a URL that starts with https:// or http://, with no user, password or query.`;
  throw new CustodyError('invalid-input', message);
}

/** Redirects are not followed, since only the configured address may be contacted. */
export async function post(
  { prefix }: WitnessAddress,
  call: string,
  body: string,
  signal: AbortSignal,
): Promise<WitnessResponse> {
  try {
    const response = await fetch(`${prefix}/${call}`, { method: 'POST', body, redirect: 'manual', signal });
    const chunks: Uint8Array[] = [];
    let length = 0;
    for await (const chunk of response.body ?? []) {
      length += chunk.length;
      if (length > limits.witnessMessageBytes) throw new Error('its answer is too long');
      chunks.push(chunk);
    }
    return { status: response.status, text: Buffer.concat(chunks).toString() };
  } catch (error) {
    const reason = signal.aborted ? 'no answer came in time' : messageOf((error as Error).cause ?? error);
    throw new CustodyError('unavailable', `It could not be reached: ${reason}.`);
  }
}
