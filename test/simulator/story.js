// One seed, from an empty folder to the history that the model judges.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runAdmin } from './crew/admin.js';
import { runAgents } from './crew/agents.js';
import { runApprovers } from './crew/approvers.js';
import { runCommitter } from './crew/committers.js';
import { runPlan } from './crew/workflows.js';
import { foundFirm } from './firm.js';
import { inspect } from './inspect.js';
import { inSimulatedTime, sleep } from './time.js';
import { World } from './world.js';

const LONGEST_STORY_MS = 2500;
/** Long enough for all that is in flight to land, and for every server to be up again. */
const CALM_MS = 2500;

export async function tell(seed) {
  const data = mkdtempSync(join(tmpdir(), 'custody-simulated-'));
  try {
    return await inSimulatedTime(async () => {
      const world = await World.open(seed, data);
      try {
        await play(world, await foundFirm(world));
        return { ...world.history, committed: world.disk.committed, ...(await inspect(world)) };
      } finally {
        await world.close();
      }
    });
  } finally {
    rmSync(data, { recursive: true });
  }
}

async function play(world, firm) {
  const { dice } = world;
  const several = (least, most, start) => Array.from({ length: dice.between(least, most) }, (_, at) => start(at));
  world.isStormy = true;
  void runAdmin(world, firm);
  void runApprovers(world, firm);
  several(1, 2, () => runCommitter(world, firm));
  const crews = [
    ...several(1, 2, (at) => runAgents(world, firm, `crew${at}`)),
    ...several(0, 1, (at) => runPlan(world, firm, `plan${at}`)),
  ];
  await Promise.race([Promise.all(crews), sleep(LONGEST_STORY_MS)]);
  world.endStory();
  await sleep(CALM_MS);
}
