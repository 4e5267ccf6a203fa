import { resumeWorkflow, runWorkflow } from '../../src/index.js';
import { driverSuite } from './suite/index.js';

const module = new URL('../../dist/index.js', import.meta.url).href;

driverSuite('the embedded driver', { runWorkflow, resumeWorkflow, module });
