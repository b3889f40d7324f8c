// Control characters drive terminals, and bidirectional marks reorder the text around them.
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** Makes a stranger's text safe to show on one line, with anything invisible spelled out. */
export function plainText(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function countOf(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

/** The same for text of many lines, such as a diff. Line ends and tabs stay. */
export function plainLines(text: string): string {
  return text.replace(/[^\n\t]+/g, plainText);
}
