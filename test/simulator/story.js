// One seed, from the firm's opening to the history that the model judges.
import { runAdmin } from './crew/admin.js';
import { runAgents } from './crew/agents.js';
import { runApprovers } from './crew/approvers.js';
import { runCommitter } from './crew/committers.js';
import { runEraser } from './crew/eraser.js';
import { runPlan } from './crew/workflows.js';
import { foundFirms, openForBusiness } from './firm.js';
import { inspect } from './inspect.js';
import { sleep } from './time.js';
import { World } from './world.js';

const LONGEST_STORY_MS = 2500;
/** Long enough for all that is in flight to land. */
const CALM_MS = 2500;

const firms = await foundFirms();

/** A story that cannot be told to its end gives what there is of its history, with `error`. */
export function tell(seed) {
  const founded = firms[seed % firms.length];
  return World.visit(seed, founded.files, async (world) => {
    const ending = await openForBusiness(world, founded)
      .then((firm) => play(world, firm))
      .then(() => inspect(world))
      .catch((error) => ({ error }));
    return { ...world.history, committed: world.disk.committed, ...ending };
  });
}

async function play(world, firm) {
  const { dice } = world;
  const several = (least, most, start) => Array.from({ length: dice.between(least, most) }, (_, at) => start(at));
  world.isStormy = true;
  void runAdmin(world, firm);
  void runApprovers(world, firm);
  if (dice.chance(0.3)) void runEraser(world, firm);
  several(1, 2, () => runCommitter(world, firm));
  const crews = [
    ...several(1, 2, (at) => runAgents(world, firm, `crew${at}`)),
    ...several(0, 1, (at) => runPlan(world, firm, `plan${at}`)),
  ];
  await Promise.race([Promise.all(crews), sleep(LONGEST_STORY_MS)]);
  world.endStory();
  await sleep(CALM_MS);
}
