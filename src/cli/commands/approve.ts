import type { Command } from 'commander';
import { defineAnswer } from '../answering.js';
import { alsoForPlans } from '../answering-plans.js';

export function define(program: Command): void {
  defineAnswer(program, 'approve', 'sign a held action or plan, or a proposed contract', 'approval');
  alsoForPlans(program, 'approval');
}
