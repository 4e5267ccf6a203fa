import { createHmac } from 'node:crypto';
import { type Id, idFromHash } from '../../model/ids.js';

/** The plugin's own folder in OpenClaw's state folder, and the file in it that holds the secret. */
export const PLUGIN_FOLDER = 'custody';
export const SECRET_FILE = 'link-secret';

/**
 * The ids that the plugin gives its entries, which an import works out again to find them. They are keyed by a secret
 * that lies beside the transcripts, so no token is enough to claim one. A change here doubles what was recorded before.
 */
export class FirstHandIds {
  readonly #secret: string;

  constructor(secret: string) {
    this.#secret = secret.trim();
  }

  trigger(runId: string): Id {
    return this.#id('trigger', runId);
  }

  delegation(childSessionKey: string): Id {
    return this.#id('delegation', childSessionKey);
  }

  handoff(receivingRunId: string): Id {
    return this.#id('handoff', receivingRunId);
  }

  /** An assistant message has no id until it is stored, so its own time stands for it. */
  answer(kind: 'decision' | 'reply', runId: string, timestamp: number | undefined): Id {
    return this.#id(kind, runId, timestamp ?? 0);
  }

  /** Gives the id of each call of one OpenClaw run, in order. Some models use a call id again. */
  calls(runId: string): (callId: string) => Id {
    const uses = new Map<string, number>();
    return (callId) => {
      const earlier = uses.get(callId) ?? 0;
      uses.set(callId, earlier + 1);
      return this.#id('action', runId, callId, earlier);
    };
  }

  #id(...parts: readonly (string | number)[]): Id {
    return idFromHash(createHmac('sha256', this.#secret).update(JSON.stringify(parts)).digest());
  }
}
