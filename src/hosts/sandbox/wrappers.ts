// Stand-ins for the programs that the sandbox library runs on Linux, to add what it has no setting for.
import { writeFileSync } from "node:fs";
import { join } from "node:path";

// The library's bridge to its proxy would outlive a `kill -9`. The test comes last, for a kill in the first moments.
const SOCAT = `#!/bin/sh
case "$1" in UNIX-LISTEN:*)
  exec bwrap --dev-bind / / --die-with-parent sh -c 'kill -0 ${process.pid} && exec socat "$@"' socat "$@" ;;
esac
exec socat "$@"
`;

// As process 1, the command takes all others with it when it ends, even if Drover died before bwrap could watch it.
// Root becomes `nobody`, which holds no capabilities, and as which PostgreSQL agrees to run.
const BWRAP = `#!/bin/sh
exec bwrap --as-pid-1 --unshare-ipc ${process.getuid?.() === 0 ? "--uid 65534 --gid 65534" : ""} "$@"
`;

export function writeWrappers(folder: string): { socatPath: string; bwrapPath: string } {
  const write = (name: string, script: string): string => {
    writeFileSync(join(folder, name), script, { mode: 0o700 });
    return join(folder, name);
  };
  return { socatPath: write("socat", SOCAT), bwrapPath: write("bwrap", BWRAP) };
}
