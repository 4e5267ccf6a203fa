import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { parseIfJson } from '../otlp/attributes.js';
import type { Span } from '../otlp/span.js';
import {
  type Fact,
  type KindRule,
  type Place,
  type SpanKind,
  type Test,
  VOCABULARIES,
  type Vocabulary,
} from './vocabularies.js';

/** The rows that count for a span, joined into one. Spans of one shape share it. */
class JoinedRows {
  readonly rows: readonly Vocabulary[];
  readonly kinds: readonly KindRule[];
  readonly #places = new Map<Fact, readonly Place[]>();

  constructor(rows: readonly Vocabulary[]) {
    this.rows = rows;
    this.kinds = [...rows.flatMap(({ kinds = [] }) => kinds), ...rows.flatMap(({ weakKinds = [] }) => weakKinds)];
  }

  placesOf(fact: Fact): readonly Place[] {
    const places = this.#places.get(fact) ?? this.rows.flatMap((row) => row[fact] ?? []);
    this.#places.set(fact, places);
    return places;
  }
}

const CONDITIONAL = VOCABULARIES.filter(({ when }) => when);
const joined = new Map<string, JoinedRows>();

/** A span, read through the table of vocabularies. */
export class SpanFacts {
  readonly span: Span;
  readonly #rows: JoinedRows;
  #parsed: Map<Json, Json | undefined> | undefined;

  constructor(span: Span) {
    this.span = span;
    const met = CONDITIONAL.filter(({ when }) => when?.every((test) => this.#holds(test)));
    const shape = met.map(({ name }) => name).join();
    this.#rows = joined.get(shape) ?? new JoinedRows(VOCABULARIES.filter((row) => !row.when || met.includes(row)));
    joined.set(shape, this.#rows);
  }

  /** Nothing, if no vocabulary knows the span. */
  kind(): SpanKind | undefined {
    return this.#rows.kinds.find((rule) => rule.every((test, at) => at === 0 || this.#holds(test)))?.[0];
  }

  /** Content that is kept apart may stand on any of the span's events. */
  value(fact: Fact): Json | undefined {
    const places = this.#rows.placesOf(fact);
    for (const place of places) {
      const value = this.#at(place);
      if (value !== undefined) return value;
    }
    for (const { attributes } of this.span.events) {
      const key = places.find((place) => typeof place === 'string' && (attributes.get(place) ?? null) !== null);
      if (key) return attributes.get(key as string);
    }
    return undefined;
  }

  /** The first place that holds a name or an id. */
  name(fact: Fact): string | undefined {
    for (const place of this.#rows.placesOf(fact)) {
      const value = this.#at(place);
      if (isName(value)) return String(value);
    }
    return undefined;
  }

  says(fact: Fact): boolean {
    return this.#rows.placesOf(fact).some((place) => (this.#at(place) ?? '') !== '');
  }

  person(): string | undefined {
    const { resource } = this.span;
    const onSpan = this.name('person');
    if (onSpan !== undefined || resource.size === 0) return onSpan;
    return this.#rows
      .placesOf('person')
      .map((key) => resource.get(key as string))
      .find(isName)
      ?.toString();
  }

  looseArguments(): JsonObject | undefined {
    const members = this.#rows.rows
      .flatMap(({ looseArguments = [] }) => looseArguments)
      .map(([name, place]) => [name, this.#at(place)])
      .filter(([, value]) => value !== undefined);
    return members.length > 0 ? Object.fromEntries(members) : undefined;
  }

  #holds(test: Test): boolean {
    if (typeof test === 'string') return this.#at(test) !== undefined;
    if ('absent' in test) return this.#at(test.absent) === undefined;
    return 'isSpanName' in test ? this.#at(test.isSpanName) === this.span.name : this.#at(test) !== undefined;
  }

  #at(place: Place): Json | undefined {
    const { name, attributes, events } = this.span;
    if (typeof place === 'string') return attributes.get(place) ?? undefined;
    if ('always' in place) return place.always;
    const { key, event, path, match } = place;
    const holder = event === undefined ? attributes : events.find((each) => each.name === event)?.attributes;
    let value = key === undefined ? name : holder?.get(key);
    if (path && value) value = path.split('.').reduce(member, this.#parse(value));
    if (value === undefined || value === null || !match) return value ?? undefined;
    const found = match.exec(typeof value === 'string' ? value : JSON.stringify(value));
    return found ? (found[1] ?? value) : undefined;
  }

  #parse(value: Json): Json | undefined {
    this.#parsed ??= new Map();
    if (!this.#parsed.has(value)) this.#parsed.set(value, parseIfJson(value));
    return this.#parsed.get(value);
  }
}

function member(holder: Json | undefined, name: string): Json | undefined {
  return isObject(holder) ? holder[name] : undefined;
}

function isName(value: Json | undefined): value is string | number {
  return typeof value === 'number' || (typeof value === 'string' && value.trim() !== '');
}

/** How instrumentations put an agent's name into its span's. */
const AGENT_IN_NAME = /^invoke_agent +\[?(.+?)\]?$|^(?!(?:Task|Agent|Team)\.)([^.]+)\.(?:a?run|agent|_execute_core)$/;

/** The agent that an agent span runs. A span that is named after a method names no agent. */
export function invokedAgentOf(facts: SpanFacts): string | undefined {
  const stated = facts.name('agent') ?? facts.name('invokedAgent');
  if (stated !== undefined) return stated;
  const name = facts.span.name.trim();
  const [, inConvention, beforeMethod] = AGENT_IN_NAME.exec(name) ?? [];
  const named = inConvention ?? beforeMethod ?? (/^invoke_agent$|^$|\w\.[A-Za-z_]/.test(name) ? undefined : name);
  // The AI SDK names the span of a nameless agent after its model.
  return named === facts.span.attributes.get('gen_ai.request.model') ? undefined : named;
}
