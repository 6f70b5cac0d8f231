// NIGHTJAR_KILLS sets the kill count and NIGHTJAR_SEED the random seed. NIGHTJAR_HOST=electron tests the desktop app.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import pidtree from 'pidtree';
import { expect, onTestFinished, test } from 'vitest';
import { findUsableElectron } from '../../main/app/cli/electron-binary.ts';
import { listStaleSourceIds } from '../../main/features/scoring/scoring-config.ts';
import { Random } from '../../main/ml/random.ts';
import { withWorkspace } from '../../main/storage/workspace.ts';
import { type AppDriver, startAppDriver } from '../support/app-driver.ts';
import { scratchDirectory } from '../support/temp-files.ts';
import { ACTIVITIES, performActionsUntilKilled, populateWorkspace, type RoundContext } from './activities.ts';
import { expectConsistentWorkspace, listOrphanedFiles } from './invariants.ts';

const KILL_COUNT = Number(process.env.NIGHTJAR_KILLS ?? 200);
const SEED = Number(process.env.NIGHTJAR_SEED ?? 1);
const KILLS_PER_WORKSPACE = 40;
const POLL_OPTIONS = { timeout: 60_000 };
const electron = process.env.NIGHTJAR_HOST === 'electron' ? findUsableElectron() : undefined;
if (process.env.NIGHTJAR_HOST === 'electron' && !electron) throw new Error('Electron needs its binary and a display');
const TARGET_ROLES = electron ? ['job', 'workspace', 'window', 'main', 'all'] : ['job', 'main', 'all'];

const isFatalToApp = (targetRole: string) => targetRole === 'main' || targetRole === 'all';

function isAlive(pid: number) {
  try {
    return !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

function killProcess(pid: number) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** Kills the processes of `targetRole`; returns false if there were none. No process may outlive the main one. */
async function killTarget(app: AppDriver, targetRole: string, processes: { pid: number; role: string }[]) {
  if (!isFatalToApp(targetRole))
    return (
      processes.filter(({ pid, role }) => role === targetRole && isAlive(pid)).map(({ pid }) => killProcess(pid))
        .length > 0
    );
  // Suspends the main process first, so that it spawns no child while the tree is being listed.
  process.kill(app.pid, 'SIGSTOP');
  if (targetRole === 'all') for (const { pid, role } of processes) if (role !== 'main') killProcess(pid);
  const allPids = await pidtree(app.pid, { root: true });
  (targetRole === 'all' ? allPids : [app.pid]).forEach(killProcess);
  await expect.poll(() => allPids.filter(isAlive), POLL_OPTIONS).toEqual([]);
  return true;
}

/** A random delay rarely hits a commit, which takes milliseconds, so half the kills are triggered by a file change. */
function waitForKillTime(workspace: string, random: Random, durationMs: number, signal: AbortSignal) {
  const usesTimer = random.next() < 0.5;
  const fraction = random.next();
  const targetChangeCount = 1 + random.below(4);
  if (usesTimer) return setTimeout(fraction * durationMs);
  const watchedDirectories = ['flows', 'scores', 'models']
    .map((name) => path.join(workspace, name))
    .filter(fs.existsSync);
  let changeCount = 0;
  const changed = new Promise((resolve) => {
    for (const directory of watchedDirectories)
      fs.watch(directory, { signal }, () => ++changeCount === targetChangeCount && resolve(null));
  });
  return Promise.race([changed, setTimeout(durationMs * (0.8 + fraction / 5))]);
}

/** Runs an activity and kills a process during it. Returns false if it finished first or no such process existed. */
async function runRound(
  context: RoundContext,
  workspace: string,
  activity: string,
  targetRole: string,
  durationsMs: Record<string, number>,
) {
  const { app, random } = context;
  const runActivity = await ACTIVITIES[activity](context);
  const roundController = new AbortController();
  const startedAt = performance.now();
  context.isRunning = () => !roundController.signal.aborted;
  const ignoreErrorsAfterKill = (promise: Promise<unknown>) =>
    promise.catch((error) => (context.isRunning() ? Promise.reject(error) : null));
  let processes = await app.listProcesses();
  const trackProcesses = async () => {
    for (; context.isRunning(); await setTimeout(200)) processes = await app.listProcesses();
  };
  const finished = runActivity().then(async () => {
    await app.waitUntilIdle();
    if (context.isRunning()) durationsMs[activity] = performance.now() - startedAt;
  });
  const killTime =
    activity in durationsMs
      ? waitForKillTime(workspace, random, durationsMs[activity], roundController.signal)
      : new Promise(() => {});
  const tasks = [finished, performActionsUntilKilled(context), trackProcesses()].map(ignoreErrorsAfterKill);
  const isKillTime = await Promise.race([killTime.then(() => true), ...tasks.map((task) => task.then(() => false))]);
  roundController.abort();
  const didKill = isKillTime && (await killTarget(app, targetRole, processes));
  if (!didKill || targetRole === 'job') await Promise.all(tasks);
  return didKill;
}

/** Electron restarts the workspace process or page automatically, and calls made meanwhile are lost. */
async function expectResponsive(app: AppDriver) {
  const isResponsive = () => Promise.race([app.query('jobs.list').then(Boolean, () => false), setTimeout(1000, false)]);
  await expect.poll(isResponsive, POLL_OPTIONS).toBe(true);
}

const batches = Array.from(
  { length: Math.ceil(KILL_COUNT / KILLS_PER_WORKSPACE) },
  (_, index) => index * KILLS_PER_WORKSPACE,
);

test.each(batches)(
  'decisions survive, sources stay consistent and the app recovers, starting at kill %i',
  { timeout: 3_600_000 },
  async (firstKillIndex) => {
    const directory = scratchDirectory();
    const random = new Random(SEED * 1000 + firstKillIndex);
    const durationsMs = {};
    const acknowledged = [];
    const workspace = path.join(directory, 'workspace');
    let app = await startAppDriver(workspace, electron);
    onTestFinished(async () => (await pidtree(app.pid, { root: true }).catch(() => [])).forEach(killProcess));
    await populateWorkspace(app, directory);
    const activityNames = Object.keys(ACTIVITIES);
    for (
      let killCount = firstKillIndex, roundIndex = 0;
      killCount < Math.min(KILL_COUNT, firstKillIndex + KILLS_PER_WORKSPACE);
      roundIndex++
    ) {
      const activity = activityNames[killCount % activityNames.length];
      const targetRole = TARGET_ROLES[killCount % TARGET_ROLES.length];
      const context = { app, directory, round: roundIndex, random, acknowledged, isRunning: () => true };
      if (!(await runRound(context, workspace, activity, targetRole, durationsMs))) continue;
      console.log(`Kill ${++killCount}: ${targetRole}, during ${activity}; ${acknowledged.length} decisions so far`);
      if (isFatalToApp(targetRole)) {
        // Checks a copy, so that the app is the first to open the crashed workspace.
        fs.cpSync(workspace, `${workspace}-copy`, { recursive: true });
        await withWorkspace(`${workspace}-copy`, expectConsistentWorkspace);
        fs.rmSync(`${workspace}-copy`, { recursive: true });
        app = await startAppDriver(workspace, electron);
      }
      await expectResponsive(app);
      expect(
        (await app.waitUntilIdle()).filter(({ errorMessage }) => !errorMessage.endsWith('stopped unexpectedly')),
      ).toEqual([]);
      await withWorkspace(workspace, async (opened) => {
        const { db } = opened;
        await expectConsistentWorkspace(opened);
        const selectSummary = db.prepare('SELECT summary FROM audit WHERE id = ?').pluck();
        expect(
          acknowledged.filter(
            ({ actionId, summary, isStored }) => selectSummary.get(actionId) !== summary || !isStored(db),
          ),
        ).toEqual([]);
        expect(listStaleSourceIds(db)).toEqual([]);
        await expect.poll(() => listOrphanedFiles(opened), POLL_OPTIONS).toEqual([]);
      });
    }
    expect(acknowledged.length).toBeGreaterThan(0);
    await app.close();
  },
);
