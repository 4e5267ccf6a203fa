/** A credential's place in a text, in UTF-16 code units. `end` is exclusive. */
export type Finding = { readonly start: number; readonly end: number; readonly kind: string };

export type Scanner = (text: string) => Finding[];

/** A change to the wording makes content that is imported again differ from what was recorded. */
export function marker(kind: string): string {
  return `[redacted: ${kind}]`;
}

export function isMarker(text: string): boolean {
  return /^\[redacted: [\w ]+\]$/.test(text);
}
