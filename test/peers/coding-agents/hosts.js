import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

const installed = (path) => fileURLToPath(new URL(`node_modules/${path}`, import.meta.url));

/** The real Claude Code, with `home` for all that it keeps. */
export function claudeCode(home, { model, settings = {}, variables }) {
  const folder = join(home, '.claude');
  const run = program(installed(`@anthropic-ai/claude-code-linux-${process.arch}/claude`), home, {
    ANTHROPIC_BASE_URL: model,
    ANTHROPIC_API_KEY: 'not-a-key',
    CLAUDE_CONFIG_DIR: folder,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    ...variables,
  });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'settings.json'), JSON.stringify(settings));
  return { folder, run, say: (prompt, ...options) => run('--print', prompt, ...options) };
}

/** The real Codex, with `home` for all that it keeps. */
export function codex(home, { model, config = '', hooks, variables }) {
  const folder = join(home, '.codex');
  const run = program(installed('@openai/codex/bin/codex.js'), home, { CODEX_HOME: folder, ...variables });
  const provider = `[model_providers.scripted]\nname = "Scripted"\nbase_url = "${model}/v1"\nwire_api = "responses"`;
  const quiet = 'check_for_update_on_startup = false\nanalytics.enabled = false';
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'config.toml'), `model_provider = "scripted"\n${quiet}\n${config}\n${provider}\n`);
  if (hooks) writeFileSync(join(folder, 'hooks.json'), JSON.stringify(hooks));
  return { folder, run, say: (prompt, ...options) => run('exec', '--skip-git-repo-check', ...options, prompt) };
}

function program(file, home, variables) {
  if (Object.keys(networkInterfaces()).some((name) => name !== 'lo')) {
    throw new Error('Run this in a network namespace that has only loopback.');
  }
  const [cwd, temporary] = [join(home, 'project'), join(home, 'tmp')];
  for (const folder of [cwd, temporary]) mkdirSync(folder, { recursive: true });
  const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, HOME: home, TMPDIR: temporary, ...variables };
  return async (...args) => {
    const child = spawn(file, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] });
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ]);
    return { status, stdout, stderr };
  };
}
