// Building and compiling a query costs several times what SQLite takes to run it. So those of every task are built once.
import type { Compilable, CompiledQuery, InsertObject } from "kysely";
import type { Db, Tables } from "./store.ts";

class Slot {
  constructor(readonly name: string) {}
}

/**
 * `build` is called once for each dialect and set of fields, with a stand-in for each value. So it may pass the values on
 * to the query, but not look at them.
 */
export function prepared<Values extends object, Row>(build: (db: Db, values: Values) => Compilable<Row>) {
  const compiled = new Map<string, CompiledQuery<Row>>();
  return async (db: Db, values: Values): Promise<Row[]> => {
    const fields = Object.keys(values).filter((name) => Reflect.get(values, name) !== undefined);
    const key = `${db.getExecutor().adapter.constructor.name} ${fields}`;
    const slotFor = (_: Values, name: string) => (fields.includes(name) ? new Slot(name) : undefined);
    const query = compiled.get(key) ?? build(db, new Proxy(values, { get: slotFor })).compile();
    compiled.set(key, query);
    const parameters = query.parameters.map((value) =>
      value instanceof Slot ? Reflect.get(values, value.name) : value,
    );
    return (await db.executeQuery<Row>({ ...query, parameters })).rows;
  };
}

export const inserter = <Table extends keyof Tables>(table: Table) =>
  prepared((db, row: InsertObject<Tables, Table>) => db.insertInto(table).values(row));

/** For a row that has to exist. */
export function only<Row>([row]: Row[]): Row {
  if (!row) throw new Error("The store lacks a row that another refers to");
  return row;
}
