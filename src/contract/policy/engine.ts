import { createHash, hash } from 'node:crypto';
import { createRequire } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import type * as Cedar from '@cedar-policy/cedar-wasm/nodejs';
import { LRUCache } from 'lru-cache';
import { CustodyError, messageOf } from '../../model/errors.js';

/** Cedar cannot forget a preparsed set, only replace it, so sets take turns in this many slots. */
export const PREPARSED_SLOTS = 4096;

type Engine = { readonly cedar: typeof Cedar; readonly slots: Map<string, string> };

let engine: Engine | undefined;

/** Policy texts by id. Equal sets have equal digests, and so share a slot. */
export type PolicySet = { readonly digest: string; readonly texts: Record<string, string> };

export function policySetOf(texts: readonly [id: string, text: string][]): PolicySet {
  return {
    digest: createHash('sha256').update(JSON.stringify(texts)).digest('base64'),
    texts: Object.fromEntries(texts),
  };
}

/** A throw skips the WASM's own clean-up, and enough of them corrupt it, so one throw retires the instance. */
export function withCedar<Result>(use: (cedar: typeof Cedar, slots: Engine['slots']) => Result): Result {
  try {
    engine ??= { cedar: loadCedar(), slots: new Map() };
    return use(engine.cedar, engine.slots);
  } catch (error) {
    const isLoaded = engine !== undefined;
    engine = undefined;
    throw machineFault(error, isLoaded) ?? error;
  }
}

/** A failure that is no fault of the policy. A policy that is too deep overflows a stack, which traps in other words. */
function machineFault(error: unknown, isLoaded: boolean): CustodyError | undefined {
  const reason = messageOf(error);
  // Rust aborts when it is refused memory, and WebAssembly reports an abort as "unreachable".
  const isShortOfMemory = /^unreachable$|out of memory|allocation failed/i.test(reason);
  if (isLoaded && !isShortOfMemory) return undefined;
  const advice = isShortOfMemory
    ? 'It seems to be short of memory. Give the process more or, under `ulimit -v`, set NODE_OPTIONS=--disable-wasm-trap-handler.'
    : 'Install Custody again, and run Node with WebAssembly turned on.';
  return new CustodyError('unavailable', `The policy engine, Cedar, could not run (${reason}). ${advice}`, {
    cause: error,
  });
}

type Question = Pick<Cedar.StatefulAuthorizationCall, 'principal' | 'action' | 'resource' | 'context'>;

/**
 * Cedar's answer depends on the policies and the question alone, and most questions recur once they are cut down to
 * what the policies read. No argument is kept here: the key is a digest, and an answer with an error is left out.
 */
const answers = new LRUCache<string, Cedar.Response>({ max: 10_000 });

export function authorize(set: PolicySet, question: Question): Cedar.Response {
  const key = hash('sha256', set.digest + JSON.stringify(question), 'base64');
  const known = answers.get(key);
  if (known) return known;
  const answer = ask(set, question);
  if (answer.diagnostics.errors.length === 0) answers.set(key, answer);
  return answer;
}

function ask(set: PolicySet, { principal, action, resource, context }: Question): Cedar.Response {
  return withCedar((cedar, slots) => {
    const preparsedPolicySetId = slots.get(set.digest) ?? preparse(cedar, slots, set);
    const call = { principal, action, resource, context, entities: [], preparsedPolicySetId };
    const answer = cedar.statefulIsAuthorized(call);
    if (answer.type === 'failure') throw failure(answer.errors);
    return answer.response;
  });
}

function preparse(cedar: typeof Cedar, slots: Engine['slots'], set: PolicySet): string {
  let slot = String(slots.size);
  const [oldest] = slots;
  if (oldest !== undefined && slots.size === PREPARSED_SLOTS) {
    slots.delete(oldest[0]);
    slot = oldest[1];
  }
  const answer = cedar.preparsePolicySet(slot, { staticPolicies: set.texts });
  if (answer.type === 'failure') throw failure(answer.errors);
  slots.set(set.digest, slot);
  return slot;
}

function failure(errors: readonly Cedar.DetailedError[]): Error {
  return new Error(errors.map((error) => error.message).join('; '));
}

/** An instance that nothing else in the process shares or keeps alive. */
function loadCedar(): typeof Cedar {
  // Node 20 aborts if it must deoptimise a function while a call that it inlined is inside Cedar.
  if (Number.parseInt(process.versions.v8, 10) < 13) setFlagsFromString('--no-turbo-inline-js-wasm-calls');
  // Each `require` holds on to the modules that it loaded, so this one must not outlive the call.
  const require = createRequire(import.meta.url);
  const path = require.resolve('@cedar-policy/cedar-wasm/nodejs');
  delete require.cache[path];
  const cedar: typeof Cedar = require(path);
  delete require.cache[path];
  return cedar;
}
