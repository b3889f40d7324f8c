import { readFile } from 'node:fs/promises';
import { isObject } from '../../mesh/python-json.ts';
import type { Testimony } from '../../mesh/witness/checkpoint.ts';
import { jsonOrUndefined } from '../../shared/json.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { CommonOptions } from '../context.ts';
import { printLines, UsageError } from '../output.ts';

/** Takes what `audit checkpoint` printed, any number of times, or a witness's own file. */
export async function readTestimonies(path: string): Promise<Testimony[]> {
  const lines = (await readFile(path, 'utf8')).split('\n').filter((line) => line.trim() !== '');
  const values = lines.flatMap((line) => jsonOrUndefined(line.trim()));
  if (values.length === 0 || !values.every(isObject))
    throw new UsageError(`${path} does not hold checkpoints, one to a line.`);
  return values.map((value) => ({ witness: path, required: true, checkpoint: value.checkpoint ?? value }));
}

/** A history can be verified with no fleet; the verification then says that no witness was heard. */
export async function fleetTestimonies(options: CommonOptions, publicKey: string): Promise<Testimony[]> {
  const [{ settingsFor }, { askOverMesh }] = await Promise.all([
    import('../fleet/settings.ts'),
    import('../../mesh/witness/ask.ts'),
  ]);
  const { settings } = settingsFor(options);
  try {
    return settings ? await askOverMesh(settings, publicKey) : [];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    printLines([`The fleet's witnesses were not asked: ${error.message}`], process.stderr);
    return [];
  }
}
