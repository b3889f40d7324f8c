import { expect, test } from 'vitest';
import { redact } from './secrets.ts';

test('the end of a private key is blanked when its beginning has been cut off', () => {
  expect(redact('c2Vjb25kIGxpbmU\ndGhpcmQ=\n-----END OPENSSH PRIVATE KEY-----\ndone\n', [])).toBe('[redacted]\ndone\n');
});

test('a secret given as the word after an option is blanked', () => {
  expect(redact('plan.py --api-key abcd1234 --db-password hunter22 --max-tokens 4096 --token --fast', [])).toBe(
    'plan.py --api-key [redacted] --db-password [redacted] --max-tokens 4096 --token --fast',
  );
});
