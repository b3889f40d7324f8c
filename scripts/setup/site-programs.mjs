/** Zenoh's own router and WebSocket gateway, for tests. Their makers publish both on crates.io. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { cached } from './cache.mjs';
import { SITE_PROGRAMS_FOLDER, SITE_PROGRAMS_VERSION } from './locations.mjs';
import { findProgram, runStep, SetupError } from './shell.mjs';

const CRATES = ['zenohd', 'zenoh-bridge-remote-api'];
/** The crates' own profile links with full optimisation, which takes several times as long on a small machine. */
const QUICK_PROFILE = ['opt-level=1', 'lto=false', 'codegen-units=16', 'debug=false'];

export async function ensureSitePrograms() {
  await cached(SITE_PROGRAMS_FOLDER, `${CRATES.join(' and ')}, built from source in some minutes`, (folder) => {
    if (!findProgram('cargo')) throw new SetupError('The site tests build zenohd. Install Rust, which has cargo.');
    // One folder for both, so that the second reuses most of what the first compiled.
    const objects = join(folder, 'objects');
    const profile = QUICK_PROFILE.flatMap((setting) => ['--config', `profile.release.${setting}`]);
    for (const crate of CRATES) {
      const what = [crate, '--version', SITE_PROGRAMS_VERSION, '--locked'];
      runStep('cargo', ['install', ...what, '--root', folder, '--target-dir', objects, ...profile], {
        remedy: `cargo could not build ${crate}.`,
      });
    }
    rmSync(objects, { recursive: true });
    return folder;
  });
}
