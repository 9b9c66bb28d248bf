// The shapes that the server's calls return. Amounts arrive as finished text, and shares in
// thousandths, so the page does no arithmetic on money.

import type { Child } from "./dom.js";

export interface Calls {
  overview: Overview;
  tree: Tree;
  inbox: Inbox;
  activity: Activity;
  csv: { csv: string };
  preview: Preview;
  quick_start: QuickStart;
  act: Acted;
  submit: { signature: string };
}

export interface View {
  content: Child[];
  /** Called on opening, after each action, and on every poll. */
  refresh?(vault: Vault): Promise<void>;
}

export interface Overview {
  cluster: string;
  sandbox: boolean;
  mainnet: boolean;
  signer: string | null;
  vaults: string[];
  vault: Vault | null;
  poll_ms: number;
}

export interface Vault {
  address: string;
  guardian: string;
  frozen: boolean;
  exposure: string;
  exposure_share: number;
  exposure_note: string;
  total: string;
  total_note: string;
  assets: Asset[];
  shares: Asset[];
  programs: Program[];
  waiting: number;
}

export interface Asset {
  mint: string;
  symbol: string;
  balance: string;
  value: string | null;
  note: string;
  enabled: boolean;
}

export interface Program {
  address: string;
  name: string | null;
}

export interface Tree {
  rows: Row[];
  note: string;
}

export type Row = { rails: ("fork" | "last" | "through" | "blank")[] } & (Node | More);

export interface More {
  kind: "more";
  parent: string;
  shown: number;
  hidden: number;
}

export interface Node {
  kind: "node";
  address: string;
  agent: string;
  name: string;
  root: boolean;
  status: "active" | "paused" | "resting" | "stopped" | "frozen" | "expired" | "revoked";
  children: number;
  expanded: boolean;
  terms: string[];
  budget: string;
  left: string;
  spent: string;
  handed_down: string;
  shares: number[];
  time_left: string;
}

export interface Inbox {
  waiting: Request[];
  more: number;
  decided: Request[];
}

export interface Request {
  address: string;
  digest: string;
  status: string;
  action: string;
  reason: string;
  agent: string;
  lineage: string[];
  expires_at: string;
  note: string;
}

export interface Activity {
  chart: Chart;
  entries: Entry[];
  more: boolean;
  note: string;
}

export interface Chart {
  total: string;
  note: string;
  peak: string;
  columns: { label: string; value: string; share: number }[];
}

export interface Entry {
  time: number;
  what: string;
  lineage: string[];
  value: string | null;
  signature: string;
  explorer: string | null;
}

export interface Preview {
  vault: string;
  agent: string;
  worst_case: string;
  rules: string[];
  new_key: string | null;
}

export interface QuickStart {
  agent: string;
  key: string | null;
  unfunded: boolean;
  options: string;
  clients: { id: string; title: string; config: string }[];
}

/** An action's name, with the arguments of the operation that it runs. */
export type Action = { action: string } & Record<string, unknown>;

export interface Acted {
  address: string;
  duplicate: boolean;
  unsigned: { transaction: string; last_valid_height: number } | null;
  chain: string;
}
