import type { BuiltIn } from '../detector.js';
import { auditFailed } from './audit-failed.js';
import { beliefMismatch } from './belief-mismatch.js';
import { leftForUntrusted, outsideGrant, stoppedForUntrusted } from './breach.js';
import { claimViolated } from './claim-violated.js';
import { constraintDropped } from './constraint-dropped.js';
import { correlatedCollapse } from './correlated-collapse.js';
import { coverageGap } from './coverage-gap.js';
import { duplicateEffect } from './duplicate-effect.js';
import { agentRate, treeRate } from './rate.js';
import { splitAnswers } from './split-answers.js';
import { splitBrain } from './split-brain.js';
import { staleContext } from './stale-context.js';
import { staleWrite } from './stale-write.js';
import { unpinnedModel } from './unpinned-model.js';
import { unrecordedMutation } from './unrecorded-mutation.js';
import { valueConflict } from './value-conflict.js';

export const builtIns: readonly BuiltIn[] = [
  splitBrain,
  splitAnswers,
  valueConflict,
  staleWrite,
  constraintDropped,
  coverageGap,
  staleContext,
  beliefMismatch,
  unrecordedMutation,
  claimViolated,
  duplicateEffect,
  agentRate,
  treeRate,
  correlatedCollapse,
  unpinnedModel,
  auditFailed,
  outsideGrant,
  leftForUntrusted,
  stoppedForUntrusted,
];
