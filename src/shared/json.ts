/** `JSON.parse` for text that may be damaged, or a stranger's: what is not JSON gives `undefined`. */
export function jsonOrUndefined(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
