import type { PolicyJson } from '@cedar-policy/cedar-wasm/nodejs';

// Walks a policy in Cedar's JSON form, where an expression is `{operator: operands}`.

export type Operator = '<' | '<=' | '>' | '>=' | '==' | '!=';

/** `value operator literal`, where the literal is a whole number. */
export type Comparison = { readonly operator: Operator; readonly literal: number };

/** One place where a policy reads `context`. */
export type Use = { readonly path: readonly string[] } & (
  | { readonly as: 'integer'; readonly comparison: Comparison }
  | { readonly as: 'decimal' }
  /** Tested with `has`, or for equality with a literal that is not a number: what is inside it cannot matter. */
  | { readonly as: 'surface' }
  /** Anything else, so all of the value may matter. */
  | { readonly as: 'whole' }
);

/** A text with which a policy compares part of `context`. A `like` pattern has a wildcard between each two pieces. */
export type Pattern = { readonly path: readonly string[]; readonly pieces: readonly string[] };

export type Entity = { readonly type: string; readonly id?: string };

export type Survey = {
  readonly uses: Use[];
  readonly patterns: Pattern[];
  readonly entities: Entity[];
  /** Tests such as `action == Tool::"pay"`. */
  readonly misplaced: { readonly variable: string; readonly type: string; readonly expected: string }[];
  /** Parts that would not mean what they say. `near` is text to find the line by. */
  readonly faults: { readonly near: string; readonly message: string }[];
};

/** Cedar reads a JSON object with just one of these keys as something other than a record. */
export const ESCAPE_KEYS: ReadonlySet<string> = new Set(['__entity', '__extn', '__expr']);

/** Cedar evaluates by recursion, and a chain of 200 `||` overflows the stack. */
const MAX_EXPRESSION_DEPTH = 64;

const VARIABLE_TYPES: Record<string, string> = { principal: 'Agent', action: 'Action', resource: 'Tool' };
const MIRRORED = { '<': '>', '<=': '>=', '>': '<', '>=': '<=', '==': '==', '!=': '!=' } as const;
const DECIMAL_METHODS = new Set(['lessThan', 'lessThanOrEqual', 'greaterThan', 'greaterThanOrEqual']);

// biome-ignore lint/suspicious/noExplicitAny: Cedar's own `Expr` type has a catch-all member, so it cannot be narrowed.
type Expr = Record<string, any>;

export function surveyPolicy(policy: PolicyJson): Survey {
  const survey: Survey = { uses: [], patterns: [], entities: [], misplaced: [], faults: [] };
  for (const variable of ['principal', 'action', 'resource'] as const) {
    const entities = entitiesIn(policy[variable]);
    survey.entities.push(...entities);
    noteMisplaced(variable, entities, survey);
  }
  for (const { body } of policy.conditions) walk(body, survey);
  return survey;
}

/** The entities and entity types that the principal, action or resource of a policy's scope is tested against. */
export function entitiesIn(scope: Expr): Entity[] {
  const entities: Expr[] = scope.entities ?? [scope.entity ?? scope.in?.entity].filter(Boolean);
  const types = scope.entity_type === undefined ? [] : [{ type: scope.entity_type }];
  return [...types, ...entities.map((entity) => entity.__entity ?? entity)];
}

function walk(expr: Expr, survey: Survey, depth = 0): void {
  if (depth > MAX_EXPRESSION_DEPTH) {
    const message = `chains over ${MAX_EXPRESSION_DEPTH} operators. Split it, or list values as in [a, b].contains(x).`;
    survey.faults.push({ near: '{', message });
    return;
  }
  const path = pathOf(expr);
  if (path !== undefined) {
    survey.uses.push({ path, as: 'whole' });
    return;
  }
  const [operator, operands] = Object.entries(expr)[0] as [string, Expr];
  if (operator === 'Value') noteLiteral(operands, survey);
  if (operator === 'is') survey.entities.push({ type: operands.entity_type });
  if (operator === '==' || operator === '!=' || operator === 'in') {
    const sides: Expr[] = [operands.left, operands.right].flatMap((side) => side.Set ?? side);
    const entities = sides.flatMap((side) => side.Value?.__entity ?? []);
    noteMisplaced(operands.left.Var ?? operands.right.Var, entities, survey);
  }
  if ((operator === '.' || operator === 'has') && operands.left.Var) {
    const message = `reads an attribute of ${operands.left.Var}, which has no attributes. Compare it with == or "in".`;
    if (operands.left.Var !== 'context') survey.faults.push({ near: [operands.attr].flat()[0], message });
  }
  if (operator === 'like') notePattern(operands, survey);
  if (operator === 'Record') noteRecord(operands, survey);
  if (operator === 'decimal') {
    const message = 'uses decimal() where it cannot be compared exactly. Compare it directly with one argument.';
    survey.faults.push({ near: 'decimal', message });
  }
  for (const inner of noteUses(operator, operands, survey) ?? operandsOf(operator, operands))
    walk(inner, survey, depth + 1);
}

/** Notes the uses that need less than a whole value, and gives what is left to walk. Undefined if there are none. */
function noteUses(operator: string, operands: Expr, survey: Survey): Expr[] | undefined {
  const { uses } = survey;
  const noteDecimal = (side: Expr): Expr[] => {
    const path = pathOf(side);
    noteDecimalText(side.decimal?.[0]?.Value, survey);
    if (path === undefined) return side.decimal ?? [side];
    uses.push({ path, as: 'decimal' });
    return [];
  };
  const noteComparisons = (side: Expr, compare: Operator, literals: Expr[]): Expr[] | undefined => {
    const path = pathOf(side);
    if (path === undefined || !literals.every((literal) => 'Value' in literal)) return undefined;
    uses.push({ path, as: 'surface' });
    for (const { Value: literal } of literals) {
      if (typeof literal === 'number') uses.push({ path, as: 'integer', comparison: { operator: compare, literal } });
      if (typeof literal === 'string') survey.patterns.push({ path, pieces: [literal] });
    }
    return literals;
  };

  if (DECIMAL_METHODS.has(operator)) return operands.flatMap(noteDecimal);
  const { left, right, attr } = operands;
  if (operator === 'has') {
    const path = pathOf(left);
    if (path !== undefined) uses.push({ path: path.concat(attr), as: 'surface' });
    return path && [];
  }
  if (operator === 'contains' && left.Set) return noteComparisons(right, '==', left.Set);
  if (!Object.hasOwn(MIRRORED, operator)) return undefined;
  const compare = operator as Operator;
  const sides: Expr[] = [left, right];
  const isDecimal = sides.some((side) => side.decimal) && sides.every((side) => side.decimal || pathOf(side));
  if (isDecimal && (compare === '==' || compare === '!=')) return sides.flatMap(noteDecimal);
  return noteComparisons(left, compare, [right]) ?? noteComparisons(right, MIRRORED[compare], [left]);
}

function operandsOf(operator: string, operands: Expr): Expr[] {
  if (operator === 'Value' || operator === 'Var' || operator === 'Slot') return [];
  // Names are strings, and only a `like` pattern or a `has` path is a list inside an operator's operands.
  return Object.values(operands).filter((operand) => typeof operand === 'object' && !Array.isArray(operand));
}

function pathOf(expr: Expr): string[] | undefined {
  if (expr.Var === 'context') return [];
  return expr['.'] && pathOf(expr['.'].left)?.concat(expr['.'].attr);
}

function noteLiteral(literal: Expr | number, survey: Survey): void {
  if (typeof literal === 'object' && literal.__entity) survey.entities.push(literal.__entity);
  if (typeof literal === 'number' && !Number.isSafeInteger(literal)) {
    const message = `has a number that JSON cannot hold exactly. Keep within ±${Number.MAX_SAFE_INTEGER}.`;
    survey.faults.push({ near: String(Math.abs(literal)).slice(0, 12), message });
  }
}

function notePattern({ left, pattern }: Expr, survey: Survey): void {
  const path = pathOf(left);
  if (path === undefined) return;
  const pieces = [''];
  for (const part of pattern) pieces.push(part === 'Wildcard' ? '' : pieces.pop() + part.Literal);
  survey.patterns.push({ path, pieces });
}

function noteRecord(record: Expr, survey: Survey): void {
  for (const key of Object.keys(record).filter((key) => ESCAPE_KEYS.has(key))) {
    survey.faults.push({
      near: key,
      message: `builds a record with the key ${key}. Compare that attribute by itself.`,
    });
  }
}

function noteMisplaced(variable: string, entities: readonly Entity[], survey: Survey): void {
  const expected = VARIABLE_TYPES[variable];
  for (const { type } of entities) {
    if (expected !== undefined && type !== expected) survey.misplaced.push({ variable, type, expected });
  }
}

/** Cedar would find this only on evaluating it, and so deny every call. */
function noteDecimalText(literal: unknown, survey: Survey): void {
  if (literal === undefined || (typeof literal === 'string' && /^-?\d+\.\d{1,4}$/.test(literal))) return;
  const message = `has decimal(${JSON.stringify(literal)}). Give one to four places, in quotes, as in decimal("5.0").`;
  survey.faults.push({ near: 'decimal', message });
}
