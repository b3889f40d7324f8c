/** A backup knows what was stopped when it was made, but not what has been released since. */
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { jsonOrUndefined } from '../../shared/json.ts';
import { namesIn, readIfPresent } from '../keys/files.ts';
import { writeJsonFile } from '../json-file.ts';

const holdSchema = z.object({ type: z.literal('hold'), hold: z.object({ name: z.string() }) });
const stopSchema = z.object({ id: z.string(), at: z.number(), site: z.array(z.string()) });

/**
 * Leaves each fleet's stop disputed: it is shown and can be resumed, but nothing is sent for it until an operator
 * presses stop. Holds are put out of force. Returns what the operator should know.
 */
export async function disarmOldOrders(dir: string): Promise<string[]> {
  const fleets = join(dir, 'fleets');
  const notes: string[] = [];
  for (const fleet of await namesIn(fleets)) {
    if (await disputeStops(join(fleets, fleet, 'stops')))
      notes.push(`A stop was held on ${fleet} when the backup was made. It shows as disputed, and is not sent again.`);
    const held = await setHoldsAside(join(fleets, fleet, 'holds'));
    if (held.length > 0)
      notes.push(
        `The backup has holds on ${held.join(', ')}. They are not in force here: place again those still needed.`,
      );
  }
  return notes;
}

const readJson = async (path: string): Promise<unknown> => jsonOrUndefined(String(await readIfPresent(path)));

/** Returns the peers and groups that were held. Releases stay, because they keep a replayed hold out. */
async function setHoldsAside(folder: string): Promise<string[]> {
  const held = new Set<string>();
  for (const name of await namesIn(folder)) {
    const path = join(folder, name);
    const { data } = holdSchema.safeParse(await readJson(path));
    if (!data || !name.endsWith('.json')) continue;
    held.add(data.hold.name);
    await rename(path, `${path}.before-restore`);
  }
  return [...held];
}

async function disputeStops(folder: string): Promise<boolean> {
  const names = await namesIn(folder);
  const held = names.filter((name) => name.endsWith('.stop.json') && !names.includes(name.replace('stop', 'released')));
  const stops = await Promise.all(
    held.map(async (name) => {
      const path = join(folder, name);
      return { path, stop: stopSchema.safeParse(await readJson(path)).data };
    }),
  );
  const latest = stops.flatMap(({ stop }) => stop ?? []).sort((a, b) => b.at - a.at)[0];
  // A dispute names one stop, the latest. It would not cover a damaged file, or a stop for another address.
  for (const { path, stop } of stops) {
    const covered = stop && stop.site.join() === latest?.site.join() && (stop === latest || stop.at < latest.at);
    if (!covered) await rm(path);
  }
  await rm(join(folder, 'tended.json'), { force: true });
  if (latest) await writeJsonFile(join(folder, 'disputed.json'), { stopId: latest.id, why: 'it came out of a backup' });
  return latest !== undefined;
}
