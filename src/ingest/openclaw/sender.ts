import type { JsonObject } from '../../model/json.js';
import { listIn, objectIn, proseIn, textIn } from '../fields.js';

export interface Sender {
  readonly person?: string;
  readonly channel?: string;
}

const DIRECT_CHAT = /^agent:[^:]+:(?:([^:]+):(?:[^:]+:)?)?(?:direct|dm):(.+?)(?::thread:.*)?$/;
const GROUP_CHAT = /^agent:[^:]+:([^:]+):(?:group|channel):/;
const CRON_SESSION = /^agent:[^:]+:cron:([^:]+)/;
const WAKE_PROMPT = /^\[OpenClaw (heartbeat|exec|cron|session) (?:poll|completion|wake|event)\]/;
const PHONE_OR_EMAIL = /^\+\d{6,15}$|^[^@\s]+@[^@\s]+$/;

/** Who sent a user message. Its text names nobody, because the sender chooses the text. */
export function senderOf(message: JsonObject, sessionKey = ''): Sender {
  const meta = objectIn(message.__openclaw);
  const provenance = objectIn(message.provenance);
  if (provenance.kind === 'internal_system') {
    return scheduled(textIn(provenance.jobId)) ?? { channel: textIn(provenance.sourceTool) ?? 'system' };
  }
  const [, directChannel, peer] = DIRECT_CHAT.exec(sessionKey) ?? [];
  const client = objectIn(listIn(objectIn(meta.transport).clients)[0]);
  const channel =
    textIn(objectIn(meta.transport).channel) ??
    textIn(objectIn(meta.senderIdentity).pluginId) ??
    textIn(provenance.sourceChannel) ??
    textIn(client.mode) ??
    directChannel ??
    GROUP_CHAT.exec(sessionKey)?.[1];
  const id = textIn(meta.senderId);
  if (id) return { person: objectIn(meta.senderIdentity).type === 'profile' ? id : personOn(channel, id), channel };
  const job = scheduled(CRON_SESSION.exec(sessionKey)?.[1]);
  if (job) return job;
  const wake = WAKE_PROMPT.exec(proseIn(message.content))?.[1];
  if (wake) return { channel: wake };
  // The operator can write into anyone's chat through the gateway, so this comes before the chat's peer.
  if (client.id !== undefined) return { person: 'operator', channel };
  if (peer) return { person: personOn(channel, peer), channel };
  return { person: meta.senderIsOwner === true ? 'operator' : undefined, channel };
}

function scheduled(job: string | undefined): Sender | undefined {
  return job ? { person: `cron:${job}`, channel: 'cron' } : undefined;
}

/** Two channels may give the same user id to different people. */
function personOn(channel: string | undefined, id: string): string {
  return channel && !PHONE_OR_EMAIL.test(id) ? `${channel}:${id}` : id;
}
