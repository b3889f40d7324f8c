/** A site on disk: `site.json`, the CA in `authority/`, and in `members/` a folder to hand to each member. */
import { X509Certificate } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readNamedFile } from '../../mesh/named-file.ts';
import { commonName } from '../../mesh/tls.ts';
import { errorCode } from '../../shared/error-code.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import { readJsonFile, writeJsonFile } from '../json-file.ts';
import { writePrivateFile } from '../keys/files.ts';
import { Authority, newKey } from './authority.ts';
import { memberFiles, stemOf } from './member-files.ts';
import { checkPlan, parseMembers, planSchema, type Member, type Plan, type Role } from './plan.ts';

export interface Additions extends Partial<Record<Role, string[]>> {
  resumeKey?: string[];
  days: number;
}

function read(path: string): string {
  try {
    return readNamedFile(path);
  } catch (error) {
    throw new Refusal(`${path} cannot be read: ${messageOf(error)}`);
  }
}

function writeNew(path: string, content: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, content, { flag: 'wx', mode: 0o600, flush: true });
}

function extended(plan: Plan, additions: Additions): Plan {
  const added = parseMembers(additions, [...plan.members.map(({ name }) => name), ...plan.retired]);
  const resumeKeys = [...new Set([...plan.resumeKeys, ...(additions.resumeKey ?? [])])];
  return { ...plan, resumeKeys, members: [...plan.members, ...added] };
}

export class SiteFolder {
  readonly #dir: string;
  readonly #templates: string;

  /** `templates` is the folder of the shipped zenohd configurations. */
  constructor(dir: string, templates: string) {
    this.#dir = dir;
    this.#templates = templates;
  }

  plan(): Plan {
    const plan = readJsonFile(join(this.#dir, 'site.json'), planSchema);
    if (!plan) throw new Refusal(`${this.#dir} holds no site. Make one with "allstop site init".`);
    return plan;
  }

  folderOf({ name }: Member): string {
    return join(this.#dir, 'members', name);
  }

  certificateOf(member: Member): X509Certificate {
    const path = this.#pathOf(member, 'pem');
    const pem = read(path);
    try {
      return new X509Certificate(pem);
    } catch {
      throw new Refusal(`${path} is not a certificate.`);
    }
  }

  init(namespace: string, additions: Additions): Promise<Member[]> {
    return this.#change(async () => {
      if (existsSync(this.#dir) && readdirSync(this.#dir).length > 0)
        throw new Refusal(`${this.#dir} is not empty. Choose a new folder, or use "allstop site add".`);
      const plan = extended({ namespace, resumeKeys: [], members: [], retired: [] }, additions);
      const save = this.#prepare(plan);
      const { certificate, key } = await Authority.create();
      writeNew(join(this.#dir, 'authority', 'ca.key'), key);
      writeNew(join(this.#dir, 'authority', 'ca.pem'), certificate);
      await this.#enrol(plan.members, additions.days);
      await save();
      return plan.members;
    });
  }

  add(additions: Additions): Promise<Member[]> {
    return this.#changeAlone(async (before) => {
      const plan = extended(before, additions);
      const save = this.#prepare(plan);
      const added = plan.members.slice(before.members.length);
      await this.#enrol(added, additions.days);
      await save();
      return added;
    });
  }

  /** A new certificate for the key that the member already has, which need not be here. With no names, for all. */
  renew(names: string[], days: number): Promise<Member[]> {
    return this.#changeAlone(async (plan) => {
      const authority = this.#authority();
      const members = names.length > 0 ? named(plan, names) : plan.members;
      const renewed = new Map<string, string>();
      for (const member of members) {
        const path = this.#pathOf(member, 'pem');
        const old = this.certificateOf(member);
        if (!authority.hasIssued(old) || commonName(old) !== member.name)
          throw new Refusal(`${path} is not a certificate that this site issued to ${member.name}.`);
        renewed.set(path, await authority.issue(member, old.publicKey, days));
      }
      for (const [path, pem] of renewed) await writePrivateFile(path, pem);
      return members;
    });
  }

  remove(names: string[], resumeKeys: string[]): Promise<Member[]> {
    return this.#changeAlone(async (plan) => {
      const removed = named(plan, names);
      const unknown = resumeKeys.find((key) => !plan.resumeKeys.includes(key));
      if (unknown !== undefined) throw new Refusal(`The site has no resume key ${unknown}.`);
      await this.#prepare({
        ...plan,
        members: plan.members
          .filter((member) => !removed.includes(member))
          .map((member) => (names.includes(member.via ?? '') ? { ...member, via: undefined } : member)),
        resumeKeys: plan.resumeKeys.filter((key) => !resumeKeys.includes(key)),
        retired: [...plan.retired, ...removed.map(({ name }) => name)],
      })();
      return removed;
    });
  }

  /** Refuses a bad plan before anything is written, and returns what writes it. */
  #prepare(plan: Plan): () => Promise<void> {
    checkPlan(plan);
    const filesOf = memberFiles(plan, this.#templates);
    return async () => {
      for (const member of plan.members)
        for (const [name, content] of Object.entries(filesOf(member)))
          await writePrivateFile(join(this.folderOf(member), name), content);
      await writeJsonFile(join(this.#dir, 'site.json'), plan);
    };
  }

  async #enrol(members: Member[], days: number): Promise<void> {
    const inTheWay = members.map((member) => this.folderOf(member)).find(existsSync);
    if (inTheWay) throw new Refusal(`${inTheWay} is already there. Move it away, or choose another name.`);
    const authority = this.#authority();
    for (const member of members) {
      const key = newKey();
      const certificate = await authority.issue(member, key.publicKey, days);
      writeNew(this.#pathOf(member, 'key'), key.pem);
      writeNew(this.#pathOf(member, 'pem'), certificate);
      writeNew(join(this.folderOf(member), 'ca.pem'), authority.pem);
    }
  }

  #authority(): Authority {
    const folder = join(this.#dir, 'authority');
    return new Authority({ certificate: read(join(folder, 'ca.pem')), key: read(join(folder, 'ca.key')) });
  }

  #pathOf(member: Member, extension: 'pem' | 'key'): string {
    return join(this.folderOf(member), `${stemOf(member)}.${extension}`);
  }

  /** Of two changes at once, the later could bring back a member that the earlier removed. */
  #changeAlone(work: (plan: Plan) => Promise<Member[]>): Promise<Member[]> {
    return this.#change(async () => {
      this.plan();
      const lock = join(this.#dir, 'changing');
      if (existsSync(lock)) throw new Refusal(`Another command is changing the site. If none is, delete ${lock}.`);
      mkdirSync(lock);
      try {
        return await work(this.plan());
      } finally {
        rmdirSync(lock);
      }
    });
  }

  async #change(work: () => Promise<Member[]>): Promise<Member[]> {
    try {
      return await work();
    } catch (error) {
      if (!/^E[A-Z]+$/.test(errorCode(error))) throw error;
      throw new Refusal(`The site in ${this.#dir} cannot be written: ${messageOf(error)}`);
    }
  }
}

function named({ members }: Plan, names: string[]): Member[] {
  return [...new Set(names)].map((name) => {
    const member = members.find((candidate) => candidate.name === name);
    if (!member) throw new Refusal(`The site has no member called ${name}.`);
    return member;
  });
}
