/** The operating system's account, which is all that is known of someone who names no person. */
export function localAuthor(): string {
  return process.env.USER || process.env.USERNAME || `uid ${process.getuid?.()}`;
}
