import { expect, type Page } from '@playwright/test';

/** Calls the console from an Electron page, over the IPC that the screens use. */
export function actionsOn(page: Page) {
  const attempt = (name: string, input?: object) =>
    page.evaluate(([name, input]) => window.allstop![name](input), [name, input] as const);
  const act = async (name: string, input?: object) => {
    const reply = await attempt(name, input);
    expect(reply.error, name).toBeUndefined();
    return reply.value;
  };
  return { attempt, act };
}
