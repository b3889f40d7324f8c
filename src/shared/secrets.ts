/** What must stay out of versions, diffs, output and logs. Every pattern here takes linear time. */
import type { Environment } from './variables.ts';

const SECRET_NAMES = [
  /\.env(\..*)?|.*\.env|\.envrc|\.netrc|\.npmrc|\.pypirc|\.pgpass|\.git-credentials|\.htpasswd/,
  /\.ssh|\.aws|\.azure|\.kube|\.gnupg|\.docker|\.\w+_history|id_(rsa|dsa|ecdsa|ed25519)(_sk)?/,
  /.*\.(pem|key|p12|pfx|jks|keystore|kdbx|tfstate)|\.?(credentials|secrets?)(\.(json|ya?ml|toml|ini|txt))?/,
];
const SECRET_NAME = new RegExp(`^(${SECRET_NAMES.map(({ source }) => source).join('|')})$`, 'is');
const SECRET_PATH = /(^|\/)(\.hermes\/config\.yaml|\.openclaw\/env|\.config\/(gh|gcloud)|\.cache|\.local|\.venv)$/;

export function isSecretPath(path: string): boolean {
  return SECRET_NAME.test(path.slice(path.lastIndexOf('/') + 1)) || SECRET_PATH.test(path);
}

const TOKENS = [
  /\b(AKIA|ASIA)[0-9A-Z]{16}\b/,
  /\b(gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{40}|glpat-[\w-]{20}|hf_[A-Za-z]{34}|npm_[A-Za-z0-9]{36})[\w-]*/,
  /\b(sk-(ant|proj)-[\w-]{20}|sk-[A-Za-z0-9]{40}|sk_live_\w{20}|xox[abprs]-\d[\w-]{20}|AIza[\w-]{35})[\w-]*/,
]
  .map(({ source }) => source)
  .join('|');
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY( BLOCK)?-----/.source;
/** Output is shown from some way in, which may be the middle of a key. */
const REST_OF_KEY = /^[A-Za-z0-9+/=\s]*-----END [A-Z ]{0,20}PRIVATE KEY( BLOCK)?-----/;
export const CERTAIN_SECRET = new RegExp(`${TOKENS}|${PRIVATE_KEY}`);

const BLANK = '[redacted]';
/** These also match harmless text, so they blank what is shown and do not keep a file out of the versions. */
const LIKELY_SECRETS = [
  /((?:password|passwd|passphrase|secret|token|(?:api|access|secret|private)[_-]?key|override[_-]?code)["']?[ \t]{0,8}[:=][ \t]{0,8})(?:"[^"\n]{4,500}"|'[^'\n]{4,500}'|[^\s"',;]{4,})/gi,
  /(:\/\/[^\s:/@]{1,100}:)[^\s/@]{1,200}(?=@)/g,
  /(--[\w-]{0,30}(?:password|passphrase|secret|token|(?:api|access|secret)-key) )[^\s-]\S{3,}/gi,
  /(\bBearer )[\w.~+/=-]{12,}/g,
];

/** The override code and the like: what a run must never inherit. */
export function meshSecretsIn(env: Environment): string[] {
  return valuesOf(env, /^(STRANDS|ZENOH|ALLSTOP)_.*(CODE|PSK|SECRET|TOKEN|PASSWORD|PASSPHRASE)$/);
}

function valuesOf(env: Environment, names: RegExp): string[] {
  return Object.entries(env).flatMap(([name, value]) => (names.test(name) && value?.trim() ? [value.trim()] : []));
}

/** Secret values in the agent's own environment that are long enough to be recognised in a file. */
export function knownSecretsIn(env: Environment): string[] {
  const others = valuesOf(env, /(KEY|TOKEN|SECRET|PASSWORD)$/).filter((value) => /^[^/].{15}/s.test(value));
  return [...meshSecretsIn(env).filter((value) => value.length >= 8), ...others];
}

export function redact(text: string, known: string[]): string {
  const certain = known
    .reduce((rest, secret) => rest.replaceAll(secret, BLANK), text)
    .replace(REST_OF_KEY, BLANK)
    .replace(new RegExp(`${PRIVATE_KEY}[^]*?(-----END [A-Z ]{0,40}-----|$)|${TOKENS}`, 'g'), BLANK);
  return LIKELY_SECRETS.reduce((rest, pattern) => rest.replace(pattern, `$1${BLANK}`), certain);
}
