/** The start of a text that is too long, with a mark where it was cut. */
export function shortened(text: string, chars = 60): string {
  return text.length > chars ? `${text.slice(0, chars).toWellFormed()}…` : text;
}
