const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs one command line of the build in this process, and then puts back all that it borrowed. */
export async function runHere(args: string[], { cwd, env }: { cwd: string; env: NodeJS.ProcessEnv }) {
  const { runProgram } = await import('../../dist/cli/program.js');
  const before = { cwd: process.cwd(), env: { ...process.env } };
  const listeners = SIGNALS.flatMap((signal) => process.listeners(signal));
  process.chdir(cwd);
  setEnvironment(env);
  const [stdout, stderr] = [capture(process.stdout), capture(process.stderr)];
  let status: number;
  const seen = { stdout: '', stderr: '' };
  try {
    await runProgram(args);
    status = Number(process.exitCode ?? 0);
  } finally {
    seen.stdout = stdout();
    seen.stderr = stderr();
    process.exitCode = undefined;
    setEnvironment(before.env);
    process.chdir(before.cwd);
    for (const signal of SIGNALS) {
      for (const added of process.listeners(signal)) if (!listeners.includes(added)) process.off(signal, added);
    }
  }
  return { status, ...seen };
}

function setEnvironment(env: NodeJS.ProcessEnv) {
  for (const name of Object.keys(process.env)) if (env[name] === undefined) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
}

/** Keeps what is written to a stream. The function that it returns lets go of the stream, and gives the text. */
function capture(stream: NodeJS.WriteStream) {
  const { write } = stream;
  const chunks: Buffer[] = [];
  stream.write = (chunk, ...rest) => {
    chunks.push(Buffer.from(chunk));
    rest.find((argument) => typeof argument === 'function')?.();
    return true;
  };
  return () => {
    stream.write = write;
    return Buffer.concat(chunks).toString();
  };
}
