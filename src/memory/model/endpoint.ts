import { CustodyError, messageOf } from '../../model/errors.js';

/** A model behind an OpenAI-compatible API. */
export interface Endpoint {
  /** The API's base, such as `http://127.0.0.1:11434/v1`. */
  readonly url: string;
  readonly model: string;
  readonly apiKey?: string;
  /** The default is 60 seconds. */
  readonly timeoutMs?: number;
}

/** Gives the answer's JSON. Its errors never quote the answer, in which a provider may echo the key. */
export async function post(endpoint: Endpoint, path: string, request: object): Promise<unknown> {
  const { model, apiKey, timeoutMs = 60_000 } = endpoint;
  const url = urlOf(endpoint, path);
  const unavailable = (reason: string, cause?: unknown): CustodyError =>
    new CustodyError('unavailable', `The model "${model}" at ${url.origin} gave no answer: ${reason}.`, { cause });
  if (apiKey && !/^[!-~]+$/.test(apiKey)) {
    throw new CustodyError('invalid-input', "The model's API key has a space or a line end in it. Copy it again.");
  }
  let response: Response;
  try {
    response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
      body: JSON.stringify({ model, ...request }),
      redirect: 'error',
      signal: AbortSignal.timeout(timeoutMs),
    });
    if (response.ok) return await response.json();
    await response.body?.cancel();
  } catch (error) {
    const { name, cause } = error as Error;
    if (name === 'SyntaxError') throw unavailable('what came was not JSON. Check the URL');
    throw unavailable(name === 'TimeoutError' ? `none came in ${timeoutMs} ms` : messageOf(cause ?? error), error);
  }
  const isPassing = response.status === 429 || response.status >= 500;
  throw unavailable(`status ${response.status}. ${isPassing ? 'Try again later' : 'Check the URL, model and API key'}`);
}

function urlOf({ url: base }: Endpoint, path: string): URL {
  const url = /^https?:\/\//i.test(base) && URL.canParse(base) ? new URL(base) : undefined;
  if (!url || url.username || url.password) {
    throw new CustodyError('invalid-input', "A model's URL must be like http://127.0.0.1:11434/v1, with no password.");
  }
  url.pathname = `${url.pathname.replace(/\/$/, '')}/${path}`;
  return url;
}
