export const MISSING_YEAR_WARNING = 'Its times name no year, so they are left out. Give the year to read them.';
