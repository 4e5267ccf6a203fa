/** The payload `source` of an imported entry: where it stands in the other system. */
export type ImportSource = {
  readonly format: string;
  /** The id that the other system shows: a span, tool call or message id. */
  readonly id: string;
  /** Further ids by which a user may ask for the step, such as the call id of a tool span. */
  readonly aliases?: readonly string[];
  /** The trace id or conversation key. */
  readonly conversation?: string;
  /** On a call that names a file by a relative path: the working folder. */
  readonly folder?: string;
  /** Which of Custody's readings of spans gave the step. The first set no number. */
  readonly reading?: number;
  /** On a step that the gate saw: an import that holds a step with this id may be of the same one. */
  readonly isHosted?: true;
  /** On such a call: the host showed the gate only some of its arguments. */
  readonly isPartial?: boolean;
};

/** The source id of a reply that has none of its own, from that of the turn or sub-agent which it ends. */
export function replyIdOf(ended: string): string {
  return `${ended}:reply`;
}
