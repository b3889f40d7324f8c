export interface KeyStoreDescription {
  kind: 'os' | 'file';
  /** Where the secrets are, for the screen. */
  description: string;
}

/**
 * Named secrets for one data folder. Calls may be slow or fail, so nothing on the way to a stop awaits one.
 * A store that is locked or unreachable rejects with a `Refusal`; null always means that there is no such secret.
 */
export interface KeyStore {
  describe(): Promise<KeyStoreDescription>;
  get(name: string): Promise<string | null>;
  set(name: string, value: string): Promise<void>;
  /** Does nothing if there is no such secret. */
  delete(name: string): Promise<void>;
  /** Every secret, by name, for a backup. */
  all(): Promise<Record<string, string>>;
  /** Every process that races here gets the same value. */
  getOrCreate(name: string, create: () => string): Promise<string>;
}

/** One place that can hold secrets. */
export type Vault = KeyStoreDescription & Pick<KeyStore, 'get' | 'set' | 'delete' | 'all'>;
