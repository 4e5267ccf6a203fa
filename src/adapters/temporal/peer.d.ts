// The peers are optional, so the build cannot read their types. `test/peers/temporal` compiles this folder against them.
declare module '@temporalio/activity' {
  export const Context: { current(): { heartbeat(): void; readonly cancellationSignal: AbortSignal } };
  export const ApplicationFailure: { create(options: { type: string; nonRetryable: boolean; message: string }): Error };
}

declare module '@temporalio/workflow' {
  interface Signal<Args> {
    readonly args?: Args;
  }
  export const CancellationScope: {
    current(): { readonly consideredCancelled: boolean };
    nonCancellable<T>(work: () => Promise<T>): Promise<T>;
  };
  export function condition(isMet: () => boolean, timeoutMs?: number): Promise<boolean>;
  export function makeContinueAsNewFunc<Workflow extends (...args: never[]) => unknown>(
    options: object,
  ): (...args: Parameters<Workflow>) => Promise<never>;
  export function defineSignal<Args extends unknown[]>(name: string): Signal<Args>;
  export function proxyActivities<Activities>(options: object): Activities;
  export function proxyLocalActivities<Activities>(options: object): Activities;
  export function setHandler<Args extends unknown[]>(signal: Signal<Args>, handler: (...args: Args) => void): void;
  export function upsertMemo(memo: Record<string, unknown>): void;
  export function workflowInfo(): { readonly continueAsNewSuggested: boolean; readonly historyLength: number };
}
