import { expect } from 'vitest';
import { compileContract } from '../../src/contract/compile.js';

export const MINIMAL = `agents:
  clerk: { tools: [read_file, write_file, pay] }
tools:
  read_file: { effect: read }
  write_file: { effect: write, risk: 0.1 }
  pay: { effect: write, risk: 0.9, approvers: [controller] }
`;

export const PERMIT = 'permit (principal, action, resource);\n';

export function forbidWhen(condition) {
  return `${PERMIT}@id("rule") forbid (principal, action == Action::"pay", resource) when { ${condition} };\n`;
}

export function evaluator(policies) {
  const contract = compileContract({ yaml: MINIMAL, policies });
  return (args, more = {}) =>
    contract.policies.evaluate({ agent: 'clerk', tool: 'pay', arguments: args, context: {}, ...more });
}

export function outcomeOf(result) {
  return result.allowed ? 'allowed' : result.cause;
}

export function mistakesIn(yaml, policies?) {
  try {
    compileContract({ yaml, policies });
    return [];
  } catch (error) {
    expect(error.code).toBe('invalid-input');
    return error.message.split('\n');
  }
}
