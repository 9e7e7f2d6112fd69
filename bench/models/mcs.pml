/* The queue lock of Mellor-Crummey and Scott, one shared access per step. A node is its index plus one. spin -DN=6 -a mcs.pml */
mtype = { SWAP, LOCK, LINK, SPIN, CRIT, DEQUEUE, AWAIT, WAKE };
byte succ[N], locked[N], pc[N], other[N], tail, criticalCount;
#define i _pid
inline enter() { pc[i] = CRIT; criticalCount++; assert(criticalCount == 1) }
active [N] proctype user() {
end: do
  :: d_step { pc[i] == 0 -> succ[i] = 0; pc[i] = SWAP }
#ifdef LIVE
  :: d_step { pc[i] == 0 -> pc[i] = 0 }   /* a user may stay in the remainder region forever */
#endif
  :: d_step { pc[i] == SWAP -> other[i] = tail; tail = i + 1; if :: other[i] == 0 -> enter() :: else -> pc[i] = LOCK fi }
  :: d_step { pc[i] == LOCK -> locked[i] = 1; pc[i] = LINK }
  :: d_step { pc[i] == LINK -> succ[other[i] - 1] = i + 1; other[i] = 0; pc[i] = SPIN }
  :: d_step { pc[i] == SPIN && !locked[i] -> enter() }
  :: d_step { pc[i] == CRIT -> criticalCount--; other[i] = succ[i]; pc[i] = (succ[i] == 0 -> DEQUEUE : WAKE) }
  :: d_step { pc[i] == DEQUEUE -> if :: tail == i + 1 -> tail = 0; pc[i] = 0 :: else -> pc[i] = AWAIT fi }
  :: d_step { pc[i] == AWAIT && succ[i] != 0 -> other[i] = succ[i]; pc[i] = WAKE }
  :: d_step { pc[i] == WAKE -> locked[other[i] - 1] = 0; other[i] = 0; pc[i] = 0 }
  od
}
#ifdef LIVE
ltl lockout { [] (pc[LIVE] == SWAP -> <> (pc[LIVE] == CRIT)) }
#endif
