import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { edits, fuzzing, mangle, tear, torn } from '../../test-support/fuzz.ts';
import { newHexId } from '../mesh/ids.ts';
import { TokenBucket } from '../mesh/rate-limit.ts';
import { Seal } from '../mesh/recovery/seal.ts';
import { readMessage, replySchema, requestKey } from '../mesh/recovery/wire.ts';
import { signText } from '../mesh/signing.ts';
import { newSigner, sampleOf, settingsFrom } from '../mesh/test-support.ts';
import { REQUEST_NAMES } from '../shared/recovery.ts';
import { Agent } from './agent.ts';
import { SESSION } from './checkpoints/testing/bed.ts';
import { newBed } from './checkpoints/testing/setup.ts';
import { scratch } from './test-support.ts';

const { options, timeoutMs } = fuzzing(80);

/** A real agent, on a link that the test holds both ends of. */
async function openAgent(owner) {
  const bed = newBed({ a: 'old\n' });
  bed.edit({ a: 'new\n' });
  const seal = new Seal();
  const heard = { session: null, replies: new Map(), faults: [] };
  const put = (key, text) => {
    const sample = sampleOf(key, text, null);
    heard.session = readMessage('status', sample)?.message.session ?? heard.session;
    const reply = readMessage('reply', sample)?.message;
    if (reply)
      heard.replies.set(reply.nonce, replySchema.parse(seal.open(reply.sealed, reply.sealedBy) ?? { kind: 'working' }));
  };
  let events;
  const env = { PATH: process.env.PATH, STRANDS_MESH_LOCAL_DEV: '1' };
  const agent = await Agent.open({
    ...{ id: 'bot', home: join(bed.root, 'home'), stateDir: scratch(), command: [], env, settings: settingsFrom(env) },
    ...{ sessionsDir: bed.options.sessionsDir, statePaths: ['workspace'], access: { [owner.publicKey]: 'owner' } },
    connect(_, given) {
      events = given;
      return { up: true, wireId: undefined, put, close: async () => {} };
    },
    onFault: (error) => heard.faults.push(error),
  });
  onTestFinished(() => agent.close());
  await agent.ready;
  const request = (action, args) => ({
    ...{ peer: 'bot', session: heard.session, id: newHexId(), nonce: newHexId(), ageMs: 0, action, args },
    ...{ operator: 'day-shift', asker: newHexId(), sealTo: seal.publicKey },
  });
  const send = (body, signer, how = null) => {
    const sig = signText(`allstop/agent-request-1\n${body}`, signer.privateKey);
    const payload = torn(JSON.stringify({ key: signer.publicKey, body, sig }), how);
    events.onSample({ key: requestKey('bot'), payload, wireId: null });
  };
  const outcomeOf = ({ nonce }) =>
    vi.waitUntil(() => heard.replies.get(nonce)?.outcome, { timeout: 30_000, interval: 1 });
  const ask = (action, args) => {
    const asked = request(action, args);
    send(JSON.stringify(asked), owner);
    return outcomeOf(asked);
  };
  return { bed, heard, request, send, outcomeOf, ask };
}

test(
  'no request makes an agent fault, and none from a stranger is carried out',
  async () => {
    // The limits on rate would turn nearly every case away unread.
    for (const method of ['take', 'check']) {
      const spy = vi.spyOn(TokenBucket.prototype, method).mockReturnValue(null);
      onTestFinished(() => spy.mockRestore());
    }
    const [owner, stranger] = [newSigner(), newSigner()];
    const { heard, request, send, outcomeOf, ask } = await openAgent(owner);
    const [{ id: revision }] = (await ask('listVersions', {})).value.versions;
    const [session, to, reason] = [SESSION, { sequence: 0 }, 'Wrong way'];
    const { token } = (await ask('previewRewind', { session, to })).value;
    const sound = {
      listVersions: { before: revision, limit: 5 },
      diffVersion: { revision },
      previewRevert: { revision },
      revert: { revision, reason },
      runOutput: {},
      startRun: { reason },
      listKeys: {},
      revokeKey: { key: stranger.publicKey, reason },
      listSessions: { offset: 0, limit: 5 },
      listCheckpoints: { session, before: 9, limit: 5 },
      previewRewind: { session, to, offset: 0, limit: 5 },
      rewind: { session, to, token, writerStopped: true, reason },
      forkSession: { session, name: 'copy', sequence: 1, reason },
    };
    const deep = request('listKeys', '<args>');
    send(JSON.stringify(deep).replace('"<args>"', '['.repeat(12_000) + ']'.repeat(12_000)), owner);
    expect(await outcomeOf(deep)).toMatchObject({ code: 'invalid' });

    const actions = fc.constantFrom(...REQUEST_NAMES);
    await fc.assert(
      fc.asyncProperty(actions, edits, tear, async (action, changes, how) => {
        const args = sound[action] ?? {};
        send(mangle(request(action, args), changes), owner, how);

        const unknown = request(action, args);
        send(mangle(unknown, changes), stranger);
        const asked = request(action, '<args>');
        const body = JSON.stringify(asked).replace('"<args>"', () => mangle(args, changes));
        send(body, owner);
        // What is too long or is not JSON gets no answer.
        if (body.length < 30_000 && !/NaN|Infinity/.test(body))
          expect((await outcomeOf(asked)).code).not.toBe('agent-fault');
        expect(heard.replies.get(unknown.nonce)?.kind ?? 'refused').toBe('refused');
        expect(heard.faults).toEqual([]);
        heard.replies.clear();
      }),
      options,
    );
    expect(await ask('listKeys', {})).toMatchObject({ ok: true });
  },
  timeoutMs,
);
