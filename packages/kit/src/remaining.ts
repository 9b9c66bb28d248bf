import { AccountRole, type Address, type Instruction } from "@solana/kit";

/** The accounts that follow an instruction's own, which an IDL cannot describe. */
export interface Remaining {
  /** The intent's parent first, and its root last. A delegate has none. */
  ancestors?: readonly Address[];
  /** The `priceAccount` of each asset that the action is valued by. */
  prices?: readonly Address[];
}

export function withRemainingAccounts(
  instruction: Instruction,
  { ancestors = [], prices = [] }: Remaining,
): Instruction {
  const accounts = [
    ...(instruction.accounts ?? []),
    ...ancestors.map((address) => ({ address, role: AccountRole.WRITABLE })),
    ...prices.map((address) => ({ address, role: AccountRole.READONLY })),
  ];
  return { ...instruction, accounts };
}
