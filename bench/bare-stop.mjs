/** The least that a Node program can do to stop a fleet: `bare-stop.mjs LIBRARY CONFIG_JSON`. It locks and records nothing. */
import koffi from 'koffi';

const [path = '', settings] = process.argv.slice(2);
const zenoh = koffi.load(path);
const [config, session, key, bytes] = [8192, 512, 512, 512].map((size) => Buffer.alloc(size));
const command = { sender_id: 'bare', turn_id: String(process.pid), command: { action: 'stop' } };
const name = Buffer.from('strands/broadcast\0');

zenoh.func('int8_t zc_config_from_str(void *, const char *)')(config, settings);
zenoh.func('int8_t z_open(void *, void *, void *)')(session, config, null);
zenoh.func('int8_t z_view_keyexpr_from_str(void *, void *)')(key, name);
const copy = zenoh.func('int8_t z_bytes_copy_from_str(void *, const char *)');
const put = zenoh.func('int8_t z_put(void *, void *, void *, void *)');
// Repeating needs no word of when the link is up, so nothing could be sooner.
setInterval(() => {
  copy(bytes, JSON.stringify(command));
  put(session, key, bytes, null);
}, 1);
setTimeout(() => process.exit(0), 200);
