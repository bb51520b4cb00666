import assert from "node:assert/strict";
import test from "node:test";
import { split } from "./split.mjs";

test("三等分", () => assert.deepEqual(split("100", [1, 1, 1]), ["33.34", "33.33", "33.33"]));
