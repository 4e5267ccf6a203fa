import { expect, test, vi } from 'vitest';
import { evaluator, PERMIT } from './support.js';

test('Cedar is loaded only for a contract that has policies', () => {
  const compiled = vi.spyOn(WebAssembly, 'Module');
  expect(evaluator(undefined)({ anything: 1.5 })).toEqual({ allowed: true });
  expect(compiled).not.toHaveBeenCalled();
  evaluator(PERMIT);
  expect(compiled).toHaveBeenCalledOnce();
});
