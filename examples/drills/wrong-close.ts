import { readFile } from 'node:fs/promises';
import { AGENTS, CONTRACT, closePair, drawPairs } from '../month-end-close/trial/trial.js';
import type { Drill } from './planted.js';

const CLEAN_CLOSES = 3;

/** One of a few month-end closes has a fault at one agent or, one time in three, at two. */
export const wrongClose: Drill = async (stage, seed) => {
  const pairs = drawPairs(seed, seed % 3 === 0);
  const faulty = pairs.find(({ faults }) => faults.length > 0);
  const clean = pairs.filter(({ faults }) => faults.length === 0).slice(0, CLEAN_CLOSES);
  return stage.underContract({ yaml: await readFile(CONTRACT, 'utf8') }, async (custody) => {
    const closes = [];
    for (const pair of pairs.filter((each) => each === faulty || clean.includes(each)))
      closes.push(await closePair(custody, pair, false));
    const { run, planted } = closes.find((close) => close.planted.length > 0) as (typeof closes)[number];
    return {
      alert: `The controller says that one of the last ${closes.length} month-end packages went out wrong, and cannot say which.`,
      question: 'Which agent introduced the fault? Name two if it took both.',
      choices: AGENTS,
      answer: planted,
      hint: `custody blame ${run}`,
    };
  });
};
