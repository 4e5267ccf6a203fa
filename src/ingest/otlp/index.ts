export { readOtlpFile } from './file.js';
export { encodeOtlpResponse, readOtlpRequest } from './http.js';
