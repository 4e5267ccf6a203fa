import type { Command } from 'commander';
import { defineAnswer } from '../shared/answering.js';

export function define(program: Command): void {
  defineAnswer(program, 'reject', 'refuse a held action or plan, or a proposed contract', 'rejection');
}
