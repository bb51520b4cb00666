// Building and compiling a query costs several times what SQLite takes to run it. So those of every task are built once.
import type { Compilable, CompiledQuery, InsertObject } from "kysely";
import type { Tables } from "./schema.ts";
import type { Db } from "./store.ts";

class Slot {
  constructor(
    readonly name: string,
    readonly row = 0,
  ) {}
}

const dialectOf = (db: Db) => db.getExecutor().adapter.constructor.name;

const filled = <Row>(query: CompiledQuery<Row>, rows: object[]): CompiledQuery<Row> => ({
  ...query,
  parameters: query.parameters.map((one) => (one instanceof Slot ? Reflect.get(rows[one.row] ?? {}, one.name) : one)),
});

/**
 * `build` is called once for each dialect and set of fields, with a placeholder for each value. So it may pass the values on
 * to the query, but not look at them.
 */
export function prepared<Values extends object, Row>(build: (db: Db, values: Values) => Compilable<Row>) {
  const compiled = new Map<string, CompiledQuery<Row>>();
  return async (db: Db, values: Values): Promise<Row[]> => {
    const fields = Object.keys(values).filter((name) => Reflect.get(values, name) !== undefined);
    const key = `${dialectOf(db)} ${fields}`;
    const slotFor = (_: Values, name: string) => (fields.includes(name) ? new Slot(name) : undefined);
    const query = compiled.get(key) ?? build(db, new Proxy(values, { get: slotFor })).compile();
    compiled.set(key, query);
    return (await db.executeQuery(filled(query, [values]))).rows;
  };
}

const MAX_ROWS = 10;

/** The same for a statement that writes several rows. More than `MAX_ROWS` take more than one statement. */
export function preparedForRows<Row extends object>(build: (db: Db, rows: Row[]) => Compilable) {
  const compiled = new Map<string, CompiledQuery>();
  const slotsFor = (row: Row, index: number) =>
    new Proxy(row, { get: (_, name: string) => (name in row ? new Slot(name, index) : undefined) });
  return async (db: Db, all: Row[]): Promise<void> => {
    for (let from = 0; from < all.length; from += MAX_ROWS) {
      const rows = all.slice(from, from + MAX_ROWS);
      const key = `${dialectOf(db)} ${rows.length}`;
      const query = compiled.get(key) ?? build(db, rows.map(slotsFor)).compile();
      compiled.set(key, query);
      await db.executeQuery(filled(query, rows));
    }
  };
}

export const inserter = <Table extends keyof Tables>(table: Table) =>
  prepared((db, row: InsertObject<Tables, Table>) => db.insertInto(table).values(row));

/** For a row that has to exist. */
export function only<Row>([row]: Row[]): Row {
  if (!row) throw new Error("The store lacks a row that another refers to");
  return row;
}
