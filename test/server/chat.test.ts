// Slack and Teams are mocks on loopback. The shapes are those of Block Kit and of Adaptive Cards 1.2.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { slackMessage } from '../../src/feeds/webhooks/chat.js';
import { endAction, proposeAction } from '../../src/operations/actions.js';
import { openRun } from '../../src/operations/runs.js';
import { governed } from '../support/governed.js';
import { slow } from '../support/needs.js';
import { startServer } from '../support/server.js';
import { freshSqlite } from '../support/stores.js';
import { eventually, listening } from './loopback.js';

/** Names that a contract may declare, and that would be a link, italics, a mention and an emoji if read as markup. */
const [AGENT, TOOL] = ['_x_@channel', 'https://evil.example/:smile:'];
const CONTRACT = `
agents:
  "${AGENT}": { tools: ["${TOOL}", write] }
tools:
  "${TOOL}": { effect: write, risk: 0.9, approvers: [controller] }
  write: { effect: write, risk: 0.1 }
roles:
  controller: {}
`;

async function channel(status) {
  const state = { status, posts: [] as any[] };
  const origin = await listening(({ url }, body, response) => {
    state.posts.push({ url, at: performance.now(), body: JSON.parse(body) });
    response.writeHead(state.status).end();
  });
  return Object.assign(state, { url: `${origin}/hunter2?sp=%2Frun&sig=hunter2` });
}

slow('Slack and Teams', () => {
  it('hear of calls that wait, with names as text, no arguments, and their URLs kept secret', async () => {
    const location = await freshSqlite();
    const gate = await governed(location, { contract: CONTRACT });
    const { token } = await gate.grant(AGENT);
    const run = (await gate.call(openRun, { trigger: { content: 'confidential' } }, token)).id;
    const propose = async (tool, n = 0) =>
      (await gate.call(proposeAction, { run, tool, arguments: { confidential: n } }, token)).id;
    const first = await propose(TOOL, 1);
    await gate.reject(await propose(TOOL, 2));
    await gate.call(endAction, { action: await propose('write'), status: 'unknown' }, token);
    const second = await propose(TOOL, 3);

    const [slack, teams] = [await channel(200), await channel(202)];
    const env = { CUSTODY_SLACK_WEBHOOK: slack.url, CUSTODY_TEAMS_WEBHOOK: teams.url };
    const server = await startServer(location, { env, args: ['--public-url', 'https://custody.example'] });
    await eventually(() => expect([slack.posts.length, teams.posts.length]).toEqual([2, 2]));

    const headline = 'A call waits for approval';
    const expires = expect.stringMatching(/^Expires: [\d-]{10} \d\d:\d\d UTC$/);
    const facts = [`Tool: ${TOOL}`, `Agent: ${AGENT}`, 'Tenant: default', expires];
    const plain = (text) => ({ type: 'plain_text', text, emoji: false });
    for (const [at, id] of [first, second].entries()) {
      const url = `https://custody.example/#/approvals/${id}`;
      expect(slack.posts[at].body).toEqual({
        text: headline,
        unfurl_links: false,
        blocks: [
          { type: 'section', text: plain(headline), fields: facts.map(plain) },
          { type: 'section', text: { type: 'mrkdwn', text: `<${url}|Review it in Custody>`, verbatim: true } },
        ],
      });
      const content = {
        type: 'AdaptiveCard',
        body: [
          { type: 'TextBlock', text: headline },
          ...facts.map((text) => ({ type: 'RichTextBlock', inlines: [{ type: 'TextRun', text }] })),
        ],
        actions: [{ type: 'Action.OpenUrl', url }],
      };
      expect(teams.posts[at].body).toMatchObject({
        type: 'message',
        attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', content }],
      });
    }
    expect(JSON.stringify(teams.posts)).not.toContain('confidential');
    expect(teams.posts[0].url).toBe('/hunter2?sp=%2Frun&sig=hunter2');

    // Slack answers 410 for an archived channel. Teams is not held back by that.
    slack.status = 410;
    await propose(TOOL, 4);
    await eventually(() =>
      expect([server.seen.stderr, teams.posts.length]).toEqual([expect.stringMatching(/Slack.*410 Gone/), 3]),
    );
    await server.stop();
    const stored = readdirSync(location.data).filter((name) => name.startsWith('custody.sqlite'));
    const texts = stored.map((name) => readFileSync(join(location.data, name), 'latin1'));
    expect(texts.join()).toContain('webhook-gone');
    expect([...texts, server.seen.stdout, server.seen.stderr].some((text) => text.includes('hunter2'))).toBe(false);
  });
});

it("keeps a long list of roles within Slack's limit, and a link whole", () => {
  const links = { api: '', console: 'https://custody.example/a|b&c/#/approvals/1' };
  const data = { roles: Array(500).fill('controller'), links };
  const [{ fields }, link] = (slackMessage({ type: 'action.escalated', timestamp: '', data }) as any).blocks;
  expect(fields[0].text).toMatch(/^Escalated to: controller, .{900,1900}…$/);
  expect(link.text.text).toBe('<https://custody.example/a%7Cb&amp;c/#/approvals/1|Review it in Custody>');
});
