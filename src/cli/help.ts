/** How `--help` sorts the commands, and the examples that it gives for each. */
import type { Command } from 'commander';

const TLS = '--ca ca.pem --cert console.pem --key console.key';

export const EXAMPLES: Record<string, Record<string, string[]>> = {
  'Stopping:': {
    stop: ['stop', 'stop --wait 15 --json', 'stop --peer arm-1'],
    resume: ['resume --reason "cell 3 is clear"'],
    hold: ['hold arm-1 --reason "loose cable"', 'hold --group "Cell A" --reason "guard is open"'],
    release: ['release arm-1'],
    holds: ['holds'],
    peers: ['peers', 'peers --group "Cell A" --json'],
    doctor: ['doctor'],
    watch: ['watch'],
  },
  'Setting up:': {
    demo: ['demo --peers 50', 'stop --demo'],
    connect: [`connect robot-hub:7447 ${TLS}`, 'connect 127.0.0.1:7447 --unencrypted'],
    key: ['key', 'key import resume.pem'],
    fleets: ['fleets', `fleets add south-hub:7447 --name "South hall" ${TLS}`, 'fleets use south-hall'],
    site: ['site init plant --router hub.example --robot arm-1 arm-2 --console desk', 'site list plant'],
    roster: ['roster import roster.csv', 'roster set arm-1 --label "Welder" --groups "Cell A"'],
    retire: ['retire arm-9'],
    operators: ['operators enrol night-shift KEY', 'operators revoke night-shift'],
  },
  'Running a shift:': {
    shift: ['shift', 'shift add day-shift', '--as day-shift shift handover night-shift --note "cell 3 stays closed"'],
    approve: ['--as night-shift approve'],
    drill: ['drill --check', 'drill --warning 30'],
    webhook: ['webhook set --wait 60', 'webhook test'],
  },
  'Agents:': {
    agents: ['agents'],
    versions: ['versions planner'],
    diff: ['diff planner 3f2a91c'],
    revert: ['revert planner 3f2a91c --reason "it rewrote its own rules"'],
    checkpoints: ['checkpoints coder', 'checkpoints coder night-shift'],
    rewind: ['rewind coder night-shift 3 --preview', 'rewind coder night-shift --undo --reason "it was right"'],
    fork: ['fork coder night-shift second-try --at 3 --reason "keep both"'],
    start: ['start planner --reason "its plan is checked"'],
    output: ['output planner'],
    trust: ['trust planner --key=KEY'],
  },
  'On a peer:': {
    agent: ['agent --id planner --home /srv/planner --admin=KEY -- python3 plan.py', 'agent keys --id planner'],
    attach: ['attach planner'],
    checkpoint: ['checkpoint --session night-shift --tool edit route.yaml'],
  },
  'Records:': {
    'support-bundle': ['support-bundle --out support.json'],
    audit: ['audit search arm-3 --from 2h --kind stop,alarm', 'audit incident last', 'audit verify'],
    incident: [
      'incident mark "arm-3 swung wide" --at 4m',
      'incident cause last "the fence was moved"',
      'incident sign-off last',
    ],
    backup: ['backup set-up /mnt/vault', 'backup status'],
    lost: ['lost status'],
  },
};

/** Puts the commands in the order of the table above, which is the order that the help lists them in. */
export function arrangeHelp(program: Command): void {
  const topics = Object.entries(EXAMPLES).flatMap(([group, commands]) =>
    Object.entries(commands).map(([name, examples]) => ({ group, name, examples })),
  );
  const ordered = topics.flatMap(({ group, name, examples }) => {
    const text = ['', 'Examples:', ...examples.map((example) => `  allstop ${example}`)].join('\n');
    const command = program.commands.find((registered) => registered.name() === name);
    return command?.helpGroup(group).addHelpText('after', text) ?? [];
  });
  (program.commands as Command[]).sort((a, b) => ordered.indexOf(a) - ordered.indexOf(b));
  // With arguments beside each name, no room is left for what it does.
  program.configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() });
}
