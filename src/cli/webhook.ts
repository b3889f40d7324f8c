import type { Command } from 'commander';

export function registerWebhookCommands(program: Command): void {
  void program;
}
