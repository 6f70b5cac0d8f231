import type { Verdict } from '../../shared/flows/verdicts.ts';

export interface Provider {
  service: string;
  verdict: Verdict;
  /** Its domains. A name under one of them is its web site or API, unless `tunnel` matches. */
  domains: string[];
  /** The names of the servers that carry its tunnels. */
  tunnel?: RegExp;
}

function createProviderFactory(verdict: Verdict): (service: string, domains: string, tunnel?: RegExp) => Provider {
  return (service, domains, tunnel) => ({ service, verdict, domains: domains.split(' '), tunnel });
}

const vpn = createProviderFactory('vpn');
const proxy = createProviderFactory('proxy');
const tor = createProviderFactory('tor');
const i2p = createProviderFactory('i2p');

export const PROVIDERS: Provider[] = [
  tor('Snowflake', 'torproject.net bamsoftware.com freehaven.net', /^(?:\d+\.)?snowflake(?:-broker)?\./),
  tor('meek', 'azureedge.net', /^meek\./),
  tor('Tor', 'torproject.org'),
  i2p('I2P', 'geti2p.net i2p2.de i2p2.no i2p-projekt.de i2pgit.org i2pd.xyz i2pd.website'),
  vpn('Opera VPN', 'sec-tunnel.com opera-proxy.net', /^(?!api|www)[a-z]{2,3}\d*\./),
  vpn('Cloudflare WARP', 'cloudflareclient.com', /^(?:[\w-]*masque[\w-]*|engage)\./),
  vpn('Tailscale', 'tailscale.com tailscale.io', /^derp[\w-]*\./),
  vpn('SoftEther', 'softether.net opengw.net vpnazure.net sedns.cn', /^(?!www\.)[\w-]+\.(?:v[46]\.)?\w+\.\w+$/),
  vpn('SoftEther', 'softether.org softether-network.net vpngate.net'),
  vpn('GlobalProtect', 'gpcloudservice.com', /\.gw\.gpcloudservice\.com$/),
  vpn('Azure VPN', 'azure.com', /\.vpn\.azure\.com$/),
  vpn(
    'NordVPN',
    'nordvpn.com nordvpn.net nordcdn.com nordhold.net',
    /^(?:[a-z]{2,5}-)?[a-z]{2,5}\d+\.(?:proxy\.)?nordvpn|\.(?:socks|wg)\.nordhold\.net$/,
  ),
  vpn('Surfshark', 'surfshark.com surfsharkstatus.com', /\.prod\.surfshark\.com$/),
  vpn('Proton VPN', 'protonvpn.com protonvpn.ch protonvpn.net', /^(?:node-)?[a-z]{2}-[\w-]*\d+\.protonvpn\./),
  vpn('Mullvad', 'mullvad.net', /\.relays\.mullvad\.net$|^[a-z]{2}\d*-[\w-]*(?:wg|ovpn|wireguard|br)[\w-]*\./),
  vpn('ExpressVPN', 'expressvpn.com expressapisv2.net expressnetw.com xvtest.net', /\.expressnetw\.com$/),
  vpn('Private Internet Access', 'privateinternetaccess.com piaservers.net privacy.network', /\.privacy\.network$/),
  vpn('CyberGhost', 'cyberghostvpn.com cg-dialup.net', /\.cg-dialup\.net$/),
  vpn('Windscribe', 'windscribe.com whiskergalaxy.com totallyacdn.com', /^[a-z]{2,3}(?:-[a-z]+)?-\d+(?:-wg|-ike)?\./),
  vpn('TunnelBear', 'tunnelbear.com polargrizzly.com lazerpenguin.com', /\.lazerpenguin\.com$/),
  vpn('IPVanish', 'ipvanish.com', /^[a-z]{3}-[a-z]\d+\./),
  vpn('VyprVPN', 'vyprvpn.com goldenfrog.com', /^[a-z]{2}\d+\.(?:vpn\.|vyprvpn)/),
  vpn('hide.me', 'hide.me hideservers.net', /\.hideservers\.net$/),
  vpn('IVPN', 'ivpn.net', /\.(?:gw|wg)\.ivpn\.net$/),
  vpn('AirVPN', 'airvpn.org airdns.org', /\.vpn\.airdns\.org$/),
  vpn('PureVPN', 'purevpn.com pointtoserver.com ptoserver.com', /toserver\.com$/),
  vpn('TorGuard', 'torguard.net torguard.com torguardvpnaccess.com', /\.torguardvpnaccess\.com$/),
  vpn('FastestVPN', 'fastestvpn.com jumptoserver.com', /\.jumptoserver\.com$/),
  vpn('PrivadoVPN', 'privado.io', /\.vpn\.privado\.io$/),
  vpn('CactusVPN', 'cactusvpn.com', /^[a-z]{2}\d*\.cactusvpn/),
  vpn('Hotspot Shield', 'hotspotshield.com anchorfree.com anchorfree.net northghost.com'),
  vpn('Psiphon', 'psiphon.ca psiphon3.com psiphon3.net'),
  vpn('Lantern', 'getlantern.org lantern.io getiantem.org'),
  vpn('Ultrasurf', 'ultrasurf.us ultrareach.com'),
  vpn('Hola', 'hola.org holavpn.net', /^zagent\d+\./),
  vpn('ZeroTier', 'zerotier.com'),
  vpn('Hamachi', 'hamachi.cc vpn.net'),
  proxy('iCloud Private Relay', 'icloud.com apple-dns.net', /^mask(?:-h2|-t)?\./),
];

/** Domains that also host unrelated services, so only their `tunnel` names count. */
export const SHARED_DOMAINS: readonly string[] = ['azureedge.net', 'azure.com', 'icloud.com', 'apple-dns.net'];
