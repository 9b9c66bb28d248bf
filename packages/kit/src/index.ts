export * from "./fuin/index.js";
export * from "./remaining.js";
