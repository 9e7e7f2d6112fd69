import * as v from "valibot";
import type { Workspace } from "./protocol.js";

const workspaceSchema = v.object({
  name: v.string(),
  source: v.string(),
  params: v.record(v.string(), v.string()),
  property: v.string(),
  mode: v.picklist(["check", "manual"]),
  lines: v.array(v.string()),
  traces: v.optional(v.string()),
  position: v.optional(v.object({ finding: v.string(), step: v.number() })),
  isRunning: v.optional(v.boolean()),
});

const parseWorkspace = (json: string): Workspace => v.parse(workspaceSchema, JSON.parse(json));

/** Undefined if nothing valid is stored, or the browser denies storage. */
export function loadWorkspace(key: string): Workspace | undefined {
  try {
    return parseWorkspace(localStorage.getItem(key) ?? "");
  } catch {
    return undefined;
  }
}

/** Returns false if the browser denies storage. */
export function saveWorkspace(key: string, workspace: Workspace): boolean {
  try {
    localStorage.setItem(key, JSON.stringify(workspace));
    return true;
  } catch {
    return false;
  }
}

/** The text of a URL fragment, which a browser never sends to a server. */
export async function encodeFragment(workspace: Workspace): Promise<string> {
  const stream = new Blob([JSON.stringify(workspace)]).stream().pipeThrough(new CompressionStream("deflate"));
  return (await new Response(stream).bytes()).toBase64({ alphabet: "base64url", omitPadding: true });
}

export async function decodeFragment(fragment: string): Promise<Workspace> {
  const bytes = Uint8Array.fromBase64(fragment, { alphabet: "base64url" });
  return parseWorkspace(
    await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text(),
  );
}
