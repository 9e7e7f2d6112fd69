import { type Container, hasNonIndexKeys, isContainer } from "../model/values.js";

/**
 * The identity, order and contents of every container in a live value. If they still match after model code has run,
 * the value need not be encoded or loaded again. An equal encoding would not show that: it hides aliases and order.
 */
export class ValueSnapshot {
  private readonly items: unknown[] = [];
  private position = 0;

  capture(value: Container): void {
    this.position = 0;
    this.visit(value, true);
  }

  /** `value` must be the object that was captured. */
  matches(value: Container): boolean {
    this.position = 0;
    return this.visit(value, false);
  }

  private visitItem(item: unknown, isCapturing: boolean): boolean {
    if (!isCapturing) return Object.is(this.items[this.position++], item);
    this.items[this.position++] = item;
    return true;
  }

  private visitChild(child: unknown, isCapturing: boolean): boolean {
    return this.visitItem(child, isCapturing) && (!isContainer(child) || this.visit(child, isCapturing));
  }

  private visit(value: Container, isCapturing: boolean): boolean {
    if (Array.isArray(value)) {
      if (!this.visitItem(value.length, isCapturing)) return false;
      for (let i = 0; i < value.length; i++) if (!this.visitChild(value[i], isCapturing)) return false;
      return isCapturing || !hasNonIndexKeys(value);
    }
    // Members and keys are immutable.
    if (value instanceof Set) {
      for (const member of value) if (!this.visitItem(member, isCapturing)) return false;
    } else if (value instanceof Map) {
      for (const [key, child] of value)
        if (!this.visitItem(key, isCapturing) || !this.visitChild(child, isCapturing)) return false;
    }
    for (const key of Object.keys(value))
      if (!this.visitItem(key, isCapturing) || !this.visitChild(Reflect.get(value, key), isCapturing)) return false;
    return this.visitItem(this, isCapturing);
  }
}
