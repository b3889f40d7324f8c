/** Far more than any real document has, and far less than overflows the stack. */
export const MAX_NESTING = 200;

/** `JSON.parse` reads any depth, but whatever walks its result or writes it out again does not. */
export function isTooDeep(value: unknown, room = MAX_NESTING): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return room === 0 || Object.values(value).some((inner) => isTooDeep(inner, room - 1));
}
