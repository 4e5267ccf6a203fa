/** Asks for each page of an inventory in turn. */
export async function* allPages<Page extends { readonly next?: string }>(
  ask: (after: string | undefined) => Promise<Page>,
): AsyncGenerator<Page> {
  let after: string | undefined;
  do {
    const page = await ask(after);
    yield page;
    after = page.next;
  } while (after !== undefined);
}
