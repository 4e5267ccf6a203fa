import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { groupsIn, nameIn } from '../../src/server/sign-in/claims.js';
import { readSignInSettings, refuseUnsafeAddress, rightsOf } from '../../src/server/sign-in/settings.js';
import { block } from '../docs/manual.js';
import { scratch } from '../support/scratch.js';
import { serveHere } from '../support/server.js';
import { freshSqlite } from '../support/stores.js';
import { firm, refusal } from './firm.js';

it.each([
  ['a client secret, and groups from UserInfo', {}],
  ['no secret, and groups in the ID token', { isPublic: true, claimsInToken: true }],
])('groups decide what a sign-in may do, with %s', async (_, options) => {
  const { signIn, server } = await firm(options);
  const { body } = await signIn('erin');
  expect(body).toMatchObject({ name: 'erin@example.com', role: 'approver', groupRoles: ['controller'] });
  expect((Date.parse(body.expires) - Date.now()) / 3_600_000).toBeCloseTo(1, 1);
  expect((await server.request(body.token, '/v1/session')).body).toMatchObject({ person: 'erin@example.com' });
  expect((await signIn('ian')).body).toMatchObject({ role: 'admin', groupRoles: [] });
  const viewer = (await signIn('vera')).body;
  expect([viewer.role, viewer.key]).toEqual(['viewer', undefined]);
  expect(await signIn('nick')).toMatchObject(refusal(403, 'in no group'));
});

it('an answer counts once, and only with the ticket that asked for it', async () => {
  const { begin, finish, start } = await firm();
  const [own, other] = [await begin('erin'), await begin('frank')];
  expect(await finish({ ...own, answer: other.answer })).toMatchObject(refusal(401, 'another sign-in'));
  const swapped = new URLSearchParams(own.answer);
  swapped.set('code', new URLSearchParams(other.answer).get('code'));
  expect(await finish({ ...own, answer: String(swapped) })).toMatchObject(refusal(401, 'invalid_grant'));
  const old = (await start()).ticket.replace(/^\d+/, String(Date.now() - 601_000));
  expect(await finish({ ...own, ticket: old })).toMatchObject(refusal(401, 'took too long'));
  expect((await finish(own)).status).toBe(200);
  expect(await finish(own)).toMatchObject(refusal(401, 'invalid_grant'));
});

it('refuses a wrong nonce, another issuer, an old login for the command line, and a cancelled login', async () => {
  const { begin, finish } = await firm();
  expect(await finish(await begin('erin', (query) => query.set('nonce', 'x')))).toMatchObject(refusal(401, 'nonce'));
  const mixed = await begin('erin');
  const answer = mixed.answer.replace(/iss=[^&]+/, 'iss=https://login.example');
  expect(await finish({ ...mixed, answer })).toMatchObject(refusal(401, '"iss"'));
  const unasked = (query) => ['prompt', 'max_age'].map((name) => query.delete(name));
  expect(await finish(await begin('erin', unasked, { port: 1 }))).toMatchObject(refusal(401, 'auth_time'));
  expect(await finish(await begin())).toMatchObject(refusal(401, 'access_denied'));
});

it("refuses an ID token that the provider's keys did not sign", async () => {
  const { signIn, provider } = await firm();
  provider.faults['/jwks'] = (context) => {
    context.body = { keys: [{ ...context.body.keys[0], n: provider.otherKey().n }] };
  };
  expect(await signIn('erin')).toMatchObject(refusal(401, 'signature'));
});

it('refuses UserInfo about someone else, and an email address that is not verified', async () => {
  const { signIn, provider, person } = await firm();
  for (const verified of [false, undefined]) {
    provider.accounts.erin.email_verified = verified;
    expect(await signIn('erin')).toMatchObject(refusal(403, 'verified'));
  }
  expect(await person('erin@example.com')).toBeUndefined();
  provider.faults['/me'] = ({ body }) => Object.assign(body, { sub: 'ian' });
  expect(await signIn('frank')).toMatchObject(refusal(401, '"sub"'));
});

it('says so when the provider is down, names another issuer or refuses the secret, and tries again', async () => {
  const { start, signIn, provider, server } = await firm({ secret: 'wrong' });
  const discovery = '/.well-known/openid-configuration';
  provider.faults[discovery] = (context) => Object.assign(context, { status: 502 });
  expect((await start()).error.code).toBe('unavailable');
  provider.faults[discovery] = ({ body }) => Object.assign(body, { issuer: 'https://login.example' });
  expect((await start()).error.code).toBe('unavailable');
  expect(server.warnings.at(-1)).toContain('issuer does not match');
  delete provider.faults[discovery];
  expect(await signIn('erin')).toMatchObject(refusal(401, 'CUSTODY_SIGN_IN_SECRET'));
});

it('a provider that is slow to answer does not hold up the ledger', async () => {
  const { signIn, provider, held } = await firm();
  provider.faults['/token'] = () => held();
  expect((await signIn('erin')).status).toBe(200);
});

it('the callback leads only to the console or to a port on loopback', async () => {
  const { server } = await firm();
  const locationFor = async (query) => {
    const response = await fetch(`${server.url}/v1/sign-in/callback?${query}`, { redirect: 'manual' });
    return response.headers.get('location');
  };
  expect(await locationFor('state=8123.a&code=c&token=t')).toBe('http://127.0.0.1:8123/signed-in?state=8123.a&code=c');
  expect(await locationFor('state=0.a&token=t&next=//a.example')).toBe(`${server.url}/#/signed-in?state=0.a`);
  for (const state of ['80@a.example', '99999.a', '//a.example', '80.a%0d%0aSet-Cookie:a']) {
    expect((await locationFor(`state=${state}`)).split('?')[0]).toBe(`${server.url}/#/signed-in`);
  }
});

it('a server without a provider offers none', async () => {
  const server = await serveHere(await freshSqlite());
  expect((await server.request(undefined, '/v1/sign-in')).body).toEqual({});
  expect(await server.request(undefined, '/v1/sign-in/start', {})).toMatchObject(refusal(404, 'no company sign-in'));
});

it('takes a verification only from beside its address, and does not guess at groups', () => {
  const [unsure, other] = [{ email: 'a@example.com' }, { email: 'b@example.com', email_verified: true }];
  expect(nameIn([unsure, other], 'email')).toBe('b@example.com');
  expect(nameIn([{ upn: 'a@example.com' }], 'upn')).toBe('a@example.com');
  expect(() => nameIn([unsure], 'upn')).toThrow('no "upn" claim');
  expect(groupsIn([{ groups: 'finance' }], 'groups')).toEqual(['finance']);
  expect(() => groupsIn([{ _claim_names: { groups: 'src1' } }], 'groups')).toThrow('a link in place of your groups');
});

describe('the sign-in file', () => {
  const example = block('docs/sign-in.md', 'yaml', 'issuer');
  function read(yaml) {
    const path = join(scratch(), 'sign-in.yaml');
    writeFileSync(path, yaml);
    return readSignInSettings(path, undefined);
  }

  it("reads the manual's example, and adds up a person's groups", async () => {
    expect(rightsOf(await read(example), ['finance-controllers', 'custody-admins', 'internal-audit'])).toEqual({
      access: 'admin',
      groupRoles: ['controller'],
      lifeMs: 3_600_000,
    });
  });

  it.each([
    [example.replace('https:', 'http:'), 'issuer: expected'],
    [example.replace('.com', '.com/.well-known/openid-configuration'), 'issuer: expected'],
    [`${example}tokenLife: 30d`, 'at most 12h'],
    [`${example}clientSecret: x`, 'clientSecret'],
    [`${example}  empty: {}`, 'groups.empty: give it roles'],
    [`${example}  internal-audit: { access: admin }`, 'already set'],
  ])('names mistake %#', (yaml, words) => expect(read(yaml)).rejects.toThrow(words));

  it('needs a public address with HTTPS, except on loopback', () => {
    expect(() => refuseUnsafeAddress({ host: '0.0.0.0' })).toThrow('--public-url');
    expect(() => refuseUnsafeAddress({ host: '::1', publicUrl: 'http://custody.example' })).toThrow('--public-url');
    expect(() => refuseUnsafeAddress({ host: '0.0.0.0', publicUrl: 'https://custody.example' })).not.toThrow();
  });
});
