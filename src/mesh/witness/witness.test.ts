import { generateKeyPairSync } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { signCheckpoint } from './checkpoint.ts';
import { Witness } from './witness.ts';

const newKey = () => generateKeyPairSync('ed25519').privateKey;
const signed = (key, seq, digit = 'a') => signCheckpoint({ seq, mac: digit.repeat(64) }, key, 1);

async function openWitness() {
  const folder = mkdtempSync(join(tmpdir(), 'allstop-witness-'));
  const witness = await Witness.open(folder, expect.unreachable);
  onTestFinished(() => witness.close().then(() => rmSync(folder, { recursive: true })));
  return { folder, witness };
}

test('keeps only signed checkpoints, never replaces one, and remembers across restarts', async () => {
  const { folder, witness } = await openWitness();
  const key = newKey();
  const first = signed(key, 5);
  const offers = [null, { ...first, seq: 6 }, first, first, signed(key, 4), signed(key, 5, 'b')];
  expect(offers.map((offer) => witness.offer(offer))).toEqual(['invalid', 'invalid', 'kept', 'old', 'old', 'conflict']);
  await witness.close();
  expect((await Witness.open(folder, expect.unreachable)).checkpointsOf(first.publicKey)).toEqual([first]);
});

test('stays bounded, and a flood pushes out neither earlier checkpoints nor other consoles', async () => {
  const { witness } = await openWitness();
  const key = newKey();
  let now = 0;
  for (let seq = 1; seq <= 1000; seq++) witness.offer(signed(key, seq), (now += 4_000_000));
  for (let seq = 1001; seq <= 1500; seq++) witness.offer(signed(key, seq, 'b'), now + 60_000 + seq);
  expect(Array.from({ length: 70 }, () => witness.offer(signed(newKey(), 1), now)).at(-1)).toBe('full');
  const held = witness.checkpointsOf(signed(key, 1).publicKey).map(({ seq }) => seq);
  expect(held).toEqual(expect.arrayContaining([1, 1000, 1500]));
  expect(held.length).toBeLessThanOrEqual(129);
});
