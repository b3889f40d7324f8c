import { Refusal } from '../../shared/refusal.ts';
import { decode } from '../messages.ts';
import type { MeshSettings } from '../settings.ts';
import { openLink } from '../open-link.ts';
import { until } from '../until.ts';
import type { Testimony } from './checkpoint.ts';
import { WITNESS_SUBSCRIPTION, WitnessDesk } from './desk.ts';

const CONNECT_MS = 2000;

/** Joins the mesh only to ask, and announces nothing. Refuses if the fleet is not reached in time. */
export async function askOverMesh(settings: MeshSettings, publicKey: string): Promise<Testimony[]> {
  const faults: unknown[] = [];
  const onError = (error: unknown): void => void faults.push(error);
  const link = openLink(settings, [WITNESS_SUBSCRIPTION], {
    onSample(sample) {
      const message = decode(sample);
      if (typeof message !== 'string' && message.kind === 'console') desk.take(message);
    },
    onConnectivity: () => undefined,
    onFault: onError,
  });
  const desk = new WitnessDesk({ name: '', folder: null, put: (key, text): void => link.put(key, text), onError });
  try {
    if (!(await until(() => link.up, CONNECT_MS))) throw new Refusal('The fleet was not reached.');
    const testimonies = await desk.ask(publicKey);
    if (faults.length > 0) throw faults[0];
    return testimonies;
  } finally {
    await Promise.all([desk.close(), link.close()]);
  }
}
