/** The two-operator rule. It is this console that keeps it: a peer checks one proof, and knows of no second. */
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { newHexId } from '../../mesh/ids.ts';
import type { Message } from '../../mesh/messages.ts';
import type { ActionArguments } from '../../shared/contract.ts';
import { compareText } from '../../shared/plain-text.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { ApprovalRequest, PeerList } from '../../shared/shift.ts';
import type { Peer } from '../fleet/peer.ts';
import { workOf } from '../holds/guard.ts';
import { isSameName } from '../operator/named-operators.ts';
import type { Station } from '../station.ts';
import { FORGET_MS, hear, say, type Heard } from './statements.ts';

export const APPROVAL_MS = 5 * 60_000;

const MAX_NAMED_PEERS = 50;

const time = z.number().int().min(0).max(8e12);
const peerListSchema = z.object({
  names: z.array(z.string().max(128)).max(MAX_NAMED_PEERS),
  count: z.number().int().min(0),
});
const hexId = z.string().regex(/^[0-9a-f]{32}$/);
const termsSchema = z.object({
  id: hexId,
  purpose: z.enum(['resume', 'drill']),
  reason: z.string().max(2000),
  stops: z.array(z.object({ id: hexId, by: z.string().max(128), at: time })).max(64),
  peers: peerListSchema,
  unsettled: peerListSchema,
  expiresAt: time,
});
type Terms = z.infer<typeof termsSchema>;

/** An approval repeats the terms, so it is good for nothing but what its giver was shown. */
const saidSchema = z.union([
  z.object({ asks: termsSchema, approvedBy: z.string().max(80).nullable() }),
  z.object({ approves: termsSchema }),
]);

interface Own {
  terms: Terms;
  by: string;
  key: string;
  latestStopAt: number;
  approver: Heard<unknown>['signer'];
}

export class Approvals {
  /** Why the latest request came to nothing. */
  ended: string | null = null;
  readonly #station: Station;
  #own: Own | null = null;
  readonly #heard = new LRUCache<string, ApprovalRequest>({ max: 16, ttl: FORGET_MS });
  /** Repeated until the console that asked has heard it. */
  #given: Terms | null = null;

  constructor(station: Station) {
    this.#station = station;
  }

  get required(): boolean {
    return this.#station.workstation.signIn.named.crew?.policy.twoOperators ?? false;
  }

  get request(): ApprovalRequest | null {
    const own = this.#standing();
    return own && { ...own.terms, by: own.by, approvedBy: own.approver?.name ?? null };
  }

  get toApprove(): ApprovalRequest[] {
    return [...this.#heard.values()].sort((left, right) => left.expiresAt - right.expiresAt);
  }

  ask({ purpose, reason, shown }: ActionArguments<'requestApproval'>): ApprovalRequest {
    const { workstation, latch, keeper, credentials, peers } = this.#station;
    const by = workstation.signIn.require(`ask for a ${purpose}`);
    const key = credentials.signer?.publicKey;
    if (!this.required || key === undefined) throw new Refusal('This workstation needs no second operator.');
    const stops = latch.stops.map(({ id, operator, issuer, at }) => ({
      id,
      by: (operator ?? issuer).slice(0, 128),
      at: Math.round(Math.min(at, Date.now())),
    }));
    if (stops.some(({ id }) => !shown.includes(id)))
      throw new Refusal('A new stop has come. Look at it, then ask again.');
    this.#end('another took its place');
    const all = [...peers.values()];
    const terms = {
      ...{ id: newHexId(), purpose, reason, stops },
      peers: listOf(all.filter(({ lockout }) => purpose === 'drill' || lockout !== 'unlocked')),
      unsettled: listOf(all.filter((peer) => !peer.isLive || workOf(peer, performance.now()) !== null)),
      expiresAt: Date.now() + APPROVAL_MS,
    };
    this.#own = { terms, by, key, latestStopAt: keeper.latestStopAt, approver: null };
    this.ended = null;
    this.#record('requested', `Asked a second operator to approve a ${purpose}: ${reason}`, by, terms);
    this.repeat();
    return { ...terms, by, approvedBy: null };
  }

  withdraw(): void {
    this.#end('it was withdrawn');
  }

  async approveHere({ id, name, passphrase }: ActionArguments<'approveHere'>): Promise<void> {
    const second = await this.#station.workstation.signIn.unlockSecond(name, passphrase);
    const own = this.#standing();
    if (own?.terms.id !== id) throw new Refusal(this.ended ?? 'That request is over.');
    this.#accept(own, { name: second.name, key: second.signer.publicKey });
  }

  async approve(id: string): Promise<void> {
    const { workstation, history } = this.#station;
    const actor = workstation.signIn.require('approve a request');
    const request = this.#approvable(id, actor);
    const terms = termsSchema.parse(request);
    const summary = `Approved the ${terms.purpose} that ${request.by} asked for: ${terms.reason}`;
    await history.recordDurably({ kind: 'approval.given', severity: 'warning', summary, actor, detail: terms });
    this.#approvable(id, actor);
    this.#given = terms;
    this.repeat();
  }

  /** Uses the approval up, and returns who gave it; null where none is needed. */
  spend(purpose: Terms['purpose'], reason?: string): string | null {
    if (!this.required) return null;
    const own = this.#standing();
    if (!own?.approver || own.terms.purpose !== purpose || (reason ?? own.terms.reason) !== own.terms.reason)
      throw new Refusal(`Nothing sent: a second operator must approve this ${purpose}. ${this.ended ?? ''}`.trim());
    this.#own = null;
    return own.approver.name;
  }

  take(message: Message<'console'>): void {
    const heard = hear(this.#station, message, 'approval', saidSchema);
    if (!heard?.signer) return;
    const { said, signer } = heard;
    if ('asks' in said) {
      this.#heard.set(said.asks.id, { ...said.asks, by: signer.name, approvedBy: said.approvedBy });
      return;
    }
    const own = this.#standing();
    if (!own || signer.key === own.key || isSameName(signer.name, own.by)) return;
    if (JSON.stringify(said.approves) === JSON.stringify(termsSchema.parse(own.terms))) this.#accept(own, signer);
  }

  repeat(): void {
    const own = this.#standing();
    if (own) say(this.#station, 'approval', { asks: own.terms, approvedBy: own.approver?.name ?? null });
    const given = this.#given;
    if (given && this.#heard.get(given.id)?.approvedBy === null && this.#covers(given.stops))
      say(this.#station, 'approval', { approves: given });
    else this.#given = null;
  }

  #approvable(id: string, actor: string): ApprovalRequest {
    const request = this.#heard.get(id);
    if (!request) throw new Refusal('That request is over.');
    if (isSameName(request.by, actor)) throw new Refusal('The second operator must be somebody else.');
    if (!this.#covers(request.stops)) throw new Refusal('This console holds a stop that the request does not name.');
    return request;
  }

  #covers(stops: Terms['stops']): boolean {
    return this.#station.latch.stops.every(({ id }) => stops.some((named) => named.id === id));
  }

  #accept(own: Own, approver: NonNullable<Own['approver']>): void {
    if (own.approver) return;
    own.approver = approver;
    this.#record('given', `Approved the ${own.terms.purpose} that ${own.by} asked for`, approver.name, own.terms);
    this.repeat();
  }

  /** Judged afresh at each use, so that nothing depends on a timer having run. */
  #standing(): Own | null {
    const own = this.#own;
    if (!own) return null;
    const { keeper, latch, credentials } = this.#station;
    const { stops, expiresAt } = own.terms;
    if (keeper.latestStopAt !== own.latestStopAt || !this.#covers(stops)) this.#end('a new stop came');
    else if (stops.length > 0 && latch.stops.length === 0) this.#end('the stop was released');
    else if (Math.abs(Date.now() - (expiresAt - APPROVAL_MS)) > APPROVAL_MS) this.#end('it expired');
    else if (credentials.signer?.publicKey !== own.key) this.#end(`${own.by} is no longer signed in`);
    else if (own.approver && credentials.operatorOf(own.approver.key) === null)
      this.#end(`the key of ${own.approver.name} is no longer believed`);
    return this.#own;
  }

  #end(why: string): void {
    const own = this.#own;
    if (!own) return;
    this.#own = null;
    this.ended = `The request for approval is void: ${why}.`;
    this.#record('ended', this.ended, own.by, own.terms);
  }

  #record(kind: string, summary: string, actor: string, detail: Terms): void {
    this.#station.history.record({ kind: `approval.${kind}`, severity: 'warning', summary, actor, detail });
  }
}

function listOf(peers: Peer[]): PeerList {
  const names = peers.map(({ id }) => id).sort(compareText);
  return { names: names.slice(0, MAX_NAMED_PEERS), count: names.length };
}
