import { DECLARED_NAME_PATTERN } from '../../model/names.js';
import { NAME_RULE } from '../fields.js';
import { choice, type LineMistake, quoted } from '../mistakes.js';
import { checkArgument, checkName, type Declared } from '../references.js';
import { FACTS } from './context.js';
import { indexByTool, type Rule } from './rule.js';
import type { Survey, Use } from './uses.js';

// Cedar accepts all of these. Each would leave a rule that silently never matches, or that denies every call.

type Fault = Survey['faults'][number];

const ENTITY_TYPES = new Map<string, 'agent' | 'tool'>([
  ['Agent', 'agent'],
  ['Action', 'tool'],
  ['Tool', 'tool'],
]);

const CONTEXT_ATTRIBUTES = ['arguments', ...FACTS];

const ROLE = DECLARED_NAME_PATTERN.source.slice(1, -1);
const ROLES = new RegExp(`^ *${ROLE} *(, *${ROLE} *)*$`, 'u');

const ANNOTATIONS = new Map<string, { on?: Rule['effect']; pattern: RegExp; expected: string }>([
  ['id', { pattern: DECLARED_NAME_PATTERN, expected: `a name of ${NAME_RULE}` }],
  ['risk', { on: 'permit', pattern: /^(0|0?\.\d+|1(\.0+)?)$/, expected: 'a number from 0 to 1, such as "0.8"' }],
  [
    'approvers',
    { on: 'permit', pattern: ROLES, expected: 'roles with commas between them, such as "controller, cfo"' },
  ],
  ['signatures', { on: 'permit', pattern: /^[1-9]\d{0,2}$/, expected: 'a whole number from 1 up, such as "2"' }],
  ['reason', { pattern: /\S/, expected: 'a sentence for the person who will read it' }],
  ['onViolation', { on: 'forbid', pattern: /^suspend$/, expected: '"suspend"' }],
]);

export function checkRules(rules: readonly Rule[], declared: Declared): LineMistake[] {
  const faultsOf = (rule: Rule): Fault[] => [
    ...rule.faults,
    ...checkAnnotations(rule),
    ...checkEntities(rule, declared),
    ...checkContext(rule, declared),
  ];
  return [
    ...rules.flatMap((rule) => faultsOf(rule).map((fault) => locate(rule, fault))),
    ...checkUniqueNames(rules),
    ...[...declared.tool].map(indexByTool(rules)).flatMap(checkDecimals),
  ];
}

function locate(rule: Rule, { near, message }: Fault): LineMistake {
  const lines = rule.text.split('\n');
  const found = lines.findIndex((line) => line.includes(near));
  return { line: rule.line + Math.max(found, 0), message: `policy ${quoted(rule.name)} ${message}` };
}

function checkAnnotations({ annotations, effect }: Rule): Fault[] {
  return [...annotations].flatMap(([key, value]) => {
    const fault = (message: string): Fault[] => [{ near: `@${key}`, message }];
    const known = ANNOTATIONS.get(key);
    if (!known) return fault(`has the unknown annotation @${key}. ${choice(key, [...ANNOTATIONS.keys()])}`);
    if (known.on && known.on !== effect)
      return fault(`is a ${effect}, where @${key} does nothing. Put it on a ${known.on}.`);
    return known.pattern.test(value) ? [] : fault(`has @${key}(${quoted(value)}). Write ${known.expected}.`);
  });
}

function checkEntities({ entities, misplaced }: Rule, declared: Declared): Fault[] {
  const unknown = entities.flatMap(({ type, id }) => {
    const kind = ENTITY_TYPES.get(type);
    if (kind === undefined) {
      return [{ near: type, message: `names the unknown type ${type}. ${choice(type, [...ENTITY_TYPES.keys()])}` }];
    }
    return id === undefined ? [] : checkName(id, kind, declared).map((message) => ({ near: quoted(id), message }));
  });
  const neverEqual = misplaced
    .filter(({ type }) => ENTITY_TYPES.has(type))
    .map(({ variable, type, expected }) => ({
      near: `${type}::`,
      message: `tests ${variable} against ${type}, which never matches. Write ${expected} instead.`,
    }));
  return [...unknown, ...neverEqual];
}

function checkContext({ uses, tools }: Rule, declared: Declared): Fault[] {
  return uses.flatMap(({ path: [attribute, ...inner] }): Fault[] => {
    if (attribute === undefined) return [];
    if (!CONTEXT_ATTRIBUTES.includes(attribute)) {
      const advice = choice(attribute, CONTEXT_ATTRIBUTES);
      const message = `reads context.${attribute}, which does not exist (arguments are in context.arguments). ${advice}`;
      return [{ near: `.${attribute}`, message }];
    }
    const near = inner.at(-1);
    if (attribute !== 'arguments' || near === undefined) return [];
    return checkArgument(inner.join('.'), tools ?? [...declared.tool], declared).map((message) => ({ near, message }));
  });
}

function checkUniqueNames(rules: readonly Rule[]): LineMistake[] {
  const firstByName = new Map(rules.toReversed().map((rule) => [rule.name, rule]));
  return rules.flatMap((rule) => {
    const first = firstByName.get(rule.name) ?? rule;
    const message = `has the same name as the policy on line ${first.line}. Give each its own @id.`;
    return first === rule ? [] : [locate(rule, { near: '@id', message })];
  });
}

/** A number reaches one tool's policies as a decimal or as a whole number, and the two are never equal in Cedar. */
function checkDecimals(rules: readonly Rule[]): LineMistake[] {
  const decimals = rules.flatMap((rule) =>
    rule.uses.filter((use) => use.as === 'decimal').map((use) => ({ rule, use })),
  );
  const clashes = (use: Use, { path }: Use): boolean =>
    (use.as === 'whole' || (use.as === 'integer' && use.path.length === path.length)) &&
    use.path.every((key, at) => key === path[at]);
  return rules.flatMap((rule) =>
    rule.uses.flatMap((use) => {
      const other = decimals.find((decimal) => clashes(use, decimal.use));
      if (other === undefined) return [];
      const path = ['context', ...other.use.path].join('.');
      const message =
        `uses ${path} as it is, but policy ${quoted(other.rule.name)} compares it as a decimal. ` +
        `Use decimals in both, as in ${path}.greaterThan(decimal("5000.0")).`;
      return [locate(rule, { near: use.path.at(-1) ?? 'context', message })];
    }),
  );
}
