// Writes src/fuin and src/dtf from the IDLs.

import { appendFileSync, existsSync, globSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { rootNodeFromAnchor } from "@codama/nodes-from-anchor";
import { renderVisitor } from "@codama/renderers-js";
import { createFromRoot } from "codama";

interface Constant {
  name: string;
  type: string;
  value: string;
}

/** The renderer leaves out an IDL's constants, without which no grant can be written. */
function declaration({ name, type, value }: Constant): string {
  const suffix = type.endsWith("64") ? "n" : "";
  return `export const ${name} = ${type === "bytes" ? `new Uint8Array(${value})` : value + suffix};\n`;
}

/** Node finds no module by a path without its extension. */
function withExtensions(code: string, folder: string): string {
  return code.replace(/from ['"](\.[^'"]*)['"]/g, (_, path: string) => {
    return `from "${path}${existsSync(join(folder, `${path}.ts`)) ? "" : "/index"}.js"`;
  });
}

/** The renderer derives addresses from the built-in program id, whichever one the builder is given. */
function withProgramAddress(code: string): string {
  return code.replace(/(await find\w+Pda\()([^;]*)\);/g, (_, call: string, seeds: string) => {
    return `${call}${seeds && `${seeds}, `}{ programAddress });`;
  });
}

for (const program of ["fuin", "dtf"]) {
  const idl = JSON.parse(
    readFileSync(join(import.meta.dirname, `../../idl/${program}.json`), "utf8"),
  );
  const generatedFolder = `src/${program}`;
  await createFromRoot(rootNodeFromAnchor(idl)).accept(
    renderVisitor(import.meta.dirname, {
      formatCode: false,
      generatedFolder,
      kitImportStrategy: "rootOnly",
      syncPackageJson: false,
    }),
  );
  const folder = join(import.meta.dirname, generatedFolder);
  appendFileSync(join(folder, "index.ts"), `\n${idl.constants.map(declaration).join("")}`);
  for (const name of globSync("**/*.ts", { cwd: folder })) {
    const file = join(folder, name);
    const code = withExtensions(readFileSync(file, "utf8"), dirname(file));
    writeFileSync(file, name.startsWith("instructions") ? withProgramAddress(code) : code);
  }
}
