import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { cachePath, ZENOH_FOLDER, ZENOH_VERSION, zenohLibraryIn } from '../../../scripts/setup/locations.mjs';
import { Refusal } from '../../shared/refusal.ts';

export function zenohLibraryPath(): string {
  const chosen = process.env.ALLSTOP_LIBZENOHC;
  if (chosen) {
    if (existsSync(chosen)) return resolve(chosen);
    throw new Refusal(
      `ALLSTOP_LIBZENOHC names ${chosen}, which does not exist. Point it at libzenohc ${ZENOH_VERSION}, or unset it.`,
    );
  }
  const installed = zenohLibraryIn(cachePath(ZENOH_FOLDER));
  if (installed) return installed;
  throw new Refusal(
    `libzenohc ${ZENOH_VERSION} is not installed. Run "npm run setup", or set ALLSTOP_LIBZENOHC to the library's path.`,
  );
}
