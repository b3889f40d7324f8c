/**
 * JSON as Python's `json` module reads and writes it. Peers sign the text that Python would produce, so `12` and
 * `12.0` must stay apart, and they send bare `NaN` and `Infinity`, which `JSON.parse` rejects.
 */

const MAX_DEPTH = 64;
// The closing quote is optional so that an unterminated string costs one pass, not one per quote inside it.
const STRING = String.raw`"[^"\\]*(?:\\[^][^"\\]*)*"?`;
const NON_FINITE = String.raw`NaN|-?Infinity`;
const STRING_OR_NON_FINITE = new RegExp(`${STRING}|${NON_FINITE}`, 'g');
const STRING_OR_NUMBER = new RegExp(
  String.raw`${STRING}|${NON_FINITE}|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?`,
  'g',
);

/** A number together with the way Python writes it. */
export class PythonNumber {
  readonly text: string;
  constructor(text: string) {
    this.text = text;
  }
  get value(): number {
    return Number(this.text);
  }
}

/** Marks a number as a float, so that a whole one keeps its `.0`. */
export function float(value: number): PythonNumber {
  if (!Number.isFinite(value)) return new PythonNumber(String(value));
  const magnitude = Math.abs(value);
  if (magnitude !== 0 && (magnitude < 1e-4 || magnitude >= 1e16)) {
    return new PythonNumber(value.toExponential().replace(/(?<=e[+-])(?=\d$)/, '0'));
  }
  const digits = Object.is(value, -0) ? '-0' : String(value);
  return new PythonNumber(Number.isInteger(value) ? `${digits}.0` : digits);
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof PythonNumber);
}

/** The quick way, for reading values. `NaN` comes back as `Infinity`: not finite, which is all a reader needs. */
export function parseJson(text: string): unknown {
  if (!text.includes('NaN') && !text.includes('Infinity')) return JSON.parse(text);
  return JSON.parse(
    text.replace(STRING_OR_NON_FINITE, (token) => {
      if (token.startsWith('"')) return token;
      return token.startsWith('-') ? ' -1e999 ' : ' 1e999 ';
    }),
  );
}

/** The exact way, for checking signatures: every number is a `PythonNumber`. Throws `SyntaxError` on bad text. */
export function parseExactJson(text: string): unknown {
  // Numbers ride through JSON.parse as strings; a one-letter prefix tells them from real strings.
  const tagged = text.replace(STRING_OR_NUMBER, (token) =>
    token.startsWith('"') ? `"s${token.slice(1)}` : `"n${token}"`,
  );
  return untag(JSON.parse(tagged), 0);
}

function untag(value: unknown, depth: number): unknown {
  if (typeof value === 'string') {
    const token = value.slice(1);
    if (value.startsWith('s')) return token;
    return /^-?\d+$/.test(token) ? new PythonNumber(token === '-0' ? '0' : token) : float(Number(token));
  }
  if (depth > MAX_DEPTH) throw new SyntaxError(`JSON is nested more than ${MAX_DEPTH} deep`);
  if (Array.isArray(value)) return value.map((item) => untag(item, depth + 1));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => {
      if (!key.startsWith('s')) throw new SyntaxError('A JSON key must be a string');
      return [key.slice(1), untag(item, depth + 1)];
    }),
  );
}

/** `json.dumps(value, sort_keys=True, separators=(",", ":"))`. Fields that are `undefined` are left out. */
export function canonicalJson(value: unknown): string {
  if (typeof value === 'string') return quote(value);
  if (typeof value === 'number') return Number.isSafeInteger(value) ? String(value) : float(value).text;
  if (value instanceof PythonNumber) return value.text;
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value ?? null);
  const fields = Object.keys(value)
    .filter((key) => value[key] !== undefined)
    .sort(byCodePoint)
    .map((key) => `${quote(key)}:${canonicalJson(value[key])}`);
  return `{${fields.join(',')}}`;
}

function quote(text: string): string {
  return JSON.stringify(text).replace(
    /[\u007f-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function byCodePoint(left: string, right: string): number {
  for (let index = 0; index < left.length || index < right.length; index++) {
    const difference = (left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1);
    if (difference !== 0) return difference;
  }
  return 0;
}
