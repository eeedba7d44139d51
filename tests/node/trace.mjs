// Usage: node trace.mjs TRACE.json
// Prints, as JSON, each thread's track as Chrome's trace engine builds it.
import {readFileSync} from "node:fs";
import {createRequire} from "node:module";

const {resolve} = createRequire(import.meta.url);
// The engine is written for a browser.
globalThis.DOMRect = class {};
const {TraceModel} = await import(resolve("@paulirish/trace_engine/models/trace/trace.js"));

const model = TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(readFileSync(process.argv[2], "utf8")).traceEvents);

const {Renderer, Flows} = model.parsedTrace().data;
for (const {threads} of Renderer.processes.values()) {
  for (const [tid, {name, entries}] of threads)
    console.log(JSON.stringify({type: "track", tid, name, slices: entries.map(entry => entry.name)}));
}
console.log(JSON.stringify({type: "arrows", count: Flows.flows.length}));
