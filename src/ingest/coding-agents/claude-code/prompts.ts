import type { JsonObject } from '../../../model/json.js';
import { listIn, objectIn, proseIn, textIn } from '../../fields.js';

/** What a line in the user's name is. Claude Code writes many such lines itself. */
export interface Prompt {
  readonly kind:
    | 'request'
    /** A slash command or `!` command. It is a request only if the model answers it. */
    | 'command'
    /** What such a command printed. */
    | 'output'
    | 'interrupt'
    /** The summary that replaces a compacted conversation. */
    | 'summary'
    /** A background task reports. */
    | 'notification'
    /** Text that Claude Code adds, such as a skill's. */
    | 'context';
  readonly text: string;
}

export function promptOf(line: JsonObject): Prompt {
  const { content } = objectIn(line.message);
  const text = typeof content === 'string' ? content : listIn(content).map(objectIn).map(shown).join('\n');
  if (line.isCompactSummary === true) return { kind: 'summary', text };
  if (isNotification(text)) return { kind: 'notification', text };
  if (/^\s*<(local-command|bash)-(stdout|stderr|caveat)>/.test(text)) return { kind: 'output', text };
  if (/^\[Request interrupted by user[^\]]*\]$/.test(text)) return { kind: 'interrupt', text };
  if (line.isMeta === true) return { kind: 'context', text };
  if (/^\s*<command-(name|message)>/.test(text)) {
    const typed = `${tagged(text, 'command-name') ?? ''} ${tagged(text, 'command-args') ?? ''}`.trim();
    return { kind: 'command', text: typed || text };
  }
  if (text.startsWith('<bash-input>')) return { kind: 'command', text: `!${tagged(text, 'bash-input') ?? text}` };
  return { kind: 'request', text };
}

/** A message that was typed, or a report that came, while the agent was at work. */
export function queuedText(line: JsonObject): string | undefined {
  const { type, prompt } = objectIn(line.attachment);
  return type === 'queued_command' ? textIn(proseIn(prompt)) : undefined;
}

export function isNotification(text: string): boolean {
  return text.trimStart().startsWith('<task-notification>');
}

export function tagged(text: string, tag: string): string | undefined {
  const start = text.indexOf(`<${tag}>`);
  const end = start === -1 ? -1 : text.indexOf(`</${tag}>`, start);
  return end === -1 ? undefined : text.slice(start + tag.length + 2, end);
}

function shown(block: JsonObject): string {
  return block.type === 'text' ? (textIn(block.text) ?? '') : `[${textIn(block.type) ?? 'attachment'}]`;
}
