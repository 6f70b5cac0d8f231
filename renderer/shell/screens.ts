import SourcesIcon from '@mui/icons-material/FolderOpenOutlined';
import InboxIcon from '@mui/icons-material/InboxOutlined';
import LabelIcon from '@mui/icons-material/LabelOutlined';
import HuntIcon from '@mui/icons-material/ManageSearch';
import ModelIcon from '@mui/icons-material/ModelTraining';
import ImagesIcon from '@mui/icons-material/PhotoLibraryOutlined';
import DashboardIcon from '@mui/icons-material/SpaceDashboardOutlined';
import CasesIcon from '@mui/icons-material/WorkOutlineOutlined';
import { type ComponentType, lazy } from 'react';
import type { Icon } from '../components/EmptyState.tsx';
import { OpenAlertsBadge } from '../features/alerts/OpenAlertsBadge.tsx';

export interface Screen {
  /** A route such as `/cases/:id`. */
  path: string;
  Component: ComponentType;
  /** Adds the screen to the navigation. Pressing `g` and then `key` opens it. */
  menu?: { title: string; icon: Icon; key: string; Badge?: ComponentType };
}

/** In navigation order. */
export const SCREENS: Screen[] = [
  {
    path: '/overview',
    Component: lazy(() => import('../features/overview/OverviewScreen.tsx')),
    menu: { title: 'Overview', icon: DashboardIcon, key: 'o' },
  },
  {
    path: '/triage',
    Component: lazy(() => import('../features/alerts/TriageScreen.tsx')),
    menu: { title: 'Triage', icon: InboxIcon, key: 't', Badge: OpenAlertsBadge },
  },
  {
    path: '/hunt',
    Component: lazy(() => import('../features/hunt/HuntScreen.tsx')),
    menu: { title: 'Hunt', icon: HuntIcon, key: 'h' },
  },
  { path: '/cases/:id?/report', Component: lazy(() => import('../features/reports/ReportScreen.tsx')) },
  {
    path: '/label',
    Component: lazy(() => import('../features/labelling/LabelScreen.tsx')),
    menu: { title: 'Label', icon: LabelIcon, key: 'l' },
  },
  { path: '/hosts/:address', Component: lazy(() => import('../features/hosts/HostScreen.tsx')) },
  {
    path: '/cases',
    Component: lazy(() => import('../features/cases/CasesScreen.tsx')),
    menu: { title: 'Cases', icon: CasesIcon, key: 'c' },
  },
  { path: '/cases/:id', Component: lazy(() => import('../features/cases/CaseScreen.tsx')) },
  {
    path: '/models',
    Component: lazy(() => import('../features/models/ModelsScreen.tsx')),
    menu: { title: 'Models', icon: ModelIcon, key: 'm' },
  },
  {
    path: '/images',
    Component: lazy(() => import('../features/images/ImagesScreen.tsx')),
    menu: { title: 'Images', icon: ImagesIcon, key: 'i' },
  },
  {
    path: '/sources',
    Component: lazy(() => import('../features/sources/SourcesScreen.tsx')),
    menu: { title: 'Sources', icon: SourcesIcon, key: 's' },
  },
];
