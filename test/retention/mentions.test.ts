import { expect, it } from 'vitest';
import { limits } from '../../src/model/limits.js';
import { periodAfter } from '../../src/model/period.js';
import { isDistinct, mentionsOf } from '../../src/retention/mentions.js';

it.each([
  ['Zoë Byron', 'Dear ZOE  BYRON,'],
  ['Zoe Byron', 'zoe\u0308\n  byron'],
  ['Zoë Byron', '{"to":"Zo\\u00eb Byron"}'],
  ['Zoë Byron', '/find?q=Zo%C3%AB+Byron'],
  ['Zoë Byron', 'see zoe_byron.pdf'],
  ["Seán O'Neill", 'Se&aacute;n O’Neill'],
  ['Nora', 'C:\\nora\\notes'],
  ['Nora', '"hello\\nNora"'],
  ['Strauß', 'STRAUSS'],
  [' <Ann@Example.com> ', 'Write to ann@example.com.'],
  ['ann@example.com', { 'ann@example.com': true }],
  ['ann@example.com', ['mailto:ann%40example.com']],
  ['+1 (555) 010-0199', 'whatsapp:+15550100199'],
  ['5550100199', 'call (555) 010-0199'],
  ['4471902', { account: 4471902 }],
  ['山田', '明日山田さんに送る'],
  ['Ada Byron', 'これはAda Byronです'],
  ['M-2027-014', 'Re: matter m/2027/014'],
])('finds %j in %j', (subject, value) => expect(mentionsOf(['Nobody', subject])(value)).toBe(true));

it.each([
  ['Ann', 'the annual plan for Joann'],
  ['Ada Byron', ['Ada', 'Byron']],
  ['ann@example.com', 'mary.ann@example.com'],
  ['ann@example.com', 'ann@example.com.au'],
  ['ann@example.com', 'ann@exampleXcom'],
  ['4471902', 'id 14471902 or 44719023 or a4471902f'],
  ['M-2027-014', 'M-2027-0145'],
  ['a.*b.*c', 'a then b then c'],
])('does not find %j in %j', (subject, value) => expect(mentionsOf([subject])(value)).toBe(false));

it.each(['', 'Al', '.*', '  -  '])('refuses to seek %j', (subject) =>
  expect(() => mentionsOf([subject])).toThrow(expect.objectContaining({ code: 'invalid-input' })),
);

it('seeks the longest subjects that it takes', () => {
  const subjects = ['7'.repeat(limits.nameChars), 'a '.repeat(limits.nameChars / 2), 'é '.repeat(limits.nameChars / 2)];
  expect(subjects.map((subject) => mentionsOf([subject])(`山 ${subject}`))).toEqual([true, true, true]);
});

it('seeks a name unasked only if it could be no ordinary word', () => {
  const names = ['user', 'assistant', 'Will', '42', 'Ada Byron', 'ada@example.com', '+15550100', 'U024BE7LH'];
  expect(names.filter(isDistinct)).toEqual(names.slice(4));
});

it.each([
  ['2027-03-01', '30d', '2027-03-31'],
  ['2027-03-01', '2w', '2027-03-15'],
  ['2027-08-31', '6mo', '2028-02-29'],
  ['2028-02-29', '6y', '2034-02-28'],
  ['2027-01-01', '6y', '2033-01-01'],
])('counts from %s for %s by the calendar', (start, period, end) =>
  expect(periodAfter(Date.parse(start), period)).toBe(Date.parse(end)),
);
