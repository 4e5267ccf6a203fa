export type { Fact } from '../memory/facts.js';
export type { ChatModel } from '../memory/model/chat.js';
export type { Endpoint } from '../memory/model/endpoint.js';
export type { Brief, Constraint } from '../memory/objectives.js';
export type { Detector, Suspicion } from '../watch/detector.js';
export type { Finding } from '../watch/listing.js';
export type { Memory, NewFact } from './memory.js';
export type { Objectives } from './objectives.js';
export type { OwnStore, State, Versioned, WriteOptions } from './state.js';
