import type { Id } from './ids.js';

/**
 * How an entry names an agent, tool, model or the like. A name that the contract declares stands as itself.
 * Any other could hold personal data, so it stands as `#` and the id of a `name` entry, whose payload can be erased.
 */
export type Name = string;

/** Stands for a name, or other content, that was erased. */
export const ERASED = '[erased]';

export const DECLARED_NAME_PATTERN = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:/@-]{0,127}$/u;

export function isOpaqueName(name: Name): boolean {
  return name.startsWith('#');
}

export function opaqueName(id: Id): Name {
  return `#${id}`;
}

export function idOfName(opaque: Name): Id {
  return opaque.slice(1);
}

/** Other systems' names hold spaces and marks, as in CrewAI's "R&D Manager". A contract can only spell those with `_`. */
export function contractSpelling(name: string): string {
  return (name.match(/[\p{L}\p{M}\p{N}_.:/@-]+/gu) ?? []).join('_');
}

export function declaredAs(declared: ReadonlyMap<string, unknown>, name: string): string {
  const spelled = contractSpelling(name);
  return declared.has(spelled) ? spelled : name;
}

/** `sendMail` becomes `send Mail`. */
export function withWordsApart(name: string): string {
  return name.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ');
}
