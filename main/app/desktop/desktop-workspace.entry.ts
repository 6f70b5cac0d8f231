import type { MessagePortMain } from 'electron';
import { formatError } from '../../shared/errors.ts';
import { openWorkspace } from '../../storage/workspace.ts';
import { Service } from '../service.ts';
import { createDesktopPlatform } from './desktop-platform.ts';
import { connectMainServices } from './main-service-client.ts';
import type { ToMain, ToWorkspace } from './messages.ts';

const postToMain = (message: ToMain): void => process.parentPort.postMessage(message);

function connectPort(service: Service, port: MessagePortMain): void {
  const connection = service.connect((text) => port.postMessage(text));
  port.on('message', ({ data }) => connection.receive(data));
  port.on('close', connection.close);
  port.start();
}

connectMainServices();

try {
  const service = new Service(openWorkspace(process.argv[2]), createDesktopPlatform());
  process.parentPort.on('message', ({ data, ports }: { data: ToWorkspace; ports: MessagePortMain[] }) => {
    if (data.type === 'page') connectPort(service, ports[0]);
    if (data.type === 'close') void service.close().finally(() => process.exit());
  });
  postToMain({ type: 'opened' });
} catch (error) {
  postToMain({ type: 'refused', cause: formatError(error) });
}
