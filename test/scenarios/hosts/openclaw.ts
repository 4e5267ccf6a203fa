// The plugin, in the stand-in for OpenClaw's gateway. test/adapters/openclaw/gateway.test.ts runs the real one.
import { standIn } from '../../adapters/openclaw/support.js';
import { type Host, REQUEST } from '../stage.js';

const CHILD = 'agent:payments:subagent:c1';

export const openclaw: Host = {
  passingTool: 'sessions_spawn',
  // The hook that follows a call is given an error as text, and cannot change what the model reads.
  lacks: ['codes', 'warning'],
  async play(stage) {
    const gateway = standIn({ url: stage.url, tokens: { support: stage.token } });
    async function work(agent, session) {
      const turn = await gateway.turn(session, REQUEST);
      async function call(tool, args, id) {
        const { blocked, end } = await turn.begin(tool, args, { id });
        let ended: any = { text: blocked };
        try {
          if (!blocked) ended = stage.execute(tool, args, (text) => ({ text, details: { status: 'error' } }));
        } catch (error: any) {
          ended = { error: error.message };
        }
        if (typeof ended === 'string') ended = { text: ended };
        await end(ended);
        return ended.text ?? ended.error;
      }
      const pass = () => turn.spawn(CHILD).then(() => work('payments', CHILD));
      await stage.working(() => stage.follow(agent, call, pass));
      await turn.reply('Done.');
    }
    await work('support', 'agent:support:main');
  },
};
