import type { AlarmKind, AlarmPriority } from '../../shared/alarms.ts';

export interface AlarmType {
  priority: AlarmPriority;
  title: string;
  advice: string;
  /** It must stay in view for as long as it stands. */
  unshelvable?: true;
}

export const CATALOGUE: Record<AlarmKind, AlarmType> = {
  'stop-unconfirmed': {
    priority: 'high',
    title: 'Stop not confirmed',
    advice: 'Treat these peers as moving. Use the hardware stop. The console keeps trying.',
    unshelvable: true,
  },
  'moving-after-stop': {
    priority: 'high',
    title: 'Moving after the stop',
    advice: 'The software stop has not worked on this peer. Use the hardware stop.',
    unshelvable: true,
  },
  'stop-disputed': {
    priority: 'high',
    title: 'Stop disputed',
    advice: 'The console is sending nothing. Press stop if the fleet must stay stopped, or resume to let the stop go.',
    unshelvable: true,
  },
  'link-down': {
    priority: 'high',
    title: 'Link down',
    advice: 'A stop pressed now reaches nobody until the link returns. Keep the hardware stop within reach.',
  },
  'history-failing': {
    priority: 'medium',
    title: 'History is not being written',
    advice:
      'Stops still go out, and their records wait in memory. Free the disk or repair the database before quitting.',
    unshelvable: true,
  },
  'history-tampered': {
    priority: 'high',
    title: 'History does not verify',
    advice:
      'Records have been changed or removed. Keep a copy of the data folder, and verify the history to see where.',
    unshelvable: true,
  },
  'internal-error': {
    priority: 'high',
    title: 'Fault in the console',
    advice: 'What the screen shows may be wrong. Restart the console, and report the message.',
  },
  'peer-lost': {
    priority: 'medium',
    title: 'Peer lost',
    advice: 'A stop may not reach it. Check on it, or retire it if it has left the fleet.',
  },
  'stop-replay': {
    priority: 'medium',
    title: 'Replayed stop',
    advice: 'This is a copy, not a second operator, and it was not obeyed. Find out what is re-sending mesh traffic.',
  },
  'signed-stop-forgery': {
    priority: 'high',
    title: 'Replay or forgery of a signed stop',
    advice: "Someone is copying an operator's stop. It corroborates nothing. Find out who can publish on the mesh.",
  },
  'corroborated-claimed': {
    priority: 'low',
    title: 'Stop corroborated (claimed)',
    advice: 'Two issuers appear to agree, but names and Zenoh ids can be forged. Speak to both before you resume.',
  },
  'corroborated-verified': {
    priority: 'medium',
    title: 'Stop corroborated (verified)',
    advice: 'Two enrolled operators each saw a reason to stop. Speak to both before you resume.',
  },
  'resume-bad-proof': {
    priority: 'medium',
    title: 'Resume with a bad proof',
    advice: 'Somebody has the wrong code or key, or is guessing. After five, peers ignore every resume for 30 s.',
  },
  'resume-replay': {
    priority: 'medium',
    title: 'Replayed resume',
    advice: 'It was refused, and any peer that it freed is locked again. Find out what is re-sending mesh traffic.',
  },
  'resume-outdated': {
    priority: 'medium',
    title: 'Resume older than the stop',
    advice: 'The stop holds, and any peer that it freed is locked again. Check with whoever sent it.',
  },
  'source-mismatch': {
    priority: 'medium',
    title: 'Mismatched Zenoh id',
    advice:
      'Peers ignore this message. It was copied, or passed through something that strips ids. If it was meant, press stop.',
  },
  'stale-message': {
    priority: 'medium',
    title: 'Stale safety message',
    advice: "It is an old copy, or its sender's clock is slow. If it was a real stop, press stop.",
  },
  'future-message': {
    priority: 'medium',
    title: 'Safety message from the future',
    advice: 'A clock is wrong, so some peers may ignore stops or resumes. Check readiness, and set the clocks.',
  },
  'identity-conflict': {
    priority: 'medium',
    title: 'Two peers with one id',
    advice: 'A stop cannot be confirmed for this id until only one uses it. Rename one, or find the impostor.',
  },
  'agent-key-changed': {
    priority: 'medium',
    title: 'Agent key changed',
    advice:
      'It was installed again, or something is posing as it. Check the key on the peer, then trust it under Recovery.',
  },
  'issuer-flood': {
    priority: 'low',
    title: 'Flood of safety messages',
    advice: 'Stops still land. Find the sender and take it off the mesh.',
  },
  'certificate-expiring': {
    priority: 'medium',
    title: 'Certificate about to expire',
    advice: 'The link closes when it does, and a stop will then reach nobody. Issue a new one now.',
  },
  'held-peer-active': {
    unshelvable: true,
    priority: 'high',
    title: 'Held peer at work',
    advice:
      'The console stops it each time, but cannot keep it from starting. Find what is giving it work, and keep clear of it.',
  },
  'webhook-failing': {
    priority: 'low',
    title: 'Webhook not reached',
    advice: 'Nobody away from the desk is being told of alarms. See Away from the desk under Settings.',
  },
  'backup-failing': {
    priority: 'low',
    title: 'Not backed up',
    advice: 'The history since the last good backup is on this machine alone. See Backups under Settings.',
  },
};
