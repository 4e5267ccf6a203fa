import { crew } from '../examples/langgraph.js';
import { driving } from './langchain.js';

export { passing } from './langchain.js';

export const drive = driving(crew);
