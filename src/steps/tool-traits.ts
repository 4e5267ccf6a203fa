import { contractInForce } from '../authority/in-force.js';
import type { Contract, Tool } from '../contract/contract.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import { declaredAs } from '../model/names.js';
import { History } from './contract-history.js';

export interface Traits {
  readonly name: string;
  /** If no contract declares the tool, nothing else is known of it. */
  readonly isDeclared: boolean;
  readonly leaves: boolean;
  readonly reads: boolean;
  readonly writes: boolean;
  /** Some or all of its result may be an outsider's. */
  readonly untrusted: boolean;
  readonly dataClasses: readonly string[];
  readonly destinations: readonly string[];
}

/**
 * What the contracts say of a recorded call's tool: that of its day, the one in force, and any that is proposed.
 * A mark from any of them counts, so that neither a lax contract nor a later edit hides a call.
 */
export class ToolTraits {
  readonly #history: History;
  readonly #later: readonly Contract[];

  private constructor(history: History, later: readonly Contract[]) {
    this.#history = history;
    this.#later = later;
  }

  static async in(ledger: Ledger, proposed?: Contract): Promise<ToolTraits> {
    const later = [(await contractInForce(ledger))?.contract, proposed].filter((contract) => contract !== undefined);
    return new ToolTraits(new History(ledger), later);
  }

  /** Those in which a step's channel or tool may be declared. */
  async contractsAt(entry: Entry): Promise<Contract[]> {
    const then = await this.#history.contractAt(entry);
    return [...(then ? [then] : []), ...this.#later];
  }

  async of(action: Entry<'action'>): Promise<Traits> {
    const name = await this.#history.spell(action.body.tool);
    const tools = (await this.contractsAt(action)).flatMap(
      (contract) => contract.tools.get(declaredAs(contract.tools, name)) ?? [],
    );
    return {
      name,
      isDeclared: tools.length > 0,
      leaves: tools.some(leavesOrganisation),
      reads: tools.length === 0 || tools.some(({ effect }) => effect === 'read'),
      writes: tools.some(({ effect }) => effect === 'write'),
      untrusted: tools.some(({ untrusted }) => untrusted !== false),
      dataClasses: [...new Set(tools.flatMap(({ dataClasses }) => dataClasses))],
      destinations: [...new Set(tools.flatMap(({ destinations }) => destinations))],
    };
  }
}

export function leavesOrganisation({ blastRadius }: Tool): boolean {
  return blastRadius !== 'internal';
}
