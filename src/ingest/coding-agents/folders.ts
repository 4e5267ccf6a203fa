import { basename, dirname } from 'node:path';

const SESSION = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const SUBAGENT = /^agent-.+\.jsonl$/;

/** A host's own folder is known by a folder of transcripts, and one of the files that it keeps beside that. */
const HOMES = [
  { transcripts: ['projects'], beside: ['settings.json', 'history.jsonl', 'shell-snapshots', 'session-env', 'todos'] },
  {
    transcripts: ['sessions', 'archived_sessions'],
    beside: ['config.toml', 'auth.json', 'history.jsonl', 'installation_id'],
  },
];

/**
 * The names in a folder, without what Claude Code and Codex keep beside their transcripts: credentials, settings, notes
 * and the output of tools. None of that is opened.
 */
export function withoutHostFiles(folder: string, names: readonly string[]): readonly string[] {
  const has = (some: readonly string[]): boolean => some.some((name) => names.includes(name));
  const home = HOMES.find(({ transcripts, beside }) => has(transcripts) && has(beside));
  if (home) return names.filter((name) => home.transcripts.includes(name));
  const isSession =
    SESSION.test(basename(folder)) && (has(['subagents', 'tool-results']) || isProject(dirname(folder)));
  if (isSession) return names.filter((name) => name === 'subagents');
  if (basename(folder) === 'subagents' || names.some((name) => SUBAGENT.test(name))) {
    return names.filter(
      (name) => !/\.meta\.json$|\.record$|^(journal\.jsonl|model-calls|memory|sessions-index\.json)$/.test(name),
    );
  }
  const isSessionFile = (name: string): boolean =>
    SESSION.test(name.replace(/\.jsonl$/, '')) && name.endsWith('.jsonl');
  if (isProject(folder)) return names.filter((name) => name.endsWith('.jsonl') || SESSION.test(name));
  return names.some(isSessionFile)
    ? names.filter((name) => name !== 'memory' && name !== 'sessions-index.json')
    : names;
}

/** Claude Code names a project's folder after its path, as in `-home-ann-shop` or `C--shop`. */
function isProject(folder: string): boolean {
  return basename(dirname(folder)) === 'projects' && /^([A-Za-z]-)?-/.test(basename(folder));
}
