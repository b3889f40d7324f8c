/** Importing this keeps a test run and its children away from the developer's real fleet, history and keys. */
for (const name of Object.keys(process.env)) {
  if (/^(ZENOH_|STRANDS_|ALLSTOP_(DATA_DIR|FLEET|GATEWAY|ROUTERS)$)/.test(name))
    Reflect.deleteProperty(process.env, name);
}
process.env.ALLSTOP_KEY_STORE = 'file';
