import { type Entry, eventTime } from '../../model/entry.js';
import { callingTool } from '../../steps/index-steps.js';
import { against, agentOf, type BuiltIn, type Setting, type Suspicion } from '../detector.js';
import { Recent } from '../recent.js';

const CALLS_CITED = 50;

type Call = { readonly id: string; readonly time: number; readonly agent: string };
type Rate = { readonly calls: number; readonly perMs: number };

/** One agent's calls of a tool, in all its runs. */
export const agentRate: BuiltIn<Recent<string, Call[]>> = {
  kind: 'rate',
  on: ['action'],
  across(entry, setting) {
    const rate = rateOf(entry, setting);
    return rate && { term: callingTool(toolOf(entry)), windowMs: rate.perMs };
  },
  start: () => new Recent(),
  detect(entry, seen) {
    const rate = rateOf(entry, seen);
    const calls = rate && excess(seen.memory, agentOf(entry), entry, rate);
    return calls ? [{ ...tooMany(entry, agentOf(entry), agentOf(entry), calls, rate), ...against(entry) }] : [];
  },
};

/** The calls of a delegation tree, which can spread them so that no one agent stands out. */
export const treeRate: BuiltIn<Recent<string, Call[]>> = {
  kind: 'rate',
  on: ['action'],
  wakesOn: (entry, setting) => rateOf(entry, setting) !== undefined,
  start: () => new Recent(),
  detect(entry, seen) {
    const rate = rateOf(entry, seen);
    const calls = rate && excess(seen.memory, toolOf(entry), entry, rate);
    const agents = [...new Set(calls?.map(({ agent }) => agent))];
    if (!rate || !calls || agents.length < 2) return [];
    return [
      { ...tooMany(entry, entry.run as string, `The delegation tree of ${agents.join(', ')}`, calls, rate), agents },
    ];
  },
};

function toolOf(entry: Entry): string {
  return (entry as Entry<'action'>).body.tool;
}

function rateOf(entry: Entry, { contract, declared }: Setting): Rate | undefined {
  const wasStopped = entry.kind !== 'action' || (entry.basis === 'enforced' && entry.body.verdict === 'denied');
  return wasStopped ? undefined : contract?.tools.get(declared(toolOf(entry)))?.rate;
}

/** The latest calls, if they are one more than the rate allows. */
function excess(memory: Recent<string, Call[]>, whose: string, entry: Entry, rate: Rate): Call[] | undefined {
  const calls = memory.get(whose) ?? [];
  const time = eventTime(entry);
  calls.splice(calls.findLastIndex((call) => call.time <= time) + 1, 0, { id: entry.id, time, agent: agentOf(entry) });
  const newest = (calls.at(-1) as Call).time;
  while (calls.length > rate.calls + 1 || (calls[0] as Call).time <= newest - rate.perMs) calls.shift();
  memory.set(whose, calls);
  return calls.length > rate.calls ? calls : undefined;
}

/** Use that stays too high is found once in each period, and not at every call. */
function tooMany(
  entry: Entry,
  subject: string,
  who: string,
  calls: Call[],
  { calls: expected, perMs }: Rate,
): Suspicion {
  const tool = toolOf(entry);
  return {
    about: [subject, tool, String(Math.floor((calls.at(-1) as Call).time / perMs))],
    evidence: calls.slice(-CALLS_CITED).map(({ id }) => id),
    message: `${who} called ${tool} ${calls.length} times within ${inWords(perMs)}, where the contract expects at most ${expected}.`,
    detail: { tool, calls: calls.length, expected, perMs },
  };
}

function inWords(ms: number): string {
  const units = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 });
  const [unit, size] = units.find(([, size]) => ms % size === 0) ?? ['ms', 1];
  return `${ms / size}${unit}`;
}
