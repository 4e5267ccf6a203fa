// One seed, from the firm's opening to the history that the model judges.
import { runAdmin } from './crew/admin.js';
import { runAgents } from './crew/agents.js';
import { runApprovers } from './crew/approvers.js';
import { runCommitter } from './crew/committers.js';
import { runEraser } from './crew/eraser.js';
import { runPlan } from './crew/workflows.js';
import { found, foundFirms, openForBusiness } from './firm.js';
import { inspect } from './inspect.js';
import { sleep } from './time.js';
import { World } from './world.js';

const LONGEST_STORY_MS = 2500;
/** Long enough for all that is in flight to land. */
const CALM_MS = 2500;

/** Gives the function that tells a seed's story. With `database`, each story has a schema of its own in PostgreSQL. */
export async function storyteller({ folder, database }) {
  const firms = await foundFirms(folder);
  const firmOf = (seed) => firms[seed % firms.length];
  if (!database) return (seed) => tell(seed, { folder, files: firmOf(seed).files }, async () => firmOf(seed));

  const { newSchema } = await import('./postgres.js');
  await import('../../dist/store/postgres.js');
  const place = { folder, newSchema: () => newSchema(database) };
  return (seed) => tell(seed, place, (world) => found(world, firmOf(seed).contract));
}

/** A story that cannot be told to its end gives what there is of its history, with `error`. */
function tell(seed, place, firmIn) {
  return World.visit(seed, place, async (world) => {
    const ending = await firmIn(world)
      .then((founded) => openForBusiness(world, founded))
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
