// What the names of tools and arguments suggest. They lead only to proposals, which a person must accept.

import { isNamedAsWrite, wordSet, wordsIn, wordsOfTool } from '../../steps/effect.js';

const OUTSIDE =
  wordSet(`web website webpage internet browse browser scrape crawl url http wikipedia news inbox mail email emails
  messages ticket tickets issue issues comments reviews`);

const DESTINATION =
  wordSet(`to cc bcc recipient recipients payee beneficiary attendees participants iban account channel url
  webhook email emails phone`);
const SENDER = wordSet('from sender source');
const AMOUNT = wordSet('amount cents total price cost fee');
const BUSINESS = wordSet(
  'invoice bill order claim payment transaction booking reservation prescription reference idempotency',
);
/** Words that may follow one of the above, as in `invoice_number`, and leave its meaning as it is. */
const SUFFIX = wordSet('id ids no num number key ref code address addresses usd eur gbp');
/** The members that hold other arguments, as in `message.to`. */
const WRAPPER = wordSet('args arguments params input kwargs request data body message');

export function isNamedAsOutside(tool: string): boolean {
  return wordsOfTool(tool).some((word) => OUTSIDE.has(word)) && !isNamedAsWrite(tool);
}

export type Meaning = 'destination' | 'sender' | 'amount' | 'business';

export function meaningOf(argument: string): Meaning | undefined {
  const words = wordsIn(argument);
  const head = words.findLast((word) => !SUFFIX.has(word)) ?? '';
  if (words.some((word) => SENDER.has(word))) return 'sender';
  if (AMOUNT.has(head)) return words.some((word) => /^(max|min)/.test(word)) ? undefined : 'amount';
  if (BUSINESS.has(head)) return 'business';
  return DESTINATION.has(head) && (head !== 'to' || words[0] === 'to') ? 'destination' : undefined;
}

/** Whether the name is made only of the words above. Within an argument, any other could be data, such as a user's name. */
export function isKnownName(argument: string): boolean {
  const known = [DESTINATION, AMOUNT, BUSINESS, SUFFIX, WRAPPER];
  return /^[a-z_-]+$/i.test(argument) && wordsIn(argument).every((word) => known.some((words) => words.has(word)));
}
