export const VERDICTS = ['benign', 'tor', 'vpn', 'i2p', 'proxy', 'attack'] as const;
export type Verdict = (typeof VERDICTS)[number];

/** How detection's verdict is shown. A flow with no finding has not been shown to be harmless. */
export const VERDICT_TITLES: Record<Verdict, string> = {
  benign: 'Not flagged',
  tor: 'Tor',
  vpn: 'VPN',
  i2p: 'I2P',
  proxy: 'Proxy',
  attack: 'Attack',
};

/** The label class for each verdict. An analyst can say that a flow is benign. These names are stored. */
export const VERDICT_CLASS_NAMES: Record<Verdict, string> = { ...VERDICT_TITLES, benign: 'Benign' };

/** Each verdict's colour on white: in the light theme, and in reports. */
export const VERDICT_COLORS: Record<Verdict, string> = {
  benign: '#565f71',
  tor: '#7038d1',
  vpn: '#047053',
  i2p: '#7f5900',
  proxy: '#0b60ad',
  attack: '#b42323',
};

/** From least to most severe. */
export const SEVERITIES = ['low', 'medium', 'high', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** Application categories of the traffic inside a tunnel. */
export const CATEGORIES = [
  'audio-streaming',
  'browsing',
  'chat',
  'email',
  'file-transfer',
  'p2p',
  'video-streaming',
  'voip',
] as const;
export type Category = (typeof CATEGORIES)[number] | 'unknown';

export interface Reason {
  /** The kind of evidence or the model, such as `tor-cells`. */
  kind: string;
  /** An observation is what the packets show; an inference is a model's estimate, and is worded as one. */
  basis: 'observation' | 'inference';
  /** One sentence in plain words. */
  text: string;
  /** The probability that the verdict is correct given only this reason. */
  confidence: number;
}

export function formatConfidence(confidence: number): string {
  if (confidence >= 0.9) return 'Strong';
  return confidence >= 0.5 ? 'Moderate' : 'Weak';
}
