import { expect, test } from 'vitest';
import type { Sample } from '../../mesh/link.ts';
import { Peer } from '../fleet/peer.ts';
import { Cameras } from './cameras.ts';

function watching(clockSkewS = 0) {
  const peer = Object.assign(new Peer('arm-1'), {
    liveness: 'live',
    clockSkewS,
    presence: { cameras: ['front', '**'] },
  });
  let deliver: (sample: Sample) => void;
  const cameras = new Cameras(() => ({ watch: (_key, _most, onSample) => ((deliver = onSample), () => undefined) }));
  const look = (laterMs = 0, camera = 'front') => cameras.look('w', peer, camera, performance.now() + laterMs);
  look();
  function send(fields: object) {
    const body = {
      peer_id: 'arm-1',
      t: Date.now() / 1000 + clockSkewS,
      shape: [1, 1, 3],
      encoding: 'raw',
      data: 'AAAA',
    };
    deliver({ key: '', wireId: null, payload: Buffer.from(JSON.stringify({ ...body, ...fields })) });
    return look();
  }
  return { look, send };
}

test("a frame is shown only while it is new by both our clock and the peer's", () => {
  const { look, send } = watching(-40);
  expect(send({ t: Date.now() / 1000 - 50 }).frame).toBeNull();
  expect(send({}).frame).toMatchObject({ width: 1 });
  expect(look(2500).frame).toBeNull();
});

test('a frame larger than it says, and a wildcard for a name, are refused', () => {
  const { look, send } = watching();
  const jpeg = (size: string) => ({
    encoding: 'jpeg',
    data: Buffer.from(`ffd8ffe00002ffc0001108${size}03`, 'hex').toString('base64'),
  });
  expect(send(jpeg('ffffffff'))).toMatchObject({ frame: null, detail: 'Its pictures cannot be read.' });
  expect(send({ shape: [2, 2, 3] }).frame).toBeNull();
  expect(send(jpeg('00010001')).frame).toMatchObject({ encoding: 'jpeg' });
  expect(() => look(0, '**')).toThrow('no such camera');
});
