// What the calls of one tool had in common. It keeps counts and the names of arguments, and never gives out a value.
import { isSameValue, outlineOf, type Spelling, spellingAt } from '../../contract/spelling.js';
import type { Id } from '../../model/ids.js';
import { isObject, type Json } from '../../model/json.js';
import { looksPersonal } from './names.js';
import { Peak } from './peak.js';
import { isKnownName, type Meaning, meaningOf } from './words.js';

const DAY_MS = 86_400_000;
const MOST_ARGUMENTS = 200;
const DEEPEST_PATH = 3;
/** Of each tool, the latest calls with a destination whose origins are sought. */
const SAMPLES = 20;

const PLAIN_NAME = /^[a-z_][\w-]{0,39}$/i;
const LONGEST_ADDRESS = 2048;
const ADDRESSES = [
  ['a URL', /^https?:\/\/\S+$/i],
  ['a mailbox', /^(?:[^<>@\n]{0,80}<)?[^\s@<>]{1,64}@[^\s@<>/:]+\.\p{L}{2,}>?$/u],
  ['an account number', /^[A-Z]{2}\d\d(?: ?[A-Z\d]){11,30}$/],
  ['a telephone number', /^\+\d[\d ()-]{6,20}$/],
] as const;

export type Address = (typeof ADDRESSES)[number][0];

export interface ArgumentUse {
  readonly path: string;
  readonly meaning: Meaning | undefined;
  /** The calls that gave it. */
  calls: number;
  /** Of those, the calls in which it held an address, and the kind of the latest. */
  addresses: number;
  address?: Address;
  /** The calls in which a budget could have charged it, and the most in a day. */
  amounts: number;
  readonly daily: Peak;
  /** The calls in which it could have been a business key, and those that would have been duplicates. */
  keys: number;
  repeats: number;
}

export interface Call {
  readonly id: Id;
  readonly run: Id;
  readonly time: number;
  readonly hasFailed: boolean;
  /** Undefined if they were erased, or never recorded. */
  readonly arguments: Json | undefined;
}

export class ToolUse {
  calls = 0;
  failures = 0;
  callsWithArguments = 0;
  readonly perRun = new Peak(DAY_MS);
  readonly arguments = new Map<string, ArgumentUse>();
  readonly samples: Id[] = [];
  /** By an argument's path and a value's outline. */
  readonly #keys = new Map<string, Spelling[]>();

  /** Calls come in order of time. */
  add(call: Call): void {
    this.calls++;
    if (call.hasFailed) this.failures++;
    this.perRun.add(call.time, 1, call.run);
    if (call.arguments === undefined) return;
    this.callsWithArguments++;
    let hasDestination = false;
    for (const [path, value] of argumentsIn(call.arguments)) {
      const use = this.#useOf(path);
      if (!use) continue;
      use.calls++;
      const address = addressIn(value);
      if (address) Object.assign(use, { address, addresses: use.addresses + 1 });
      if (use.meaning === 'amount' && typeof value === 'number' && value >= 0) {
        use.amounts++;
        use.daily.add(call.time, value);
      }
      if (use.meaning === 'business') this.#countKey(use, spellingAt(call.arguments, path));
      hasDestination ||= address !== undefined || use.meaning === 'destination';
    }
    if (hasDestination && this.samples.push(call.id) > SAMPLES) this.samples.shift();
  }

  #useOf(path: string): ArgumentUse | undefined {
    if (!this.arguments.has(path) && this.arguments.size < MOST_ARGUMENTS) {
      const counts = { calls: 0, addresses: 0, amounts: 0, keys: 0, repeats: 0 };
      const meaning = meaningOf(path.split('.').at(-1) as string);
      this.arguments.set(path, { path, meaning, daily: new Peak(DAY_MS), ...counts });
    }
    return this.arguments.get(path);
  }

  /** A value without a digit, such as the `asc` of an `order`, identifies nothing. */
  #countKey(use: ArgumentUse, value: Spelling | undefined): void {
    if (!value || !/\d/.test(value[0] ?? '')) return;
    use.keys++;
    const place = `${use.path} ${outlineOf(value)}`;
    const alike = this.#keys.get(place) ?? [];
    if (alike.some((earlier) => isSameValue(earlier, value))) use.repeats++;
    else this.#keys.set(place, [...alike, value]);
  }
}

/** Each argument whose name is safe to write down, with its path. A list is one argument. */
function* argumentsIn(value: Json, above: readonly string[] = []): Generator<[string, Json]> {
  if (!isObject(value) || above.length >= DEEPEST_PATH) return;
  for (const [name, member] of Object.entries(value)) {
    const isSafe = above.length === 0 ? PLAIN_NAME.test(name) && !looksPersonal(name) : isKnownName(name);
    if (!isSafe || member === undefined || member === null || member === '') continue;
    yield [[...above, name].join('.'), member];
    yield* argumentsIn(member, [...above, name]);
  }
}

function addressIn(value: Json): Address | undefined {
  const first = Array.isArray(value) ? value[0] : value;
  if (typeof first !== 'string' || first.length > LONGEST_ADDRESS) return undefined;
  return ADDRESSES.find(([, shape]) => shape.test(first.trim()))?.[0];
}
