/** Controls, and the invisible characters that reorder or hide text. */
const UNSAFE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;
/** Also what draws as nothing, or as a plain space. */
const INVISIBLE = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** The text on one line, with whatever could not be seen in it spelled as JSON would. */
export function visible(text: string): string {
  return text.replace(UNSAFE, escaped);
}

/** For text that a person signs, where no two values may look alike. */
export function whollyVisible(text: string): string {
  return text.replace(INVISIBLE, escaped);
}

function escaped(character: string): string {
  const units = character.split('').map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return SHORT_ESCAPES[character] ?? units.join('');
}
