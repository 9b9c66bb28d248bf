// The shapes that the server's calls return. Amounts arrive as finished text, and shares in
// thousandths, so the page does no arithmetic on money.

import type { Child } from "./dom.js";

export interface Calls {
  overview: Overview;
  tree: Tree;
  agent: Agent;
  lists: { baskets: Basket[]; banned: string[] };
  funds: { symbol: string; amount: string }[];
  inbox: Inbox;
  activity: Activity;
  csv: { csv: string };
  statement: Statement;
  statement_csv: { csv: string };
  contacts: { contacts: Contact[] };
  add_contact: Contact;
  remove_contact: Contact;
  terms: { name: string; grant: Record<string, unknown> };
  preview: Preview;
  preview_update: Preview;
  preview_rotation: Preview;
  quick_start: QuickStart;
  act: Acted;
  submit: object;
}

export interface View {
  draw(vault: Vault, overview: Overview): Child;
  /** Called on opening, after each action, and on every poll. */
  load?(): Promise<void>;
}

export interface Overview {
  cluster: string;
  sandbox: boolean;
  mainnet: boolean;
  signer: string | null;
  vaults: string[];
  open_vaults: string[];
  local: boolean;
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
  escrowed: Asset[];
  unlisted: Asset[];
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
  held: Node[];
  closed: string[];
  note: string;
}

export type Row = { rails: ("fork" | "last" | "through" | "blank")[] } & (Branch | More);

export interface Branch extends Node {
  kind: "node";
  children: number;
  expanded: boolean;
}

export interface More {
  kind: "more";
  parent: string;
  shown: number;
  hidden: number;
}

export interface Node {
  address: string;
  agent: string;
  name: string;
  root: boolean;
  status:
    | "active"
    | "paused"
    | "resting"
    | "stopped"
    | "frozen"
    | "read_only"
    | "nothing_allowed"
    | "no_uses"
    | "no_budget"
    | "handed_down"
    | "capped"
    | "out_of_hours"
    | "out_of_price"
    | "positions_only"
    | "expired"
    | "revoked";
  note: string;
  descendants: number;
  held_back: string | null;
  terms: string[];
  budget: string;
  left: string;
  spent: string;
  handed_down: string;
  shares: number[];
  time_left: string;
}

export interface Agent {
  node: Node;
  ancestors: { address: string; name: string }[];
  worst_case: string;
  limits: { name: string; own: string; above: string[] }[];
  recipients: { address: string; name: string | null }[];
  positions: { symbol: string; amount: string; value: string | null }[];
  profit: string | null;
  refusals: { time: string; rule: string; message: string; name: string | null }[];
  sweepable_key: string | null;
}

export interface Basket {
  address: string;
  name: string | null;
  holds: string[];
  value: string | null;
  listed: boolean;
  in_escrow: boolean;
}

export interface Contact {
  name: string;
  address: string;
}

export interface Statement {
  from: string;
  to: string;
  assets: Record<"asset" | "opening" | "in" | "out" | "closing", string>[];
  agents: Total[];
  payees: Total[];
  days: Total[];
  notes: string[];
}

export interface Total {
  name: string;
  address: string | null;
  usd: string;
  detail: string;
  share: number;
}

export interface Inbox {
  waiting: Request[];
  more: number;
  approved: Request[];
  decided: Request[];
}

export interface Request {
  address: string;
  digest: string;
  status: string;
  action: string;
  payee: string | null;
  warnings: string[];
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
  step: string;
  columns: { label: string; value: string; brief: string; share: number }[];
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
  known_as: string[];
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
  action: Action;
  chain: string;
  unfinished: boolean;
  has_more: boolean;
  notes: string[];
}
