/** The items of each page in turn. */
export async function* allPages<Page extends { readonly next?: string }, Item>(
  pageAfter: (after: string | undefined) => Promise<Page>,
  itemsOf: (page: Page) => readonly Item[],
): AsyncGenerator<Item> {
  let after: string | undefined;
  do {
    const page = await pageAfter(after);
    yield* itemsOf(page);
    after = page.next;
  } while (after !== undefined);
}
