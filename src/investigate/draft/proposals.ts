// Settings that the history suggests. Each is written as a comment, with its evidence, for a person to accept.
import type { Contract } from '../../contract/contract.js';
import type { Ledger } from '../../ledger/ledger.js';
import { counted } from '../../model/counted.js';
import type { Json } from '../../model/json.js';
import { isNamedAsRead } from '../../steps/effect.js';
import { why } from '../why.js';
import type { Survey } from './survey.js';
import type { ArgumentUse, ToolUse } from './tool-use.js';
import { isNamedAsOutside } from './words.js';

export interface Proposal {
  readonly key: string;
  readonly value: Json;
  readonly evidence: string;
}

export interface Proposals {
  readonly ofTool: ReadonlyMap<string, readonly Proposal[]>;
  readonly budgets: readonly Proposal[];
  readonly count: number;
}

/** Fewer calls say nothing of what is usual, and their total would give away one payment's amount. */
export const CALLS_FOR_BUDGET = 3;
/** Each search reads the call's run. */
const MOST_SEARCHES = 100;
/** Leaves room in a name for what is added to a tool's. */
const STEM_CHARS = 80;

/** Nothing is proposed that the contract in force has settled. */
export async function propose(ledger: Ledger, survey: Survey, inForce: Contract | undefined): Promise<Proposals> {
  const used = [...survey.tools].filter(([, use]) => use.calls > 0);
  const reads = (tool: string): boolean =>
    (inForce?.tools.get(tool)?.effect ?? (isNamedAsRead(tool) && 'read')) === 'read';
  const destinations = new Map(used.map(([tool, use]) => [tool, destinationsOf(use, reads(tool))]));
  const steered = await steeredBy(ledger, survey, destinations);
  const keyParts = new Set(
    [...(inForce?.tools.values() ?? [])].flatMap((tool) => tool.businessKey?.map(({ name }) => name) ?? []),
  );

  const ofTool = new Map<string, Proposal[]>();
  const budgets: Proposal[] = [];
  for (const [tool, use] of used) {
    const settled = inForce?.tools.get(tool);
    const found = destinations.get(tool) ?? [];
    ofTool.set(tool, [
      ...(settled?.untrusted ? [] : untrusted(tool, reads(tool) && found.length > 0, steered.get(tool))),
      ...(settled?.destinations.length ? [] : destinationProposal(found)),
      ...(settled?.businessKey || reads(tool) ? [] : businessKey(tool, use, keyParts)),
    ]);
    if (!settled?.budgets.length && !reads(tool)) budgets.push(...budgetsOf(tool, use));
  }
  const unused = budgets.filter(({ key }) => !inForce?.budgets.has(key));
  return { ofTool, budgets: unused, count: unused.length + [...ofTool.values()].flat().length };
}

/** A read sends something out only by its URL. */
function destinationsOf(use: ToolUse, reads: boolean): ArgumentUse[] {
  const found = [...use.arguments.values()].filter(({ meaning, address, addresses, calls }) => {
    const holdsAddresses = addresses * 2 > calls;
    if (reads) return holdsAddresses && address === 'a URL';
    return meaning === 'destination' || (holdsAddresses && meaning !== 'sender');
  });
  return found.filter(({ path }) => !found.some((outer) => isWithin(path, outer.path) && path !== outer.path));
}

function isWithin(path: string, outer: string): boolean {
  return `${path}.`.startsWith(`${outer}.`);
}

function destinationProposal(found: readonly ArgumentUse[]): Proposal[] {
  if (found.length === 0) return [];
  const evidence = found.map(({ path, address, addresses, calls }) =>
    address
      ? `${path} held ${address} in ${counted(addresses, 'call')}`
      : `${path} is named like one, in ${counted(calls, 'call')}`,
  );
  return [{ key: 'destinations', value: found.map(({ path }) => path), evidence: evidence.join('; ') }];
}

/** By tool: the tools whose calls went to a destination that its results gave, with the number of such calls. */
async function steeredBy(
  ledger: Ledger,
  survey: Survey,
  destinations: ReadonlyMap<string, readonly ArgumentUse[]>,
): Promise<Map<string, Map<string, number>>> {
  const steered = new Map<string, Map<string, number>>();
  const guarded = [...destinations].filter(([, found]) => found.length > 0).slice(0, MOST_SEARCHES);
  for (const [tool, found] of guarded) {
    for (const id of survey.tools.get(tool)?.samples.slice(-Math.floor(MOST_SEARCHES / guarded.length)) ?? []) {
      const { arguments: values, origins } = await why(ledger, id);
      const givers = values.filter(
        ({ argument, from, strength }) =>
          from === 'step' && strength !== 'weak' && found.some(({ path }) => isWithin(argument, path)),
      );
      const steps = origins.filter(
        (step) => step.tool !== undefined && givers.some(({ origin }) => origin === step.id),
      );
      for (const source of new Set(
        await Promise.all(steps.map((step) => survey.toolOf(step.tool as string, step.basis))),
      )) {
        if (source === undefined) continue;
        const counts = steered.get(source) ?? new Map<string, number>();
        steered.set(source, counts.set(tool, (counts.get(tool) ?? 0) + 1));
      }
    }
  }
  return steered;
}

function untrusted(tool: string, fetches: boolean, steered: ReadonlyMap<string, number> | undefined): Proposal[] {
  const calls = [...(steered ?? [])].map(([other, count]) => `${counted(count, 'call')} of ${other}`);
  const signs = [
    ...(fetches ? ['it fetches URLs'] : isNamedAsOutside(tool) ? ['its name suggests content from outside'] : []),
    ...(calls.length > 0 ? [`its results gave the destination of at least ${calls.join(' and ')}`] : []),
  ];
  if (signs.length === 0) return [];
  return [{ key: 'untrusted', value: true, evidence: `if outsiders write what it returns: ${signs.join(', and ')}` }];
}

/** A call that lacks the argument of a key or a budget is denied, so nine in ten must have had it. */
function isUsual(calls: number, use: ToolUse): boolean {
  return calls > 0 && calls >= use.callsWithArguments * 0.9;
}

function lacking(calls: number, use: ToolUse): string {
  const others = use.callsWithArguments - calls;
  return others > 0 ? `; ${counted(others, 'call')} gave no fit value, and may be denied` : '';
}

/** Most calls must have had a value of their own. */
function businessKey(tool: string, use: ToolUse, taken: Set<string>): Proposal[] {
  const [best] = [...use.arguments.values()]
    .filter(({ keys, repeats }) => isUsual(keys, use) && repeats * 2 <= keys)
    .sort((a, b) => a.repeats - b.repeats);
  if (!best) return [];
  const { path, keys, repeats } = best;
  // Tools whose keys have parts of one name share them, so a refund would be held as a repeat of its payment.
  const value = taken.has(path) ? { [nameFrom(tool, path)]: path } : [path];
  taken.add(path);
  const held = repeats === 0 ? 'never repeated' : `${counted(repeats, 'repeat')} would have been held`;
  return [{ key: 'businessKey', value, evidence: `given in ${counted(keys, 'call')}; ${held}${lacking(keys, use)}` }];
}

function budgetsOf(tool: string, use: ToolUse): Proposal[] {
  if (use.calls < CALLS_FOR_BUDGET) return [];
  const { most } = use.perRun;
  const calls = {
    key: nameFrom(tool, 'calls'),
    value: { tools: [tool], calls: withRoom(most), per: '1d', scope: 'run' },
    evidence: `the busiest run made ${counted(most, 'call')}`,
  };
  const sums = [...use.arguments.values()]
    .filter(({ amounts, daily }) => isUsual(amounts, use) && amounts >= CALLS_FOR_BUDGET && daily.most > 0)
    .map(({ path, daily, amounts }) => ({
      key: nameFrom(tool, path),
      value: { tools: [tool], sum: path, max: withRoom(daily.most), per: '1d' },
      evidence: `the busiest day came to at most ${withRoom(daily.most) / 2}${lacking(amounts, use)}`,
    }));
  return [calls, ...sums];
}

/** Twice as much, rounded up to one figure. */
function withRoom(most: number): number {
  const twice = Math.min(most * 2, Number.MAX_SAFE_INTEGER);
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(twice)));
  return Math.ceil(twice / unit) * unit;
}

function nameFrom(tool: string, suffix: string): string {
  return `${[...tool].slice(0, STEM_CHARS).join('')}-${suffix.slice(-40)}`;
}
