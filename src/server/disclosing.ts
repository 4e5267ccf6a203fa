import { actorFor, authenticate, tokenId } from '../authority/tokens.js';
import type { Operation } from '../operations/operation.js';
import { aboutWhat, type Disclosure, recordDisclosure } from '../retention/disclosures.js';
import type { Visit } from './route.js';

/** Any other GET is taken to show content, so that a new one is recorded without anybody having thought of it. */
const SHOW_NONE = ['getCheckpoint', 'getKey', 'listCheckpoints', 'getContract', 'getTrends', 'listRecordClasses'];
const SHOW_BY_POST = ['backtestContract', 'backtestIncident', 'previewErasure'];

export function showsContent(name: string, { method }: Operation): boolean {
  return method === 'GET' ? !SHOW_NONE.includes(name) : SHOW_BY_POST.includes(name);
}

/** It comes before the answer is sent, so that what cannot be recorded is not shown. */
export async function recordVisit(
  { host: { ledger }, token }: Visit,
  disclosure: Pick<Disclosure, 'form' | 'via'>,
  asked: unknown,
): Promise<void> {
  const caller = await authenticate(ledger, token);
  // What an agent or the committer is given is part of a run, and on record there.
  if (caller.role === 'agent' || caller.role === 'committer') return;
  const about = await aboutWhat(ledger, asked);
  await recordDisclosure(ledger, { ...disclosure, ...about, token: tokenId(token), actor: actorFor(caller) });
}
