import { expect, test } from "vitest";
import { roleOfCommand } from "../../src/projects/checks/command-roles.ts";

const ROLES = {
  inert: [
    "cat 结果.csv | head -3 && wc -l 结果.csv",
    'test -f "my file" && [ -s a -a -f b ] && [[ -e a ]] || exit 1',
    "if [ -f out.csv ]; then echo ok; else echo missing; exit 1; fi",
    "node --check app.js; python3 -m py_compile app.py; bash -n run.sh; node --version",
    "sed -n 1,5p out.csv; awk '{print}' out.csv; jq . out.json; git diff",
    "cp -r . $TMPDIR/copy",
    "exit 0; npm test",
    "grep -i 'Hello, NAME!' greet.mjs",
  ],
  compares: [
    "grep -q 42 out.txt",
    "[[ $(cat total.txt) == 75 ]]",
    'test "$(wc -l < a)" -eq 3',
    "test ! -e draft",
    "sort -c out.csv",
    "jq -e '.total == 3' out.json",
  ],
  runs: [
    "node app.js [10, 9, 2] > out.txt; echo done; rm out.txt",
    "node app.js 1; [ $? -eq 0 ]",
    '[ -n "$(node app.js)" ]',
    "cd src && timeout 5 npx tsx 中位数.ts",
    "uv run median.py",
    "python3 -m median",
    "go run main.go",
    "./run.sh",
    "bash -lc 'node app.js'",
    `node -e "console.log('Test 1:', require('./validate.js')('a'))"`,
    'node -e "console.assert(1 === 2)"',
  ],
  tests: [
    "node app.js | grep -q 9",
    'test "$(node app.js)" = 9',
    "python3 -c 'import app; assert app.median([1]) == 1'",
    "python manage.py test",
    "node --test",
    "node --test sum.test.mjs",
    "node tests/run.js -c config.json",
    ".venv/bin/python -m pytest -p no:warnings -c pyproject.toml",
    "sh -c 'npm test'",
    "sh scripts/smoke.sh",
    "./gradlew build",
    "npx vitest run src/app.js",
    "cargo test",
  ],
};

test.for(Object.entries(ROLES).flatMap(([role, scripts]) => scripts.map((script) => [script, role])))(
  "the role of %j is %s",
  ([script, role]) => expect(roleOfCommand(script, ["./run.sh", "median.py"])).toBe(role),
);
