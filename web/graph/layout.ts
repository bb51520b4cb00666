// Where each task stands. Work flows from the top down.
import dagre from "@dagrejs/dagre";

export interface Linked {
  id: string;
  dependsOn: string[];
}

export interface Layout {
  positions: Map<string, { x: number; y: number }>;
  size: { width: number; height: number };
  isCompact: boolean;
  /** In a grid, all the arrows would hide the tasks. */
  hasAllEdges: boolean;
  height: number;
}

const CARD = { width: 232, height: 62 };
const CHIP = { width: 120, height: 28 };
const GAP = { x: 20, y: 34 };
/** Past these, dagre is slow, or its picture too large to read. */
const MAX_FOR_DAGRE = { tasks: 150, edges: 400, abreast: 8, layers: 20 };
const MAX_CARDS = 60;

/** Each task is one layer below the lowest that it waits for. */
function layersOf(tasks: Linked[]): string[][] {
  const unmet = new Map(tasks.map(({ id, dependsOn }) => [id, dependsOn.length]));
  const dependents = new Map<string, string[]>(tasks.map(({ id }) => [id, []]));
  for (const { id, dependsOn } of tasks) for (const other of dependsOn) dependents.get(other)?.push(id);
  const layers = [tasks.filter(({ dependsOn }) => dependsOn.length === 0).map(({ id }) => id)];
  for (const layer of layers) {
    const next: string[] = [];
    for (const id of layer.flatMap((one) => dependents.get(one) ?? [])) {
      unmet.set(id, (unmet.get(id) ?? 0) - 1);
      if (unmet.get(id) === 0) next.push(id);
    }
    if (next.length > 0) layers.push(next);
  }
  return layers;
}

function byDagre(tasks: Linked[]): Layout {
  const graph = new dagre.graphlib.Graph().setGraph({ nodesep: GAP.x, ranksep: GAP.y });
  // By number, since dagre keeps nodes in a plain object, and a task may be called "constructor".
  const keys = new Map(tasks.map(({ id }, index) => [id, `n${index}`]));
  const keyOf = (id: string) => keys.get(id) ?? "";
  for (const { id } of tasks) graph.setNode(keyOf(id), { ...CARD });
  for (const { id, dependsOn } of tasks) for (const other of dependsOn) graph.setEdge(keyOf(other), keyOf(id), {});
  dagre.layout(graph);
  const positionOf = ({ x = 0, y = 0 }) => ({ x, y });
  const positions = new Map(tasks.map(({ id }) => [id, positionOf(graph.node(keyOf(id)))]));
  return { positions, size: CARD, isCompact: false, hasAllEdges: true, height: graph.graph().height ?? 0 };
}

/** A wide layer wraps, and a long run of layers goes on in the next column, so that the whole has a screen's shape. */
function inGrid(layers: string[][], count: number): Layout {
  const isCompact = count > MAX_CARDS;
  const [size, gap] = isCompact ? [CHIP, 6] : [CARD, 12];
  const [dx, dy] = [size.width + gap, size.height + gap];
  const columns = Math.min(
    Math.ceil(Math.sqrt((2 * count * dy) / dx)),
    layers.reduce((most, { length }) => Math.max(most, length), 1),
  );
  const heightOf = (layer: string[]) => Math.ceil(layer.length / columns) * dy + GAP.y / 2;
  const stride = columns * dx + GAP.x;
  const limit = 1.5 * Math.sqrt((layers.reduce((sum, layer) => sum + heightOf(layer), 0) * stride) / 2);
  const positions: Layout["positions"] = new Map();
  let [left, top, height] = [0, 0, 0];
  for (const layer of layers) {
    if (top > limit && stride < limit / 2) [left, top] = [left + stride, 0];
    const indent = left + (Math.max(0, columns - layer.length) * dx) / 2;
    for (const [index, id] of layer.entries())
      positions.set(id, { x: indent + (index % columns) * dx, y: top + Math.floor(index / columns) * dy });
    top += heightOf(layer);
    height = Math.max(height, top);
  }
  return { positions, size, isCompact, hasAllEdges: false, height };
}

export function layoutOf(tasks: Linked[]): Layout {
  const layers = layersOf(tasks);
  const isSmall =
    tasks.length <= MAX_FOR_DAGRE.tasks &&
    tasks.flatMap(({ dependsOn }) => dependsOn).length <= MAX_FOR_DAGRE.edges &&
    layers.every(({ length }) => length <= MAX_FOR_DAGRE.abreast) &&
    layers.length <= MAX_FOR_DAGRE.layers;
  return isSmall ? byDagre(tasks) : inGrid(layers, tasks.length);
}
