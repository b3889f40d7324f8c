import type { ReactNode } from 'react';
import type { Reply } from '../../shared/contract.ts';
import { bridge } from '../bridge.ts';
import { save, valueOf } from '../history/transfer.ts';
import { useAction } from '../state/actions.ts';
import { Card } from '../ui/layout.tsx';
import { Outcome } from '../ui/Notice.tsx';

async function saveBundle(): Promise<Reply<string>> {
  const { fileName, text } = await valueOf(bridge.supportBundle());
  return { ok: true, value: await save(new Blob([text]), fileName, 'application/json') };
}

export function SupportCard(): ReactNode {
  const { reply, pending, run } = useAction<string>();
  return (
    <Card title="Support">
      <p>
        One file for whoever helps you with a fault: versions, settings and the diagnostic log. It holds no keys and no
        history, but does name hosts and paths. Nothing is sent anywhere.
      </p>
      <div>
        <button type="button" className="button" disabled={pending} onClick={() => run(saveBundle)}>
          Save a support bundle
        </button>
      </div>
      <Outcome reply={reply} done={reply?.ok ? `Saved ${reply.value}. Read it before you send it.` : undefined} />
    </Card>
  );
}
