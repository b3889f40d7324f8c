import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { tempDir } from '../../mesh/test-support.ts';
import { chooseFleet, fleetDir, profilePath } from './fleet-choice.ts';

test('only a folder that has never had a fleet is a first run', () => {
  const dir = tempDir();
  expect(chooseFleet(dir, {})).toMatchObject({ settings: null, firstRun: true });
  expect(chooseFleet(dir, { ZENOH_CONNECT: 'not an address' })).toMatchObject({ settings: null, firstRun: false });
  mkdirSync(fleetDir(dir, 'strands'), { recursive: true });
  expect(chooseFleet(dir, {})).toMatchObject({ settings: null, firstRun: false });
});

test.each(['', '{', '[]', '{"conect":[]}', '{"security":"off"}'])('the profile "%s" is named as broken', (text) => {
  const dir = tempDir();
  writeFileSync(profilePath(dir), text);
  const problems = [expect.stringContaining(profilePath(dir))];
  expect(chooseFleet(dir, {})).toMatchObject({ settings: null, firstRun: false, problems });
  expect(chooseFleet(dir, { STRANDS_MESH_LOCAL_DEV: '1' })).toMatchObject({ settings: { tls: null }, problems });
});

test('a profile saved on Windows is read', () => {
  const dir = tempDir();
  writeFileSync(profilePath(dir), '\uFEFF{\r\n"name": "Halle Süd", "security": "none"\r\n}');
  expect(chooseFleet(dir, {}).settings.name).toBe('Halle Süd');
});

test.each(['..', 'a/../..', 'a\\b'])('the namespace %s stays inside the folder of fleets', (namespace) => {
  expect(dirname(fleetDir('data', namespace))).toBe(join('data', 'fleets'));
});
