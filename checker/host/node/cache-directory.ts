import { homedir } from "node:os";
import { join } from "node:path";

/** The user's directory for compiled code. It may not exist yet. */
export function getCacheDirectory(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "mutexcheck");
}
