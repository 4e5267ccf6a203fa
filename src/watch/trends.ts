import { z } from 'zod';
import { ofKind } from '../ledger/indexing.js';
import type { Ledger, Scan } from '../ledger/ledger.js';
import { ANSWERS } from '../memory/index-memory.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { agentOf } from './detector.js';
import { answerIn, type OutputDigests } from './marks.js';
import { spellOut } from './spelling.js';

const HOUR_MS = 3_600_000;

/** Hours in which nothing happened are left out. */
export const hourlyTrends = z.object({
  staleWrites: z.array(z.object({ hour: z.string(), writes: z.number(), stale: z.number(), rate: z.number() })),
  disagreement: z.array(
    z.object({
      hour: z.string(),
      agents: z.array(z.string()),
      questions: z.number(),
      differed: z.number(),
      rate: z.number(),
    }),
  ),
});

export type Trends = z.infer<typeof hourlyTrends>;

export async function trendsOf(ledger: Ledger, period: Scan): Promise<Trends> {
  return { staleWrites: await staleWrites(ledger, period), disagreement: await disagreement(ledger, period) };
}

async function staleWrites(ledger: Ledger, period: Scan): Promise<Trends['staleWrites']> {
  const hours = new Map<string, { writes: number; stale: number }>();
  for await (const page of ledger.scan(ofKind('state-write'), period)) {
    for (const { time, body } of page as Entry<'state-write'>[]) {
      const { writes = 0, stale = 0 } = hours.get(hourOf(time)) ?? {};
      hours.set(hourOf(time), { writes: writes + 1, stale: stale + Number(body.basedOn !== body.found) });
    }
  }
  return [...hours].map(([hour, { writes, stale }]) => ({ hour, writes, stale, rate: stale / writes }));
}

/** A question counts in the hour in which the second of the two agents answered it. */
async function disagreement(ledger: Ledger, period: Scan): Promise<Trends['disagreement']> {
  const rows = new Map<string, { hour: string; agents: string[]; questions: number; differed: number }>();
  for (const byAgent of (await answersIn(ledger, period)).values()) {
    const answers = [...byAgent].sort(([a], [b]) => (a < b ? -1 : 1));
    for (const [at, [first, one]] of answers.entries()) {
      for (const [second, other] of answers.slice(at + 1)) {
        const hour = hourOf(Math.max(one.time, other.time));
        const row = rows.get(`${hour} ${first} ${second}`) ?? {
          hour,
          agents: [first, second],
          questions: 0,
          differed: 0,
        };
        row.questions++;
        row.differed += Number(one.answer !== other.answer);
        rows.set(`${hour} ${first} ${second}`, row);
      }
    }
  }
  const sorted = [...rows.values()].sort((a, b) => a.hour.localeCompare(b.hour));
  return (await spellOut(ledger, sorted)).map((row) => ({
    ...row,
    agents: row.agents.sort(),
    rate: row.differed / row.questions,
  }));
}

/** By question, and then by agent: the outputs that were marked, and the decisions that name their question. */
async function answersIn(ledger: Ledger, period: Scan): Promise<Map<Id, Map<string, { answer: Id; time: number }>>> {
  const questions = new Map<Id, Map<string, { answer: Id; time: number }>>();
  const add = (given: OutputDigests | undefined, agent: string, time: number): void => {
    if (given)
      questions.set(given.question, (questions.get(given.question) ?? new Map()).set(agent, { ...given, time }));
  };
  for await (const page of ledger.scan(ofKind('mark'), period)) {
    const payloads = await ledger.payloads(page, ['digests']);
    for (const { seq, time, body } of page as Entry<'mark'>[])
      add(payloads.get(seq)?.digests as OutputDigests, body.agent, time);
  }
  for await (const page of ledger.scan(ANSWERS, period)) {
    for (const entry of page as Entry<'decision'>[]) add(await answerIn(ledger, entry), agentOf(entry), entry.time);
  }
  return questions;
}

function hourOf(time: number): string {
  return new Date(time - (time % HOUR_MS)).toISOString();
}
