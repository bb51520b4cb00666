import fs from "node:fs";
import { expect, test } from "vitest";
import { secretsIn } from "../../src/config/env-files.ts";
import { MASK, Secrets } from "../../src/config/secrets.ts";
import { folder } from "../support/world.js";

const NONE = new Secrets({}, []);
const SECRET = "made-up-0123456789";
const RANDOM = "madeUp0123456789abcd";

test.each([
  [`\ufeffAPI_KEY=${SECRET}\r\nPORT=1\r\n`, `\ufeffAPI_KEY=${MASK}\r\nPORT=1\r\n`],
  [`export TOKEN = '${SECRET}' # mine`, `export TOKEN = '${MASK}' # mine`],
  [`TOKEN=${SECRET} # mine`, `TOKEN=${MASK} # mine`],
  [`TOKEN=ab#${SECRET}`, `TOKEN=${MASK}`],
  [`TOKEN="a\\"${SECRET}"`, `TOKEN="${MASK}"`],
  [`# OLD_TOKEN=${SECRET}`, `# OLD_TOKEN=${MASK}`],
  [`TOKEN=${SECRET}\nTOKEN=second-0123456789`, `TOKEN=${MASK}\nTOKEN=${MASK}`],
  [`DATABASE_URL=postgres://me:${SECRET}@db/x`, `DATABASE_URL=postgres://me:${MASK}@db/x`],
  [
    `KEY="-----BEGIN KEY-----\r\n${SECRET}\r\n-----END KEY-----"`,
    `KEY="-----BEGIN KEY-----\r\n${MASK}\r\n-----END KEY-----"`,
  ],
  [`KEY="${SECRET}\\nsecond-0123456789"`, `KEY="${MASK}\\n${MASK}"`],
  [`NOTE="unclosed\nTOKEN=${SECRET}`, `NOTE="unclosed\nTOKEN=${MASK}`],
  [`AWS_SECRET_ACCESS_KEY=/aB/${SECRET}`, `AWS_SECRET_ACCESS_KEY=${MASK}`],
  [`DB_PASSWORD=.${SECRET}`, `DB_PASSWORD=${MASK}`],
  [`MYSQL_PWD=${SECRET}`, `MYSQL_PWD=${MASK}`],
  [`DB=postgres://db/x?password=${SECRET}`, `DB=postgres://db/x?password=${MASK}`],
  [`HOOK=https://hooks.example/T0/${RANDOM}`, `HOOK=https://hooks.example/T0/${MASK}`],
  [`REMOTE=https://ghp_${RANDOM}@git.example/x`, `REMOTE=https://${MASK}@git.example/x`],
  [`STORAGE=Name=a;Key=${RANDOM}==;Port=1`, `STORAGE=Name=a;Key=${MASK};Port=1`],
  [`STRIPE=sk_live_${RANDOM}`, `STRIPE=${MASK}`],
  [`API=https://${RANDOM}.example/v1\nCLIENT_ID=${RANDOM}\nLLM=claude-sonnet-4-5-20250929`],
  ["SSH_KEY=/home/me/.ssh/id_ed25519\nCREDENTIALS=.secrets/account-2024.json"],
  ["AUTH_DOMAIN=my-app.firebaseapp.com\nAPI_KEY=your-api-key-goes-here"],
  ["PASSWORD=postgres\nAPP_NAME=a-long-and-public-name\nKEY_FILE=./keys/a-long-name.pem"],
])("masks %j", (text, masked = text) => {
  expect(secretsIn(NONE, folder().root, [text]).mask(text)).toBe(masked);
});

test.each([
  [".env", true],
  [".env.production.local", true],
  [".envrc", true],
  ["apps/web/.env.local", true],
  [".devcontainer/dev.env", true],
  [".env.example", false],
  [".env.local.sample", false],
  ["node_modules/a/.env", false],
  [".environment.md", false],
])("a value in %s is a secret: %s", (name, isSecret) => {
  const files = folder();
  files.write(name, `TOKEN=${SECRET}`);
  expect(secretsIn(NONE, files.root).mask(SECRET)).toBe(isSecret ? MASK : SECRET);
});

test("a secret is found as soon as it is written, and stays one when its file has gone", () => {
  const files = folder();
  files.write(".env", `TOKEN=${SECRET}`);
  secretsIn(NONE, files.root);
  files.write(".env", "TOKEN=made-up-9876543210");
  expect(secretsIn(NONE, files.root).mask(`${SECRET} made-up-9876543210`)).toBe(`${MASK} ${MASK}`);
});

test("a subfolder has the secrets of its repository, and a folder named .env is no obstacle", () => {
  const files = folder();
  files.write("api/.env", `TOKEN=${SECRET}`);
  for (const name of [".git", "web/.env"]) fs.mkdirSync(files.at(name), { recursive: true });
  expect(secretsIn(NONE, files.at("web")).mask(SECRET)).toBe(MASK);
});

test.each([
  ["https://a.example/?q=Made+up/0123456789", true],
  ["https://a.example/%zz?q=Made%2Bup%2F0123456789", true],
  ["https://a.example/?q=Made%252Bup%252F0123456789", true],
  ["https://host-0123456789.a.example/", true],
  ["https://a.example/?q=two+words+0123456789", true],
  ["https://a.example/?q=0123456789", false],
])("%s holds a secret: %s", (address, holdsOne) => {
  const secrets = new Secrets({}, ["Made+up/0123456789", "HOST-0123456789", "two words 0123456789"]);
  expect(secrets.areIn(address)).toBe(holdsOne);
});
