// `api/` lists all that is promised. After adding to it on purpose: `npm run build && npx vitest run test/api --update`.
// A line that was released is never removed or narrowed.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Extractor, ExtractorConfig } from '@microsoft/api-extractor';
import { expect, it } from 'vitest';
import { commandsOf, wholeProgram } from '../support/commands.js';
import { scratch } from '../support/scratch.js';
import { startServer, tokenFor } from '../support/server.js';
import { freshSqlite } from '../support/stores.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const manifest = join(root, 'package.json');
const entryPoints = Object.entries(JSON.parse(readFileSync(manifest, 'utf8')).exports)
  .filter(([, target]) => target.types)
  .map(([subpath, { types }]) => [subpath === '.' ? 'index' : subpath.slice(2), types]);

it.each(entryPoints)('exports from %s what its report lists', async (name, types) => {
  const folder = scratch();
  const quiet = { default: { logLevel: 'none' } };
  const configObject = {
    projectFolder: root,
    mainEntryPointFilePath: join(root, types),
    newlineKind: 'lf',
    compiler: { overrideTsconfig: { compilerOptions: { module: 'NodeNext', types: ['node'], skipLibCheck: true } } },
    apiReport: {
      enabled: true,
      reportFileName: name,
      reportFolder: folder,
      reportTempFolder: folder,
      includeForgottenExports: true,
    },
    messages: { extractorMessageReporting: quiet, tsdocMessageReporting: quiet },
  };
  const config = ExtractorConfig.prepare({ configObject, packageJsonFullPath: manifest });
  Extractor.invoke(config, { localBuild: true, messageCallback: (message) => (message.handled = true) });
  const [, declarations] = readFileSync(join(folder, `${name}.api.md`), 'utf8').split(/```(?:ts)?/);
  const report = declarations.replaceAll(/^ *\/\/.*\n/gm, '').trim();
  expect(report).toContain('export ');
  await expect(`${report}\n`).toMatchFileSnapshot(join(root, `api/${name}.txt`));
});

it('has the commands and flags that its report lists', async () => {
  const report = commandsOf(await wholeProgram()).flatMap(({ words, command }) => [
    [...words, ...command.registeredArguments.map(usageOf)].join(' '),
    ...command.options.map(({ flags, envVar }) => `  ${flags}${envVar ? `  $${envVar}` : ''}`),
  ]);
  await expect(`${report.join('\n')}\n`).toMatchFileSnapshot(join(root, 'api/commands.txt'));
});

function usageOf(argument) {
  const name = `${argument.name()}${argument.variadic ? '...' : ''}`;
  return argument.required ? `<${name}>` : `[${name}]`;
}

it('has the routes that its report lists', async () => {
  const location = await freshSqlite();
  const headers = { authorization: `Bearer ${await tokenFor(location, 'viewer')}` };
  const { url } = await startServer(location);
  const { paths } = await (await fetch(`${url}/v1/openapi.json`, { headers })).json();
  const report = Object.keys(paths)
    .sort()
    .flatMap((path) =>
      Object.entries(paths[path]).map(([method, operation]) => {
        const roles = operation.security.flatMap(({ token }) => token).join(', ') || 'anyone';
        return `${method.toUpperCase()} ${path} (${roles})\n${inputsOf(operation).join('')}`;
      }),
    );
  await expect(report.join('')).toMatchFileSnapshot(join(root, 'api/routes.txt'));
});

function inputsOf({ parameters = [], requestBody }) {
  const { properties = {}, required = [] } = requestBody?.content['application/json']?.schema ?? {};
  const fields = Object.keys(properties).map((name) => ({ in: 'body', name, required: required.includes(name) }));
  return [...parameters, ...fields].map((input) => `  ${input.in} ${input.name}${input.required ? '' : '?'}\n`);
}
