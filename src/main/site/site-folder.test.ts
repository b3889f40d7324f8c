import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { tempDir } from '../../mesh/test-support.ts';
import { validityProblem } from '../../mesh/tls.ts';
import { Refusal } from '../../shared/refusal.ts';
import { memberFiles } from './member-files.ts';
import { checkPlan, parseMembers } from './plan.ts';
import { SiteFolder } from './site-folder.ts';

const TEMPLATES = join(import.meta.dirname, '..', '..', '..', 'packaging', 'zenohd');
const SMALL = { router: ['hub.example'], robot: ['arm-1=10.0.0.21,arm-1.example'], console: ['desk'], days: 365 };
const planOf = (typed) => ({ namespace: 'strands', resumeKeys: [], retired: [], members: parseMembers(typed, []) });

async function made(changes = {}) {
  const dir = join(tempDir(), 'site');
  const site = new SiteFolder(dir, TEMPLATES);
  await site.init('strands', { ...SMALL, ...changes });
  const read = (path) => readFileSync(join(dir, path), 'utf8');
  const files = () => readdirSync(dir, { recursive: true }).filter((path) => statSync(join(dir, path)).isFile());
  return { dir, site, read, files, contents: () => files().map((path) => [path, read(path)]) };
}

test('files are private, and a certificate is good for the addresses given and no other', async () => {
  const { dir, site, read, files } = await made({ router: ['hub.example', '[fd00::2]:7448'] });
  expect(files().filter((path) => statSync(join(dir, path)).mode & 0o077)).toEqual([]);
  expect(site.plan().members.map((member) => site.certificateOf(member).subjectAltName)).toEqual([
    'DNS:hub.example',
    'IP Address:FD00:0:0:0:0:0:0:2',
    'IP Address:10.0.0.21, DNS:arm-1.example',
    undefined,
  ]);
  expect(JSON.parse(read('members/router-2/zenohd.json5'))).toMatchObject({
    listen: { endpoints: ['tls/[::]:7448'] },
    connect: { endpoints: ['tls/hub.example:7447'] },
  });
});

test.each([
  [{ robot: ['../up'] }, 'cannot be a name'],
  [{ robot: ['safety'] }, 'cannot be a name'],
  [{ robot: ['arm__left'] }, 'cannot be a name'],
  [{ robot: ['Desk'] }, 'already a member'],
  [{ robot: ['arm='] }, "not a host's name"],
  [{ router: ['0.0.0.0'] }, "not a host's name"],
  [{ router: ['tcp/hub:7447'] }, 'must use tls'],
  [{ router: ['hub', 'hub:7447'] }, 'same address'],
  [{ robot: ['arm@router-2'] }, 'no such router'],
  [{ router: [] }, 'at least one router'],
  [{ resumeKey: ['$(date)'] }, 'allstop key'],
])('%j is refused, and nothing is written', async (changes, cause) => {
  const dir = join(tempDir(), 'site');
  await expect(new SiteFolder(dir, TEMPLATES).init('strands', { ...SMALL, ...changes })).rejects.toThrow(cause);
  expect(existsSync(dir)).toBe(false);
});

test('a refused change leaves the site as it was, and a removed name never comes back', async () => {
  const { dir, site, contents, read } = await made();
  await site.remove(['arm-1'], []);
  expect(read('members/desk/acl.json5') + read('members/router-1/zenohd.json5')).not.toContain('arm-1');
  const before = contents();
  await expect(site.init('strands', SMALL)).rejects.toThrow('not empty');
  await expect(site.add({ robot: ['arm-2', 'arm-1'], days: 1 })).rejects.toThrow('would work again');
  await expect(site.remove(['desk'], [])).rejects.toThrow('at least one console');
  await expect(site.renew(['desk', 'nobody'], 1)).rejects.toThrow('no member called nobody');
  mkdirSync(join(dir, 'changing'));
  await expect(site.add({ robot: ['arm-2'], days: 1 })).rejects.toThrow('Another command');
  expect(contents()).toEqual(before);
});

test('a robot dials one router and a console all, and a removed router hands its robots to the first', async () => {
  const { site, read } = await made({ router: ['a', 'east=b'], robot: ['arm-1', 'arm-2=10.0.0.2@east'] });
  const dialled = () =>
    ['arm-1', 'arm-2', 'desk'].map((name) => /ZENOH_CONNECT="([^#"]*)/.exec(read(`members/${name}/mesh.env`))[1]);
  expect(dialled()).toEqual(['tls/a:7447', 'tls/b:7447', 'tls/a:7447,tls/b:7447']);
  expect(read('members/arm-1/mesh.env')).toContain('retry_period_max_ms=250');
  await site.remove(['east'], []);
  expect(dialled()).toEqual(['tls/a:7447', 'tls/a:7447', 'tls/a:7447']);
});

test("renewing keeps a member's key, and does not need it", async () => {
  const { dir, site } = await made({ days: 1 });
  const desk = site.plan().members.at(-1);
  const old = site.certificateOf(desk);
  rmSync(join(dir, 'members/desk/member.key'));
  await site.renew(['desk'], 365);
  const renewed = site.certificateOf(desk);
  const inDays = (days) => validityProblem(renewed, Date.now() + days * 86_400_000)?.replace(/ \d.*/, '');
  expect(renewed.publicKey.equals(old.publicKey)).toBe(true);
  expect([-2, 0, 334, 336, 366].map(inDays)).toEqual([
    'is not valid until',
    undefined,
    undefined,
    'expires on',
    'expired on',
  ]);
});

test('the rules of 10,000 robots fit what strands-robots reads, and larger ones are refused', () => {
  const rulesFor = (length) => {
    const plan = planOf({ ...SMALL, robot: Array.from({ length }, (_, index) => `warehouse-${index}`) });
    return memberFiles(plan, TEMPLATES)(plan.members[1])['acl.json5'];
  };
  expect(rulesFor(10_000)).toContain('"warehouse-9999"');
  expect(() => rulesFor(16_000)).toThrow('too large');
});

test('whatever is typed is refused, or holds nothing that a shell, a path or a key would act on', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'aaab11._-=,:/$*"` \n[]?#'), maxLength: 6 });
  const property = fc.property(fc.constantFrom('robot', 'router'), text, (role, typed) => {
    let plan;
    try {
      checkPlan((plan = planOf({ ...SMALL, [role]: [typed] })));
    } catch (error) {
      return error instanceof Refusal;
    }
    return plan.members.every(({ name, hosts }) => /^\w[\w.-]*$/.test(name) && /^[\w.:-]*$/.test(hosts.join('')));
  });
  await fc.assert(property, { seed: 7, numRuns: 2000 });
});
