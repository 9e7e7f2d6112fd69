import { findModelDefinition } from "./constant-evaluator.js";
import { assignLines, formatBlock, getCalleeName, getFields, indentLines, type Line, Notation } from "./notation.js";
import { isFunction, type Node } from "./source-file.js";
import { StatementPrinter } from "./statement-printer.js";

const STEP_FORMS = new Set(["do", "until", "each,for", "do,while"]);
const REGION_CHANGES = new Map([
  ["try", "R to T"],
  ["crit", "T to C"],
  ["exit", "C to E"],
  ["rem", "E to R"],
  ["abort", "T to R"],
]);

/** The actions of a label are named as `scan`, `scan[2]` or `scan.2`. */
const createLabelPattern = (label: string): RegExp => new RegExp(`^${RegExp.escape(label)}(\\[.*\\])?(\\.\\d+)?$`);
/** Each `{expression}` of a name matches any text. */
const createNamePattern = (name: string): RegExp =>
  new RegExp(
    `^${name
      .split(/\{.*?\}/)
      .map((text) => RegExp.escape(text))
      .join(".*")}$`,
  );

/** Prints the declarations of a model as pseudocode: state, processes, programs, actions and message handlers. */
export class ModelPrinter extends StatementPrinter {
  printModel(): Line[] {
    const declarations = (this.source.root.body as Node[]).filter(
      ({ type }) => !/^(Import|ExportDefault|ExportNamed)Declaration$/.test(type),
    );
    const { build } = findModelDefinition(this.source);
    return this.printToFixpoint(() => [
      ...declarations.flatMap((node) => this.printStatement(node)),
      ...this.printBody(build, false),
    ]);
  }

  protected printDeclarator(id: Node, init: Node): Line[] | undefined {
    const { notation } = this;
    if (getCalleeName(init) === "mutex") {
      const options = init.arguments[1] ? getFields(init.arguments[1]) : {};
      return options && this.printFields("lock:", "", options);
    }
    if (id.name === "me" && init.property?.name === "local" && init.object.type === "Identifier") return [];
    if (getCalleeName(init) === "program") return this.printProgram(init);
    const sharedFields = Notation.getSharedFields(init);
    if (sharedFields)
      return [
        ...this.printFields("shared", notation.omittedHolders.has(id) ? "" : `${id.name}.`, sharedFields),
        ...this.printFields("memory:", "", getFields(init.arguments[2]) ?? {}),
      ];
    if (id.type !== "Identifier" || init.type !== "CallExpression") return undefined;
    const callback = init.arguments.at(-1);
    if (!callback || !isFunction(callback)) return this.printProcess(`${id.name} =`, init, "");
    const length = notation.formatLine(init.callee) === "Array.from" && getFields(init.arguments[0])?.length;
    if (!length && getCalleeName(init) !== "map") return undefined;
    const items = length ? `range(${notation.formatLine(length)})` : notation.formatLine(init.callee.object);
    const iteration = `for ${this.formatParameters(callback).replace(/^_, /, length ? "" : "$&")} in ${items}`;
    const body = callback.body as Node;
    return body.type === "BlockStatement"
      ? formatBlock(`${id.name} = the results, ${iteration}, of:`, this.printBody(callback, true))
      : this.printProcess(`${id.name} =`, body, `, ${iteration}`);
  }

  protected printCall(call: Node): Line[] | undefined {
    const name = getCalleeName(call) ?? "";
    const [first, second] = call.arguments;
    if (call.callee.type === "Identifier") return name === "program" ? this.printProgram(call) : undefined;
    if (REGION_CHANGES.has(name)) return this.printAction(call, name, first);
    if (name === "action") return this.printAction(call, this.notation.formatName(first), second);
    if (name === "onMessage") return this.printHandler(call);
    const isOnlyPort = this.findCalls("network", "routedNetwork").length === 1 && this.isPort(call.callee.object);
    if (!isOnlyPort || !(name === "send" ? second : name === "broadcast" && !second)) return undefined;
    this.omitNode(call.callee);
    const [firstText, secondText] = call.arguments.map((argument) => this.notation.formatLine(argument));
    return [{ text: name === "send" ? `send ${secondText} to ${firstText}` : `broadcast ${firstText}` }];
  }

  private findCalls(...names: string[]): Node[] {
    return this.source.nodes.filter((node) => names.includes(getCalleeName(node) ?? ""));
  }

  private isPort(node: Node | undefined): boolean {
    const init = node?.computed ? this.source.getBinding(node.object)?.owner.init : undefined;
    return /^(network|routedNetwork)$/.test(getCalleeName(init) ?? "");
  }

  private printProcess(prefix: string, call: Node, suffix: string): Line[] | undefined {
    if (!/^(user|process)$/.test(getCalleeName(call) ?? "") || call.arguments.length > 2) return undefined;
    const [name, locals] = call.arguments;
    const fields = locals ? getFields(this.inlineConstant(locals)) : {};
    if (!name || !fields) return undefined;
    const text = `${prefix} process ${this.notation.formatName(name)}${suffix}`;
    return [{ text }, ...indentLines(this.printFields("local", "", fields))];
  }

  private formatCondition(test: Node): string {
    if (!isFunction(test)) return `${this.notation.formatLine(test)}()`;
    return this.notation.formatLine(test.body as Node);
  }

  private printEffect(effect: Node): Line[] {
    return isFunction(effect) ? this.printBody(effect, false) : [{ text: `${this.notation.formatLine(effect)}()` }];
  }

  private printAction(call: Node, name: string, spec: Node | undefined): Line[] {
    const fields = spec ? getFields(spec) : {};
    if (!fields) return assignLines(this.notation.formatCode(spec!, `action ${name}, as `), createNamePattern(name));
    const { when, effect, fairness, role: _role, mayNeverFire: _mayNeverFire, ...options } = fields;
    const getOwner = ({ callee }: Node): string => this.notation.formatLine(callee.object).replace(/\.process$/, "");
    const owners = this.findCalls("action").filter(({ callee }) => callee.object);
    const notes = [
      owners.includes(call) && new Set(owners.map(getOwner)).size > 1 ? `of ${getOwner(call)}` : undefined,
      getCalleeName(call) === "action" ? undefined : REGION_CHANGES.get(name),
      ...Object.entries({ ...(fairness && { fairness }), ...options }).map(
        ([key, value]) => `${key} ${this.notation.formatLine(value)}`,
      ),
    ].filter(Boolean);
    const heading = `action ${name}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`;
    const guard = when ? ` when ${this.formatCondition(when)}` : "";
    const lines = effect ? formatBlock(`${heading}${guard}:`, this.printEffect(effect)) : [{ text: heading + guard }];
    return assignLines(lines, createNamePattern(name));
  }

  private printHandler(call: Node): Line[] {
    const [handler, options] = call.arguments;
    const pattern = /^receive from /;
    if (options && !getFields(options)?.when) return assignLines(this.notation.formatCode(call), pattern);
    const [message = "message", sender] = isFunction(handler)
      ? handler.params.map((parameter) => this.notation.formatLine(parameter))
      : ["message", "sender"];
    const isOnlyHandler = this.findCalls("onMessage").length === 1;
    if (isOnlyHandler) this.omitNode(call.callee);
    const heading = [
      `on receive ${message}`,
      sender && `from ${sender}`,
      !isOnlyHandler && `at ${this.notation.formatLine(call.callee.object)}`,
      options && `if accepted by ${this.notation.formatLine(getFields(options)!.when)}`,
    ];
    const body = isFunction(handler)
      ? this.printBody(handler, false)
      : [{ text: `${this.notation.formatLine(handler)}(message, sender)` }];
    return assignLines(formatBlock(`${heading.filter(Boolean).join(" ")}:`, body), pattern);
  }

  private printProgram({ arguments: [, process, spec] }: Node): Line[] | undefined {
    const fields = getFields(spec);
    const localFields = fields?.locals ? getFields(fields.locals) : {};
    if (!fields || !localFields) return undefined;
    const printRegion = (name: string): Line[] => (fields[name] ? this.printStep(fields[name]) : []);
    const printRegionChange = (name: string, text: string): Line[] =>
      fields.steps ? [] : assignLines([{ text: `${name}: ${text}` }], createLabelPattern(name));
    const name = process.arguments?.length === 1 ? process.arguments[0] : process;
    return [
      { text: `process ${this.notation.formatName(name)}:` },
      ...indentLines([
        ...this.printFields("local", "me.", localFields),
        ...printRegion("steps"),
        ...printRegion("remainder"),
        ...printRegionChange("try", "leave the remainder region"),
        ...printRegion("trying"),
        ...(fields.critical ? [{ text: "# the critical region begins" }, ...printRegion("critical")] : []),
        ...printRegionChange("exit", "leave the critical region"),
        ...printRegion("exit"),
      ]),
    ];
  }

  /** Prints a step, or an object of labeled steps. */
  private printStep(reference: Node): Line[] {
    const node = this.inlineConstant(reference);
    if (isFunction(node)) {
      this.stepFunctions.add(node);
      return this.printBody(node, true);
    }
    const fields = getFields(node);
    if (!fields) return this.notation.formatCode(node);
    const { doorway, ...step } = fields;
    if (!STEP_FORMS.has(Object.keys(step).sort().join()))
      return Object.entries(fields).flatMap(([label, body]) =>
        assignLines(formatBlock(`${label}:`, this.printStep(body)), createLabelPattern(label)),
      );
    const lines = this.printKeywordStep(step) ?? this.notation.formatCode(node);
    if (!doorway || doorway.value === false) return lines;
    const condition = doorway.value === true ? "" : ` if ${this.notation.formatLine(doorway)}`;
    const lastLine = lines.at(-1) ?? { text: "skip" };
    return lines.toSpliced(-1, 1, { ...lastLine, text: `${lastLine.text}   # ends the doorway${condition}` });
  }

  private printKeywordStep(step: Partial<Record<string, Node>>): Line[] | undefined {
    const hasBlock = (test: Node): boolean => (test.body as Node | undefined)?.type === "BlockStatement";
    if (step.until)
      return hasBlock(step.until)
        ? [{ text: "wait until this returns true:" }, ...indentLines(this.printBody(step.until, true))]
        : [{ text: `wait until ${this.formatCondition(step.until)}` }];
    if (step.while) {
      if (hasBlock(step.while)) return undefined;
      const [condition, body] = [this.formatCondition(step.while), this.printStep(step.do!)];
      return Object.keys(step)[0] === "do"
        ? [{ text: "repeat:" }, ...indentLines(body), { text: `while ${condition}` }]
        : formatBlock(`while ${condition}:`, body);
    }
    if (!step.each) return this.printStep(step.do!);
    if (!isFunction(step.each) || step.each.params.length !== 1) return undefined;
    const heading = `for ${this.formatParameters(step.each)} in ${this.notation.formatLine(step.for!)}:`;
    const body = step.each.body as Node;
    if (!hasBlock(step.each)) return formatBlock(heading, this.printStep(body));
    const statements = body.body as Node[];
    const result = statements.at(-1)?.argument;
    if (!result) return undefined;
    const declarations = statements.slice(0, -1).flatMap((statement) => this.printStatement(statement));
    return formatBlock(heading, [...declarations, ...this.printStep(result)]);
  }
}
