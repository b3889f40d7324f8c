/** This operator's secrets, held in memory once read, so that nothing on the way to a stop waits for a key store. */
import { createHash, createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { userInfo } from 'node:os';
import { readNamedFile } from '../../mesh/named-file.ts';
import type { ResumeAuthority } from '../../mesh/resume-proof.ts';
import type { MeshSettings } from '../../mesh/settings.ts';
import { parsePublicKey, signerOf, type Signer } from '../../mesh/signing.ts';
import { Variables, type Environment } from '../../shared/variables.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import type { SettingsView } from '../../shared/view.ts';
import type { Recorder } from '../audit/recorder.ts';
import type { KeyStore } from '../keys/key-store.ts';
import type { Operators } from './operators.ts';

const RESUME_KEY = 'resume-key';
const OVERRIDE_CODE = 'override-code';

export type ResumeCredential = { fingerprint: string } & (
  { scheme: 'override-code'; code: string } | { scheme: 'signed-assertion'; key: KeyObject }
);

export function operatorName(env: Environment): string {
  const chosen = new Variables(env).text('ALLSTOP_OPERATOR');
  if (chosen !== null) return chosen.slice(0, 80);
  try {
    return userInfo().username;
  } catch {
    // A container's user may have no entry in the password file.
    return 'operator';
  }
}

export async function storedSigner(keys: KeyStore, name = 'operator-key'): Promise<Signer> {
  const pem = await keys.getOrCreate(name, () => toPem(generateKeyPairSync('ed25519').privateKey));
  return signerOf(createPrivateKey(pem));
}

export interface CredentialSources {
  keys: KeyStore;
  env: Environment;
  operators: Operators;
  history: Recorder;
  operator: string;
  settings: Pick<MeshSettings, 'resumeScheme' | 'resumeKeys'>;
}

export class Credentials {
  /** Null until it has been read, or if it cannot be. */
  signer: Signer | null = null;
  readonly #sources: CredentialSources;
  readonly #variables: Variables;
  #resumeSigner: Signer | null = null;
  #storedCode: string | null = null;
  problem: string | null = 'The keys are still being read.';

  constructor(sources: CredentialSources) {
    this.#sources = sources;
    this.#variables = new Variables(sources.env);
  }

  /** Never rejects: whatever went wrong becomes the reason why a resume is blocked. */
  async reload(): Promise<void> {
    const { keys } = this.#sources;
    try {
      this.signer = await storedSigner(keys);
      this.#storedCode = await keys.get(OVERRIDE_CODE);
      const imported = await keys.get(RESUME_KEY);
      const key = imported === null ? this.#keyFromEnvironment() : createPrivateKey(imported);
      this.#resumeSigner = key ? signerOf(key) : this.signer;
      this.problem = null;
    } catch (error) {
      this.#resumeSigner = null;
      this.problem = messageOf(error);
    }
  }

  /** The credential for the profile's scheme, or why there is none. The other scheme is never tried in its place. */
  forResume(): ResumeCredential | string {
    if (this.#sources.settings.resumeScheme === 'signed-assertion') {
      if (!this.#resumeSigner) return this.problem ?? 'There is no key to sign a resume with.';
      const { privateKey: key, publicKey: fingerprint } = this.#resumeSigner;
      return { scheme: 'signed-assertion', key, fingerprint };
    }
    const code = this.#code;
    if (code === null) {
      return (
        this.problem ??
        'No override code is set. Set it in Settings, with "allstop key set-code", or in STRANDS_MESH_OVERRIDE_CODE.'
      );
    }
    // Short enough to be of no use for guessing the code.
    return { scheme: 'override-code', code, fingerprint: createHash('sha256').update(code).digest('hex').slice(0, 3) };
  }

  authority(): ResumeAuthority {
    const { settings, operators } = this.#sources;
    if (settings.resumeScheme === 'override-code') return { scheme: 'override-code', code: this.#code };
    const own = [...new Set([this.signer, this.#resumeSigner])].flatMap((signer) =>
      signer ? createPublicKey(signer.privateKey) : [],
    );
    const enrolled = operators.current.flatMap(({ publicKey }) => parsePublicKey(publicKey) ?? []);
    return { scheme: 'signed-assertion', keys: [...own, ...settings.resumeKeys, ...enrolled] };
  }

  /** Whose key this is, if it is ours or enrolled and not revoked. */
  operatorOf(publicKey: string | null): string | null {
    if (publicKey === null) return null;
    if (publicKey === this.signer?.publicKey) return this.#sources.operator;
    return this.#sources.operators.current.find((operator) => operator.publicKey === publicKey)?.name ?? null;
  }

  view(): Pick<SettingsView, 'overrideCode' | 'operatorPublicKey' | 'resumePublicKey'> {
    const fromEnvironment = this.#variables.text('STRANDS_MESH_OVERRIDE_CODE') !== null;
    return {
      overrideCode: fromEnvironment ? 'environment' : this.#storedCode === null ? 'missing' : 'stored',
      operatorPublicKey: this.signer?.publicKey ?? null,
      resumePublicKey: this.#resumeSigner?.publicKey ?? null,
    };
  }

  async setOverrideCode(code: string): Promise<void> {
    await this.#store(OVERRIDE_CODE, code, 'Set the override code');
  }

  async importResumeKey(pem: string, passphrase: string): Promise<void> {
    const key = openKey(pem, passphrase, 'The key file');
    await this.#store(RESUME_KEY, toPem(key), `Imported the resume key ${signerOf(key).publicKey}`);
  }

  get #code(): string | null {
    return this.#variables.text('STRANDS_MESH_OVERRIDE_CODE') ?? this.#storedCode;
  }

  async #store(name: string, secret: string, summary: string): Promise<void> {
    const { history, keys, operator } = this.#sources;
    await history.recordDurably({
      kind: 'key.changed',
      severity: 'warning',
      summary,
      actor: operator,
      detail: { name },
    });
    await keys.set(name, secret);
    await this.reload();
  }

  #keyFromEnvironment(): KeyObject | null {
    const variable = 'STRANDS_MESH_RESUME_SIGNING_KEY_FILE';
    const path = this.#variables.text(variable);
    if (path === null) return null;
    try {
      return openKey(readNamedFile(path), this.#sources.env.ALLSTOP_RESUME_KEY_PASSPHRASE ?? '', path);
    } catch (error) {
      const remedy = 'Import it in Settings or with "allstop key import", or set ALLSTOP_RESUME_KEY_PASSPHRASE.';
      throw new Refusal(`${variable}: ${messageOf(error)} ${remedy}`);
    }
  }
}

function openKey(pem: string, passphrase: string, name: string): KeyObject {
  let key: KeyObject;
  try {
    key = createPrivateKey({ key: pem, passphrase });
  } catch {
    const cause = pem.includes('ENCRYPTED') ? 'does not open with that passphrase' : 'is not a private key in PEM form';
    throw new Refusal(`${name} ${cause}.`);
  }
  if (key.asymmetricKeyType !== 'ed25519') throw new Refusal(`${name} is not an Ed25519 key.`);
  return key;
}

function toPem(key: KeyObject): string {
  return key.export({ type: 'pkcs8', format: 'pem' }).toString();
}
