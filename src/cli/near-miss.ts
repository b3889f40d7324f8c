import type { Command } from 'commander';

export function registerNearMissCommands(program: Command): void {
  void program;
}
