// The parts of the built product that the simulator drives. The model imports none of them.
import './time.js';
import './entropy.js';
// The product loads these on first use, which takes real time and so would differ from one run of a seed to the next.
import '../../dist/ledger/genesis.js';
import '../../dist/ledger/writer.js';
import '../../dist/store/sqlite.js';

export { LOCAL } from '../../dist/authority/tokens.js';
export { commit } from '../../dist/client/committer.js';
export { Client } from '../../dist/client/custody.js';
export { thisProcess } from '../../dist/client/driver/holder.js';
export { overHttp } from '../../dist/client/http.js';
export { resumeWorkflow, runWorkflow } from '../../dist/client/workflows.js';
export { WaitingActions } from '../../dist/gate/waiting-actions.js';
export { eraseEntries, scrub } from '../../dist/ledger/erase.js';
export { Ledger } from '../../dist/ledger/ledger.js';
export { storeHooks } from '../../dist/ledger/store-hooks.js';
export { verifyStore } from '../../dist/ledger/verify-store.js';
export { CustodyError } from '../../dist/model/errors.js';
export { randomBytes } from '../../dist/model/ids.js';
export { operations } from '../../dist/operations/index.js';
export { indexes } from '../../dist/operations/open-ledger.js';
export { perform } from '../../dist/operations/operation.js';
export { Store } from '../../dist/store/store.js';
export { verifyBundle } from '../../dist/verify.js';
