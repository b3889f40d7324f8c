/** Importing this removes the fleet's variables, and the user's data folder, from this process and its children. */
for (const name of Object.keys(process.env)) {
  if (/^(ZENOH_|STRANDS_|ALLSTOP_DATA_DIR$)/.test(name)) Reflect.deleteProperty(process.env, name);
}
