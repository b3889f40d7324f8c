import { cachePath, SITE_PROGRAMS_FOLDER } from '../scripts/setup/locations.mjs';

/** Where `npm run setup -- site` puts them. */
export const ZENOHD = cachePath(SITE_PROGRAMS_FOLDER, 'bin', 'zenohd');
export const GATEWAY = cachePath(SITE_PROGRAMS_FOLDER, 'bin', 'zenoh-bridge-remote-api');
