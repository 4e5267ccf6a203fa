import Ajv from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { expect, it } from 'vitest';
import { createPersonKey } from '../../src/authority/key-ring.js';
import { operations as all } from '../../src/operations/index.js';
import { CONTRACT } from '../support/governed.js';
import { serveHere } from '../support/server.js';
import { signAndAnswer } from '../support/signing.js';
import { freshSqlite, keysOf } from '../support/stores.js';

it('publishes schemas that real requests and their answers match', async () => {
  const location = await freshSqlite();
  const server = await serveHere(location);
  const admin = await server.token('admin');
  const document = (await server.request(admin, '/v1/openapi.json')).body;
  const ajv = addFormats(new Ajv({ strict: false, formats: { base64: true } })).addSchema(document, 'api');
  const conforms = (value, ...place) => {
    const pointer = [...place, 'content', 'application/json', 'schema'].map((part) => part.replaceAll('/', '~1'));
    const validate = ajv.getSchema(`api#/paths/${pointer.map(encodeURIComponent).join('/')}`);
    expect(validate(value) || validate.errors, place.join(' ')).toBe(true);
  };
  const call = async (operation, input = {}, token = admin): Promise<any> => {
    const [path, method] = [operation.path, operation.method.toLowerCase()];
    const inBody = Object.entries(input).filter(([name, value]) => !path.includes(`{${name}}`) && value !== undefined);
    if (method === 'post') conforms(Object.fromEntries(inBody), path, method, 'requestBody');
    const output = await server.transport(token).call(operation, input);
    conforms(output, path, method, 'responses', '200');
    expect(operation.output.parse(output), 'no field is left undescribed').toEqual(output);
    return output;
  };

  await call(all.applyContract, { yaml: CONTRACT });
  await call(all.enrolPerson, { name: 'carol', roles: ['controller'], keys: [createPersonKey(keysOf(location))] });
  for (const name of ['alice', 'ally']) await call(all.enrolPerson, { name });
  await call(all.linkPeople, { names: ['alice', 'ally'] });
  await call(all.getPerson, { name: 'carol' });
  const committer = (await call(all.rotateToken, { token: (await call(all.issueToken, { role: 'committer' })).id }))
    .token;
  const { id: grant, token } = await call(all.grant, { agent: 'clerk', person: 'alice' });
  const { id: run } = await call(all.openRun, { trigger: { content: 'go' } }, token);
  for (const operation of [all.delegate, all.handOff]) await call(operation, { run, agent: 'helper' }, token);
  for (const operation of [all.decide, all.reply, all.whoAmI]) await call(operation, { run }, token);
  await call(all.proposeAction, { run, tool: 'made-up' }, token);
  await call(all.proposeAction, { run, tool: 'read' }, token);
  const { id: action } = await call(all.proposeAction, { run, tool: 'wire', arguments: { cents: 1 } }, token);
  await call(all.proposeRead, { run, uri: 'file:///a' }, token);
  await call(all.listApprovals);
  const carol = (await call(all.issueToken, { role: 'approver', person: 'carol' })).token;
  const asCarol: any = { call: (operation, input) => call(operation, input, carol) };
  await signAndAnswer(asCarol, keysOf(location), { proposal: action, answer: 'approval' });
  await call(all.listCommits, { tools: ['wire'] }, committer);
  await call(all.admitAction, { action }, committer);
  await call(all.endAction, { action, status: 'unknown' }, committer);
  await call(all.settleAction, { action, status: 'ok' }, carol);
  await call(all.endRun, { run, status: 'ok' }, token);
  for (const operation of [all.suspend, all.resume, all.revoke]) await call(operation, { grant });
  await call(all.explainStep, { id: action });
  for (const operation of [all.getIncident, all.getExposure]) await call(operation, { id: action });
  await call(all.backtestIncident, { id: action, yaml: CONTRACT });
  for (const operation of [all.getBlame, all.getDrift]) await call(operation, { run });
  await call(all.verifyLedger);
  await call(all.getSubject, { reference: grant });
  await call(all.getToken, { token: grant });
  await call(all.backtestContract, { yaml: CONTRACT.replace('risk: 0.1', 'risk: 0.3') });
  for (const operation of Object.values(all)) {
    const needsNothing = !operation.isInternal && operation.method === 'GET' && operation.input.safeParse({}).success;
    if (needsNothing && operation !== all.whoAmI && operation !== all.getPerson) await call(operation);
  }

  conforms((await server.request(token, '/v1/key')).body, '/v1/key', 'get', 'responses', 'default');
  expect(JSON.stringify(document)).not.toContain('readOnly');
  const references = JSON.stringify(document).matchAll(/"\$ref":"([^"]*)"/g);
  for (const [, reference] of references) expect(ajv.getSchema(`api${reference}`), reference).toBeDefined();
});

it('names the fields of every object in an answer, and leaves out the internal routes', async () => {
  const server = await serveHere(await freshSqlite());
  const viewer = await server.token('viewer');
  const { paths, components } = (await server.request(viewer, '/v1/openapi.json')).body;
  const vague: string[] = [];
  const search = (value, place) => {
    if (typeof value !== 'object' || value === null) return;
    // A record has `propertyNames`. An object that allows other fields, or names none, gives a client nothing to go by.
    const isOpen = value.additionalProperties || Object.keys(value.properties ?? {}).length === 0;
    if (value.type === 'object' && !value.propertyNames && isOpen) vague.push(place);
    for (const [key, inner] of Object.entries(value)) if (key !== 'requestBody') search(inner, `${place}.${key}`);
  };
  search({ paths, components }, '');
  expect(vague).toEqual([]);
  expect(Object.keys(components.schemas)).toEqual(expect.arrayContaining(['Step', 'Origin', 'Incident', 'Blame']));

  for (const path of ['/v1/activity', '/v1/session']) {
    expect(paths).not.toHaveProperty([path]);
    expect((await server.request(viewer, path)).status).toBe(200);
  }
  expect(paths).not.toHaveProperty(['/v1/workflows/{run}/journal']);
});
