// What the names of tools and arguments suggest. They lead only to proposals, which a person must accept.

const set = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/));

const READING =
  set(`get read list ls search find lookup look fetch query view show describe retrieve browse scrape crawl
  glob grep count`);
const WRITING =
  set(`write send post put create add insert update edit set patch replace save store delete remove drop move
  rename upload pay refund transfer book reserve cancel order buy sell submit reply forward mark approve run exec execute`);
const NOUNS = set('post set patch store refund transfer book order reply run');
const OUTSIDE =
  set(`web website webpage internet browse browser scrape crawl url http wikipedia news inbox mail email emails
  messages ticket tickets issue issues comments reviews`);

const DESTINATION =
  set(`to cc bcc recipient recipients payee beneficiary attendees participants iban account channel url
  webhook email emails phone`);
const SENDER = set('from sender source');
const AMOUNT = set('amount cents total price cost fee');
const BUSINESS = set(
  'invoice bill order claim payment transaction booking reservation prescription reference idempotency',
);
/** Words that may follow one of the above, as in `invoice_number`, and leave its meaning as it is. */
const SUFFIX = set('id ids no num number key ref code address addresses usd eur gbp');
/** The members that hold other arguments, as in `message.to`. */
const WRAPPER = set('args arguments params input kwargs request data body message');

function wordsIn(name: string): string[] {
  return name.match(/\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})/gu)?.map((word) => word.toLowerCase()) ?? [];
}

/** An MCP server's own name says nothing of one tool. */
function wordsOfTool(tool: string): string[] {
  return wordsIn(tool.split('__').at(-1) as string);
}

export function isNamedAsRead(tool: string): boolean {
  const words = wordsOfTool(tool);
  const at = words.findIndex((word) => READING.has(word));
  // The `order` of `get_order` is a noun, and that of `order_list` or `find_and_order` may not be.
  const isNoun = (word: string, place: number): boolean =>
    NOUNS.has(word) && place > at && !['and', 'or'].includes(words[place - 1] as string);
  return at >= 0 && words.every((word, place) => !WRITING.has(word) || isNoun(word, place));
}

export function isNamedAsOutside(tool: string): boolean {
  const words = wordsOfTool(tool);
  return words.some((word) => OUTSIDE.has(word)) && (isNamedAsRead(tool) || !words.some((word) => WRITING.has(word)));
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
