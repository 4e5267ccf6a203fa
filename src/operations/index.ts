import * as actions from './actions.js';
import * as approvals from './approvals.js';
import * as blame from './blame.js';
import * as consoleViews from './console.js';
import * as consoleAnswers from './console-answers.js';
import * as consoleEvidence from './console-evidence.js';
import * as consoleLists from './console-lists.js';
import * as contract from './contract.js';
import * as driving from './driving.js';
import * as erasure from './erasure.js';
import * as findings from './findings.js';
import * as forensics from './forensics.js';
import * as grants from './grants.js';
import * as holds from './holds.js';
import * as hooks from './hooks.js';
import * as hosted from './hosted.js';
import * as memory from './memory.js';
import * as objectives from './objectives.js';
import type { Operation } from './operation.js';
import * as orders from './orders.js';
import * as people from './people.js';
import * as questions from './questions.js';
import * as reads from './reads.js';
import * as retention from './retention.js';
import * as runs from './runs.js';
import * as state from './state.js';
import * as status from './status.js';
import * as tokens from './tokens.js';
import * as workflows from './workflows.js';

/** Every operation, by the name that OpenAPI gives it. Those modules export operations and nothing else. */
export const operations = {
  ...runs,
  ...actions,
  ...reads,
  ...hosted,
  ...hooks,
  ...approvals,
  ...orders,
  ...people,
  ...tokens,
  ...contract,
  ...grants,
  ...status,
  ...questions,
  ...forensics,
  ...state,
  ...memory,
  ...objectives,
  ...findings,
  ...workflows,
  ...driving,
  ...blame,
  ...consoleViews,
  ...consoleAnswers,
  ...consoleEvidence,
  ...consoleLists,
  ...erasure,
  ...holds,
  ...retention,
} satisfies Record<string, Operation>;
