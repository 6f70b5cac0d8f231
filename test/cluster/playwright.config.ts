import { defineConfig } from '@playwright/test';
import e2eConfig from '../e2e/playwright.config.ts';

export default defineConfig({
  ...e2eConfig,
  globalSetup: '../e2e/choose-host.ts',
  timeout: 600_000,
  expect: { timeout: 90_000 },
});
