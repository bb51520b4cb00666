// Where spans go. The variables are read from Muster's environment, which has the home's `.env` too.
import { parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { defaultResource, type Resource, resourceFromAttributes } from "@opentelemetry/resources";
import type { SpanExporter } from "@opentelemetry/sdk-trace";
import { packageVersion } from "../assets.ts";
import type { Environment } from "../config/home.ts";
import type { LocalizedText, Messages } from "../i18n/messages.ts";

/** With its retries. A command that is done waits no longer than this for a collector that is down. */
const EXPORT_MS = 3000;

const PROTOCOLS = new Map<string, typeof ProtobufExporter>([
  ["http/protobuf", ProtobufExporter],
  ["http/json", JsonExporter],
]);

export function exporterFor(env: Environment): SpanExporter | { problem: LocalizedText } {
  const read = (name: string) => env[`OTEL_EXPORTER_OTLP_TRACES_${name}`] || env[`OTEL_EXPORTER_OTLP_${name}`] || "";
  const unusable = (name: string, wanted: string[]) => ({
    problem: (t: Messages) => t.telemetry.unusable(`OTEL_EXPORTER_OTLP_${name}`, wanted),
  });

  const url = URL.parse(read("ENDPOINT"));
  if (!url || !/^https?:$/.test(url.protocol)) return unusable("ENDPOINT", ["http://…", "https://…"]);
  if (!env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) url.pathname = url.pathname.replace(/\/?$/, "/v1/traces");
  const Exporter = PROTOCOLS.get(read("PROTOCOL").trim().toLowerCase() || "http/protobuf");
  if (!Exporter) return unusable("PROTOCOL", [...PROTOCOLS.keys()]);
  return new Exporter({
    url: url.href,
    headers: parseKeyPairsIntoRecord(read("HEADERS")),
    timeoutMillis: Number(read("TIMEOUT")) > 0 ? Number(read("TIMEOUT")) : EXPORT_MS,
  });
}

export const resourceFor = ({ OTEL_RESOURCE_ATTRIBUTES, OTEL_SERVICE_NAME }: Environment): Resource =>
  defaultResource().merge(
    resourceFromAttributes({
      "service.name": "muster",
      "service.version": packageVersion(),
      ...parseKeyPairsIntoRecord(OTEL_RESOURCE_ATTRIBUTES),
      ...(OTEL_SERVICE_NAME && { "service.name": OTEL_SERVICE_NAME }),
    }),
  );
