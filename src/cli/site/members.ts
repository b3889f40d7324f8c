import { ROLES, type Member } from '../../main/site/plan.ts';
import { SiteFolder, type Additions } from '../../main/site/site-folder.ts';
import { validityProblem } from '../../mesh/tls.ts';
import { countOf } from '../../shared/plain-text.ts';
import type { CommonOptions } from '../context.ts';
import { showKey } from '../fleet/setup.ts';
import { table, UsageError, type Outcome } from '../output.ts';

interface Invocation {
  options: CommonOptions;
  dir: string;
  names: string[];
  given: Additions & { namespace: string };
  templates: string;
}

const NO_FAILOVER = 'A robot or an agent dials one router. While that router is down, no console can stop it.';
const RESTART_WARNING = 'Restarting a robot clears its lockout, so do not do it while the fleet is stopped.';

function open({ options, dir, templates }: Invocation): SiteFolder {
  if (options.demo) throw new UsageError('--demo needs no site.');
  return new SiteFolder(dir, templates);
}

function describe(site: SiteFolder, members: Member[], advice: string[]): Outcome {
  const rows = members.map((member) => {
    const certificate = site.certificateOf(member);
    const expires = new Date(certificate.validTo).toISOString();
    return { ...member, expires, folder: site.folderOf(member), problem: validityProblem(certificate) };
  });
  const cells = rows.map(({ name, role, expires, folder }) => [name, role, expires.slice(0, 10), folder]);
  const problems = rows.flatMap(({ name, problem }) => (problem ? `The certificate of ${name} ${problem}.` : []));
  return {
    value: { members: rows },
    lines: [...table(['NAME', 'ROLE', 'EXPIRES', 'FOLDER'], cells), ...problems, ...advice],
    failed: problems.length > 0,
  };
}

function addressAdvice(members: Member[]): string[] {
  const count = members.filter(({ role, hosts }) => role === 'robot' && hosts.length === 0).length;
  const consequence = "so one robot's emergency_stop() reaches another only through a running console";
  return count > 0 ? [`No address was given (NAME=ADDRESS) for ${countOf(count, 'robot')}, ${consequence}.`] : [];
}

export async function init(invocation: Invocation): Promise<Outcome> {
  const { options, given, dir } = invocation;
  const site = open(invocation);
  const resumeKey = given.resumeKey ?? (await showKey(options)).lines.slice(0, 1);
  const members = await site.init(given.namespace, { ...given, resumeKey });
  const firstConsole = members.find(({ role }) => role === 'console');
  return describe(site, members, [
    '',
    `Copy each folder to its own machine. Keep ${dir} private: its CA key can admit anyone.`,
    '  A router, in its folder:  zenohd --config zenohd.json5',
    '  A robot or an agent:      . FOLDER/mesh.env, then start it with its name as its peer id',
    `  This console:             . "${firstConsole ? site.folderOf(firstConsole) : 'FOLDER'}/mesh.env" && allstop doctor`,
    ...(given.resumeKey ? [] : ['Only this workstation can resume the fleet. Add others with --resume-key.']),
    NO_FAILOVER,
    ...addressAdvice(members),
  ]);
}

export async function add(invocation: Invocation): Promise<Outcome> {
  const { given } = invocation;
  if (!given.resumeKey && !ROLES.some((role) => given[role]))
    throw new UsageError('Say what to add, such as --robot arm-3.');
  const site = open(invocation);
  const added = await site.add(given);
  return describe(site, added, [
    "Every member's settings were written again. Copy them out and restart each member, routers and consoles first.",
    RESTART_WARNING,
    ...(given.router ? [NO_FAILOVER] : []),
    ...addressAdvice(added),
  ]);
}

export async function renew(invocation: Invocation): Promise<Outcome> {
  const site = open(invocation);
  const renewed = await site.renew(invocation.names, invocation.given.days);
  return describe(site, renewed, ['Copy each new certificate to its member, and restart it.', RESTART_WARNING]);
}

export async function remove(invocation: Invocation): Promise<Outcome> {
  const { names, given } = invocation;
  if (names.length === 0 && !given.resumeKey) throw new UsageError('Name a member or a --resume-key to remove.');
  const removed = (await open(invocation).remove(names, given.resumeKey ?? [])).map(({ name }) => name);
  return {
    value: { removed },
    lines: [
      `Removed ${[...removed, ...(given.resumeKey ?? [])].join(', ')}.`,
      'NOT YET IN FORCE: each remaining member goes by its old settings until you copy its folder out and restart it.',
      RESTART_WARNING,
    ],
  };
}

export function list(invocation: Invocation): Outcome {
  const site = open(invocation);
  return describe(site, site.plan().members, []);
}
