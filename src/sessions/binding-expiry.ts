// Outside `store/`, since pruning needs it too, and a front may not import from there.
import type { Tables } from "../store/schema.ts";

export function isBindingLive(binding: Tables["bindings"], now: number): boolean {
  const isOver = (since: number, limitMs: number) => limitMs > 0 && now - since >= limitMs;
  return !isOver(binding.active_at, binding.idle_ms) && !isOver(binding.bound_at, binding.max_age_ms);
}
