// For an approver: where a held call's destinations and amounts came from.

import { z } from 'zod';
import type { Contract } from '../contract/contract.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import { type Infer, id } from '../model/shapes.js';
import { conflictsIn } from '../origins/conflicts/conflicts.js';
import { valuesToCheck } from '../origins/conflicts/trace.js';
import { fieldsOf } from '../origins/fields.js';
import { wordsOf } from '../origins/fold.js';
import { untrustedIn } from '../origins/guard/channels.js';
import { partsOf } from '../origins/guard/parts.js';
import { Matcher } from '../origins/matcher.js';
import { argumentOrigin, type Origin, type Quote, quote } from '../origins/origin.js';
import { isUntrusted } from '../origins/source.js';
import { step } from '../steps/step.js';
import { ToolTraits } from '../steps/tool-traits.js';
import { spellOut } from '../watch/spelling.js';
import { destinationsOf } from './precedent.js';
import { why } from './why.js';

export const provenance = argumentOrigin
  .extend({
    step: step
      .pick({ kind: true, person: true, agent: true, from: true, tool: true })
      .extend({ id })
      .optional()
      .describe('The step that explains it best.'),
    quote: quote.optional(),
    untrusted: z.boolean().optional().describe('An outsider may have written the passage.'),
    conflict: z.string().optional().describe('How it is at odds with what the run had read, in words.'),
  })
  .meta({ id: 'Provenance' });

export interface Provenance extends Infer<typeof provenance> {}

/** One for each of the tool's destinations, and for each number, date and identifier among the other arguments. */
export async function provenanceOf(ledger: Ledger, contract: Contract, call: Entry<'action'>): Promise<Provenance[]> {
  const { chain, origins, arguments: all } = await why(ledger, call.id);
  const args = chain.at(-1)?.arguments;
  const conflicts = await conflictsIn(ledger, call, args);
  const destinations = new Set(destinationsOf(contract, call.body.tool, args).map(({ path }) => path));
  const figures = new Set(
    [...fieldsOf(args).filter(({ isNumber }) => isNumber), ...valuesToCheck(args)].map(({ path }) => path),
  );
  const traits = await ToolTraits.in(ledger);
  const found: Provenance[] = [];
  for (const value of all.filter(({ argument }) => destinations.has(argument) || figures.has(argument))) {
    const origin = origins.find(({ id }) => id === value.origin);
    const conflict = conflicts.find(({ argument }) => argument === value.argument);
    const quote = origin?.evidence.find(({ argument }) => argument === value.argument)?.quote;
    const untrusted =
      origin && (await isUntrusted(ledger, traits, origin)) && !isInTrustedField(contract, origin, quote);
    found.push({
      ...value,
      step: origin && briefly(origin),
      quote,
      untrusted: untrusted || undefined,
      conflict: conflict && (await spellOut(ledger, conflict.message)),
    });
  }
  return found;
}

function briefly({ id, kind, person, agent, from, tool }: Origin): Provenance['step'] {
  return { id, kind, person, agent, from, tool };
}

/** Where the contract names the fields that outsiders write, a value that stands only in the others is not theirs. */
function isInTrustedField(contract: Contract, origin: Origin, quote: Quote | undefined): boolean {
  const [content, fields] =
    origin.kind === 'trigger'
      ? [origin.content, untrustedIn(contract, origin.channel)]
      : [origin.result, contract.tools.get(origin.tool ?? '')?.untrusted];
  if (!quote || typeof fields !== 'object') return false;
  const { trusted, items, passages } = partsOf(content, fields);
  const matcher = new Matcher([wordsOf(quote.text.slice(quote.start, quote.end)).join('')]);
  const holds = (text: string): boolean => matcher.find(text).size > 0;
  return holds(trusted) && !holds(items) && !holds(passages);
}
