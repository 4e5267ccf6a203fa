import { z } from 'zod';
import { numberIn, objectIn } from '../../ingest/fields.js';
import { CustodyError } from '../../model/errors.js';

export const PLUGIN_ID = 'custody';

/** The most that OpenClaw lets an operator give a hook. */
const LONGEST_HOOK_MS = 600_000;

const tokens = z.record(z.string(), z.string().min(1));

// `openclaw.plugin.json` says the same to OpenClaw.
const schema = z.strictObject({
  url: z.string(),
  /** By agent id. */
  tokens: tokens.default({}),
  /** By sender, and then by agent id. */
  people: z.record(z.string(), tokens).default({}),
});

export type PluginSettings = z.output<typeof schema>;

export function settingsIn(pluginConfig: unknown): PluginSettings {
  const parsed = schema.safeParse(pluginConfig ?? {});
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => `${['config', ...path].join('.')}: ${message}`);
  throw new CustodyError(
    'invalid-input',
    `Correct plugins.entries.${PLUGIN_ID} in openclaw.json. ${faults.join('; ')}.`,
  );
}

export function tokenFor({ tokens, people }: PluginSettings, agent: string, sender: string | undefined): string {
  const token = own(own(people, sender) ?? {}, agent) ?? own(tokens, agent);
  if (token) return token;
  throw new CustodyError(
    'unauthenticated',
    `The agent "${agent}" has no grant${sender ? ` for "${sender}"` : ''}. Make one with \`custody grant\`, and put its token in plugins.entries.${PLUGIN_ID}.config.`,
  );
}

function own<T>(record: Record<string, T>, key: string | undefined): T | undefined {
  return key !== undefined && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** How long OpenClaw waits for a hook. The operator's settings override what the plugin asks for. */
export function hookTimeoutMs(config: unknown, hook: string): number {
  const { hooks } = objectIn(objectIn(objectIn(objectIn(config).plugins).entries)[PLUGIN_ID]);
  const { timeouts, timeoutMs } = objectIn(hooks);
  return numberIn(objectIn(timeouts)[hook]) ?? numberIn(timeoutMs) ?? LONGEST_HOOK_MS;
}
