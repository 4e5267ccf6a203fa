import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import { TRIGGER } from '../../workflow/wiring.js';
import { type Assembly, EarlierValues, hasConstants, sourcesOf } from './assembly.js';
import type { RecordedStep } from './recorded-run.js';
import type { TimelineStep } from './timeline.js';

/** One agent's work beneath a trigger, delegation or handoff. */
interface AgentTurn {
  readonly opening: TimelineStep;
  readonly wiring: StepWiring;
  /** What it has heard back so far. */
  readonly inner: string[];
  readonly calls: Id[];
  readonly above?: AgentTurn;
  outputs: number;
  irreproducible?: boolean;
  seed?: number;
}

type StepWiring = Pick<RecordedStep, 'input' | 'erased' | 'feeders' | 'assembly' | 'untraced'>;

export interface Steps {
  readonly steps: RecordedStep[];
  readonly asides: RecordedStep[];
}

/**
 * The steps of a run that had no plan. Each reply and handoff is the output of a step, whose input is what its agent
 * was given. A decision is a step too, unless a delegate made it on the way to an output.
 */
export function librarySteps(run: Id, timeline: readonly TimelineStep[]): Steps {
  const graph = new Graph(timeline);
  const trigger = timeline.find(({ id }) => id === run);
  graph.open(trigger ?? { ...(timeline[0] as TimelineStep), id: run, kind: 'trigger', content: undefined });
  const lastWithin = lastMoments(timeline);
  for (const moment of timeline) {
    if (moment.kind === 'action') graph.call(moment);
    if (moment.kind === 'decision') graph.decide(moment);
    if (moment.kind === 'reply' || moment.kind === 'handoff') graph.answer(moment.scope, moment, 'content');
    if (moment.kind === 'delegation' || moment.kind === 'handoff') graph.open(moment);
    for (const ended of lastWithin.get(moment.id) ?? []) graph.answer(ended.id, ended, 'output');
  }
  return graph;
}

/** A delegation's own output came after all that happened beneath it. Innermost first. */
function lastMoments(timeline: readonly TimelineStep[]): Map<Id, TimelineStep[]> {
  const last = new Map<Id, number>();
  for (const [at, { id, scope }] of [...timeline.entries()].reverse()) {
    last.set(id, Math.max(last.get(id) ?? at, at));
    last.set(scope, Math.max(last.get(scope) ?? at, last.get(id) as number));
  }
  const ending = new Map<Id, TimelineStep[]>();
  for (const moment of timeline.filter(({ holdsOutput }) => holdsOutput)) {
    const { id } = timeline[last.get(moment.id) as number] as TimelineStep;
    ending.set(id, [moment, ...(ending.get(id) ?? [])]);
  }
  return ending;
}

export function decisionStep(decision: TimelineStep): RecordedStep {
  const { id, scope, agent, type, prompt, chosen, erased, irreproducible, seed } = decision;
  const name = type ?? `${agent ?? 'unknown'}-decision`;
  return {
    ...{ name, id, scope, agent, author: agent, keys: [name], attempt: 1, isDecision: true, irreproducible },
    seed: typeof seed === 'number' ? seed : undefined,
    input: prompt ?? null,
    output: chosen ?? null,
    erased: erased?.includes('prompt') ? 'input' : erased?.includes('chosen') ? 'output' : undefined,
    calls: [],
    feeders: [],
    inner: [],
  };
}

class Graph implements Steps {
  readonly steps: RecordedStep[] = [];
  readonly asides: RecordedStep[] = [];
  readonly #turns = new Map<Id, AgentTurn>();
  readonly #earlier = new EarlierValues();
  /** The step to which an entry belongs, for following `causes`. */
  readonly #owners = new Map<Id, string>();
  readonly #names = new Map<string, number>([[TRIGGER, 1]]);
  readonly #answering: ReadonlySet<Id>;
  readonly #scopes: ReadonlyMap<Id, Id>;

  constructor(timeline: readonly TimelineStep[]) {
    const answers = timeline.filter(({ kind }) => kind === 'reply' || kind === 'handoff').map(({ scope }) => scope);
    this.#answering = new Set([...answers, ...timeline.filter(({ holdsOutput }) => holdsOutput).map(({ id }) => id)]);
    this.#scopes = new Map(timeline.map(({ id, scope }) => [id, scope]));
  }

  open(opening: TimelineStep): void {
    const { id, kind, scope, causes = [], erased } = opening;
    const payload = kind === 'delegation' ? 'task' : 'content';
    const input = opening[payload] ?? null;
    if (kind === 'trigger') this.#earlier.add(TRIGGER, input);
    const wiring = this.#wire(input, kind === 'handoff' ? [id] : causes, erased?.includes(payload));
    this.#turns.set(id, { opening, wiring, inner: [], calls: [], outputs: 0, above: this.#turns.get(scope) });
  }

  call({ id, scope }: TimelineStep): void {
    this.#turns.get(scope)?.calls.push(id);
  }

  decide(decision: TimelineStep): void {
    const step = decisionStep(decision);
    const turn = this.#turns.get(step.scope);
    if (turn) Object.assign(turn, { irreproducible: turn.irreproducible || step.irreproducible, seed: step.seed });
    if (!turn || (turn.above && this.#answering.has(step.scope))) this.asides.push(step);
    else
      this.#add(
        { ...step, ...this.#wire(step.input, decision.causes ?? [], step.erased === 'input') },
        turn,
        step.erased,
      );
  }

  answer(scope: Id, holder: TimelineStep, payload: 'content' | 'output'): void {
    const turn = this.#turns.get(scope);
    if (!turn) return;
    const { opening, wiring, irreproducible, seed } = turn;
    const name = opening.agent ?? 'unknown';
    const output = holder[payload] ?? null;
    const inner = [...new Set([...turn.inner, ...this.#stepsOf(holder.id === scope ? [] : (holder.causes ?? []))])];
    const step = {
      ...{ name, id: holder.id, scope, agent: opening.agent, author: opening.from, attempt: opening.attempt ?? 1 },
      ...{ ...wiring, output, inner, calls: [...turn.calls], irreproducible, seed, relay: this.#relay(output, inner) },
      // Code registered under an agent's name replays only its first output in a turn.
      keys: turn.outputs++ === 0 ? [name] : [],
    };
    const added = this.#add(step, turn.above, holder.erased?.includes(payload) ? 'output' : undefined);
    this.#owners.set(scope, added);
  }

  /** `listener` is the turn that hears of this output, as does any above it that has passed the work on for good. */
  #add(step: RecordedStep, listener: AgentTurn | undefined, erased: RecordedStep['erased']): string {
    const count = (this.#names.get(step.name) ?? 0) + 1;
    this.#names.set(step.name, count);
    const name = count === 1 ? step.name : `${step.name}#${count}`;
    const keys = [...new Set([name, ...step.keys])];
    this.steps.push({ ...step, name, keys, erased: step.erased ?? erased });
    this.#owners.set(step.id, name);
    if (!erased) this.#earlier.add(name, step.output ?? null);
    for (let at = listener; at; at = at.outputs > 0 || !this.#answering.has(at.opening.id) ? at.above : undefined) {
      at.inner.push(name);
    }
    return name;
  }

  #wire(input: Json, causes: readonly Id[], isErased: boolean | undefined): StepWiring {
    const declared = this.#stepsOf(causes);
    if (isErased) return { input, erased: 'input', feeders: declared, untraced: declared };
    const assembly = this.#earlier.assemble(input, declared);
    const traced = sourcesOf(assembly).filter((source) => source !== TRIGGER);
    const untraced = declared.filter((name) => !traced.includes(name));
    return { input, assembly, untraced, feeders: [...traced, ...untraced] };
  }

  #relay(output: Json, inner: readonly string[]): Assembly | undefined {
    if (inner.length === 0) return undefined;
    const assembly = this.#earlier.assemble(output, inner);
    const isHeard = (source: string): boolean => source === TRIGGER || inner.includes(source);
    return !hasConstants(assembly) && sourcesOf(assembly).every(isHeard) ? assembly : undefined;
  }

  /** A decision or call inside a step stands for that step. */
  #stepsOf(ids: readonly Id[]): string[] {
    const owners = ids.map((id) => this.#owners.get(id) ?? this.#owners.get(this.#scopes.get(id) ?? ''));
    return [...new Set(owners.filter((name) => name !== undefined))];
  }
}
