import { onTestFinished } from 'vitest';
import type { Sample } from '../src/mesh/link.ts';
import { NativeLink } from '../src/mesh/native/native-link.ts';
import { resolveSettings } from '../src/mesh/settings.ts';
import type { Environment } from '../src/shared/variables.ts';
import { zenohConfig } from '../src/mesh/zenoh-config.ts';

/** A bystander on the test's mesh, which hears every key that is given and can publish anything. */
export function listen(
  env: Environment,
  keys = ['strands/safety/*', 'strands/broadcast', 'strands/*/cmd', 'allstop/**'],
) {
  const samples: Sample[] = [];
  const config = zenohConfig(resolveSettings(env, null).settings!);
  const subscriptions = keys.map((key) => ({ key, delivery: 'lossless' as const }));
  const link = new NativeLink(
    { config, subscriptions, polled: true },
    { onSample: (sample) => void samples.push(sample), onConnectivity() {}, onFault: console.error },
  );
  const timer = setInterval(() => link.poll(), 2);
  onTestFinished(() => {
    clearInterval(timer);
    return link.close();
  });
  const texts = (key?: string) =>
    samples.filter((sample) => key === undefined || sample.key === key).map(({ payload }) => String(payload));
  return { link, texts };
}
