// A small file system in a mount namespace of its own, so that a test can fill a disk and not this machine's.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, rmSync, statfsSync } from "node:fs";
import { join } from "node:path";

/** Puts the home of a Drover that has not started yet on such a disk. */
export async function putOnSmallDisk(drover, megabytes, inodes = 50_000) {
  const disk = join(drover.folder, "disk");
  mkdirSync(disk);
  const mount = `mount -t tmpfs -o size=${megabytes}m,nr_inodes=${inodes} none "$0" && echo && exec cat`;
  // The namespace outlives the server, so that the disk does too.
  const holder = spawn("unshare", ["--map-root-user", "--mount", "sh", "-c", mount, disk]);
  await once(holder.stdout, "data");
  const fromOutside = `/proc/${holder.pid}/root${disk}`;
  cpSync(drover.home, join(fromOutside, "home"), { recursive: true });
  drover.launcher = ["nsenter", "--target", String(holder.pid), "--user", "--mount", "--preserve-credentials"];
  drover.env.DROVER_HOME = join(disk, "home");
  drover.home = `${fromOutside}/home`;
  const freeMegabytes = () => (statfsSync(fromOutside).bavail * statfsSync(fromOutside).bsize) / 1e6;
  return {
    freeMegabytes,
    /** As some other program might. */
    fill: () => spawnSync("sh", ["-c", `head -c ${megabytes}M /dev/zero >> "$0"`, `${fromOutside}/filler`]),
    empty: () => rmSync(`${fromOutside}/filler`, { force: true }),
    close: () => holder.kill(),
  };
}
