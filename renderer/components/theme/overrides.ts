import { alpha, type CSSObject, type Theme, type ThemeOptions } from '@mui/material';

const CONTROL_HEIGHT = 30;

function getOverlayStyle({ theme: { palette } }: { theme: Theme }): CSSObject {
  return {
    backgroundColor: palette.background.raised,
    border: `1px solid ${palette.divider}`,
    borderRadius: 8,
    boxShadow: `0 12px 32px ${alpha('#05070d', palette.mode === 'dark' ? 0.55 : 0.14)}`,
  };
}

function getOutlineColor({ palette }: Theme): string {
  return alpha(palette.text.secondary, 0.32);
}

/** Makes MUI's controls flat and dense, so that screens need no styling of their own. */
export const overrides: ThemeOptions['components'] = {
  MuiCssBaseline: {
    styleOverrides: ({ palette }) => ({
      'html, body, #root': { height: '100%' },
      body: { overflow: 'hidden' },
      'table, [role=grid]': { fontVariantNumeric: 'tabular-nums' },
      ':focus-visible, .MuiButtonBase-root.Mui-focusVisible': {
        outline: `2px solid ${palette.primary.main}`,
        outlineOffset: -2,
      },
      '::-webkit-scrollbar': { width: 10, height: 10 },
      '::-webkit-scrollbar-corner': { background: 'none' },
      '::-webkit-scrollbar-thumb': {
        background: `${alpha(palette.text.secondary, 0.35)} padding-box`,
        border: '2px solid transparent',
        borderRadius: 5,
      },
    }),
  },
  MuiButtonBase: { defaultProps: { disableRipple: true } },
  MuiButton: {
    defaultProps: { size: 'small', variant: 'outlined', disableElevation: true },
    styleOverrides: {
      root: ({ theme }) => ({
        minHeight: CONTROL_HEIGHT,
        minWidth: 0,
        padding: '2px 10px',
        fontSize: 12.5,
        whiteSpace: 'nowrap',
        flexShrink: 0,
        variants: [
          {
            props: { variant: 'outlined', color: 'primary' },
            style: {
              color: theme.palette.text.primary,
              borderColor: getOutlineColor(theme),
              '&:hover': { backgroundColor: theme.palette.action.hover },
            },
          },
        ],
      }),
      startIcon: { marginRight: 6, '& > :nth-of-type(1)': { fontSize: 16 } },
      endIcon: { marginLeft: 6, '& > :nth-of-type(1)': { fontSize: 16 } },
    },
  },
  MuiIconButton: { defaultProps: { size: 'small' }, styleOverrides: { root: { borderRadius: 6 } } },
  MuiSvgIcon: { styleOverrides: { fontSizeMedium: { fontSize: 18 }, fontSizeSmall: { fontSize: 16 } } },
  MuiToggleButtonGroup: { defaultProps: { size: 'small' } },
  MuiToggleButton: {
    styleOverrides: {
      root: ({ theme }) => ({
        height: CONTROL_HEIGHT,
        padding: '0 10px',
        fontSize: 12.5,
        whiteSpace: 'nowrap',
        borderColor: getOutlineColor(theme),
        color: theme.palette.text.secondary,
        '&.Mui-selected, &.Mui-selected:hover': { backgroundColor: theme.palette.action.selected },
      }),
    },
  },
  MuiPaper: { defaultProps: { elevation: 0 }, styleOverrides: { root: { backgroundImage: 'none' } } },
  MuiPopover: { defaultProps: { transitionDuration: 0 }, styleOverrides: { paper: getOverlayStyle } },
  MuiMenu: { defaultProps: { transitionDuration: 0 }, styleOverrides: { list: { padding: 4 } } },
  MuiMenuItem: {
    defaultProps: { dense: true },
    styleOverrides: { root: { borderRadius: 4, minHeight: CONTROL_HEIGHT, padding: '4px 8px', gap: 8 } },
  },
  MuiListItemIcon: { styleOverrides: { root: { '&&': { minWidth: 24 } } } },
  MuiAutocomplete: {
    defaultProps: { size: 'small' },
    styleOverrides: {
      paper: getOverlayStyle,
      root: {
        '& .MuiOutlinedInput-root.MuiInputBase-sizeSmall': { paddingTop: 3.15, paddingBottom: 3.15, paddingLeft: 2 },
      },
    },
  },
  MuiDialog: { defaultProps: { transitionDuration: 0, fullWidth: true }, styleOverrides: { paper: getOverlayStyle } },
  MuiDialogTitle: { styleOverrides: { root: { padding: '16px 20px 8px' } } },
  MuiDialogContent: { styleOverrides: { root: { padding: '8px 20px' } } },
  MuiDialogActions: { styleOverrides: { root: { padding: '12px 20px 16px' } } },
  MuiTooltip: {
    defaultProps: { enterDelay: 400, disableInteractive: true },
    styleOverrides: {
      tooltip: ({ theme }) => ({
        ...getOverlayStyle({ theme }),
        color: theme.palette.text.primary,
        fontSize: 12,
        fontWeight: 400,
      }),
    },
  },
  MuiTextField: { defaultProps: { size: 'small' } },
  MuiFormControl: { defaultProps: { size: 'small' } },
  MuiSelect: { defaultProps: { size: 'small' } },
  // Labels are placed above their fields instead of floating in the border.
  MuiInputLabel: {
    defaultProps: { shrink: true },
    styleOverrides: {
      root: { position: 'static', transform: 'none', maxWidth: '100%', marginBottom: 4, fontSize: 12, fontWeight: 550 },
    },
  },
  MuiInputBase: { styleOverrides: { input: { '&:focus-visible': { outline: 0 } } } },
  MuiOutlinedInput: {
    defaultProps: { notched: false, size: 'small' },
    styleOverrides: {
      root: ({ theme }) => ({
        backgroundColor: theme.palette.background.default,
        '&.Mui-focused .MuiOutlinedInput-notchedOutline': { borderWidth: 1 },
        '&.MuiInputBase-multiline': { padding: 0 },
        '&.MuiInputBase-adornedStart': { paddingLeft: 8, input: { paddingLeft: 0 } },
      }),
      input: { padding: '5.65px 10px' },
      notchedOutline: ({ theme }) => ({ borderColor: getOutlineColor(theme), legend: { maxWidth: 0 } }),
    },
  },
  MuiFormHelperText: { styleOverrides: { root: { marginLeft: 0, marginRight: 0 } } },
  MuiCheckbox: {
    defaultProps: { size: 'small' },
    styleOverrides: { root: ({ theme }) => ({ padding: 4, borderRadius: 4, color: theme.palette.text.disabled }) },
  },
  MuiRadio: { defaultProps: { size: 'small' }, styleOverrides: { root: { padding: 4 } } },
  MuiSwitch: { defaultProps: { size: 'small' } },
  MuiFormControlLabel: { styleOverrides: { root: { marginLeft: -4, gap: 4 } } },
  MuiChip: {
    defaultProps: { size: 'small' },
    styleOverrides: { root: { height: 22, borderRadius: 5, fontSize: 11.5, fontWeight: 500 } },
  },
  MuiLink: {
    defaultProps: { underline: 'hover' },
    // Within a paragraph, colour alone does not identify a link.
    styleOverrides: { root: { 'p > &': { textDecoration: 'underline' } } },
  },
  MuiTabs: { styleOverrides: { root: { minHeight: 36 } } },
  MuiTab: {
    styleOverrides: {
      root: ({ theme }) => ({
        minHeight: 36,
        minWidth: 0,
        padding: '0 12px',
        '&.Mui-selected': { color: theme.palette.text.primary },
      }),
    },
  },
  MuiTable: { defaultProps: { size: 'small' } },
  MuiTableCell: {
    styleOverrides: {
      root: ({ theme }) => ({ padding: '6px 12px', borderColor: theme.palette.divider }),
      head: ({ theme }) => ({ color: theme.palette.text.secondary, fontSize: 11.5, whiteSpace: 'nowrap' }),
      stickyHeader: ({ theme }) => ({ backgroundColor: theme.palette.background.paper }),
    },
  },
  MuiLinearProgress: { styleOverrides: { root: { borderRadius: 2 } } },
  MuiAlert: { styleOverrides: { root: { padding: '2px 12px' }, icon: { fontSize: 18, alignItems: 'center' } } },
};
