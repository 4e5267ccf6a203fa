import type { Credit } from './clues.js';
import type { Matches } from './matcher.js';
import type { ReachingContent } from './trails.js';

/** How much is left of a match that has another explanation. */
const LEFT = {
  /** The person's request holds it too. */
  requested: 0.1,
  /** An agent had passed it to this call, or to an earlier one, and may be reading its own words back. */
  echoed: 0.3,
  /** Something earlier held it. */
  repeated: 0.8,
  /** An agent passed on what something earlier held. */
  relayed: 0.2,
};

const BY_PASSAGE = { shown: 1, unrecorded: 0.7, omitted: 0.15 };

/** Weighs each match against the other places from which the value could have come. */
export function creditAmong(
  oldestFirst: readonly ReachingContent[],
  requested: Matches,
): (source: ReachingContent) => Credit {
  const firsts = new Map<string, ReachingContent>();
  const originals = new Map<string, Set<string>>();
  const used = new Set<string>();
  const echoes = new Map<ReachingContent, Set<string>>();
  for (const source of oldestFirst) {
    for (const skeleton of source.given.keys()) used.add(skeleton);
    echoes.set(source, new Set([...source.trails.keys()].filter((skeleton) => used.has(skeleton))));
    for (const skeleton of source.trails.keys()) {
      if (!firsts.has(skeleton)) firsts.set(skeleton, source);
      if (isRelay(source) || used.has(skeleton)) continue;
      originals.set(skeleton, (originals.get(skeleton) ?? new Set<string>()).add(source.text));
    }
  }
  return (source) => (skeleton) => {
    const trail = source.trails.get(skeleton);
    if (!trail) return 0;
    const rarity = 1 / Math.sqrt(originals.get(skeleton)?.size ?? 1);
    const later = isRelay(source) ? LEFT.relayed : LEFT.repeated;
    const novelty =
      !isRelay(source) && echoes.get(source)?.has(skeleton) ? LEFT.echoed : firsts.get(skeleton) === source ? 1 : later;
    return BY_PASSAGE[trail.passage] * rarity * novelty * (requested.has(skeleton) ? LEFT.requested : 1);
  };
}

function isRelay({ role, from }: ReachingContent): boolean {
  return role !== 'result' || from.length > 0;
}
