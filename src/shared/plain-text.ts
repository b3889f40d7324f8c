// Control characters drive terminals, and bidirectional marks reorder the text around them.
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** Makes a stranger's text safe to show on one line, with anything invisible spelled out. */
export function plainText(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function countOf(count: number, noun: string): string {
  // The first number to be formatted loads the locale's tables, which would hold up a launch.
  return `${count < 1000 ? count : count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

/** The same for text of many lines, such as a diff. Line ends and tabs stay. */
export function plainLines(text: string): string {
  return text.replace(/[^\n\t]+/g, plainText);
}

let collator: Intl.Collator | undefined;

/** Puts arm-2 before arm-10. The collator is made on first use, since loading its tables would hold up a launch. */
export function compareText(left: string, right: string): number {
  if (left === right) return 0;
  collator ??= new Intl.Collator('en', { numeric: true });
  return collator.compare(left, right);
}
