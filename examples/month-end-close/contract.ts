import { fileURLToPath } from 'node:url';

// This file runs from dist/examples/month-end-close, and the contract stays beside its source.
export const CONTRACT = fileURLToPath(new URL('../../../examples/month-end-close/custody.yaml', import.meta.url));
