/** Importing this keeps a test run and its children away from the developer's real fleet, history and keys. */
import { cachePath } from './setup/locations.mjs';

for (const name of Object.keys(process.env)) {
  if (/^(ZENOH_|STRANDS_|ALLSTOP_(DATA_DIR|FLEET|GATEWAY|ROUTERS)$)/.test(name))
    Reflect.deleteProperty(process.env, name);
}
process.env.ALLSTOP_KEY_STORE = 'file';
// Tests start the source many times, and each start would strip its types again.
process.env.NODE_COMPILE_CACHE ??= cachePath('compiled');
