import { Box } from '@mui/material';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, Suspense, useMemo } from 'react';
import { Navigate, Route, Routes, useLocation } from 'react-router';
import { createTimeFormatter } from '../../main/shared/format/time.ts';
import { api } from '../bridge/api.ts';
import { CaseDialogProvider } from '../components/cases/case-requests.tsx';
import { TimeFormatterContext } from '../components/Time.tsx';
import { DropTarget } from './DropTarget.tsx';
import { ErrorBoundary } from './ErrorBoundary.tsx';
import { Navigation } from './Navigation.tsx';
import { SCREENS } from './screens.ts';
import { useNotifications } from './use-notifications.ts';

export function Shell(): ReactNode {
  const { pathname } = useLocation();
  const timeZone = useQuery(api.settings.get.queryOptions()).data?.timeZone ?? 'UTC';
  const timeFormatter = useMemo(() => createTimeFormatter(timeZone), [timeZone]);
  useNotifications();
  return (
    <TimeFormatterContext value={timeFormatter}>
      <DropTarget>
        <Navigation />
        <Box
          component="main"
          sx={{
            flex: 1,
            minWidth: 0,
            m: 1,
            ml: 0,
            overflow: 'hidden',
            border: 1,
            borderColor: 'divider',
            borderRadius: '10px',
            bgcolor: 'background.default',
          }}
        >
          {/* Outside the keyed boundary, so that the previous screen stays until the next one's code has loaded. */}
          <Suspense>
            <ErrorBoundary key={pathname}>
              <CaseDialogProvider>
                <Routes>
                  {SCREENS.map(({ path, Component }) => (
                    <Route key={path} path={path} element={<Component />} />
                  ))}
                  <Route path="*" element={<Navigate to={SCREENS[0].path} replace />} />
                </Routes>
              </CaseDialogProvider>
            </ErrorBoundary>
          </Suspense>
        </Box>
      </DropTarget>
    </TimeFormatterContext>
  );
}
