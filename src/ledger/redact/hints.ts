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
