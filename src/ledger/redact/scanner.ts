/** A credential's place in a text, in UTF-16 code units. `end` is exclusive. */
export type SecretSpan = { readonly start: number; readonly end: number; readonly kind: string };

export type Scanner = (text: string) => SecretSpan[];

/** A change to the wording makes content that is imported again differ from what was recorded. */
export function marker(kind: string): string {
  return `[redacted: ${kind}]`;
}

export function isMarker(text: string): boolean {
  return /^\[redacted: [\w ]+\]$/.test(text);
}

const PUNCTUATION = ['_', '-', '\\.'];

/**
 * One pattern that matches, ignoring case, where any of the hints does. A hint has no `|` outside a group.
 * Those that end in punctuation are tried backwards from it, which spares trying each of them at every letter.
 */
export function anyOf(hints: readonly RegExp[]): RegExp {
  const sources = hints.map((hint) => hint.source);
  const backwards = PUNCTUATION.flatMap((last) => {
    const group = sources.filter((source) => source.endsWith(last));
    return group.length === 0 ? [] : [`${last}(?<=${group.join('|')})`];
  });
  const forwards = sources.filter((source) => !PUNCTUATION.some((last) => source.endsWith(last)));
  return new RegExp([...backwards, ...forwards].join('|'), 'i');
}
