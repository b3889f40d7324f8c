/** Zenoh applies a namespace in the session's own process, and a gateway's sessions have none, so we apply it. */

export const withNamespace = (namespace: string, key: string): string => `${namespace}/${key}`;

/** A publisher may put wildcards where the namespace goes, and the peers then hear it, so we must too. */
export function withoutNamespace(namespace: string, key: string): string {
  if (key.startsWith(`${namespace}/`)) return key.slice(namespace.length + 1);
  const parts = key.split('/');
  const depth = namespace.split('/').length;
  const anyDepthAt = parts.slice(0, depth).indexOf('**');
  return parts.slice(anyDepthAt < 0 ? depth : anyDepthAt).join('/');
}
