// A server may ask the client for more before it does a call's work, such as the account to pay. The answers reach the
// tool as surely as its arguments do, so they are judged as arguments.

import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { objectIn } from '../../ingest/fields.js';
import type { Id } from '../../model/ids.js';
import { canonicalJson, isObject, type Json, type JsonObject } from '../../model/json.js';
import { Refusal } from '../framework/refusal.js';
import { lookalikeKey, type Message, paramsOf } from './messages.js';
import { inexactNumberIn, MESSAGE_BYTES } from './wire.js';

/** The argument under which the gate sees the client's answers whole. */
const ANSWERS = 'inputResponses';

/**
 * The arguments as the gate is to see them once these answers have been given. Each field that a form asked for also
 * becomes an argument of that name, so the rules for `account` hold however the account arrives.
 */
export function withAnswers(args: JsonObject, asked: JsonObject, answers: JsonObject): JsonObject {
  if (Object.keys(answers).length === 0) return args;
  const fields = Object.entries(answers).flatMap(([key, answer]) => {
    if (Object.hasOwn(asked, key)) return formFields(objectIn(asked[key]), objectIn(answer));
    throw new Refusal(`The server did not ask for "${key}", so the answers were not passed on.`);
  });
  return { ...args, ...Object.fromEntries(fields), [ANSWERS]: { ...objectIn(args[ANSWERS]), ...answers } };
}

function formFields(question: Message, answer: JsonObject): [string, Json | undefined][] {
  if (question.method !== 'elicitation/create') return [];
  const names = Object.keys(objectIn(objectIn(paramsOf(question).requestedSchema).properties));
  const content = objectIn(answer.content);
  const isPlain = !lookalikeKey(answer, ['action', 'content']) && !lookalikeKey(content, names);
  // A server may or may not read the content of a form that was declined.
  if (!isPlain || names.includes(ANSWERS) || (answer.action !== 'accept' && Object.keys(content).length > 0)) {
    throw new Refusal('Custody cannot tell how the server would read this answer, so it was not passed on.');
  }
  return Object.entries(content).filter(([name]) => names.includes(name));
}

/** Refuses what the gate would see otherwise than the server does. */
export function refuseInexact(judged: Json): void {
  const inexact = inexactNumberIn(judged)?.slice(0, 40);
  if (inexact === undefined) return;
  throw new Refusal(`Custody cannot judge the number ${inexact} exactly, so nothing was run. Send it as a string.`);
}

/** A call that the server answered with `input_required`. */
export interface Question {
  readonly action: Id;
  /** As they were judged, with the answers of earlier rounds. */
  readonly args: JsonObject;
  /** The server's requests, in this round and earlier ones. */
  readonly asked: JsonObject;
}

/**
 * The questions that wait for the client's retry. Only a retry that repeats its call, and the server's `requestState`,
 * finds one. So that opaque text is always the server's own, and cannot carry anything past the gate.
 */
export class Questions {
  readonly #open = new LRUCache<string, readonly Question[]>({
    max: 1000,
    maxSize: 4 * MESSAGE_BYTES,
    sizeCalculation: (questions) => JSON.stringify(questions).length,
  });

  /** Takes away the question that this call answers, if it is a retry. */
  take(request: Message): Question | undefined {
    const { requestState, inputResponses } = paramsOf(request);
    if (!isObject(inputResponses ?? {})) throw new Refusal('"inputResponses" must be an object. Nothing was run.');
    if ((requestState ?? null) === null && Object.keys(objectIn(inputResponses)).length === 0) return undefined;
    const key = keyOf(request, requestState);
    const [question, ...others] = this.#open.get(key) ?? [];
    if (!question) {
      throw new Refusal(
        'This answers no question that is open on this connection, so nothing was run. Make the call again without answers.',
      );
    }
    this.#open.set(key, others);
    return question;
  }

  keep(request: Message, requestState: Json | undefined, question: Question): void {
    const key = keyOf(request, requestState);
    this.#open.set(key, [...(this.#open.get(key) ?? []), question]);
  }
}

function keyOf(request: Message, requestState: Json | undefined): string {
  const { name = null, arguments: args = {} } = paramsOf(request);
  return hash('sha256', canonicalJson([name, args, requestState ?? null]));
}
