// Node's module hooks. No file is changed, so nothing broken can be left behind.
import { MUTATIONS, mutated } from './mutations.js';

let mutation;

export function initialize(name) {
  mutation = MUTATIONS.find((each) => each.name === name);
}

export async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  return url === mutation.url.href ? { ...loaded, source: mutated(String(loaded.source), mutation) } : loaded;
}
