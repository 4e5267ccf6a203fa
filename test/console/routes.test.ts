import { expect, it } from 'vitest';
import { ROUTES } from '../../console/routes.js';
import { routesOf } from '../../src/server/app.js';
import { serverLimits } from '../../src/server/limits.js';

it('the console knows each operation by the route that the server gives it', () => {
  const served = routesOf({ limits: serverLimits } as any).map(({ name, method, path }) => [name, `${method} ${path}`]);
  expect(Object.fromEntries(served)).toMatchObject(ROUTES);
});
