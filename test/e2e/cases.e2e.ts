import fs from 'node:fs';
import path from 'node:path';
import { getResourcePath } from '../../main/platform/paths.ts';
import { runNightjar } from '../support/command.ts';
import { createTcpConnection, START_US } from '../support/traffic/packets.ts';
import { createSocksFlow, createWireGuardFlow, saveCapture } from '../support/traffic/tunnels.ts';
import { expect, expectAccessible, goToRoute, test } from './fixture.ts';

const NOTE =
  '## Seen\n\nIt said “你好” in `wg0` <b>twice</b>.\n\n- [ ] Call back\n- Plain item\n\n![remote](http://127.0.0.1:9/pixel.png)';

test('an analyst escalates an alert, adds hunt results to the case, and exports a PDF report', async ({
  startApp,
  directory,
  workspace,
}) => {
  const capture = saveCapture(directory, 'office.pcap', [
    ...[0, 1].map((index) =>
      createWireGuardFlow(['10.0.0.1', 40_000 + index], ['203.0.113.9', 51820], START_US + index * 60e6),
    ),
    createSocksFlow(['10.0.0.2', 40_000], ['198.51.100.3', 1080], START_US - 60e6),
    createTcpConnection(['10.0.0.1', 41_000], ['192.0.2.80', 80], [200, { reply: 900 }]),
  ]);
  expect(runNightjar(['import', capture, '--workspace', workspace]).status).toBe(0);
  const app = await startApp();
  const { page } = app;
  const getButton = (name: string) => page.getByRole('button', { name, exact: true });
  const getTab = (name: string) => page.getByRole('tab', { name, exact: true });
  const dialog = page.getByRole('dialog');

  await test.step('escalate the alert', async () => {
    await goToRoute(page, '/triage?host=10.0.0.1');
    await expect(page.getByRole('list', { name: 'Observed in the traffic' })).toContainText('WireGuard');
    await page.keyboard.press('e');
    await expect(dialog.getByLabel('Title')).toHaveValue('WireGuard on 10.0.0.1');
    await dialog.getByRole('combobox', { name: 'Template' }).click();
    await page.getByRole('option', { name: 'Unapproved VPN or proxy' }).click();
    await dialog.getByLabel('Title').press('Enter');
    await expect(getTab('Escalated 1')).toBeVisible();
    await expect(getTab('Open 0')).toBeVisible();
  });

  await test.step('add the other flows of the host from Hunt', async () => {
    await goToRoute(page, `/hunt?q=${encodeURIComponent('ip:10.0.0.1 AND verdict:benign')}`);
    await getButton('192.0.2.80').first().waitFor();
    await getButton('Add to a case').click();
    await getButton('Existing case').click();
    await dialog.getByRole('radio', { name: '#1 WireGuard on 10.0.0.1' }).check();
    await getButton('Add').click();
    await expect(page.getByText('Added 1 flow to case 1')).toBeVisible();

    await getButton('10.0.0.1').first().click();
    await page.getByRole('menuitem', { name: 'Add to a case…' }).click();
    await dialog.getByLabel('Title').fill('Lost laptop');
    await getButton('Add').click();
    await expect(dialog).toBeHidden();
    await goToRoute(page, '/hosts/10.0.0.1');
    await page.getByRole('region', { name: 'Cases' }).getByRole('link', { name: '#1 WireGuard' }).click();
  });

  await test.step('add a technique, complete a task and write a note', async () => {
    await expect(page.getByRole('region', { name: 'Related cases' })).toContainText('Lost laptop');
    await getButton('T1572 Protocol Tunneling').click();
    await page.getByRole('checkbox', { name: 'Ask the user' }).click();
    await expect(page.getByText('1 of 4 done')).toBeVisible();

    await page.getByLabel('New note', { exact: true }).fill(NOTE);
    await getButton('Image').click();
    await app.chooseFiles([getResourcePath('icons/icon.png')], () =>
      page.getByRole('menuitem', { name: 'From a file…' }).click(),
    );
    await expect(page.getByLabel('New note', { exact: true })).toHaveValue(/icon\.png/);
    await getButton('Add note').click();
    const note = page.getByRole('article');
    await expect(note).toContainText('It said “你好” in wg0 <b>twice</b>.');
    await expect(note.getByText('Call back')).toHaveCSS('list-style-type', 'none');
    await expect(note.getByText('Plain item')).toHaveCSS('list-style-type', 'disc');
    await expect(note.locator('img')).toHaveAttribute('src', /^data:image\/png/);
    await expectAccessible(page);
  });

  await test.step('move a flow to another case, and undo the move', async () => {
    await getTab('Evidence 2').click();
    await page.getByRole('button', { name: /WireGuard on 10.0.0.1/ }).click();
    const flows = page.getByRole('table', { name: 'Flows of WireGuard' }).getByRole('button');
    await flows.first().click();
    await getButton('Move this flow…').click();
    await getButton('Existing case').click();
    await dialog.getByRole('radio', { name: '#2 Lost laptop' }).check();
    await getButton('Move').click();
    await expect(flows).toHaveCount(1);
    await getButton('Undo').click();
    await expect(flows).toHaveCount(2);
    await expectAccessible(page);
    await getTab('Timeline').click();
    await expect(page.getByRole('tabpanel')).toContainText('Undid: Moved 1 flow from case 1 to case 2');
  });

  await test.step('add a timeline event that precedes the traffic', async () => {
    await getButton('Add an event…').click();
    await dialog.getByLabel('What happened').fill('The badge was used');
    await dialog.getByLabel('When').fill('2024-04-30 08:00');
    await getButton('Save').click();
    await expect(page.getByRole('tabpanel').getByRole('listitem').first()).toContainText('The badge was used');
  });

  await test.step('close and export the case', async () => {
    await getButton('Close case…').click();
    await dialog.getByRole('radio', { name: 'True positive' }).check();
    await dialog.getByLabel('Conclusion').fill('A personal VPN.');
    await page.mouse.click(5, 300);
    await expect(dialog.getByLabel('Conclusion')).toHaveValue('A personal VPN.');
    await getButton('Close case').click();
    await expect(page.getByText('Closed: true positive')).toBeVisible();
    const file = path.join(directory, 'case.stix.json');
    await getButton('Export').click();
    await app.saveAs(file, () => page.getByRole('menuitem', { name: 'STIX 2.1 bundle' }).click());
    await expect(page.getByRole('tabpanel')).toContainText('Exported case 1');
    expect(fs.readFileSync(file, 'utf8')).toContain("[ipv4-addr:value = '203.0.113.9']");
    expect(fs.readFileSync(file, 'utf8')).toContain('T1572');
  });

  await test.step('configure the report, issue it, and save it as a PDF', async () => {
    await page.getByRole('link', { name: 'Report', exact: true }).click();
    const preview = page.getByRole('document', { name: 'Preview' });
    await expect(preview.getByRole('heading', { level: 1 })).toHaveText('WireGuard on 10.0.0.1');
    await expect(preview.getByText('<b>twice</b>')).toBeVisible();
    await page.getByRole('checkbox', { name: 'Analyst’s notes' }).uncheck();
    await page.getByRole('checkbox', { name: 'Pseudonymise' }).check();
    await expect(preview.getByRole('heading', { level: 1 })).toHaveText('WireGuard on Host-1');
    await expect(preview.getByText('<b>twice</b>')).toBeHidden();
    await expectAccessible(page);

    await getButton('Sign off…').click();
    await dialog.getByLabel('Reviewer’s name').fill('Team lead');
    await getButton('Sign off').click();
    await expect(page.getByText('Signed off by Team lead')).toBeVisible();
    await getButton('Issue…').click();
    await getButton('Issue').click();
    await expect(preview.getByText('Case 1 · Issued')).toBeVisible();

    const file = path.join(directory, 'report.pdf');
    await app.saveAs(file, () => getButton('Save PDF').click());
    await expect(page.getByText('Save the report as PDF: done')).toBeVisible();
    const pdf = fs.readFileSync(file, 'latin1');
    expect(pdf).toMatch(/^%PDF-/);
    expect(pdf.match(/\/Type \/Page\b/g)?.length).toBeGreaterThan(2);
  });
});
