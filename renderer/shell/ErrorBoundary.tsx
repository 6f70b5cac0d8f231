import ErrorIcon from '@mui/icons-material/ErrorOutlined';
import { Button } from '@mui/material';
import { Component, type ReactNode } from 'react';
import { formatError } from '../../main/shared/errors.ts';
import { EmptyState } from '../components/EmptyState.tsx';

interface State {
  errorMessage?: string;
}

/** Confines a rendering error to the current screen. */
export class ErrorBoundary extends Component<{ children: ReactNode }, State> {
  override state: State = {};

  static getDerivedStateFromError(error: unknown): State {
    return { errorMessage: formatError(error) };
  }

  override render(): ReactNode {
    if (this.state.errorMessage === undefined) return this.props.children;
    return (
      <EmptyState
        icon={ErrorIcon}
        title="This screen could not be shown"
        actions={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        {this.state.errorMessage}
      </EmptyState>
    );
  }
}
