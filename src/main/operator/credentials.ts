/** This operator's secrets, held in memory once read, so that nothing on the way to a stop waits for a key store. */
import { createHash, createPrivateKey, type KeyObject } from 'node:crypto';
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
import { setShared } from './crew-changes.ts';
import type { SharedSecrets } from './named-operators.ts';
import type { Operators } from './operators.ts';
import type { SignIn } from './sign-in.ts';
import { signerOfPem, STORED, storedShared, storedSigner, toPem } from './stored-keys.ts';

const NO_CODE =
  'No override code is set. Set it in Settings, with "allstop key set-code", or in STRANDS_MESH_OVERRIDE_CODE.';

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

export interface CredentialSources {
  keys: KeyStore;
  env: Environment;
  operators: Operators;
  history: Recorder;
  signIn: SignIn;
  settings: Pick<MeshSettings, 'resumeScheme' | 'resumeKeys'>;
}

export class Credentials {
  readonly #sources: CredentialSources;
  readonly #variables: Variables;
  /** What the key store holds, which counts only while there are no named operators. */
  #stored: { signer: Signer | null; shared: SharedSecrets | null } = { signer: null, shared: null };
  #named = false;
  #imported: { pem: string; signer: Signer } | null = null;
  #environmentSigner: Signer | null = null;
  problem: string | null = 'The keys are still being read.';

  constructor(sources: CredentialSources) {
    this.#sources = sources;
    this.#variables = new Variables(sources.env);
  }

  /** Null until it has been read, if it cannot be, and while nobody is signed in. */
  get signer(): Signer | null {
    const { signIn } = this.#sources;
    return signIn.named.inUse ? (signIn.current?.signer ?? null) : this.#stored.signer;
  }

  /** There is an override code, but it takes a passphrase to reach it, so no proof can be checked against it now. */
  get codeIsLocked(): boolean {
    const { signIn, settings } = this.#sources;
    const exists = signIn.named.inUse && signIn.named.crew?.hasCode !== false;
    return settings.resumeScheme === 'override-code' && exists && this.#code === null;
  }

  /** Every named operator resumes with the fleet's one key, and not with their own. */
  get sharesResumeKey(): boolean {
    return this.#environmentSigner !== null || Boolean(this.#sources.signIn.named.crew?.resumePublicKey);
  }

  /** Never rejects: whatever went wrong becomes the reason why a resume is blocked. */
  async reload(): Promise<void> {
    const { keys, signIn } = this.#sources;
    try {
      signIn.refresh();
      this.#named = signIn.named.inUse;
      if (!this.#named) {
        this.#stored.signer = await storedSigner(keys);
        this.#stored.shared = await storedShared(keys);
      }
      const key = this.#importedSigner ? null : this.#keyFromEnvironment();
      this.#environmentSigner = key && signerOf(key);
      this.problem = null;
    } catch (error) {
      this.problem = messageOf(error);
    }
  }

  /** Takes up what another process has changed, and lets go of secrets that are now behind a passphrase. */
  refresh(): void {
    const { signIn } = this.#sources;
    signIn.refresh();
    if (signIn.named.inUse) this.#stored = { signer: null, shared: null };
    if (signIn.named.inUse !== this.#named) void this.reload();
    if (!this.#shared) this.#imported = null;
  }

  /** The credential for the profile's scheme, or why there is none. The other scheme is never tried in its place. */
  forResume(): ResumeCredential | string {
    const signedOut = this.#sources.signIn.objection('resume');
    if (signedOut !== null) return signedOut;
    if (this.#sources.settings.resumeScheme === 'signed-assertion') {
      const signer = this.#resumeSigner;
      if (!signer) return this.problem ?? 'There is no key to sign a resume with.';
      const { privateKey: key, publicKey: fingerprint } = signer;
      return { scheme: 'signed-assertion', key, fingerprint };
    }
    const code = this.#code;
    if (code === null) return this.problem ?? NO_CODE;
    // Short enough to be of no use for guessing the code.
    return { scheme: 'override-code', code, fingerprint: createHash('sha256').update(code).digest('hex').slice(0, 3) };
  }

  /** Whether an operator could resume. That nobody is signed in is no fault. */
  resumeCheck(): { ok: boolean; detail: string } {
    const { signIn, settings } = this.#sources;
    const kept = (where: string): { ok: boolean; detail: string } => ({
      ok: true,
      detail: `${where} (${settings.resumeScheme}); only a resume shows that peers accept it`,
    });
    const { crew } = signIn.named;
    if (!crew || signIn.current) {
      const credential = this.forResume();
      return typeof credential === 'string' ? { ok: false, detail: credential } : kept('At hand');
    }
    const byCode = settings.resumeScheme === 'override-code';
    if (byCode && !crew.hasCode && this.#code === null) return { ok: false, detail: NO_CODE };
    if (!byCode && this.problem !== null && crew.resumePublicKey === null) return { ok: false, detail: this.problem };
    return kept('At hand once an operator signs in');
  }

  authority(): ResumeAuthority {
    const { settings, operators, signIn } = this.#sources;
    if (settings.resumeScheme === 'override-code') return { scheme: 'override-code', code: this.#code };
    const known = [this.signer, this.#environmentSigner, ...signIn.named.members, ...operators.current];
    const texts = new Set([this.#resumePublicKey, ...known.map((holder) => holder?.publicKey)]);
    const keys = [...texts].flatMap((text) => parsePublicKey(text) ?? []);
    return { scheme: 'signed-assertion', keys: [...keys, ...settings.resumeKeys] };
  }

  /** Whose key this is, if it is ours or enrolled and not revoked. */
  operatorOf(publicKey: string | null): string | null {
    if (publicKey === null) return null;
    const { signIn, operators } = this.#sources;
    if (publicKey === this.signer?.publicKey) return signIn.operator;
    return [...signIn.named.members, ...operators.current].find((other) => other.publicKey === publicKey)?.name ?? null;
  }

  view(): Pick<SettingsView, 'overrideCode' | 'operatorPublicKey' | 'resumePublicKey'> {
    const fromEnvironment = this.#variables.text('STRANDS_MESH_OVERRIDE_CODE') !== null;
    const stored = this.#sources.signIn.named.crew?.hasCode ?? Boolean(this.#shared?.code);
    return {
      overrideCode: fromEnvironment ? 'environment' : stored ? 'stored' : 'missing',
      operatorPublicKey: this.signer?.publicKey ?? null,
      resumePublicKey: this.#resumePublicKey,
    };
  }

  async setOverrideCode(code: string): Promise<void> {
    await this.#store('code', code, 'Set the override code');
  }

  async importResumeKey(pem: string, passphrase: string): Promise<void> {
    const key = openKey(pem, passphrase, 'The key file');
    await this.#store('resumeKey', toPem(key), `Imported the resume key ${signerOf(key).publicKey}`);
  }

  get #shared(): SharedSecrets | null {
    const { signIn } = this.#sources;
    return signIn.named.inUse ? signIn.shared : this.#stored.shared;
  }

  get #code(): string | null {
    return this.#variables.text('STRANDS_MESH_OVERRIDE_CODE') ?? this.#shared?.code ?? null;
  }

  get #importedSigner(): Signer | null {
    const pem = this.#shared?.resumeKey;
    if (!pem) return null;
    if (this.#imported?.pem !== pem) this.#imported = { pem, signer: signerOfPem(pem) };
    return this.#imported.signer;
  }

  get #resumeSigner(): Signer | null {
    if (this.problem === null) return this.#importedSigner ?? this.#environmentSigner ?? this.signer;
    // A key file that does not open is of no account where an imported key takes its place.
    return this.#sources.signIn.named.inUse ? this.#importedSigner : null;
  }

  get #resumePublicKey(): string | null {
    return this.#sources.signIn.named.crew?.resumePublicKey ?? this.#resumeSigner?.publicKey ?? null;
  }

  async #store(which: keyof SharedSecrets, secret: string, summary: string): Promise<void> {
    const { history, keys, signIn } = this.#sources;
    const operator = signIn.require('change a key');
    const name = STORED[which];
    await history.recordDurably({
      kind: 'key.changed',
      severity: 'warning',
      summary,
      actor: operator,
      detail: { name },
    });
    await (signIn.named.inUse ? setShared(signIn, { [which]: secret }) : keys.set(name, secret));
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
