// The manual's examples, on the real frameworks.
import { expect } from 'vitest';
import { load } from '../../adapters/frameworks/support.js';
import { script } from '../../peers/frameworks/hosts/script.js';
import type { Host } from '../stage.js';

export function framework(name: string): Host {
  return {
    async play(stage) {
      const host: any = await load(name);
      const { ToolMessage } = name.startsWith('lang') ? ((await load('langchain')) as any).langchain : ({} as any);
      const failed = (config) => (content) =>
        new ToolMessage({ content, tool_call_id: config.toolCall.id, status: 'error' });
      const shop = {
        lookUp: async (args) => stage.execute('look_up', args),
        refund: async (args, config) => stage.execute('refund', args, ToolMessage && failed(config)),
      };
      const models = script(stage.turns([host.passing.tool, host.passing.args]) as any);
      await stage.inRun((custody) =>
        stage.working(async () => {
          const crew = host.drive(custody, models, shop);
          const paused = await crew.start();
          if (!paused) return;
          await stage.answered;
          expect(await crew.resume(paused), 'It was still paused after it was resumed.').toBeUndefined();
        }),
      );
      stage.heard.push(...models.heard());
    },
  };
}
