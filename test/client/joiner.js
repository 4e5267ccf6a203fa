// Another process, which carries on in a run.
import { connect, openCustody } from '../../dist/index.js';

const { options, headers, token } = JSON.parse(process.argv[2]);
const custody = await (options.url ? connect(options) : openCustody(options));
const read = custody.tool('read', (_, action) => ({ action: action.id, agent: custody.current().agent }));
const ended = await custody.join({ headers, token }, () => read({})).catch(({ reason, code }) => ({ reason, code }));
await custody.close();
console.log(JSON.stringify(ended));
