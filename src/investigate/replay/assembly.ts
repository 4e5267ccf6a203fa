import { canonicalJson, type Json } from '../../model/json.js';
import { membersOf, type Path, partsOf, valueAt } from './values.js';

/** How a value was put together from earlier ones, as far as equal values show. */
export type Assembly =
  | { readonly from: string; readonly path: Path }
  | { readonly constant: Json }
  | { readonly items: readonly Assembly[] }
  | { readonly members: readonly (readonly [string, Assembly])[] };

interface Occurrence {
  readonly from: string;
  readonly path: Path;
  readonly seen: number;
}

/** Whether a value is rare enough to be traced by equality alone. `true`, 0 and "ok" must also have the same key. */
export function isTelling(value: Json): boolean {
  if (typeof value === 'number') return !Number.isInteger(value) || Math.abs(value) >= 10;
  if (typeof value === 'string') return value.length >= 3;
  return membersOf(value).length > 0;
}

/** The values that a run has produced so far, in which later ones are looked up. */
export class EarlierValues {
  /** By value and name, and by value alone; then by source. */
  readonly #places = new Map<string, Map<string, Occurrence>>();
  #seen = 0;

  add(from: string, value: Json): void {
    const seen = this.#seen++;
    for (const [path, part] of partsOf(value)) {
      const spelt = canonicalJson(part);
      const keys = [named(path, spelt), ...(isTelling(part) || path.length === 0 ? [spelt] : [])];
      for (const key of keys) {
        const places = this.#places.get(key) ?? new Map<string, Occurrence>();
        if (!places.has(from)) places.set(from, { from, path, seen });
        this.#places.set(key, places);
      }
    }
  }

  /** Takes the largest parts that it can. Of equal values, one from `preferred` wins, then the same name, then the latest. */
  assemble(value: Json, preferred: readonly string[], path: Path = []): Assembly {
    const place = this.#find(value, preferred, path);
    if (place) return { from: place.from, path: place.path };
    const members = membersOf(value).map(
      ([key, part]) => [key, this.assemble(part, preferred, [...path, key])] as const,
    );
    if (members.every(([, part]) => 'constant' in part)) return { constant: value };
    return Array.isArray(value) ? { items: members.map(([, part]) => part) } : { members };
  }

  #find(value: Json, preferred: readonly string[], path: Path): Occurrence | undefined {
    const spelt = canonicalJson(value);
    const ranked = [named(path, spelt), spelt].flatMap((key) =>
      [...(this.#places.get(key)?.values() ?? [])].sort((a, b) => b.seen - a.seen),
    );
    return ranked.find(({ from }) => preferred.includes(from)) ?? ranked[0];
  }
}

function named(path: Path, spelt: string): string {
  return `${JSON.stringify(path.at(-1) ?? null)}:${spelt}`;
}

/** A member whose source no longer has it is left out. */
export function reassemble(assembly: Assembly, sources: ReadonlyMap<string, Json>): Json | undefined {
  if ('constant' in assembly) return assembly.constant;
  if ('from' in assembly) return valueAt(sources.get(assembly.from), assembly.path);
  if ('items' in assembly) return assembly.items.map((item) => reassemble(item, sources) ?? null);
  const members = assembly.members.map(([key, member]) => [key, reassemble(member, sources)]);
  return Object.fromEntries(members.filter(([, member]) => member !== undefined));
}

export function sourcesOf(assembly: Assembly): string[] {
  return [...new Set(leavesOf(assembly).flatMap((leaf) => ('from' in leaf ? [leaf.from] : [])))];
}

export function hasConstants(assembly: Assembly): boolean {
  return leavesOf(assembly).some((leaf) => 'constant' in leaf);
}

function leavesOf(assembly: Assembly): Assembly[] {
  if ('items' in assembly) return assembly.items.flatMap(leavesOf);
  return 'members' in assembly ? assembly.members.flatMap(([, member]) => leavesOf(member)) : [assembly];
}
