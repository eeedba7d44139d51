// Usage: node flame.mjs GRAPH.svg
// Works the graph of tests/native/flame.bats in Chromium, as a reader would.
import assert from "node:assert/strict";
import {createRequire} from "node:module";
import {pathToFileURL} from "node:url";

const {chromium} = createRequire(import.meta.url)("playwright-core");
const browser = await chromium.launch({executablePath: "/usr/bin/chromium"});
const page = await browser.newPage({viewport: {width: 1220, height: 400}});
const complaints = [];
page.on("pageerror", error => complaints.push(error.message));
page.on("request", request => request.isNavigationRequest() || complaints.push(request.url()));
await page.goto(pathToFileURL(process.argv[2]).href);

async function box(name) {
  const titles = await page.locator("#frames title").allTextContents();
  const index = titles.findIndex(title => title.startsWith(`${name} (`));
  assert(index >= 0, `there is no box named ${name}`);
  return page.locator("#frames > g").nth(index);
}

const bounds = async name => (await box(name)).locator("rect").boundingBox();
const text = id => page.locator(id).textContent();

async function assertShare(name, share) {
  const [whole, part] = [await bounds("all"), await bounds(name)];
  assert(Math.abs(part.width - share * whole.width) < 1.5, `${name} is ${part.width} of ${whole.width}`);
}

async function search(query) {
  page.once("dialog", dialog => dialog.accept(query));
  await page.locator("#search").click();
  return text("#matched");
}

await assertShare("main", 0.9);
await assertShare("parse", 0.6);
await assertShare("read_token", 0.45);
await assertShare("idle", 0.1);

await (await box("read_token")).hover();
assert.equal(await text("#details"), "read_token (450 samples, 45.00% of root, 75.00% of parent)");

await (await box("parse")).click();
await assertShare("parse", 1);
await assertShare("read_token", 0.75);
assert(await (await box("emit")).isHidden());

// read_token is above parse, and so does not count a second time.
assert.equal(await search("parse|read_"), "Matched: 60.00%");
assert.equal(await page.locator(".match").count(), 2);
assert.equal(await search("operator()(int"), "Matched: 5.00%");

await page.locator("#reset").click();
await assertShare("parse", 0.6);
await assertShare("emit", 0.3);
assert.equal(await text("#matched"), "");
assert(await page.locator("#reset").isHidden());

const hostile = `</title><script>throw 1</script>&"]]>`;
await (await box(hostile)).click();
assert.equal(await (await box(hostile)).locator("text").textContent(), hostile);

assert.deepEqual(complaints, []);
await browser.close();
