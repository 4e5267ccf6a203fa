export type { ChatModel } from '../memory/model/chat.js';
export type { Endpoint } from '../memory/model/endpoint.js';
