import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import {
  appResources,
  cachePath,
  ZENOH_FOLDER,
  ZENOH_VERSION,
  zenohLibraryIn,
} from '../../../scripts/setup/locations.mjs';
import { Refusal } from '../../shared/refusal.ts';

export function zenohLibraryPath(): string {
  const chosen = process.env.ALLSTOP_LIBZENOHC;
  if (chosen) {
    if (existsSync(chosen)) return resolve(chosen);
    throw new Refusal(
      `ALLSTOP_LIBZENOHC names ${chosen}, which does not exist. Point it at libzenohc ${ZENOH_VERSION}, or unset it.`,
    );
  }
  const resources = appResources();
  const installed = zenohLibraryIn(resources === null ? cachePath(ZENOH_FOLDER) : join(resources, 'runtime'));
  if (installed) return installed;
  const remedy = resources === null ? 'Run "allstop doctor" to fetch it' : 'Install Allstop again';
  throw new Refusal(
    `libzenohc ${ZENOH_VERSION} is not installed. ${remedy}, or set ALLSTOP_LIBZENOHC to the library's path.`,
  );
}
