// Whose signatures a held call needs, by its tool and its policies. Values in, values out.
import type { Tool } from '../contract/contract.js';
import type { Demand } from '../contract/policy/policies.js';

/** So many people, each with one of these roles. */
export interface Need {
  readonly roles: readonly string[];
  readonly count: number;
}

export function needOf(tool: Tool | undefined): Need {
  return { roles: tool?.approvers ?? [], count: tool?.signatures ?? 1 };
}

/**
 * The matching policies' demands take the place of the tool's own, and each must be met. One that names no approvers
 * takes those of the others, or else the tool's.
 */
export function needsOf(tool: Tool, demands: readonly Demand[]): Need[] {
  if (demands.length === 0) return [needOf(tool)];
  const named = [...new Set(demands.flatMap(({ approvers = [] }) => approvers))];
  const needs: Need[] = [];
  for (const { approvers = named.length > 0 ? named : tool.approvers, signatures = tool.signatures } of demands) {
    needs.push({ roles: approvers, count: signatures });
  }
  return needs.filter((need, at) =>
    needs.every((other, otherAt) => !covers(other, need) || (covers(need, other) && at <= otherAt)),
  );
}

/** Whether whoever meets `strict` thereby meets `loose`. */
export function covers(strict: Need, loose: Need): boolean {
  return strict.count >= loose.count && isWithin(strict, loose);
}

function isWithin(narrow: Need, wide: Need): boolean {
  return narrow.roles.every((role) => wide.roles.includes(role));
}

/** The escalation roles join a need's own. They never stand in for none. */
export function withEscalation({ roles, count }: Need, escalateTo: readonly string[]): Need {
  return { roles: roles.length === 0 ? [] : [...new Set([...roles, ...escalateTo])], count };
}

export function rolesIn(needs: readonly Need[]): string[] {
  return [...new Set(needs.flatMap(({ roles }) => roles))];
}

/** `signers` has the roles of each person who has signed. `missing` supposes that each further signer holds one role. */
export function missingFrom(
  needs: readonly Need[],
  signers: readonly (readonly string[])[],
): { unmet: Need[]; missing: number } {
  const signed = ({ roles }: Need): number =>
    signers.filter((held) => held.some((role) => roles.includes(role))).length;
  const unmet = needs.map((need) => ({ ...need, count: need.count - signed(need) })).filter(({ count }) => count > 0);
  const further: Need[] = [];
  for (const need of unmet.toSorted((a, b) => a.roles.length - b.roles.length)) {
    const shared = total(further.filter((narrower) => isWithin(narrower, need)));
    further.push({ ...need, count: Math.max(0, need.count - shared) });
  }
  return { unmet, missing: total(further) };
}

function total(needs: readonly Need[]): number {
  return needs.reduce((sum, { count }) => sum + count, 0);
}

export function describeNeeds(needs: readonly Need[]): string {
  return needs
    .map(({ roles, count }) => `${count} signature${count === 1 ? '' : 's'} from the role ${roles.join(' or ')}`)
    .join(', and ');
}
