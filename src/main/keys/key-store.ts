/** Named secrets for one data folder. Calls may be slow or fail, so nothing on the way to a stop awaits one. */
export interface KeyStore {
  readonly kind: 'os' | 'file';
  /** Where the secrets are, for the screen. */
  readonly description: string;
  get(name: string): Promise<string | null>;
  set(name: string, value: string): Promise<void>;
  /** Every process that races here gets the same value. */
  getOrCreate(name: string, create: () => string): Promise<string>;
}
