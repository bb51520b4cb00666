// PDFium is Chrome's PDF engine. As WebAssembly it needs no native package, holds the CMaps that Chinese text needs,
// and draws scans in every encoding.
import fs from "node:fs";
import { init } from "@embedpdf/pdfium";
import { DocumentError, MAX_PICTURES, passwordProtected } from "../limits.ts";
import { joinPages, pageNumbers } from "../pages.ts";
import type { DocumentContent } from "../read.ts";
import { hasDrawnFigure } from "./figures.ts";
import { layOut } from "./layout.ts";
import { withLinks, withSuperscripts } from "./marks.ts";
import { type Pdfium, PdfPage } from "./page.ts";

const ERROR = { password: 4, security: 5 };
const FILE_ATTACHMENT = 17;
/** A scan may carry a little real text, such as a page number or the scanner's name. */
const MAX_GLYPHS_ON_SCAN = 200;

function open(api: Pdfium, bytes: Uint8Array): number {
  const address = api.pdfium.wasmExports.malloc(bytes.length);
  api.pdfium.HEAPU8.set(bytes, address);
  const document = api.FPDF_LoadMemDocument(address, bytes.length, "");
  if (document) return document;
  if (Object.values(ERROR).includes(api.FPDF_GetLastError())) throw passwordProtected();
  throw new DocumentError("The file is damaged, or is no PDF. Get another copy of it.");
}

function contentOf(page: PdfPage) {
  const glyphs = page.glyphs();
  const { shapes, images, isBlank } = page.drawings();
  const imageArea = images.reduce((sum, { left, top, right, bottom }) => sum + (right - left) * (bottom - top), 0);
  const imageShare = imageArea / (page.width * page.height);
  const isGarbled = glyphs.filter(({ text }) => text === "\uFFFD").length > glyphs.length / 5;
  const isScan = glyphs.length === 0 ? !isBlank : imageShare > 0.3 && glyphs.length < MAX_GLYPHS_ON_SCAN;
  const { glyphs: marked, others } = withLinks(withSuperscripts(glyphs), page.links);
  const rules = shapes.flatMap((shape) => shape.rules);
  return {
    text: [layOut(marked, rules), ...others.map((address) => `Link: <${address}>`)].join("\n\n"),
    needsPicture: isScan || isGarbled,
    hasFigures: imageShare > 0.05 || hasDrawnFigure(shapes),
  };
}

function readPdf(api: Pdfium, bytes: Uint8Array, pages: string | undefined): DocumentContent {
  const document = open(api, bytes);
  const count = api.FPDF_GetPageCount(document);
  const numbers = pageNumbers(pages, count, "page");
  const isAskedAlone = pages !== undefined && numbers.length === 1;
  const pictures: Uint8Array[] = [];
  const text = joinPages(numbers, "page", (number) => {
    const page = new PdfPage(api, document, number - 1);
    const { text, needsPicture, hasFigures } = contentOf(page);
    let note = "";
    if ((needsPicture || isAskedAlone) && pictures.length < MAX_PICTURES) {
      pictures.push(page.png());
      note = `(${needsPicture ? "Scanned, or without readable text" : "As it looks"}: see picture ${pictures.length}.)`;
    } else if (needsPicture) note = `(Scanned. To see it, read on with pages "${number}-".)`;
    else if (hasFigures) note = `(It has pictures or charts. To see them, read it with pages "${number}".)`;
    page.close();
    return [`## Page ${number} of ${count}`, note, text].filter(Boolean).join("\n\n");
  });
  api.FPDF_CloseDocument(document);
  return { text, pictures, pageCount: count };
}

/** A file can be attached to the document, or to a page as an annotation. */
function hasEmbeddedFiles(api: Pdfium, document: number): boolean {
  let isFound = api.FPDFDoc_GetAttachmentCount(document) > 0;
  for (let index = 0; !isFound && index < api.FPDF_GetPageCount(document); index++) {
    const page = api.FPDF_LoadPage(document, index);
    for (let at = 0; !isFound && at < api.FPDFPage_GetAnnotCount(page); at++) {
      const annotation = api.FPDFPage_GetAnnot(page, at);
      isFound = api.FPDFAnnot_GetSubtype(annotation) === FILE_ATTACHMENT;
      api.FPDFPage_CloseAnnot(annotation);
    }
    api.FPDF_ClosePage(page);
  }
  return isFound;
}

/** All text and links, for a search. The text comes twice, once without spaces, since a word may be broken across lines. */
function readCharacters(api: Pdfium, bytes: Uint8Array): DocumentContent {
  const document = open(api, bytes);
  if (hasEmbeddedFiles(api, document)) throw new DocumentError("The document has files embedded in it.");
  let [words, addresses] = ["", ""];
  for (let index = 0, count = api.FPDF_GetPageCount(document); index < count; index++) {
    const page = new PdfPage(api, document, index);
    // NFKC takes ligatures apart.
    for (const { after, text } of page.glyphs()) words += `${after && " "}${text.normalize("NFKC")}`;
    for (const { address } of page.links) addresses += `${address}\n`;
    page.close();
  }
  api.FPDF_CloseDocument(document);
  return { text: [words, words.replaceAll(" ", ""), addresses].join("\n"), pictures: [] };
}

export async function pdfReaders() {
  // The build copies the file beside the bundle.
  const wasmBinary = fs.readFileSync(new URL("pdfium.wasm", import.meta.url));
  const api = (await init({ wasmBinary })) as Pdfium;
  api.PDFiumExt_Init();
  return {
    pages: (bytes: Uint8Array, pages: string | undefined) => readPdf(api, bytes, pages),
    characters: (bytes: Uint8Array) => readCharacters(api, bytes),
  };
}
