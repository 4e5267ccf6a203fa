import { contractInForce } from '../authority/in-force.js';
import { ofKind, undeclared as opaque } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { eventTime, type Kind } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { idOfName, type Name } from '../model/names.js';
import { periodAfter } from '../model/period.js';
import { triggersByStart } from '../steps/run-start.js';
import type { RecordClass } from './rules.js';

/** The kinds to which a class can be narrowed. */
export const CONTENT_KINDS = [
  'trigger',
  'delegation',
  'handoff',
  'decision',
  'action',
  'outcome',
  'reply',
  'span',
  'refusal',
  'approval',
  'rejection',
  'state-write',
  'note',
  'fact',
  'plan',
  'finding',
  'disclosure',
] as const satisfies readonly Kind[];

export function checkClass({ minimum, maximum }: RecordClass, now: number): void {
  if (!minimum && !maximum) throw new CustodyError('invalid-input', 'A class needs a minimum, a maximum or a preset.');
  if (minimum && maximum && periodAfter(now, minimum) > periodAfter(now, maximum)) {
    throw new CustodyError('invalid-input', `The minimum, ${minimum}, is longer than the maximum, ${maximum}.`);
  }
}

/** A class as its entry holds it, in which a name that the contract does not declare stands as an id. */
export async function storedClass(
  ledger: Ledger,
  given: RecordClass,
): Promise<{ stored: RecordClass; undeclared: string[]; unknown: string[] }> {
  const contract = (await contractInForce(ledger))?.contract;
  const undeclared: string[] = [];
  const unknown: string[] = [];
  for (const text of [...(given.tools ?? []), ...(given.agents ?? [])]) {
    if (contract?.agents.has(text) || contract?.tools.has(text)) continue;
    undeclared.push(text);
    if (!(await ledger.get(idOfName(opaque(text, ledger.digest))))) unknown.push(text);
  }
  const named = (text: string): Name => (undeclared.includes(text) ? opaque(text, ledger.digest) : text);
  return {
    stored: { ...given, tools: given.tools?.map(named), agents: given.agents?.map(named) },
    undeclared,
    unknown,
  };
}

export async function spellClass(ledger: Ledger, stored: RecordClass): Promise<RecordClass> {
  const texts = await ledger.spell([...(stored.tools ?? []), ...(stored.agents ?? [])]);
  const spelled = (name: Name): string => texts.get(name) as string;
  return { ...stored, tools: stored.tools?.map(spelled), agents: stored.agents?.map(spelled) };
}

/** The runs that began by `until` and have not had the event, so that this year's end leaves last year's runs alone. */
export async function runsAwaiting(ledger: Ledger, event: string, until: number): Promise<Id[]> {
  const runs = new Set<Id>();
  for await (const trigger of triggersByStart(ledger, { until })) if (eventTime(trigger) <= until) runs.add(trigger.id);
  for await (const page of ledger.scan(ofKind('retention-event'), { pageSize: 20 })) {
    for (const { kind, body } of page) {
      if (kind === 'retention-event' && body.event === event) for (const run of body.runs) runs.delete(run);
    }
  }
  return [...runs];
}

/** Minimums that laws set. They come from unofficial copies, and are no legal advice. */
export const PRESETS = {
  'eu-ai-act-logs': { minimum: '6mo', about: "EU AI Act, Articles 19 and 26: a high-risk system's logs" },
  'ie-accounting': { minimum: '6y', from: 'year-end', about: 'Ireland: company accounting records' },
  'ie-tax': { minimum: '6y', from: 'matter-closed', about: 'Ireland: tax records' },
  'ie-aml': { minimum: '5y', from: 'matter-closed', about: 'Ireland: anti-money-laundering records' },
} as const satisfies Record<string, Omit<RecordClass, 'name'> & { about: string }>;
