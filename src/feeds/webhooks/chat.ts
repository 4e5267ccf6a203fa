// What Slack and Teams are sent. Names go only where neither reads markup, mentions or links.
import { shortened } from '../../model/shortened.js';
import type { Delivery } from './events.js';

const HEADLINES: Readonly<Record<string, string>> = {
  'action.held': 'A call waits for approval',
  'action.escalated': 'A call still waits for approval, and has been escalated',
};
const LINK_TEXT = 'Review it in Custody';
/** Slack refuses a field of over 2,000 characters, and a message that it refuses would hold back all the rest. */
const LONGEST_FACT = 1000;

/** A channel hears only of calls that wait for approval, so that a flood of findings cannot bury or delay them. */
export function isForChat(type: string): boolean {
  return type in HEADLINES;
}

/** Block Kit. Slack reads the top `text`, which is for notifications, as markup, so that holds no name. */
export function slackMessage(delivery: Delivery): object {
  const text = HEADLINES[delivery.type];
  const url = delivery.data.links.console.replaceAll('&', '&amp;').replaceAll('|', '%7C');
  const plain = (words: string | undefined): object => ({ type: 'plain_text', text: words, emoji: false });
  return {
    text,
    unfurl_links: false,
    blocks: [
      { type: 'section', text: plain(text), fields: factsOf(delivery).map(plain) },
      // A button would need an app that answers Slack's requests.
      { type: 'section', text: { type: 'mrkdwn', text: `<${url}|${LINK_TEXT}>`, verbatim: true } },
    ],
  };
}

/** An Adaptive Card, as the Workflows app takes it. A TextBlock or a FactSet reads Markdown, and a TextRun does not. */
export function teamsMessage(delivery: Delivery): object {
  const line = (text: string): object => ({ type: 'RichTextBlock', inlines: [{ type: 'TextRun', text }] });
  const content = {
    $schema: 'http://adaptivecards.io/schemas/adaptive-card.json',
    type: 'AdaptiveCard',
    version: '1.2',
    body: [
      { type: 'TextBlock', text: HEADLINES[delivery.type], weight: 'Bolder', wrap: true },
      ...factsOf(delivery).map(line),
    ],
    actions: [{ type: 'Action.OpenUrl', title: LINK_TEXT, url: delivery.data.links.console }],
  };
  const attachment = { contentType: 'application/vnd.microsoft.card.adaptive', contentUrl: null, content };
  return { type: 'message', attachments: [attachment] };
}

function factsOf({ data: { tool, agent, tenant, roles, expires } }: Delivery): string[] {
  const facts = {
    Tool: tool,
    Agent: agent,
    Tenant: tenant,
    'Escalated to': Array.isArray(roles) ? roles.join(', ') : undefined,
    Expires: typeof expires === 'string' ? `${expires.slice(0, 16).replace('T', ' ')} UTC` : undefined,
  };
  return Object.entries(facts)
    .filter(([, value]) => value)
    .map(([label, value]) => `${label}: ${value}`)
    .map((fact) => shortened(fact, LONGEST_FACT));
}
