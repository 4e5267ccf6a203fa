export type Turn = [tool: string, args: object, id?: string][];

/** What each agent's model asks for, turn by turn. When its turns run out it says "Done.". */
export function script(turns: Record<string, Turn[]>) {
  let calls = 0;
  const heard = new Map<string, string>();
  return {
    next: (agent: string) =>
      (turns[agent]?.shift() ?? []).map(([name, args, id = `call_${++calls}`]) => ({ id, name, args })),
    hear: (id: string, result: string) => heard.set(id, result),
    /** Every tool result that a model was shown. */
    heard: () => [...heard.values()],
  };
}
