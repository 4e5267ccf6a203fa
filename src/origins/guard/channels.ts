import type { Contract, Untrusted } from '../../contract/contract.js';

/** By these, the run's own person types, or their schedule fires. By any other, an outsider may have written. */
const OWN_CHANNELS = new Set(
  'chat webchat slack teams cli terminal console ui user manual mcp schedule cron heartbeat'.split(' '),
);

/** Which of a trigger's content an outsider may have written. One without a channel is the person's request. */
export function untrustedIn(contract: Contract | undefined, channel: string | undefined): Untrusted {
  if (channel === undefined) return false;
  const name = channel.toLowerCase();
  const [, declared] = [...(contract?.channels ?? [])].find(([key]) => key.toLowerCase() === name) ?? [];
  return declared?.untrusted ?? !OWN_CHANNELS.has(name);
}
