import { Agent, request } from 'node:http';

/** Callers that keep their connections, and never retry. Node's own client is used because it takes least from the server's machine. */
export class Callers {
  /** How many answers had each status, or each error of the connection. */
  answers = {};
  #agent = new Agent({ keepAlive: true, maxFreeSockets: Number.POSITIVE_INFINITY });
  #url;

  constructor(url) {
    this.#url = url;
  }

  /** A POST if there is a body. It gives `{status, text}`, and never throws. */
  async ask(token, path, body) {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const answer = await new Promise((resolve) => {
      const failed = ({ code }) => resolve({ status: code });
      request(this.#url + path, { method: body ? 'POST' : 'GET', agent: this.#agent, headers }, (response) => {
        const chunks = [];
        response.on('data', (chunk) => chunks.push(chunk)).on('error', failed);
        response.on('end', () => resolve({ status: response.statusCode, text: Buffer.concat(chunks).toString() }));
      })
        .on('error', failed)
        .end(body && JSON.stringify(body));
    });
    this.answers[answer.status] = (this.answers[answer.status] ?? 0) + 1;
    return answer;
  }

  /** The answer's JSON. Anything but 200 ends the soak. */
  async get(token, path, body) {
    const { status, text } = await this.ask(token, path, body);
    if (status !== 200) throw new Error(`${path} was answered with ${status}. ${text ?? ''}`);
    return path === '/metrics' ? text : JSON.parse(text);
  }

  /** Opens connections in small groups, since the system drops those beyond the server's backlog. */
  async connect(count) {
    for (let open = 0; open < count; ) {
      open = Math.min(open + 400, count);
      await Promise.all(Array.from({ length: open }, () => this.ask('', '/healthz')));
    }
    this.answers = {};
  }

  hangUp() {
    this.#agent.destroy();
  }
}
