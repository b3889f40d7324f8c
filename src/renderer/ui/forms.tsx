import { Check, Copy, Search } from 'lucide-react';
import { useId, useState, type ComponentProps, type ReactNode } from 'react';
import { messageOf } from '../../shared/refusal.ts';
import { latestFailure } from '../state/failures.ts';
import { Text } from './Text.tsx';

interface FormProps {
  onSubmit: (values: FormData, form: HTMLFormElement) => void;
  children: ReactNode;
}

/** Unlike a form action, this keeps what was typed when the console refuses it. */
export function Form({ onSubmit, children }: FormProps): ReactNode {
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(new FormData(event.currentTarget), event.currentTarget);
      }}
    >
      {children}
    </form>
  );
}

export function textOf(values: FormData, name: string): string {
  const value = values.get(name);
  return typeof value === 'string' ? value : '';
}

export function Field({
  label,
  hint,
  ...input
}: { label: string; hint?: string } & ComponentProps<'input'>): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <input id={id} aria-describedby={hint && `${id}-hint`} autoComplete="off" spellCheck={false} {...input} />
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

/** A checkbox or a radio button with its label. */
export function Choice({ children, ...input }: ComponentProps<'input'>): ReactNode {
  return (
    <label className="choice">
      <input {...input} />
      <span>{children}</span>
    </label>
  );
}

interface SearchProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

export function SearchBox({ label, value, onChange }: SearchProps): ReactNode {
  return (
    <div className="search">
      <Search />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={500}
        spellCheck={false}
        value={value}
        onChange={(event) => {
          onChange(event.target.value);
        }}
      />
    </div>
  );
}

export function Copyable({ name, text }: { name: string; text: string }): ReactNode {
  const [copied, setCopied] = useState<string | null>(null);
  function copy(): void {
    navigator.clipboard.writeText(text).then(
      () => {
        setCopied(text);
      },
      (error: unknown) => {
        latestFailure.set(`Nothing was copied, so select the text and copy it yourself: ${messageOf(error)}`);
      },
    );
  }
  return (
    <div className="copyable">
      <code>
        <Text>{text}</Text>
      </code>
      <button type="button" className="button" onClick={copy}>
        {copied === text ? <Check /> : <Copy />}
        {copied === text ? 'Copied' : 'Copy'} <span className="unseen">{name}</span>
      </button>
    </div>
  );
}
