import { RELAY_SCRIPT } from "../relay-script.js";
import type { Reply, WorkerRequest } from "./protocol.js";

const REPLY_TIMEOUT_SECONDS = 20;
const HEARTBEAT_TIMEOUT_SECONDS = 3;

export interface WorkerScripts {
  readonly worker: string;
  getCompiler(): string;
}

/**
 * Runs one request at a time in a worker. The worker belongs to a sandboxed frame, so it cannot read the page's storage.
 * A browser that gives such a frame its own process also keeps the page alive when the worker exhausts its memory.
 */
export class CheckerClient {
  private frame?: HTMLIFrameElement;
  /** The messages for a frame that has not started. Undefined once it has. */
  private pendingMessages?: unknown[];
  private workerSource?: string;
  private isBusy = false;
  private secondsSinceReply = 0;
  private secondsSinceHeartbeat = 0;

  constructor(
    private readonly scripts: WorkerScripts,
    private readonly onReply: (reply: Reply) => void,
  ) {
    addEventListener("message", ({ source, data }: MessageEvent<{ reply?: Reply; failure?: string }>) => {
      if (source && source === this.frame?.contentWindow) this.handleMessage(data);
    });
    // Counting ticks ignores any time for which the page was suspended.
    setInterval(() => this.checkTimeouts(), 1000);
  }

  /** Cancels the previous request. Each source gets a new worker, since its code may have changed the globals. */
  send(request: WorkerRequest): void {
    if (this.isBusy || request.mode === "check" || request.source !== this.workerSource) this.stop();
    this.workerSource = request.source;
    if (!this.frame) {
      this.startFrame();
      if (!request.compiledLock) request = { ...request, compilerScript: this.scripts.getCompiler() };
    }
    if (this.pendingMessages) this.pendingMessages.push(request);
    else this.frame!.contentWindow!.postMessage(request, "*");
    this.isBusy = true;
    this.secondsSinceReply = this.secondsSinceHeartbeat = 0;
  }

  /** Removing the frame terminates its worker. */
  stop(): void {
    this.frame?.remove();
    this.frame = undefined;
    this.isBusy = false;
  }

  private startFrame(): void {
    this.frame = Object.assign(document.createElement("iframe"), { hidden: true });
    this.frame.sandbox.add("allow-scripts");
    this.frame.srcdoc = `<script>${RELAY_SCRIPT}</script>`;
    this.pendingMessages = [this.scripts.worker];
    document.body.append(this.frame);
  }

  private handleMessage({ reply, failure }: { reply?: Reply; failure?: string }): void {
    this.secondsSinceHeartbeat = 0;
    for (const message of this.pendingMessages ?? []) this.frame!.contentWindow!.postMessage(message, "*");
    this.pendingMessages = undefined;
    if (failure !== undefined) return this.fail(`The checker failed: ${failure}`);
    if (!reply || !this.isBusy) return;
    this.secondsSinceReply = 0;
    this.isBusy = reply.type === "model" || reply.type === "progress";
    this.onReply(reply);
  }

  private checkTimeouts(): void {
    if (!this.isBusy) return;
    if (++this.secondsSinceReply > REPLY_TIMEOUT_SECONDS)
      this.fail(
        `Stopped after ${REPLY_TIMEOUT_SECONDS} s without progress. The code may have an infinite loop, or the model may be too large.`,
      );
    // A browser delays the timers of a hidden page.
    else if (!this.pendingMessages && !document.hidden && ++this.secondsSinceHeartbeat > HEARTBEAT_TIMEOUT_SECONDS)
      this.fail("The checker crashed, probably because it ran out of memory. The model may be too large.");
  }

  private fail(message: string): void {
    this.stop();
    this.onReply({ type: "error", message });
  }
}
