import { Component, type ReactNode } from 'react';
import { messageOf } from '../../shared/refusal.ts';
import { bridge } from '../bridge.ts';
import { attempt } from '../state/actions.ts';
import { Notice } from './Notice.tsx';
import { Text } from './Text.tsx';

interface Props {
  /** What failed, such as "The fleet screen". */
  part: string;
  children: ReactNode;
}

/** Keeps a fault in one part from taking the stop control down with it. */
export class ErrorBoundary extends Component<Props, { error: string | null }> {
  override state: { error: string | null } = { error: null };

  static getDerivedStateFromError(error: unknown): { error: string } {
    return { error: messageOf(error) };
  }

  override componentDidCatch(error: unknown): void {
    const text = `${this.props.part}: ${(error instanceof Error ? error.stack : null) ?? messageOf(error)}`;
    void attempt(() => bridge.logScreenFault({ text: text.slice(0, 4000) }));
  }

  readonly #retry = (): void => {
    this.setState({ error: null });
  };

  override render(): ReactNode {
    if (this.state.error === null) return this.props.children;
    return (
      <div className="padded failed-part">
        <Notice tone="high">
          <strong>{this.props.part} could not be drawn.</strong> The stop control still works.{' '}
          <Text>{this.state.error}</Text>{' '}
          <button type="button" className="link" onClick={this.#retry}>
            Try again
          </button>
        </Notice>
      </div>
    );
  }
}
