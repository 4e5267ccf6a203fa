import type { Command } from 'commander';
import { defineAnswer } from '../shared/answering.js';

export function define(program: Command): void {
  defineAnswer(program, 'approve', 'sign a held action or plan, or a proposed contract', 'approval');
}
