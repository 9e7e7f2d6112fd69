import { defineModel, mutex, network, range } from "mutexcheck";

export default defineModel({ name: "ask-everyone", params: { n: 2 } }, (m, { n }) => {
  const lock = mutex(m);
  const users = range(n).map((i) => lock.user(`P${i}`, { oks: 0, deferred: new Set<number>() }));
  const nodes = users.map((user) => user.process);
  const ports = network<"ask" | "ok">(m, nodes);

  users.forEach((user, i) => {
    const [me, port] = [user.local, ports[i]];
    user.try({ effect: () => port.broadcast("ask") });
    port.onMessage((message, from) => {
      if (message === "ok") me.oks++;
      else if (user.region === "C") me.deferred.add(from);
      else port.send(from, "ok");
    });
    user.crit({ when: () => me.oks === n - 1, effect: () => (me.oks = 0) });
    user.exit({
      effect() {
        port.multicast(me.deferred, "ok");
        me.deferred.clear();
      },
    });
    user.rem();
  });
});
