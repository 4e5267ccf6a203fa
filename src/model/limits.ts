const MIB = 1024 * 1024;

/** Every stated limit. `docs/limits.md` explains them to users. */
export const limits = {
  /** One payload, as canonical JSON. */
  payloadBytes: 64 * MIB,
  /** Past this, a request or a payload is large: it waits its turn, and is worked on outside the ordering thread. */
  largeBytes: 256 * 1024,
  /** One entry, without its payloads. */
  entryBytes: MIB,
  /** Arrays and objects inside one another, in any recorded value. */
  nestingDepth: 128,
  /** Policies judge each path in a list apart, and each pairing where a call has two lists. */
  pathsPerCall: 1000,
  /** The name of a person, agent, tool or model. */
  nameChars: 1024,
  /** Entries between a step and its trigger. */
  chainDepth: 10_000,
  /** The entries of a run, and the characters of their content, that are searched for a call's origins. */
  originEntries: 50_000,
  originChars: 64 * MIB,
  /** The texts and numbers of a call whose origins are sought, and their characters in all. */
  originValues: 500,
  originValueChars: 32 * 1024,
  /** The values of a call for which arithmetic is sought, and the characters of content whose figures it may use. */
  arithmeticValues: 32,
  arithmeticChars: 256 * 1024,
  /** The values of a call that are checked for conflicts, and the run's latest entries and characters that are searched. */
  conflictValues: 12,
  conflictEntries: 200,
  conflictChars: 256 * 1024,
  /** Of those characters, how many are read for the figures that a value may be at odds with, and how many figures. */
  conflictFigureChars: 64 * 1024,
  conflictFigures: 1500,
  /** The characters of a run's content whose values blame reads, for each disputed value. */
  blameChars: 4 * MIB,
  /** The origins that are listed, beside the best one for each argument. */
  origins: 10,
  /** One line, JSON document, protobuf message or transcript of an import, after decompression. */
  documentBytes: 256 * MIB,
  /** All that one compressed file of an import expands to. */
  decompressedBytes: 16 * 1024 * MIB,
  /** Writes waiting for one ledger in one process. */
  queuedWrites: 20_000,
  /** How long a write waits for another process to release the ledger. */
  lockWaitMs: 30_000,
  /** How long one of the user's checks, or the scoring function, may take. */
  checkMs: 10_000,
  /** How long a request that issued a token can be repeated for the same answer. */
  tokenRepeatMs: 600_000,
  /** How long a server token lasts, unless it is given another life. */
  tokenLifeMs: 90 * 86_400_000,
  /** The steps that the end of one run leaves open. */
  continuedSteps: 10_000,
  /** How often the committer runs an idempotent tool whose outcome stays unknown. */
  attempts: 3,
  /** The steps of one plan, and the retries of one step. */
  planSteps: 500,
  stepRetries: 10,
  /** A planner's tries at one version of a plan, and the versions after the first. */
  planTries: 20,
  planAmendments: 20,
  /** A step's timeout, and its wait before a retry. */
  stepWaitMs: 365 * 86_400_000,
  /** An exposure opens no further run once it holds this many entries. */
  exposureEntries: 200_000,
  /** The items that are shown of each list in an exposure, or in the preview of an order. */
  exposureListed: 1000,
  /** The witnesses of one ledger, and the cosigned checkpoints that one bundle carries. */
  witnesses: 32,
  /** How long one witness may take over one checkpoint. */
  witnessMs: 10_000,
  /** The longest pause that a webhook's receiver can ask for with `Retry-After`. */
  webhookPauseMs: 3_600_000,
  /** One request to a witness, or its answer. */
  witnessMessageBytes: 256 * 1024,
  /** The refused checkpoints of each kind that a witness keeps for one ledger. The first are kept. */
  forksKept: 100,
  /** One object of an archive. A longer stretch of entries is split. */
  segmentEntries: 10_000,
  segmentBytes: 8 * MIB,
  /** The names, addresses and numbers in one erasure, access request or hold. */
  subjects: 100,
} as const;

export function inMebibytes(bytes: number): string {
  return `${Math.round(bytes / MIB)} MiB`;
}
