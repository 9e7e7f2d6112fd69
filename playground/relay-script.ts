/**
 * The script of the sandboxed frame that owns the worker. It passes messages between the page and the worker, and
 * sends a heartbeat. Its first message is the worker's script.
 */
export const RELAY_SCRIPT = String.raw`
const bootstrap = 'addEventListener("message", ({ data }) => (0, eval)(data), { once: true });';
const worker = new Worker("data:text/javascript," + encodeURIComponent(bootstrap));
const send = (message) => parent.postMessage(message, "*");
worker.onmessage = ({ data }) => send({ reply: data });
worker.onerror = ({ message }) => send({ failure: String(message) });
addEventListener("message", ({ source, data }) => source === parent && worker.postMessage(data));
setInterval(() => send({}), 250);
send({});
`;
