/** The few libzenohc 1.7.2 calls that we use. Layouts follow that version's headers. */
import koffi from 'koffi';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import { zenohLibraryPath } from './library-path.ts';
import { loadLibrary } from './load-library.ts';

/** Memory that Zenoh owns is a `bigint`; memory of ours, which it must not keep, is a buffer. */
export type Pointer = bigint | Buffer | null;

export const Z_OK = 0;
/** Zenoh's `REAL_TIME` and `DATA`. */
export const PRIORITY = { urgent: 1, bulk: 5 } as const;
export const CONGESTION_DROP = 1;
export const LOCALITY = { local: 1, remote: 2 } as const;

/** Byte offsets in `z_put_options_t` on 64-bit targets. */
export const PUT_OPTIONS = { congestion: 8, priority: 12, express: 16, destination: 36, sourceInfo: 40 } as const;
/** `z_owned_closure_*_t` is three pointers: context, call, drop. */
export const CLOSURE = { size: 24, drop: 16 } as const;

/** Opaque types differ in size between targets, so each gets more room than any needs. */
export function opaque(bytes = 512): Buffer {
  return Buffer.allocUnsafeSlow(bytes).fill(0);
}

type Call<Result> = ((...values: unknown[]) => Result) & {
  async(...values: [...unknown[], (error: Error | null, result: Result) => void]): void;
};

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- the table below is the type
function bind(path: string) {
  const library = loadLibrary(path);
  const P = 'void *';
  const words = (count: number): ReturnType<typeof koffi.struct> =>
    koffi.struct({ words: koffi.array('uint32_t', count) });
  const zenohId = koffi.struct({ id: koffi.array('uint8_t', 16) });
  const entityId = words(5);
  const zidCallback = koffi.pointer(koffi.proto('void', [P, P]));
  const call = <Result = void>(name: string, result: unknown, ...parameters: unknown[]): Call<Result> =>
    library.func(name, result as string, parameters as string[]) as Call<Result>;
  const status = (name: string, ...parameters: unknown[]): Call<number> => call(name, 'int8_t', ...parameters);
  const pointer = (name: string): Call<bigint | null> => call(name, P, P);

  return {
    zidCallback,
    configFromString: status('zc_config_from_str', P, 'const char *'),
    lastError: call('zc_get_last_error', 'void', P),
    open: status('z_open', P, P, P),
    sessionLoan: pointer('z_session_loan'),
    close: status('z_close', P, P),
    sessionDrop: call('z_session_drop', 'void', P),
    sessionId: call<{ words: Uint32Array }>('z_session_id', entityId, P),
    ownZid: call<{ id: Uint8Array }>('z_info_zid', zenohId, P),
    zidClosure: call('z_closure_zid', 'void', P, zidCallback, P, P),
    peersZid: status('z_info_peers_zid', P, P),
    routersZid: status('z_info_routers_zid', P, P),
    keyFromString: status('z_view_keyexpr_from_str', P, P),
    keyDeclare: status('z_declare_keyexpr', P, P, P),
    keyDrop: call('z_keyexpr_drop', 'void', P),
    keyAsString: call('z_keyexpr_as_view_string', 'void', P, P),
    stringData: pointer('z_string_data'),
    stringLength: call<number>('z_string_len', 'size_t', P),
    putOptionsDefault: call('z_put_options_default', 'void', P),
    bytesFromBuffer: status('z_bytes_copy_from_buf', P, P, 'size_t'),
    bytesLength: call<number>('z_bytes_len', 'size_t', P),
    bytesToSlice: status('z_bytes_to_slice', P, P),
    sliceData: pointer('z_slice_data'),
    sliceDrop: call('z_slice_drop', 'void', P),
    put: status('z_put', P, P, P, P),
    sourceInfoNew: call<{ words: Uint32Array }>('z_source_info_new', words(6), P, 'uint32_t'),
    sourceInfoId: call<{ words: Uint32Array }>('z_source_info_id', entityId, P),
    entityZid: call<{ id: Uint8Array }>('z_entity_global_id_zid', zenohId, P),
    subscribe: status('z_declare_background_subscriber', P, P, P, P),
    subscriberNew: status('z_declare_subscriber', P, P, P, P, P),
    subscriberDrop: call('z_subscriber_drop', 'void', P),
    closureDrop: call('z_closure_sample_drop', 'void', P),
    fifoNew: call('z_fifo_channel_sample_new', 'void', P, P, 'size_t'),
    fifoReceive: status('z_fifo_handler_sample_recv', P, P),
    fifoTryReceive: status('z_fifo_handler_sample_try_recv', P, P),
    fifoDrop: call('z_fifo_handler_sample_drop', 'void', P),
    ringNew: call('z_ring_channel_sample_new', 'void', P, P, 'size_t'),
    ringTryReceive: status('z_ring_handler_sample_try_recv', P, P),
    ringDrop: call('z_ring_handler_sample_drop', 'void', P),
    sampleKey: pointer('z_sample_keyexpr'),
    samplePayload: pointer('z_sample_payload'),
    sampleSourceInfo: pointer('z_sample_source_info'),
    sampleDrop: call('z_sample_drop', 'void', P),
    copyOut: koffi.load(process.platform === 'win32' ? 'msvcrt.dll' : null).func('memcpy', 'void', [P, P, 'size_t']),
  };
}

export type ZenohC = ReturnType<typeof bind>;
let bound: ZenohC | undefined;

export function zenohC(): ZenohC {
  if (bound) return bound;
  const path = zenohLibraryPath();
  try {
    return (bound = bind(path));
  } catch (error) {
    throw new Refusal(`${path} could not be loaded as libzenohc 1.7.2 with its unstable API: ${messageOf(error)}`);
  }
}

export function readString(zenoh: ZenohC, view: Pointer): string {
  const length = zenoh.stringLength(view);
  return length === 0 ? '' : koffi.decode.string(zenoh.stringData(view), length);
}

/** An id's text form is its bytes reversed, without leading zeros. */
export function zidText(id: Uint8Array): string {
  return Buffer.from(id).reverse().toString('hex').replace(/^0+/, '');
}
