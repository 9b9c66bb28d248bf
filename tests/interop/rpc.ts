// Funding on the validator that `cargo xtask interop` starts.

export const USDC = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v";

export async function call(url: string, method: string, ...params: unknown[]): Promise<unknown> {
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
  });
  const reply = (await response.json()) as { result?: unknown; error?: { message: string } };
  if (reply.error) throw new Error(`${method}: ${reply.error.message}`);
  return reply.result;
}

export async function setLamports(url: string, address: string, lamports: number): Promise<void> {
  await call(url, "surfnet_setAccount", address, { lamports });
}

/** Sets the balance of the owner's associated token account, in base units. */
export async function setUsdc(url: string, owner: string, amount: number): Promise<void> {
  await call(url, "surfnet_setTokenAccount", owner, USDC, { amount });
}
