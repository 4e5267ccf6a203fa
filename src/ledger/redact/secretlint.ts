import { anyOf, isMarker, type Scanner, type SecretSpan } from './scanner.js';

type Preset = typeof import('@secretlint/secretlint-rule-preset-recommend');
type Creator = Preset['rules'][number];
type Report = { range: [number, number]; message: { id: string; data: Record<string, string> } };

/**
 * For each rule, the kind that it finds and its hints: cheap patterns, one of which occurs in all that it reports.
 * The preset's version is pinned, and a test holds this table to it. Left out are `gcp`, which reads files,
 * and `filter-comments`, with which content could switch redaction off.
 */
const RULES: Readonly<Record<string, readonly [kind: string, ...hints: RegExp[]]>> = {
  aws: ['AWS key', /(?:A3T.|AKIA|AGPA|AIDA|AROA|AIPA|ANPA|ANVA|ASIA)[A-Z0-9]{16}/, /secret_?access_?key/],
  privatekey: ['private key', /PRIVATE KEY/],
  npm: ['npm token', /npm_/, /x-oauth-/],
  slack: ['Slack token', /xox[bpaor]-/, /xapp-/, /hooks\.slack\./],
  sendgrid: ['SendGrid key', /SG\./],
  shopify: ['Shopify token', /shp(?:pa|ca|at|ss)_/],
  github: ['GitHub token', /gh[pousr]_/, /github_pat_/],
  gitlab: ['GitLab token', /glpat-/],
  grafana: ['Grafana token', /glc_/, /glsa_/],
  openai: ['OpenAI key', /T3BlbkFJ/],
  anthropic: ['Anthropic key', /sk-ant-/],
  groq: ['Groq key', /gsk_/],
  huggingface: ['Hugging Face token', /hf_/],
  linear: ['Linear key', /lin_api_/],
  notion: ['Notion token', /ntn_/],
  '1password': ['1Password token', /ops_/],
  'hashicorp-vault': ['Vault token', /hv[sbr]\./],
  vercel: ['Vercel token', /vc[piark]_/],
  databricks: ['Databricks token', /dapi[a-f0-9]{32}/],
  docker: ['Docker token', /dckr_pat_/],
  figma: ['Figma token', /figd_/],
};

const URL_HINT = /:\\*\/\\*\/[^\s:/]{0,256}:[^\s/@]{1,256}@/;
/** The lookahead passes over a port with an email address somewhere after it. */
const URL_PASSWORD = /:\/\/[^\s:/"]{0,256}:(?!\d{1,5}[?,\\])([^\s/"]{1,256})@/g;

export const secretlintHints: readonly RegExp[] = [...Object.values(RULES).flatMap(([, ...hints]) => hints), URL_HINT];

const WINDOW_CHARS = 256 * 1024;
/** More than the longest private key that the rules accept. */
const OVERLAP_CHARS = 16 * 1024;

let loading: Promise<Scanner> | undefined;

export function loadSecretlint(): Promise<Scanner> {
  loading ??= import('@secretlint/secretlint-rule-preset-recommend').then((preset) => {
    const scanners = Object.entries(RULES).map(([id, [kind, ...hints]]) =>
      inWindows(tokenScanner(drive(preset, id), kind, anyOf(hints))),
    );
    scanners.push(urlScanner(drive(preset, 'database-connection-string')));
    return (text) => scanners.flatMap((scan) => scan(text));
  });
  return loading;
}

/** Runs a rule without secretlint's engine, which is slow to set up and leaves performance marks behind on each call. */
function drive(preset: Preset, id: string): (content: string) => Report[] {
  const creator = preset.rules.find(({ meta }) => meta.id === `@secretlint/secretlint-rule-${id}`) as Creator;
  return (content) => {
    const reports: Report[] = [];
    const context = {
      createTranslator: () => (id: string, data: unknown) => ({ id, data }),
      report: (report: Report) => reports.push(report),
    };
    creator.create(context as never, { enableIDScanRule: true }).file?.({ content } as never);
    return reports;
  };
}

/** On megabytes of `xoxb-xoxb-…` the Slack rule's pattern overflows the stack. */
function inWindows(scan: Scanner): Scanner {
  return (text) => {
    const findings: SecretSpan[] = [];
    for (let from = 0; from < text.length; from += WINDOW_CHARS) {
      for (const { start, end, kind } of scan(text.slice(from, from + WINDOW_CHARS + OVERLAP_CHARS))) {
        findings.push({ start: from + start, end: from + end, kind });
      }
    }
    return findings;
  };
}

function tokenScanner(rule: (content: string) => Report[], kind: string, hint: RegExp): Scanner {
  return (text) => {
    if (!hint.test(text)) return [];
    // The option that finds AWS key ids also reports any twelve digits after "account".
    const reports = rule(text).filter(({ message }) => message.id !== 'AWSAccountID');
    return reports.flatMap(({ range, message }) => {
      // Some ranges have the secret's length but start at the label before it. The message holds the secret itself.
      const secret = Object.values(message.data)[0] as string;
      const start = text.indexOf(secret, range[0]);
      return isMarker(secret) ? [] : [{ start, end: start + secret.length, kind }];
    });
  };
}

/**
 * The rules for URLs know few schemes, and report the host and what follows too, which an auditor needs.
 * So the most lenient of them is asked about each URL's password alone, to tell a real one from a placeholder.
 */
function urlScanner(rule: (content: string) => Report[]): Scanner {
  return (text) => {
    const findings: SecretSpan[] = [];
    for (const { 0: match, 1: password = '', index } of text.matchAll(URL_PASSWORD)) {
      const end = index + match.length - 1;
      // GitHub's word for "the user name is the token", which the npm rule finds.
      if (password === 'x-oauth-basic') continue;
      const isReal = rule(`mysql://user:${password.replaceAll('@', '%40').slice(0, 200)}@host`).length > 0;
      if (isReal) findings.push({ start: end - password.length, end, kind: 'password' });
    }
    return findings;
  };
}
