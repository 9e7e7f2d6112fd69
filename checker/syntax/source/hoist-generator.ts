import type { FunctionScope } from "./function-scope.js";

/**
 * Moves the body of a generator to the top of its module. V8 creates a hidden class for every closure of a generator
 * function, and that keeps the closure's variables alive until a full garbage collection.
 * The variables stay where they are, and the body reaches them through accessors.
 */
export function hoistGenerator(scope: FunctionScope, body: string): { declaration: string; call: string } {
  const ids = [...scope.variables, ...scope.captures].map(({ id }) => id);
  const frames = [...new Set([scope, ...scope.captures.values().map(({ owner }) => owner)])].map(({ frame }) => frame);
  const [name, type, instance] = ["$g", "$A", "$a"].map((prefix) => prefix + scope.index);
  const accessors = ids.map((id, index) => `get ${id}(){return this.f(${index})}set ${id}(v){this.f(${~index},v)}`);
  const cases = ids.map((id, index) => `case ${index}:return ${id};case ${~index}:return ${id}=$x;`);
  const text = body.replace(/(?<![\w$])\$v\d+_\d+/g, (id) => (ids.includes(id) ? `${instance}.${id}` : id));
  return {
    declaration:
      `class ${type}{constructor(f){this.f=f}${accessors.join("")}}` +
      `function*${name}(${instance},${frames.join()}){${scope.isStrict ? '"use strict";' : ""}${text}}`,
    call: `${name}(new ${type}(($k,$x)=>{switch($k){${cases.join("")}}}),${frames.join()})`,
  };
}
