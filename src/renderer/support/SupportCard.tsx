import type { ReactNode } from 'react';
import type { Reply } from '../../shared/contract.ts';
import { bridge } from '../bridge.ts';
import { save, valueOf } from '../history/transfer.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { Card } from '../ui/layout.tsx';
import { Notice } from '../ui/Notice.tsx';

async function saveBundle(): Promise<Reply<string>> {
  const { fileName, text } = await valueOf(bridge.supportBundle());
  return { ok: true, value: await save(new Blob([text]), fileName, 'application/json') };
}

export function SupportCard(): ReactNode {
  return (
    <Card title="Support">
      <p>
        One file for whoever helps you with a fault: versions, settings and the diagnostic log. It holds no keys and no
        history, but does name hosts and paths. Nothing is sent anywhere.
      </p>
      <ActionForm
        act={saveBundle}
        submit="Save a support bundle"
        done={(path) => <Notice>{`Saved ${path}. Read it before you send it.`}</Notice>}
      />
    </Card>
  );
}
