import { type Entry, isKind } from '../model/entry.js';
import { ofKind } from './indexing.js';
import { everyEntry, type View } from './view.js';

/** Whether the entry came back from an archive, which holds no payloads. */
export async function isLost(view: View, { seq }: Entry): Promise<boolean> {
  const losses = await view.fold(ofKind('loss'), everyEntry);
  return losses.some((loss) => isKind(loss, 'loss') && loss.body.first <= seq && seq <= loss.body.last);
}
