import type { PolicyJson } from '@cedar-policy/cedar-wasm/nodejs';
import { entitiesIn, type Survey, surveyPolicy } from './uses.js';

/** One Cedar policy, and what is known of it without running it. */
export type Rule = Survey & {
  /** Its `@id`, or else its position in the file: `policy-1`, `policy-2` and so on. */
  readonly name: string;
  /** Without comments, but with every line break. */
  readonly text: string;
  readonly line: number;
  readonly effect: 'permit' | 'forbid';
  readonly annotations: ReadonlyMap<string, string>;
  /** The only tools that its scope can match. Absent: any tool. */
  readonly tools?: readonly string[];
};

export function ruleOf(policy: PolicyJson, part: Pick<Rule, 'text' | 'line'>, index: number): Rule {
  // An annotation with no value is null.
  const annotations = new Map(Object.entries(policy.annotations ?? {}).map(([key, value]) => [key, value ?? '']));
  return {
    ...part,
    ...surveyPolicy(policy),
    name: annotations.get('id') ?? `policy-${index + 1}`,
    effect: policy.effect,
    annotations,
    tools: toolsNamedBy(policy.action) ?? toolsNamedBy(policy.resource),
  };
}

/** Entities here have no parents, so `in` matches only the entities that it lists. */
function toolsNamedBy(scope: PolicyJson['action' | 'resource']): string[] | undefined {
  const tools = entitiesIn(scope).flatMap(({ id }) => id ?? []);
  return tools.length === 0 ? undefined : [...new Set(tools)];
}

/** Gives the rules that can match a tool, in the file's order. */
export function indexByTool(rules: readonly Rule[]): (tool: string | undefined) => Rule[] {
  const byTool = new Map<string | undefined, number[]>();
  for (const [position, rule] of rules.entries()) {
    for (const tool of rule.tools ?? [undefined]) {
      const positions = byTool.get(tool) ?? [];
      positions.push(position);
      byTool.set(tool, positions);
    }
  }
  return (tool) => {
    const positions = new Set([...(byTool.get(undefined) ?? []), ...(byTool.get(tool) ?? [])]);
    return [...positions].sort((a, b) => a - b).map((position) => rules[position] as Rule);
  };
}

/** Its strings, names and signs, so that two layouts of one policy compare equal. */
export function wordsOf({ text }: Rule): string[] {
  return text.match(/"[^"\\]*(?:\\.[^"\\]*)*"|\w+|\S/gs) ?? [];
}
