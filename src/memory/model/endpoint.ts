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

/** Servers agree on no status for it: llama.cpp gives 400 for a chat and 500 for embeddings. So their words decide. */
const TOO_LONG = /context.(length|size|window)|too large to process|(must have less|input is larger) than/i;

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
  let refusal: string;
  try {
    response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
      body: JSON.stringify({ model, ...request }),
      redirect: 'error',
      signal: AbortSignal.timeout(timeoutMs),
    });
    if (response.ok) return await response.json();
    refusal = await response.text();
  } catch (error) {
    const { name, cause } = error as Error;
    if (name === 'SyntaxError') throw unavailable('what came was not JSON. Check the URL');
    const late = `none came in ${timeoutMs} ms. It is slow or, as small models do, repeats itself without end`;
    throw unavailable(name === 'TimeoutError' ? late : messageOf(cause ?? error), error);
  }
  const { status } = response;
  if (status === 413 || TOO_LONG.test(refusal)) {
    const message = `The input is too long for the model "${model}" at ${url.origin}. Send less, or serve it with a longer context.`;
    throw new CustodyError('limit-exceeded', message);
  }
  const isPassing = status === 429 || (status >= 500 && status !== 501);
  throw unavailable(`status ${status}. ${isPassing ? 'Try again later' : 'Check the URL, model and API key'}`);
}

function urlOf({ url: base }: Endpoint, path: string): URL {
  const url = /^https?:\/\//i.test(base) && URL.canParse(base) ? new URL(base) : undefined;
  if (!url || url.username || url.password) {
    throw new CustodyError('invalid-input', "A model's URL must be like http://127.0.0.1:11434/v1, with no password.");
  }
  url.pathname = `${url.pathname.replace(/\/$/, '')}/${path}`;
  return url;
}
