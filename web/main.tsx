import "./styles/base.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { cache } from "./data/live.ts";
import { Shell } from "./shell.tsx";

createRoot(document.getElementById("root") ?? document.body).render(
  <QueryClientProvider client={cache}>
    <Shell />
  </QueryClientProvider>,
);
