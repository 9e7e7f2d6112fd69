import { defineModel, earlier, lamportClock, mutex, network, range, type Stamp } from "mutexcheck";

export default defineModel({ name: "oldest-first", params: { n: 2 } }, (m, { n }) => {
  const lock = mutex(m);
  const users = range(n).map((i) =>
    lock.user(`P${i}`, { oks: 0, deferred: new Set<number>(), asked: null as Stamp | null }),
  );
  const nodes = users.map((user) => user.process);
  const ports = network<{ ask: Stamp } | "ok">(m, nodes);

  users.forEach((user, i) => {
    const [me, port, clock] = [user.local, ports[i], lamportClock(m, user.process)];
    user.try({ effect: () => port.broadcast({ ask: (me.asked = clock.tick()) }) });
    port.onMessage((message, from) => {
      if (message === "ok") {
        me.oks++;
        return;
      }
      clock.witness(message.ask);
      if (me.asked && earlier([me.asked, i], [message.ask, from])) me.deferred.add(from);
      else port.send(from, "ok");
    });
    user.crit({ when: () => me.oks === n - 1, effect: () => (me.oks = 0) });
    user.exit({
      effect() {
        port.multicast(me.deferred, "ok");
        me.deferred.clear();
        me.asked = null;
      },
    });
    user.rem();
  });
});
