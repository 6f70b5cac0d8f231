import '@fontsource-variable/inter';
import '@fontsource-variable/jetbrains-mono';
import { CssBaseline, ThemeProvider } from '@mui/material';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { HashRouter } from 'react-router';
import { queryClient } from './bridge/api.ts';
import { CommandProvider } from './components/commands.tsx';
import { ToastProvider } from './components/toasts.tsx';
import { Shell } from './shell/Shell.tsx';
import { theme } from './components/theme/theme.ts';

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <ThemeProvider theme={theme} noSsr disableTransitionOnChange>
      <CssBaseline enableColorScheme />
      <QueryClientProvider client={queryClient}>
        <HashRouter>
          <CommandProvider>
            <ToastProvider>
              <Shell />
            </ToastProvider>
          </CommandProvider>
        </HashRouter>
      </QueryClientProvider>
    </ThemeProvider>
  </StrictMode>,
);
