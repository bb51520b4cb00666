import type { DocumentKind } from "./kind.ts";
import type { DocumentContent } from "./read.ts";

type Reader = (bytes: Uint8Array, pages: string | undefined) => DocumentContent;

export type ReaderName = DocumentKind | "pdf-characters";

const pdfReaders = async () => (await import("./pdf/reader.ts")).pdfReaders();

export const READERS: Record<ReaderName, () => Promise<Reader>> = {
  pdf: async () => (await pdfReaders()).pages,
  "pdf-characters": async () => (await pdfReaders()).characters,
  docx: async () => (await import("./office/word.ts")).readWord,
  xlsx: async () => (await import("./office/workbook.ts")).readWorkbook,
  pptx: async () => (await import("./office/slides.ts")).readSlides,
};
