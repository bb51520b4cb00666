import { describe, expect, test } from "vitest";
import { documentKindOf } from "../../src/tools/documents/kind.ts";
import { formatterOf } from "../../src/tools/documents/office/numbers.ts";
import { readSlides } from "../../src/tools/documents/office/slides.ts";
import { readWord } from "../../src/tools/documents/office/word.ts";
import { readWorkbook } from "../../src/tools/documents/office/workbook.ts";
import { pageNumbers } from "../../src/tools/documents/pages.ts";
import { officeFile, relationships, root } from "../support/documents.js";

const run = (text) => `<r><t>${text}</t></r>`;
const raised = (text) => `<r><rPr baseline="30000"><vertAlign val="superscript"/></rPr><t>${text}</t></r>`;
const paragraph = (text, properties = "") => `<p><pPr>${properties}</pPr>${run(text)}</p>`;

test("a document is known by its extension, in any letter case", () => {
  expect(["a.PDF", "b.Docx", "c.xls", "d.pptx", "pdf"].map(documentKindOf)).toEqual([
    "pdf",
    "docx",
    "xlsx",
    "pptx",
    undefined,
  ]);
});

test("a range of pages may end past the last, but not begin there", () => {
  expect(pageNumbers("1，4-9", 5, "page")).toEqual([1, 4, 5]);
  for (const pages of ["6", "0", "3-2", "x"]) expect(() => pageNumbers(pages, 5, "page")).toThrow(/within the 5 page/);
});

describe("a workbook", () => {
  const workbook = (rows, settings = "") =>
    officeFile(
      root(
        "workbook",
        `${settings}<sheets><sheet name="收入" r:id="a"/><sheet name="1" state="hidden" r:id="b"/></sheets>`,
      ),
      {
        a: ["worksheet", root("worksheet", rows)],
        b: ["worksheet", root("worksheet", "<row><c><v>7</v></c></row>")],
        strings: ["sharedStrings", root("sst", `<si>${run("华")}${run("南")}<rPh><t>hua</t></rPh></si>`)],
        styles: ["styles", root("styleSheet", '<cellXfs><xf numFmtId="0"/><xf numFmtId="31"/></cellXfs>')],
      },
    );

  test.each([
    ['yyyy"年"m"月"d"日"', 46295, "2026-09-30"],
    ["m/d/yy h:mm", 46295.5, "2026-09-30 12:00:00"],
    ["[h]:mm", 1.25, "30:00:00"],
    ["0%", 0.1234, "12.34%"],
    ['0.00"%"', 12.5, "12.5 (12.50%)"],
    ["0.0\\%", 12.5, "12.5 (12.5%)"],
    ['0"℃"', 3, "3 (3℃)"],
    ["+#,##0.0;(0.0)", 3, "3"],
    ["000000", 1, "000001"],
    ['"¥"#,##0', 1234.5, "1234.5 (¥1,235)"],
    ["General", 0.1 + 0.2, "0.3"],
  ])("in the format %s, %d reads %s", (pattern, value, text) => expect(formatterOf(pattern)(value)).toBe(text));

  test("gives strings, Chinese dates of the 1904 system, formulas and merges", () => {
    const cells = '<c t="s"><v>0</v></c><c s="1"><v>44833</v></c><c><f>1+2</f><v>3</v></c><c><f>C1*2</f></c>';
    const { text } = readWorkbook(
      workbook(`<row>${cells}</row><mergeCell ref="A1:A2"/>`, '<workbookPr date1904="1"/>'),
    );
    expect(text).toContain("| 1 | 华南 | 2026-09-30 | 3 | =C1*2 (not calculated) |");
    expect(text).toContain("first cell: A1:A2");
  });

  test("takes pages as a sheet's name before a number, and marks a hidden sheet", () => {
    expect(readWorkbook(workbook(""), "1").text).toMatch(/Sheet 2 of 2: 1 \(hidden\)[\s\S]*\| 7 \|/);
    expect(() => readWorkbook(workbook(""), "支出")).toThrow(/The sheets: 收入, 1/);
  });

  test("marks a superscript in a cell", () => {
    const cell = `<c t="inlineStr"><is>${run("10")}${raised("6")}</is></c>`;
    expect(readWorkbook(workbook(`<row>${cell}</row>`)).text).toContain("| 10^6 |");
  });

  test("names a sheet's charts and pictures", () => {
    const file = officeFile(
      root("workbook", '<sheets><sheet name="收入" r:id="a"/></sheets>'),
      { a: ["worksheet", root("worksheet", "")] },
      {
        "_rels/a.xml.rels": relationships({ drawing: "drawing" }),
        "drawing.xml": root("wsDr", '<chart r:id="chart"/><pic/>'),
        "_rels/drawing.xml.rels": relationships({ chart: "chart" }),
        "chart.xml": root("chartSpace", `<chart><title>${run("利润")}</title></chart>`),
      },
    );
    expect(readWorkbook(file).text).toContain("[chart: 利润]\n\n[picture");
  });

  test("leaves out the empty cells of a sparse sheet", () => {
    const rows = '<row><c><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>2</v></c></row>';
    expect(readWorkbook(workbook(rows), "收入").text).toMatch(
      /A \| XFD \|\n.*\n\| 1 \| 1 \| {2}\|\n\| 1048576 \| {2}\| 2 \|$/,
    );
  });

  test("says where a sheet that is too large was cut", () => {
    const rows = `<row>${"<c><v>1</v></c>".repeat(2000)}</row>${"<row><c><v>1</v></c></row>".repeat(1000)}`;
    expect(readWorkbook(workbook(rows)).text).toMatch(/shown only up to row 3\d\d\./);
  });
});

describe("a Word file", () => {
  const textOf = (body, parts, pages) =>
    readWord(officeFile(root("document", `<body>${body}</body>`), parts), pages).text;

  test("marks tracked changes, and gives a page with its own footnotes", () => {
    const changed = `<del><r><delText>30</delText></r></del><ins>${run("60")}</ins><r><footnoteReference id="2"/></r>`;
    const body = `${paragraph("first")}<p><r><lastRenderedPageBreak/></r>${changed}</p>`;
    const parts = { notes: ["footnotes", root("footnotes", `<footnote id="2">${paragraph("天数")}</footnote>`)] };
    expect(textOf(body, parts, "2")).toMatch(
      /\(Page 2 of 2\)\n\n\[-30-\]\{\+60\+\}\[\^footnote-2\]\n\n\[\^footnote-2\]: 天数$/,
    );
    expect(textOf(body, parts, "1")).not.toContain("天数");
  });

  test("numbers clauses as Word shows them", () => {
    const level = (depth, format, text) =>
      `<lvl ilvl="${depth}"><numFmt val="${format}"/><lvlText val="${text}"/></lvl>`;
    const levels = level(0, "chineseCounting", "第%1条") + level(1, "lowerLetter", "(%2)");
    const list = `<abstractNum abstractNumId="0">${levels}</abstractNum><num numId="1"><abstractNumId val="0"/></num>`;
    const body = [0, 1, 1, 0, ...Array(28).fill(1)].map((depth) =>
      paragraph("x", `<numPr><ilvl val="${depth}"/><numId val="1"/></numPr>`),
    );
    const text = textOf(body.join(""), { list: ["numbering", root("numbering", list)] });
    const lines = text.split("\n\n");
    expect(lines.slice(0, 5)).toEqual(["第一条 x", "  (a) x", "  (b) x", "第二条 x", "  (a) x"]);
    expect(lines.slice(-3)).toEqual(["  (z) x", "  (aa) x", "  (bb) x"]);
  });

  test.each([
    [
      '<sym font="Wingdings" char="F0FE"/><sym font="Wingdings" char="F0A8"/><sym font="Wingdings" char="F06F"/>',
      "☑☐☐",
    ],
    ['<sym font="Wingdings 2" char="0052"/><sym font="Wingdings 2" char="00A3"/>', "☑☐"],
    [
      '<sym font="Wingdings" char="F0FD"/><sym font="Wingdings" char="F0FC"/><sym font="Wingdings" char="F0FB"/>',
      "☒✓✗",
    ],
    ['<sym font="Symbol" char="F06D"/><sym font="Symbol" char="F0A3"/>', "μ≤"],
    ['<rPr><rFonts ascii="Symbol"/></rPr><t>m\uF0B3</t>', "μ≥"],
    ['<sym font="Marlett" char="F061"/>', "[symbol F061 of Marlett]"],
    ['<checkBox><default val="0"/><checked/></checkBox><checkBox><default val="0"/></checkBox>', "☑☐"],
    ['<ddList><result val="1"/><listEntry val="是"/><listEntry val="否"/></ddList>', "否"],
  ])("reads %s as %s", (xml, text) => expect(textOf(`<p><r>${xml}</r></p>`)).toBe(text));

  test("marks a superscript once, and keeps it from the next number", () => {
    expect(textOf(`<p>${run("10")}${raised("−")}${raised("12")}${run("5")}</p>`)).toBe("10^−12 5");
  });

  test("keeps the columns after a merged cell", () => {
    const row = `<tr><tc><tcPr><gridSpan val="2"/></tcPr>${paragraph("a|b")}</tc><tc>${paragraph("c")}</tc></tr>`;
    expect(textOf(`<tbl>${row}</tbl>`)).toContain("| a\\|b |  | c |");
  });
});

test("slides come in the order in which they are shown, with their notes", () => {
  const shape = (type, text) =>
    `<cSld><sp><nvSpPr><nvPr><ph type="${type}"/></nvPr></nvSpPr>${paragraph(text)}</sp></cSld>`;
  const file = officeFile(
    root("presentation", '<sldIdLst><sldId id="1" r:id="b"/><sldId id="2" r:id="a"/></sldIdLst>'),
    { a: ["slide", root("sld", shape("title", "后"), 'show="0"')], b: ["slide", root("sld", shape("title", "先"))] },
    { "_rels/b.xml.rels": relationships({ notes: "notesSlide" }), "notes.xml": root("notes", shape("body", "慢点讲")) },
  );
  expect(readSlides(file).text).toBe(
    "## Slide 1 of 2\n\n### 先\n\nSpeaker notes: 慢点讲\n\n## Slide 2 of 2 (hidden)\n\n### 后",
  );
});

test("a slide keeps its superscripts and symbols", () => {
  const text = `<p>${run("10")}${raised("6")}<r><rPr><sym typeface="Symbol"/></rPr><t> \uF06Dm</t></r></p>`;
  const file = officeFile(root("presentation", '<sldIdLst><sldId r:id="a"/></sldIdLst>'), {
    a: ["slide", root("sld", `<cSld><sp>${text}</sp></cSld>`)],
  });
  expect(readSlides(file).text).toContain("10^6 μm");
});

describe("a refusal names its cause", () => {
  const compound = Buffer.from("d0cf11e0a1b11ae1", "hex");

  test("for an old format, also when its bytes begin at an odd address", () => {
    const bytes = Buffer.concat([
      Buffer.alloc(1),
      compound,
      Buffer.from("Root Entry Workbook", "utf16le"),
      Buffer.alloc(512),
    ]);
    expect(() => readWorkbook(bytes.subarray(1))).toThrow(/Office 97-2003.*\.xlsx/);
  });

  test("for a password, and for a file of another kind", () => {
    expect(() => readWord(Buffer.concat([compound, Buffer.from("EncryptedPackage", "utf16le")]))).toThrow(/password/);
    expect(() => readWorkbook(Buffer.from("<table>"))).toThrow(/HTML or CSV/);
    expect(() => readWord(officeFile(root("workbook", "")))).toThrow(/holds a workbook/);
  });

  test("for a zip bomb, and one that understates its size is not unpacked past that", () => {
    const declaring = (size) => {
      const file = officeFile(root("document", Array.from({ length: 150_000 }, (_, index) => index).join()));
      // The unpacked size comes 22 bytes before an entry's name, in the archive's directory.
      file.writeUInt32LE(size, file.indexOf("main.xml", file.indexOf("PK\x01\x02")) - 22);
      return file;
    };
    expect(() => readWord(declaring(201 * 2 ** 20))).toThrow(/over the limit of 200 MB/);
    expect(() => readWord(declaring(500))).toThrow(/unclosed tag/);
  });
});
