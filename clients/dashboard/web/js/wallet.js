// Finds and drives browser wallets through Wallet Standard.

/**
 * @typedef {{ address: string, chains: readonly string[] }} Account
 * @typedef {object} Wallet
 * @property {string} name
 * @property {string} icon
 * @property {readonly Account[]} accounts
 * @property {{
 *   "standard:connect": { connect(input?: { silent?: boolean }): Promise<{ accounts: readonly Account[] }> },
 *   "standard:disconnect"?: { disconnect(): Promise<void> },
 *   "standard:events"?: { on(event: "change", listener: () => void): () => void },
 *   "solana:signTransaction": {
 *     signTransaction(input: { account: Account, transaction: Uint8Array, chain?: string }):
 *       Promise<readonly { signedTransaction: Uint8Array }[]>,
 *   },
 *   "solana:signMessage"?: {
 *     signMessage(input: { account: Account, message: Uint8Array }):
 *       Promise<readonly { signature: Uint8Array }[]>,
 *   },
 * }} features
 */

const REMEMBERED = "wallet";

/** @type {Set<Wallet>} */
const found = new Set();
/** @type {{ wallet: Wallet, account: Account, unsubscribe?: () => void } | undefined} */
let connection;
let changed = () => {};

/**
 * Starts listening for wallets, and quietly reconnects the one that was used last.
 * @param {() => void} listener called when the connected account changes
 */
export function discover(listener) {
  changed = listener;
  const api = {
    /** @param {Wallet[]} wallets */
    register(...wallets) {
      for (const wallet of wallets.filter(canSign)) {
        found.add(wallet);
        // A wallet that will not connect quietly is left for the person to connect.
        if (wallet.name === localStorage.getItem(REMEMBERED)) connect(wallet, true).catch(() => {});
      }
      return () => {
        for (const wallet of wallets) found.delete(wallet);
      };
    },
  };
  addEventListener("wallet-standard:register-wallet", (event) => {
    /** @type {CustomEvent<(app: typeof api) => void>} */ (event).detail(api);
  });
  dispatchEvent(new CustomEvent("wallet-standard:app-ready", { detail: api }));
}

export function available() {
  return [...found];
}

export function connected() {
  return connection && { name: connection.wallet.name, address: connection.account.address };
}

/** @param {Wallet} wallet */
export async function connect(wallet, silent = false) {
  const { accounts } = await wallet.features["standard:connect"].connect({ silent });
  if (!accounts.some(isSolana)) throw new Error(`${wallet.name} shared no Solana account.`);
  localStorage.setItem(REMEMBERED, wallet.name);
  use(wallet, accounts);
}

export async function disconnect() {
  const wallet = connection?.wallet;
  localStorage.removeItem(REMEMBERED);
  if (wallet) use(wallet, []);
  await wallet?.features["standard:disconnect"]?.disconnect();
}

/**
 * @param {string} transaction in base64
 * @param {string} chain such as `solana:devnet`
 * @returns {Promise<string>} the signed transaction, in base64
 */
export async function sign(transaction, chain) {
  if (!connection) throw new Error("Connect the guardian's wallet first.");
  const { wallet, account } = connection;
  const [signed] = await wallet.features["solana:signTransaction"].signTransaction({
    account,
    transaction: Uint8Array.from(atob(transaction), (char) => char.charCodeAt(0)),
    // Wallets refuse a chain that they do not list, yet can sign for it all the same.
    ...(account.chains.includes(chain) && { chain }),
  });
  return btoa(String.fromCharCode(...signed.signedTransaction));
}

/**
 * @param {string} text
 * @returns {Promise<number[]>} the signature's bytes
 */
export async function signMessage(text) {
  const feature = connection?.wallet.features["solana:signMessage"];
  if (!connection || !feature) throw new Error("This wallet cannot sign a message.");
  const message = new TextEncoder().encode(text);
  const [{ signature }] = await feature.signMessage({ account: connection.account, message });
  return [...signature];
}

/**
 * @param {Wallet} wallet
 * @param {readonly Account[]} accounts
 */
function use(wallet, accounts) {
  const account = accounts.find(isSolana);
  const follow = () => use(wallet, wallet.accounts);
  connection?.unsubscribe?.();
  connection = account && {
    wallet,
    account,
    unsubscribe: wallet.features["standard:events"]?.on("change", () => queueMicrotask(follow)),
  };
  changed();
}

/** @param {Wallet} wallet */
function canSign(wallet) {
  return "standard:connect" in wallet.features && "solana:signTransaction" in wallet.features;
}

/** @param {Account} account */
function isSolana(account) {
  return account.chains.some((chain) => chain.startsWith("solana:"));
}
